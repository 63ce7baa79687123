// Measures what the probes cost on this machine, with the helper's own copy of the recorder.
import { performance } from "node:perf_hooks";
import { COUNT_COST, EXACT_COST, GATE, RAISED, RING_READ, RING_WRITE, TICK_COST } from "../memory.ts";
import { enter, exit, makeCounter } from "../record/calls.ts";
import { clock } from "../record/clock.ts";
import { initialize } from "../record/files.ts";
import { platform, words } from "../record/state.ts";
import { captureExactClock } from "./exact-clock.ts";

/** What one call's probes cost, and where that goes in `floats`. */
export type ProbeCost = [index: number, us: number];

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
const counted = [makeCounter(0, 8), makeCounter(8, 8)];
const idle = [(id: number) => id, (id: number) => id + 8];
const least = { exactUs: Infinity, tickUs: Infinity, countUs: Infinity, loopUs: Infinity };

/** The least costs of this round and all before it. It takes a few milliseconds, and calls `between` often. */
export function calibrateTimers(between: () => void): ProbeCost[] {
  if (least.exactUs === Infinity) {
    const drain = (): number => (words[RING_READ] = words[RING_WRITE]);
    Object.assign(platform, { nowMs: captureExactClock(), drain, pulse() {} });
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
  return [
    [EXACT_COST, least.exactUs],
    [TICK_COST, least.tickUs],
  ];
}

export function calibrateCounter(between: () => void): ProbeCost[] {
  least.countUs = Math.min(least.countUs, timeCalls(counted, between));
  least.loopUs = Math.min(least.loopUs, timeCalls(idle, between));
  // A counter is so small that V8 always inlines it, so the cost of the calls above is no part of it.
  return [[COUNT_COST, Math.max(least.countUs - least.loopUs, LEAST_COUNT_US)]];
}
