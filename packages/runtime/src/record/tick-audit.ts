// Checks the ticks against real readings, and says when the exact clock is the better one.
//
// Ticks are fair only if the helper can run while the thread does. Where the two share a core it mostly runs once the
// thread waits, and the work between two waits is never seen. So the thread reads the time as its stack fills and
// empties. Those readings charge nothing: they would take a tick's time from the functions around them.
import * as at from "../memory.ts";
import { floats, platform, words } from "./state.ts";

const ROUND_US = 20_000;
/** Outermost calls in one round. They cost under 1% of it, and after more the next rounds go unchecked. */
const MOST_EDGES = 1000;
const UNCHECKED_ROUNDS = 10;
/** Ticks are unfair once they are off by this share, and by this many times what chance would give. */
const TOLERANCE = 0.1;
const DEVIATIONS = 3;
const USUAL_TICK_US = 1000;
/** Of running time. A fair stretch is then forgotten, so that it can't outweigh an unfair one. */
const TRIAL_US = 300_000;
/** A tick that no probe sees for this long came while the thread may have been waiting. */
const PROMPT_US = 150;
/** How often the system is asked whether the thread waits. Linux's answer can be a few milliseconds old. */
const WATCH_US = 60_000;
const STALE_US = 4000;

/** What the exact clock may cost, as shares of the running time and of the wall time. */
const CHEAP_SHARE = 0.05;
const UNFAIR_SHARE = 1 / 3;
const UNFAIR_WALL_SHARE = 0.05;
/** Of running time. Then the ticks get another try, if they are needed. */
const DISTRUST_US = 2_000_000;
/** Each change of clock can misplace half a tick, so changes that don't last are made ever more seldom. */
const LONGEST_PATIENCE_US = 2_000_000;

/** Members are cheaper for V8 than variables, and hold doubles without allocating. */
export const audit = {
  /** The least that the gate may be: 1 while outermost calls are being read. */
  floor: 0,
  /** When the stack last filled, or 0 if it is empty or its time is left out. */
  filledUs: 0.5,
  unchecked: 0,
  /** Ticks aren't trusted until `floats[RUN]` is past this. */
  distrustedUntil: 0.5,
};

const round = { startUs: 0.5, edges: 0, realUs: 0.5, chargedUs: 0.5, variance: 0.5, lateUs: 0.5 };
/** The rounds since the last verdict. */
const trial = { realUs: 0.5, chargedUs: 0.5, variance: 0.5, missedBeforeUs: 0.5 };
/** The time since the system was last asked. */
const watch = { sinceUs: 0.5, busyUs: 0.5, lateUs: 0.5, isWaiting: false };
/** The rounds since the exact clock was last priced. */
const price = { sinceUs: 0.5, probes: 0.5, runningUs: 0.5, patienceUs: ROUND_US + 0.5, returnedUs: -1e15 };

function endStretch(nowUs: number): void {
  if (audit.filledUs < 1) return;
  const us = nowUs - audit.filledUs;
  round.realUs += us;
  round.variance += (us < USUAL_TICK_US ? us : USUAL_TICK_US) * USUAL_TICK_US;
  audit.filledUs = 0;
}

/** The program's functions start to run. Call these two only while there is a floor. */
export function noteFilling(): void {
  audit.filledUs = words[at.UNTIMED] === 0 ? platform.nowMs() * 1000 : 0;
}

export function noteEmptying(): void {
  endStretch(platform.nowMs() * 1000);
  if (++round.edges <= MOST_EDGES) return;
  audit.floor = 0;
  audit.unchecked = UNCHECKED_ROUNDS;
}

/** Takes note of time on ticks, before it is charged. */
export function noteCharge(us: number): void {
  price.probes += words[at.PROBES];
  if (words[at.DEPTH] > 0) round.chargedUs += us;
}

/** Takes note of the first tick since the last reading. Only the time up to that one may be several functions'. */
export function noteTick(tickUs: number): void {
  const gapUs = tickUs - floats[at.NOW];
  if (gapUs <= 0) return;
  floats[at.GAPS]++;
  floats[at.GAP_SQUARES] += gapUs * gapUs;
  if (gapUs > floats[at.LONGEST_GAP]) floats[at.LONGEST_GAP] = gapUs;
  // The readings can't see a wait inside a function, or any wait in a round that goes unchecked.
  const isUnseen = words[at.DEPTH] > 0 || audit.floor === 0;
  if (isUnseen && floats[at.LATE_TICK] === tickUs && platform.nowMs() * 1000 - tickUs > PROMPT_US)
    round.lateUs += gapUs;
}

