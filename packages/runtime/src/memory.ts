// One thread's recording. It is a single buffer of fixed size, shared with the helper thread, which
// ticks the clock in it and saves from it even while the thread is stuck. Pages that aren't touched cost nothing.
import {
  ALLOCATION_ROWS,
  BUCKETS,
  CHAIN_ROWS,
  COPY_ROWS,
  DEPTHS,
  PATH_ROWS,
  WAITING_ROWS,
} from "@tickflame/profile/journal";
import * as at from "./layout.ts";

export * from "./layout.ts";

const FLOAT_LENGTHS = {
  floats: 32,
  /** Two for each function: outermost calls, and nested ones. */
  counts: 2 * at.MAX_FUNCTIONS,
  stats: at.STATS * at.MAX_FUNCTIONS,
  frames: at.FRAME * DEPTHS,
  waits: at.WAITS * at.MAX_SITES,
  /** `paths`, `tallies` and `senders` have the rows of the journal's format. */
  paths: PATH_ROWS.width * at.MAX_NODES,
  tallies: ALLOCATION_ROWS.width * at.MAX_TALLIES,
  ring: at.RING,
  ...(ON_NODE && {
    senders: COPY_ROWS.width * at.MAX_SENDERS,
    latencies: at.LATENCY * at.MAX_LATENCIES,
    chains: CHAIN_ROWS.width * at.MAX_CHAINS,
    waiting: WAITING_ROWS.width * at.MAX_WAITING,
    /** By site. */
    longestWaitStarts: at.MAX_SITES,
  }),
};
const INTEGER_LENGTHS = {
  words: 32,
  stack: DEPTHS,
  histograms: BUCKETS * at.MAX_HISTOGRAMS,
  ...(ON_NODE && { latencyBuckets: BUCKETS * at.MAX_LATENCIES }),
};

export type Memory = Record<keyof typeof FLOAT_LENGTHS, Float64Array> &
  Record<keyof typeof INTEGER_LENGTHS, Int32Array>;

export function memoryBytes(): number {
  const sum = (lengths: object): number => Object.values(lengths).reduce((total, length) => total + length);
  return 8 * sum(FLOAT_LENGTHS) + 4 * sum(INTEGER_LENGTHS);
}

export function viewMemory(buffer: ArrayBufferLike): Memory {
  const views: Record<string, Float64Array | Int32Array> = {};
  let offset = 0;
  for (const [name, length] of Object.entries(FLOAT_LENGTHS)) {
    views[name] = new Float64Array(buffer, offset, length);
    offset += 8 * length;
  }
  for (const [name, length] of Object.entries(INTEGER_LENGTHS)) {
    views[name] = new Int32Array(buffer, offset, length);
    offset += 4 * length;
  }
  return views as Memory;
}
