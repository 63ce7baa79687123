// Measures what the probes cost on this machine, with the helper's own copy of the recorder.
import { performance } from "node:perf_hooks";
import { GATE, RING_READ, RING_WRITE } from "../memory.ts";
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
const BATCHES = 40;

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

/** Takes about 20 ms, and calls `between` every fraction of a millisecond. */
export function calibrate(between: () => void): ProbeCosts {
  Object.assign(platform, {
    nowMs: () => performance.now(),
    drain: () => (words[RING_READ] = words[RING_WRITE]),
    pulse() {},
  });
  initialize();
  const timed = [(id: number) => exit(enter(id)), (id: number) => exit(enter(id + 8))];
  const exactUs = timeCalls(timed, between);
  clock.ticking = true;
  words[GATE] = 0;
  const tickUs = timeCalls(timed, between);
  return { exactUs, tickUs, countUs: timeCalls([count, (id) => count(id + 8)], between) };
}
