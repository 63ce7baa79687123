// The slow path: reading a clock, and charging the time since the last reading to the stack.
//
// Both clocks work alike. A probe that finds the gate raised accounts for the time so far before it changes the stack.
// The exact clock keeps the gate raised. On ticks, the helper raises it at every tick, so the time between
// two ticks goes to whatever was running at the second, and a call that spans no tick never comes here.
//
// Any call can overflow the program's stack, so the state is consistent at every call in this file.
import { DEPTHS, PATH_ROWS } from "@tickflame/profile/journal";
import type { Clock } from "@tickflame/profile/model";
import * as at from "../memory.ts";
import { setFloor } from "./events.ts";
import { floats, frames, paths, platform, stack, stats, words } from "./state.ts";
import {
  affordableUs,
  audit,
  closeRound,
  noteCharge,
  noteEmptying,
  noteFilling,
  noteTick,
  reviewTicks,
  startAudit,
} from "./tick-audit.ts";
import { resolveTimedFrames } from "./tree.ts";

/** A thread is hot once it has used up a burst of readings, which is refilled at a steady rate. */
const BURST_READINGS = 60_000;
const READINGS_PER_US = 0.02;
const READINGS_PER_REVIEW = 1000;
/** Long enough to earn the readings of one review. */
const COOLING_US = 100_000;
const HOT_FLOOR_US = 1000;
/** For a hot thread that goes back to the exact clock, until it has earned more. */
const FIRST_SPARE_READINGS = 20_000;
/** Over a time slice of the system's, by which a tick can be late on any shared core. */
const LONGEST_LAG_US = 5000;
/**
 * Totals get all of a gap between ticks, which keeps them unbiased. One call gets no more of it than this, which is
 * under the floor: a call that met a single tick may have been very short.
 */
const LONGEST_GUESS_US = 750;

/** V8 can make the probes in a hot loop cheaper than calibrated, but the program's own work is never free. */
const MOST_OVERHEAD = 0.75;

const { load, store, compareExchange } = Atomics;

/** `floats[NOW]` and `floats[RUN]` at one moment. */
export interface Reading {
  readonly nowUs: number;
  readonly runUs: number;
}

/** Members are cheaper for V8 than variables, and hold doubles without allocating. */
export const clock = {
  policy: "never" as Clock["ticks"],
  /** Whether short calls leave the trace once the thread is hot. */
  thinsWhenHot: false,
  hot: false,
  ticking: false,
  paused: false,
  /** The latest, once an async call has asked for it. */
  reading: undefined as Reading | undefined,
  untilReview: 0,
  credit: BURST_READINGS + 0.5,
  reviewedUs: 0.5,
  /** The tick that is being charged, or when the ticks stopped. A call that began before it wasn't timed exactly. */
  tickUs: 0.5,
};

/** Readings that a hot thread can afford, and its running time since they were last worked out. */
const spare = { readings: 0.5, runningUs: 0.5 };

/** What a counting probe adds: 1, or 0 in a pause. */
export let countStep = 1;

/** Whether every reading since then was a real one. */
export function isExactSince(startUs: number): boolean {
  return !clock.ticking && startUs >= clock.tickUs;
}

export function readUs(): number {
  return platform.nowMs() * 1000;
}

/** How much of a time since the last reading the tick is about to charge. Our own work may have taken all of it. */
function chargedOf(us: number): number {
  if (us === 0 || words[at.UNTIMED] === 1) return 0;
  const leftUs = clock.tickUs - floats[at.NOW] - floats[at.STOLEN];
  return leftUs < 0 ? 0 : leftUs < us ? leftUs : us;
}

/** Gives a start to the frames that were pushed since the last reading. They began `skippedUs` after it. */
function openFrames(skippedUs: number): void {
  const top = words[at.DEPTH] < DEPTHS ? words[at.DEPTH] : DEPTHS - 1;
  for (let depth = words[at.OPENED] + 1; depth <= top; depth++) {
    const frame = depth * at.FRAME;
    const row = stack[depth] * at.STATS;
    frames[frame + at.START] = floats[at.NOW] + skippedUs;
    frames[frame + at.RUN_START] =
      floats[at.RUN] + (ON_NODE ? chargedOf(skippedUs) : words[at.UNTIMED] ? 0 : skippedUs);
    if (stats[row + at.TOTAL] >= 0) {
      frames[frame + at.OUTERMOST] = 1;
      stats[row + at.TOTAL] -= floats[at.RUN];
      stats[row + at.INNER_OVERHEAD] -= floats[at.OVERHEAD];
    } else {
      frames[frame + at.OUTERMOST] = 0;
    }
    words[at.OPENED] = depth;
  }
}

