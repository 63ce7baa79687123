// What Node's runtime adds to the calls of async functions and async generators: their latency, their chain of
// callers, the promise that they return, and the watcher of requests. A generator pays for none of it.
import * as at from "../memory.ts";
import type { Frame } from "../probes.ts";
import {
  AsyncCall,
  DONE,
  end,
  enterAsync,
  leave,
  leaveStarter,
  resume,
  UNSTACKED,
  unrecordedFrame,
} from "./async-calls.ts";
import { type WatchedCall, watching } from "./call-watcher.ts";
import { enter } from "./calls.ts";
import { beginChain, leaveChain, resumeChain } from "./chains.ts";
import { clock, isExactSince, type Reading } from "./clock.ts";
import { noteUnknownLatency, recordCallLatency, recordWaitLatency } from "./latencies.ts";
import { freeRow, NO_ROW, noteResumed, noteWait, takeRow } from "./open-waits.ts";
import { floats, stats, waits } from "./state.ts";

/** The `kind` that an async function gives its probe. */
export const ASYNC = 1;

/** An async call, to whatever follows the promise that it returns. */
export interface ReturningCall {
  /** The promise is being adopted. */
  waitAtReturn(): void;
  /** It never was. */
  endAtReturn(): void;
  /** The call may last longer than can be seen. */
  loseTrack(): void;
  /** The promise has settled. */
  x(): void;
}

export interface ReturnFollower {
  /** What to return in an object's place: a stand-in, or the object itself if it is no promise that can be followed. */
  replace(value: object, call: ReturningCall): object;
  /**
   * For a call that is ending, where a stand-in won't do: a `finally` has run since the `return`, or the promise may be
   * the call's own, which the engine has to reject. It is several times slower. Returns whether it took the call.
   */
  intercept(value: object, call: ReturningCall): boolean;
}

/** Filled in once, before any probe runs. */
export const returns = {} as { follower: ReturnFollower };

class WaitingCall extends AsyncCall implements ReturningCall {
  declare readonly isFunction: boolean;
  declare readonly chain: number;
  declare readonly watched: WatchedCall | undefined;
  /** Whether it last suspended at a `yield`, which is no wait. Undefined until it first suspends. */
  declare yielded: boolean | undefined;
  /** The site of a `return` that may be a wait, or -1. */
  declare returnSite: number;
  /** What that returned, until the body ends. Undefined if it was given a stand-in. */
  declare result: object | undefined;
  /** Its row among the calls that have waited. */
  declare row: number;

  constructor(id: number, firstSite: number, depth: number, kind: number) {
    super(id, firstSite, depth);
    this.isFunction = kind === ASYNC;
    this.hasReturned = false;
    this.yielded = this.result = undefined;
    this.returnSite = -1;
    this.row = NO_ROW;
    this.chain = beginChain(depth);
    this.watched = watching.watcher?.begin(id, depth);
  }

  override s<T>(value: T, site: number, yields?: number): T {
    if (this.place >= 0 || this.place === DONE) return value;
    unstack(this);
    beginWait(this, this.siteBase + site, yields !== undefined);
    return value;
  }

  override r<T>(value?: T, site?: number, keep?: number): T | undefined {
    if (this.place >= 0 && site !== -1) {
      const { place, since } = this;
      resume(this);
      if (this.place === -1) resumeChain(this.chain);
      if (this.row !== NO_ROW) noteResumed(this.row, this.since.nowUs);
      noteWaitEnded(this, place, since);
    }
    if (site === undefined) return value;
    this.returnSite = -1;
    const isObject = (typeof value === "object" && value !== null) || typeof value === "function";
    return isObject ? (takeResult(this, value, site, keep !== undefined) as T) : value;
  }

  override x(): void {
    if (this.place === DONE) return;
    try {
      if (this.returnSite < 0 || this.place >= 0 || !outlastBody(this)) finish(this);
    } catch {
      // The program's stack is about to overflow, and the program must not see that here.
    }
  }

  waitAtReturn(): void {
    beginWait(this, this.returnSite, false);
  }

  endAtReturn(): void {
    this.place = DONE;
    noteEnded(this, this.since.runUs);
  }

  loseTrack(): void {
    noteUnknownLatency(this.id);
  }
}

function unstack(call: WaitingCall): void {
  const { place } = call;
  leave(call);
  // Afterwards, because the frame may get its node only as it exits.
  if (place !== UNSTACKED) leaveChain(-place);
}

function leaveRow(call: WaitingCall): void {
  if (call.row !== NO_ROW) freeRow(call.row);
  call.row = NO_ROW;
}

function fillRow(call: WaitingCall): void {
  if (call.row === NO_ROW)
    call.row = takeRow(call.span, call.id, call.start.nowUs, call.parentFunction, call.parentSpan);
  if (call.row !== NO_ROW) noteWait(call.row, call.place, call.since.nowUs, call.runningUs ?? 0);
}

function beginWait(call: WaitingCall, site: number, yielded: boolean): void {
  call.place = site;
  call.yielded = yielded;
  waits[site * at.WAITS + at.BEGUN_WAITS]++;
  // A generator is often left at a `yield` for good.
  if (yielded) leaveRow(call);
  else fillRow(call);
  call.watched?.wait(site);
}

function noteWaitEnded(call: WaitingCall, site: number, since: Reading): void {
  if (!call.yielded && call.since !== since)
    recordWaitLatency(site, floats[at.RUN] - since.runUs, isExactSince(since.nowUs), 1);
  call.watched?.resume();
}

function noteEnded(call: WaitingCall, endRunUs: number): void {
  leaveRow(call);
  if (call.isFunction) {
    const { id, start } = call;
    stats[id * at.STATS + at.ENDED_CALLS]++;
    if (start !== clock.reading) recordCallLatency(id, endRunUs - start.runUs, isExactSince(start.nowUs), 1);
  }
  call.watched?.end();
}

function finish(call: WaitingCall): void {
  const { place, since } = call;
  end(call);
  if (place < 0 && place !== UNSTACKED) leaveChain(-place);
  if (place >= 0) noteWaitEnded(call, place, since);
  noteEnded(call, floats[at.RUN]);
}

/** Until a call has suspended, nobody has its promise, so it can't be returning that. */
function takeResult(call: WaitingCall, value: object, site: number, keep: boolean): object {
  try {
    const isLater = keep || call.yielded !== undefined;
    const result = isLater ? value : returns.follower.replace(value, call);
    call.result = isLater ? value : undefined;
    if (isLater || result !== value) call.returnSite = call.siteBase + site;
    return result;
  } catch {
    // The program's stack is about to overflow.
    return value;
  }
}

/** Takes a call whose body has ended off the stack. Returns whether it goes on until a promise settles. */
function outlastBody(call: WaitingCall): boolean {
  const { result } = call;
  call.result = undefined;
  if (result !== undefined && !returns.follower.intercept(result, call)) return false;
  unstack(call);
  call.hasReturned = true;
  if (call.starter) leaveStarter(call, call.starter);
  if (result === undefined) call.waitAtReturn();
  return true;
}

/** `enterAsync` for any kind of function. */
export function enterSuspending(id: number, firstSite: number, kind: number | undefined): Frame {
  if (kind === undefined) return enterAsync(id, firstSite);
  const depth = enter(id);
  return depth === 0 ? unrecordedFrame : new WaitingCall(id, firstSite, depth, kind);
}
