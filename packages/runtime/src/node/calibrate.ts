// Measures what the probes cost on this machine, with the helper's own copy of the recorder.
import { performance } from "node:perf_hooks";
import { GATE, RAISED, RING_READ, RING_WRITE } from "../memory.ts";
import { count, enter, exit } from "../record/calls.ts";
import { clock } from "../record/clock.ts";
import { initialize } from "../record/files.ts";
import { platform, words } from "../record/state.ts";

/** For one call. */
export interface ProbeCosts {
  exactUs: number;
  tickUs: number;
  countUs: number;
}

const BATCH_CALLS = 1000;
const LEAST_COUNT_US = 0.0005;
const BATCHES = 20;

/**
 * The least time of one call over all batches, since noise and cold code only add. Alternating between two
 * functions keeps V8 from folding the probes into the loop, which it can't do in a real program either.
 */
function timeCalls(probes: ((id: number) => unknown)[], between: () => void): number {
  let leastUs = Infinity;
  for (let batch = 0; batch < BATCHES; batch++) {
    const startMs = performance.now();
    for (let call = 0; call < BATCH_CALLS; call++) probes[call & 1](call & 7);
    leastUs = Math.min(leastUs, ((performance.now() - startMs) * 1000) / BATCH_CALLS);
    between();
  }
  return leastUs;
}

const timed = [(id: number) => exit(enter(id)), (id: number) => exit(enter(id + 8))];
const counted = [count, (id: number) => count(id + 8)];
const idle = [(id: number) => id, (id: number) => id + 8];
let leastLoopUs = Infinity;
const least: ProbeCosts = { exactUs: Infinity, tickUs: Infinity, countUs: Infinity };

/** The least costs of this round and all before it. It takes a few milliseconds, and calls `between` often. */
export function calibrate(between: () => void): ProbeCosts {
  if (least.exactUs === Infinity) {
    const drain = (): number => (words[RING_READ] = words[RING_WRITE]);
    Object.assign(platform, { nowMs: () => performance.now(), drain, pulse() {} });
    initialize();
    // A hot survey writes no short slices either, and the journal's memory stays untouched.
    clock.thinsWhenHot = true;
    clock.credit = 0;
  }
  clock.ticking = false;
  words[GATE] = RAISED;
  least.exactUs = Math.min(least.exactUs, timeCalls(timed, between));
  clock.ticking = true;
  words[GATE] = 0;
  least.tickUs = Math.min(least.tickUs, timeCalls(timed, between));
  least.countUs = Math.min(least.countUs, timeCalls(counted, between));
  leastLoopUs = Math.min(leastLoopUs, timeCalls(idle, between));
  // A counter is so small that V8 always inlines it, so the cost of the calls above is no part of it.
  return { ...least, countUs: Math.max(least.countUs - leastLoopUs, LEAST_COUNT_US) };
}