/** Accounts for the time up to the latest tick, or up to now. It reads the time itself, so that V8 doesn't box it. */
function advance(byTick: boolean): void {
  if (!byTick && words[at.OPENED] < words[at.DEPTH]) openFrames(0);
  const nowUs = byTick ? clock.tickUs : readUs();
  let elapsedUs = nowUs - floats[at.NOW];
  if (elapsedUs <= 0) return;
  if (ON_NODE && clock.ticking && words[at.UNTIMED] === 0) noteCharge(elapsedUs);
  if (ON_NODE && floats[at.STOLEN] > 0) {
    const stolenUs = floats[at.STOLEN] < elapsedUs ? floats[at.STOLEN] : elapsedUs;
    floats[at.STOLEN] -= stolenUs;
    elapsedUs -= stolenUs;
  }
  if (words[at.UNTIMED] === 0) {
    const probesUs = words[at.PROBES] * floats[clock.ticking ? at.TICK_COST : at.EXACT_COST];
    const mostUs = clock.ticking ? elapsedUs * MOST_OVERHEAD : Infinity;
    floats[at.OVERHEAD] += probesUs < mostUs ? probesUs : mostUs;
    words[at.PROBES] = 0;
    const depth = words[at.OPENED];
    if (depth > 0) {
      if (words[at.RESOLVED] < depth) resolveTimedFrames(nowUs);
      const resolved = words[at.RESOLVED];
      const field = resolved === depth ? PATH_ROWS.at.selfUs : PATH_ROWS.at.cutUs;
      paths[(frames[resolved * at.FRAME + at.NODE] | 0) * PATH_ROWS.width + field] += elapsedUs;
      stats[stack[depth] * at.STATS + at.SELF] += elapsedUs;
      if (ON_NODE && !clock.ticking) spare.runningUs += elapsedUs;
    }
    floats[at.RUN] += elapsedUs;
  }
  floats[at.NOW] = nowUs;
  clock.reading = undefined;
}

/** Accounts for the time up to a tick. New frames began `skippedUs` after the last reading. */
function chargeUntil(tickUs: number, skippedUs: number): void {
  clock.tickUs = tickUs;
  openFrames(skippedUs);
  advance(true);
}

/** The depth in one of `words`, or the audit's floor if that is higher. */
function gateAt(word: number): number {
  return words[word] || audit.floor;
}

/** Moves the gate to the opened frames, unless the helper has raised it in the meantime. */
export function followOpened(): void {
  const gate = words[at.GATE];
  if (gate !== at.RAISED) compareExchange(words, at.GATE, gate, ON_NODE ? gateAt(at.OPENED) : words[at.OPENED]);
}

/** Goes back to the exact clock, with a real reading. */
function stopTicking(): void {
  advance(false);
  if (ON_NODE) {
    closeRound(true);
    audit.floor = 0;
  }
  clock.ticking = false;
  clock.tickUs = floats[at.NOW];
  store(words, at.TICKING, 0);
  store(words, at.GATE, at.RAISED);
}

/** Whether the thread has done so much beside its calls that it can stay on the exact clock, however many they are. */
function canSpareReadings(wallUs: number): boolean {
  const runningUs = spare.runningUs;
  spare.runningUs = 0;
  const earned = (2 * affordableUs(runningUs, wallUs, clock.policy === "when hot")) / floats[at.EXACT_COST];
  const readings = spare.readings + earned - READINGS_PER_REVIEW + (clock.untilReview > 0 ? clock.untilReview : 0);
  spare.readings = readings < 0 ? 0 : readings < BURST_READINGS ? readings : BURST_READINGS;
  return readings > 0;
}

function review(): void {
  const nowUs = floats[at.NOW];
  const refilled = clock.credit + (nowUs - clock.reviewedUs) * READINGS_PER_US;
  const credit = (refilled < BURST_READINGS ? refilled : BURST_READINGS) - READINGS_PER_REVIEW;
  const hot = credit < 0;
  const staysExact = ON_NODE && canSpareReadings(nowUs - clock.reviewedUs);
  if (!staysExact && (clock.policy === "always" || (clock.policy === "when hot" && hot)) && platform.canTick()) {
    if (ON_NODE) startAudit();
    floats[at.FIRST_TICK] = floats[at.LAST_TICK] = nowUs;
    store(words, at.GATE, ON_NODE ? gateAt(at.OPENED) : words[at.OPENED]);
    store(words, at.TICKING, 1);
    clock.ticking = true;
    platform.wakeHelper();
  }
  setFloor((hot || clock.ticking) && clock.thinsWhenHot ? HOT_FLOOR_US : 0);
  clock.hot = hot;
  clock.credit = hot ? 0 : credit;
  clock.reviewedUs = nowUs;
  clock.untilReview = READINGS_PER_REVIEW;
  platform.pulse();
}

