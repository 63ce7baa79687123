// Histograms of how long async calls and single waits last. A page has none.
import { bucketOf, BUCKETS, LATENCY_SCALE, LEAST_TICKED_CALL_US } from "@tickflame/profile/journal";
import * as at from "../memory.ts";
import { largeTable, memory, stats, words } from "./state.ts";

/** By key: its row, from 1. */
const rows = /* @__PURE__ */ largeTable(2 * at.MAX_FUNCTIONS);

/** From 0, or -1 if there is no room. */
function rowOf(key: number): number {
  if (rows[key] === 0 && words[at.LATENCIES] < at.MAX_LATENCIES) {
    memory.latencies[words[at.LATENCIES] * at.LATENCY + at.LATENCY_KEY] = key;
    rows[key] = ++words[at.LATENCIES];
  }
  return rows[key] - 1;
}

/** What ticks can only guess at stays out. The reader knows how many ended, and so how many those are. */
function record(key: number, us: number, exact: boolean, count: number): void {
  const row = exact || us >= LEAST_TICKED_CALL_US ? rowOf(key) : -1;
  if (row < 0) return;
  const { latencies, latencyBuckets } = memory;
  const bucket = bucketOf(us / LATENCY_SCALE);
  latencyBuckets[row * BUCKETS + (bucket < 0 ? 0 : bucket < BUCKETS ? bucket : BUCKETS - 1)] += count;
  if (exact) latencies[row * at.LATENCY + at.EXACT_LATENCIES] += count;
  if (us > latencies[row * at.LATENCY + at.LONGEST_LATENCY]) latencies[row * at.LATENCY + at.LONGEST_LATENCY] = us;
}

/** A `count` of -1 takes an earlier one back. */
export function recordCallLatency(id: number, us: number, exact: boolean, count: number): void {
  record(2 * id, us, exact, count);
}

export function recordWaitLatency(site: number, us: number, exact: boolean, count: number): void {
  record(2 * site + 1, us, exact, count);
}

/** One of the function's calls lasts longer than can be seen. */
export function noteUnknownLatency(id: number): void {
  stats[id * at.STATS + at.UNKNOWN_LATENCY] = 1;
}