function distrust(): void {
  audit.distrustedUntil = floats[at.RUN] + DISTRUST_US;
}

/** Late ticks are only coarse for a thread that never waits. For one that does, they came because it had stopped. */
function watchForWaits(): void {
  const busyUs = platform.readBusyUs();
  const nowUs = platform.nowMs() * 1000;
  const wallUs = nowUs - watch.sinceUs;
  watch.isWaiting = !(wallUs - (busyUs - watch.busyUs) < TOLERANCE * wallUs + STALE_US);
  if (watch.isWaiting) {
    trial.missedBeforeUs += watch.lateUs;
    floats[at.MISSED] += watch.lateUs;
    if (watch.lateUs > TOLERANCE * wallUs) distrust();
  }
  watch.sinceUs = nowUs;
  watch.busyUs = busyUs;
  watch.lateUs = 0;
}

function judge(): void {
  if (audit.floor === 1) {
    trial.realUs += round.realUs;
    trial.chargedUs += round.chargedUs;
    trial.variance += round.variance;
  }
  const offUs = trial.realUs > trial.chargedUs ? trial.realUs - trial.chargedUs : trial.chargedUs - trial.realUs;
  const missedUs = offUs > TOLERANCE * trial.realUs ? offUs : 0;
  floats[at.MISSED] = trial.missedBeforeUs + missedUs;
  const isUnfair = missedUs * missedUs > DEVIATIONS * DEVIATIONS * trial.variance;
  if (isUnfair) distrust();
  if (!isUnfair && trial.realUs < TRIAL_US) return;
  trial.missedBeforeUs += missedUs;
  trial.realUs = trial.chargedUs = trial.variance = 0;
}

/** What the exact clock may cost a thread that is hot. `mayChoose` is false where the user asked for ticks. */
export function affordableUs(runningUs: number, wallUs: number, mayChoose: boolean): number {
  if (floats[at.RUN] < audit.distrustedUntil) {
    if (floats[at.NOW] - watch.sinceUs > WATCH_US) watchForWaits();
    // A thread with no time to spare can't pay, and ticks are fair to it.
    if (watch.isWaiting) return runningUs * UNFAIR_SHARE + wallUs * UNFAIR_WALL_SHARE;
  }
  return mayChoose ? runningUs * CHEAP_SHARE : 0;
}

function isExactAffordable(nowUs: number, mayChoose: boolean): boolean {
  if (nowUs - price.sinceUs < price.patienceUs) return false;
  const costUs = price.probes * floats[at.EXACT_COST];
  const isAffordable = costUs < affordableUs(price.runningUs, nowUs - price.sinceUs, mayChoose);
  price.sinceUs = nowUs;
  price.probes = price.runningUs = 0;
  if (isAffordable) price.returnedUs = nowUs;
  return isAffordable;
}

function openRound(nowUs: number): void {
  if (audit.unchecked > 0) audit.unchecked--;
  audit.floor = audit.unchecked > 0 ? 0 : 1;
  audit.filledUs = words[at.DEPTH] > 0 && words[at.UNTIMED] === 0 ? nowUs : 0;
  round.startUs = nowUs;
  round.edges = round.realUs = round.chargedUs = round.variance = round.lateUs = 0;
}

/** Call it after a reading. `isLast` if the ticks are about to stop. */
export function closeRound(isLast: boolean): void {
  const nowUs = floats[at.NOW];
  if (words[at.DEPTH] > 0) endStretch(nowUs);
  price.runningUs += audit.floor === 1 ? round.realUs : round.chargedUs + round.lateUs;
  watch.lateUs += round.lateUs;
  if (watch.lateUs > 1 && (isLast || nowUs - watch.sinceUs > WATCH_US)) watchForWaits();
  judge();
  openRound(nowUs);
}

export function startAudit(): void {
  const nowUs = floats[at.NOW];
  if (nowUs - watch.sinceUs > WATCH_US) watchForWaits();
  const hasLasted = nowUs - price.returnedUs > LONGEST_PATIENCE_US;
  if (hasLasted) price.patienceUs = ROUND_US;
  else if (price.patienceUs < LONGEST_PATIENCE_US) price.patienceUs *= 2;
  price.sinceUs = nowUs;
  price.probes = price.runningUs = 0;
  openRound(nowUs);
}

/** Call it after each tick. Returns whether to go back to the exact clock. */
export function reviewTicks(mayChoose: boolean): boolean {
  if (floats[at.NOW] - round.startUs < ROUND_US) return false;
  closeRound(false);
  return isExactAffordable(floats[at.NOW], mayChoose);
}