/** Accounts for the time up to the latest tick, if the thread hasn't seen it. */
function observeTick(): void {
  if (!clock.ticking || words[at.GATE] !== at.RAISED) return;
  // The gate is lowered first, so that a tick that comes during this is not lost.
  const firstUs = floats[at.FIRST_TICK];
  store(words, at.GATE, ON_NODE ? gateAt(at.DEPTH) : words[at.DEPTH]);
  if (load(words, at.TICKING) === 0) {
    stopTicking();
    return review();
  }
  const lastUs = floats[at.LAST_TICK];
  if (ON_NODE && words[at.UNTIMED] === 0) noteTick(firstUs);
  const skippedUs = (firstUs < lastUs ? firstUs : lastUs) - LONGEST_GUESS_US - floats[at.NOW];
  chargeUntil(lastUs, skippedUs > 0 ? skippedUs : 0);
  if (!ON_NODE) return;
  if (!reviewTicks(clock.policy === "when hot")) return followOpened();
  stopTicking();
  spare.readings = FIRST_SPARE_READINGS;
}

/** In a pause the ticks go on, but every probe must stop at the gate. */
function holdPause(): void {
  if (clock.paused) store(words, at.GATE, at.RAISED);
}

/** Accounts for the time up to now. Call it when the gate stops a probe. Returns false in a pause. */
export function observe(): boolean {
  if (clock.ticking) {
    observeTick();
  } else {
    advance(false);
    const mayHaveCooled = clock.hot && floats[at.NOW] - clock.reviewedUs > COOLING_US;
    const awaitsTicks = clock.policy === "always" && !(ON_NODE && spare.readings > 1) && platform.canTick();
    if (!clock.paused && (--clock.untilReview <= 0 || mayHaveCooled || awaitsTicks)) review();
  }
  if (ON_NODE && audit.floor === 1 && words[at.DEPTH] === 0) noteFilling();
  holdPause();
  return !clock.paused;
}

/** Accounts for the time up to now by a real reading, on either clock, and returns it. */
export function observeExactly(): number {
  observeTick();
  advance(false);
  followOpened();
  holdPause();
  return floats[at.NOW];
}

/** The time now. On ticks it charges nothing past the latest one, whose time belongs to whoever the next one meets. */
export function peekUs(): number {
  observeTick();
  holdPause();
  return clock.ticking ? readUs() : observeExactly();
}

/** Opens every frame without reading the clock, so that each exit will keep the cached nodes true. */
export function openStack(): void {
  if (words[at.OPENED] === words[at.DEPTH]) return;
  observeTick();
  openFrames(0);
  followOpened();
}

/**
 * Starts or stops leaving time out of the totals. On ticks it takes no real reading, which would give the caller the
 * time since the last tick, whoever had spent it: a tick that comes in between is left out, as any function gets one.
 */
function leaveOut(isLeftOut: boolean): void {
  observeTick();
  // A helper that was held up must not hand a long stretch of one kind to the other.
  if (!clock.ticking || (ON_NODE && words[at.UNTIMED] === 1 && readUs() - floats[at.NOW] > LONGEST_LAG_US)) {
    advance(false);
    if (ON_NODE) followOpened();
  }
  if (ON_NODE && audit.floor === 1 && words[at.DEPTH] > 0) noteEmptying();
  words[at.UNTIMED] = isLeftOut ? 1 : 0;
  if (ON_NODE && audit.floor === 1 && words[at.DEPTH] > 0) noteFilling();
  holdPause();
}

/** Does our own work without charging its time to the program's functions. */
export function untimed<T>(work: () => T): T {
  if (words[at.UNTIMED] === 1) return work();
  leaveOut(true);
  try {
    return work();
  } finally {
    try {
      leaveOut(clock.paused);
    } finally {
      words[at.UNTIMED] = clock.paused ? 1 : 0;
    }
  }
}

export function setPaused(paused: boolean): void {
  clock.paused = paused;
  countStep = paused ? 0 : 1;
  leaveOut(paused);
}
