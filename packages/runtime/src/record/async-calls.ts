// Calls of async functions and generators, which leave the stack while they are suspended.
//
// On ticks, most calls begin and end between two clock readings. So a call keeps references to readings, which it
// shares with others, and does no arithmetic on times unless the reading has changed.
import { SPAN, SPAN_EVENT } from "@tickflame/profile/journal";
import * as at from "../memory.ts";
import type { Frame } from "../probes.ts";
import { enter, exit, outermostDepths, slowPath } from "./calls.ts";
import { clock, isExactSince, type Reading } from "./clock.ts";
import { noteLongest, recordDuration } from "./durations.ts";
import { beginEvent, endEvent, setField, thresholdsUs } from "./events.ts";
import { counts, floats, frames, largeTable, memory, platform, stack, stats, waits, words } from "./state.ts";

/** The last span id given out, and that of the innermost async call on the stack. */
const spans = { last: 0, current: 0 };

/** The call that another of the same function began inside. It says who it is when it leaves the stack. */
interface Starter {
  found: AsyncCall | undefined;
}
/** By depth. A stack of the calls themselves would cost every call a write barrier. */
const starters: Record<number, Starter | undefined> = Object.create(null);
/** Says where `starters` has one, because looking for what it lacks is slow. A page has no bytes to spare for it. */
const hasStarter = ON_NODE ? largeTable(stack.length) : stack;

/** A call that has resumed in a pause is running, but not on the stack. */
export const UNSTACKED = -1_000_000_000;
export const DONE = UNSTACKED - 1;

/** A shorter wait isn't checked against the stalls. */
export const LEAST_BLOCKED_US = 2000;

function takeReading(): Reading {
  return (clock.reading = { nowUs: floats[at.NOW], runUs: floats[at.RUN] });
}

/** Only the program's own suspended function refers to this, so an abandoned call is collected with it. */
export class AsyncCall implements Frame {
  declare readonly id: number;
  declare readonly siteBase: number;
  declare readonly span: number;
  declare readonly parentSpan: number;
  declare readonly parentFunction: number;
  declare readonly start: Reading;
  /** When it last suspended or resumed. */
  declare since: Reading;
  /** The site where it is suspended, or minus its depth while it runs, or `UNSTACKED`, or `DONE`. */
  declare place: number;
  declare outerSpan: number;
  /** Until it ends. */
  declare starter: Starter | undefined;
  /** Undefined until it has run across a reading. V8 would allocate a box for a member that always holds a double. */
  declare runningUs: number | undefined;
  /** On Node: its body has ended, and it lasts only until a promise settles. */
  declare hasReturned?: boolean;

  constructor(id: number, firstSite: number, depth: number) {
    this.id = id;
    this.siteBase = firstSite;
    this.parentSpan = this.outerSpan = spans.current;
    this.span = spans.current = ++spans.last;
    this.starter = outermostDepths[id] < depth ? (starters[outermostDepths[id]] ??= { found: undefined }) : undefined;
    if (ON_NODE && this.starter) hasStarter[outermostDepths[id]] = 1;
    this.parentFunction = stack[depth - 1];
    this.start = this.since = clock.reading ?? takeReading();
    this.place = -depth;
    this.runningUs = undefined;
    frames[depth * at.FRAME + at.STRETCH] = at.FIRST_STRETCH;
  }

  s<T>(value: T, site: number): T {
    if (this.place >= 0 || this.place === DONE) return value;
    leave(this);
    this.place = this.siteBase + site;
    waits[this.place * at.WAITS + at.BEGUN_WAITS]++;
    return value;
  }

  r<T>(value?: T): T | undefined {
    if (this.place >= 0) resume(this);
    return value;
  }

  x(): void {
    if (this.place === DONE) return;
    try {
      end(this);
    } catch {
      // The program's stack is about to overflow, and the program must not see that here.
    }
  }
}
// Without `Object.prototype` behind it, no setter or frozen member of the program's can affect the assignments above.
Object.setPrototypeOf(AsyncCall.prototype, null);

/** A frame's slow paths. On Node the rehearsal keeps V8 from inlining them, as `hideSlowPath` does. */
export const afterReading = { chargeRunning, chargeWaiting, recordSpan };

/** Moves the call on to the latest reading. */
function catchUp(call: AsyncCall): void {
  call.since = clock.reading ?? takeReading();
}

