// Sees the promise that a plain function has returned settle. A reaction would hide an unhandled rejection, so this
// goes by V8's promise hook, which every promise of the thread pays for.
//
// The hook tells of each resolution, and not whether that settled the promise or made it adopt another. So a wait ends
// at the first, and is made longer if there is a second.
import * as at from "../memory.ts";
import type { Probes } from "../probes.ts";
import { type WatchedCall, watching } from "../record/call-watcher.ts";
import { slowPath } from "../record/calls.ts";
import { clock, isExactSince } from "../record/clock.ts";
import { recordCallLatency, recordWaitLatency } from "../record/latencies.ts";
import { floats, frames, memory, platform, stack, stats, waits, words } from "../record/state.ts";
import { LEAST_BLOCKED_US } from "../record/async-calls.ts";
import { otherRuntime } from "./other-runtimes.ts";

const { isPromise } = process.getBuiltinModule("node:util").types;

/** A promise that is kept and returned again and again must not keep every call. Most such have long settled. */
const MOST_CALLS_ON_RESOLVED = 16;
const MOST_CALLS_ON_PENDING = 10_000;

interface Wait {
  readonly id: number;
  readonly site: number;
  readonly sinceUs: number;
  readonly sinceRunUs: number;
  /** When the call began, and for how long it ran. NaN for a function that is only counted. */
  readonly startUs: number;
  readonly ranUs: number;
  readonly watched: Pick<WatchedCall, "end"> | undefined;
  /** The next on the same promise, which is most often its caller's, and has to end after it. */
  next: Wait | undefined;
  /** Its place among those, from 1. */
  readonly count: number;
  /** What has been recorded so far. `waitedUs` is -1 until the first end. */
  waitedUs: number;
  blockedUs: number;
  wasExact: boolean;
  wasCallExact: boolean;
}

function recordEnd(wait: Wait, count: number): void {
  const { id, site, waitedUs } = wait;
  waits[site * at.WAITS + at.ENDED_WAITS] += count;
  waits[site * at.WAITS + at.WAITED] += count * waitedUs;
  waits[site * at.WAITS + at.BLOCKED] += count * wait.blockedUs;
  stats[id * at.STATS + at.WAIT] += count * waitedUs;
  recordWaitLatency(site, waitedUs, wait.wasExact, count);
  if (!(wait.ranUs >= 0)) return;
  stats[id * at.STATS + at.ENDED_CALLS] += count;
  recordCallLatency(id, wait.ranUs + waitedUs, wait.wasCallExact, count);
}

function end(wait: Wait): void {
  if (wait.waitedUs >= 0) recordEnd(wait, -1);
  const waitedUs = (wait.waitedUs = floats[at.RUN] - wait.sinceRunUs);
  if (waitedUs > LEAST_BLOCKED_US) wait.blockedUs = platform.blockedUs(wait.sinceUs, waitedUs);
  wait.wasExact = isExactSince(wait.sinceUs);
  wait.wasCallExact = isExactSince(wait.startUs);
  recordEnd(wait, 1);
  const longest = wait.site * at.WAITS + at.LONGEST_WAIT;
  if (waitedUs > waits[longest]) {
    waits[longest] = waitedUs;
    memory.longestWaitStarts[wait.site] = wait.sinceUs;
  }
  wait.watched?.end();
}

/** Lets a subclass add its private fields to any object. */
// oxlint-disable-next-line no-extraneous-class
class Given {
  constructor(object: object) {
    return object;
  }
}

/** What is known of a promise, in private fields, which the program can't see. */
class Stamp extends Given {
  #isResolved: boolean;
  #waits: Wait | undefined;
  #lastWait: Wait | undefined;

  constructor(promise: object, isResolved: boolean) {
    super(promise);
    this.#isResolved = isResolved;
  }

  static resolve(promise: object): void {
    if (!(#waits in promise)) return void new Stamp(promise, true);
    promise.#isResolved = true;
    if (promise.#waits === undefined) return;
    if (words[at.GATE] === at.RAISED) slowPath.observe();
    for (let wait: Wait | undefined = promise.#waits; wait; wait = wait.next) end(wait);
  }

  static wait(promise: object, id: number, site: number): void {
    const stamp = #waits in promise ? promise : new Stamp(promise, false);
    const last = stamp.#lastWait;
    const count = (last?.count ?? 0) + 1;
    const isKept = count <= (stamp.#isResolved ? MOST_CALLS_ON_RESOLVED : MOST_CALLS_ON_PENDING);
    if (!isKept && !stamp.#isResolved) return;
    const wait = begin(id, site, count);
    if (isKept) stamp.#lastWait = last ? (last.next = wait) : (stamp.#waits = wait);
    if (stamp.#isResolved) end(wait);
  }
}

function begin(id: number, site: number, count: number): Wait {
  if (words[at.GATE] === at.RAISED) slowPath.observe();
  const depth = words[at.DEPTH];
  const isStacked = stack[depth] === id;
  const isOpened = depth <= words[at.OPENED];
  waits[site * at.WAITS + at.BEGUN_WAITS]++;
  return {
    id,
    site,
    sinceUs: floats[at.NOW],
    sinceRunUs: floats[at.RUN],
    startUs: isOpened ? frames[depth * at.FRAME + at.START] : floats[at.NOW],
    ranUs: !isStacked ? NaN : isOpened ? floats[at.RUN] - frames[depth * at.FRAME + at.RUN_START] : 0,
    watched: watching.watcher?.beginReturned(id, isStacked ? depth : depth + 1, site),
    next: undefined,
    count,
    waitedUs: -1,
    blockedUs: 0,
    wasExact: false,
    wasCallExact: false,
  };
}

function noteResolved(promise: object): void {
  try {
    Stamp.resolve(promise);
  } catch {
    // The stack is about to overflow, and Node ends the process if a hook throws.
  }
}

let isHooked = false;

/** A promise that settled before the first call of this would seem to be pending, so call it as early as can be. */
export function watchSettling(): void {
  if (!isHooked && !otherRuntime) process.getBuiltinModule("node:v8").promiseHooks.onSettled(noteResolved);
  isHooked = true;
}

export function makeReturnProbe(firstFunction: number, firstSite: number): NonNullable<Probes["w"]> {
  if (otherRuntime) return (value) => value;
  watchSettling();
  const probe: NonNullable<Probes["w"]> = (value, site, id) => {
    try {
      if (typeof value === "object" && isPromise(value) && !clock.paused)
        Stamp.wait(value, firstFunction + id, firstSite + site);
    } catch {
      // The program's stack is about to overflow, after its function has succeeded.
    }
    return value;
  };
  // V8 compiles it at its first call, which needs more stack than a return near an overflow has.
  probe(undefined, 0, 0);
  return probe;
}