function chargeRunning(call: AsyncCall, depth: number): void {
  catchUp(call);
  // From its frame's start, which has only a little of a long gap between ticks.
  call.runningUs = (call.runningUs ?? 0) + floats[at.RUN] - frames[depth * at.FRAME + at.RUN_START];
  // The call may never end, and still be the longest.
  noteLongest(call.id, call.runningUs, isExactSince(call.start.nowUs));
}

function chargeWaiting(call: AsyncCall): void {
  const row = call.place * at.WAITS;
  const waitedUs = floats[at.RUN] - call.since.runUs;
  if (ON_NODE && waitedUs > LEAST_BLOCKED_US) waits[row + at.BLOCKED] += platform.blockedUs(call.since.nowUs, waitedUs);
  if (ON_NODE && waitedUs > waits[row + at.LONGEST_WAIT]) memory.longestWaitStarts[call.place] = call.since.nowUs;
  catchUp(call);
  waits[row + at.WAITED] += waitedUs;
  if (waitedUs > waits[row + at.LONGEST_WAIT]) waits[row + at.LONGEST_WAIT] = waitedUs;
  stats[call.id * at.STATS + at.WAIT] += waitedUs;
}

export function leave(call: AsyncCall): void {
  if (call.place === UNSTACKED) return catchUp(call);
  const depth = -call.place;
  exit(depth);
  frames[depth * at.FRAME + at.STRETCH] = at.SYNCHRONOUS;
  spans.current = call.outerSpan;
  if ((!ON_NODE || hasStarter[depth] === 1) && starters[depth]) {
    if (ON_NODE) hasStarter[depth] = 0;
    starters[depth].found = call;
    starters[depth] = undefined;
  }
  call.place = UNSTACKED;
  if (call.since !== clock.reading) (ON_NODE ? afterReading.chargeRunning : chargeRunning)(call, depth);
}

function endWait(call: AsyncCall): void {
  if (call.since !== clock.reading) (ON_NODE ? afterReading.chargeWaiting : chargeWaiting)(call);
  waits[call.place * at.WAITS + at.ENDED_WAITS]++;
  call.place = UNSTACKED;
}

export function resume(call: AsyncCall): void {
  const { id } = call;
  const depth = words[at.DEPTH] + 1;
  const recording = depth > words[at.GATE] || slowPath.observe();
  endWait(call);
  if (!recording) return;
  const outer = outermostDepths[id];
  if (outer >= depth || stack[outer] !== id) outermostDepths[id] = depth;
  stats[id * at.STATS + at.RESUMES]++;
  words[at.PROBES]++;
  stack[depth] = id;
  frames[depth * at.FRAME + at.STRETCH] = at.RESUMED_STRETCH;
  words[at.DEPTH] = depth;
  call.place = -depth;
  call.outerSpan = spans.current;
  spans.current = call.span;
}

function recordSpan({ id, start, span, parentSpan, parentFunction, runningUs = 0 }: AsyncCall): void {
  const exact = isExactSince(start.nowUs);
  if (exact || runningUs > 0) recordDuration(id, runningUs, exact);
  const lengthUs = floats[at.NOW] - start.nowUs;
  if (lengthUs < thresholdsUs[SPAN] || (clock.ticking && lengthUs === 0)) return;
  beginEvent(SPAN, 0, 0, id, start.nowUs, floats[at.NOW]);
  setField(SPAN_EVENT.runningUs, runningUs);
  setField(SPAN_EVENT.span, span);
  setField(SPAN_EVENT.parentFunction, parentFunction);
  setField(SPAN_EVENT.parentSpan, parentSpan);
  endEvent(SPAN);
}

/** If it has outlived the call that started it, as a poller's do, it was no recursion. */
export function leaveStarter(call: AsyncCall, { found }: Starter): void {
  if (found?.place === DONE || (ON_NODE && found?.hasReturned)) {
    counts[2 * call.id]++;
    counts[2 * call.id + 1]--;
  }
  call.starter = undefined;
}

export function end(call: AsyncCall): void {
  if (call.place < 0) {
    leave(call);
  } else {
    if (words[at.GATE] === at.RAISED) slowPath.observe();
    endWait(call);
  }
  call.place = DONE;
  if (call.starter) leaveStarter(call, call.starter);
  if (call.start !== clock.reading || !clock.ticking) (ON_NODE ? afterReading.recordSpan : recordSpan)(call);
}

/** The frame of a call that isn't recorded. */
export const unrecordedFrame: Frame = { s: (value) => value, r: (value) => value, x() {} };

export function enterAsync(id: number, firstSite: number): Frame {
  const depth = enter(id);
  return depth === 0 ? unrecordedFrame : new AsyncCall(id, firstSite, depth);
}
