import { bucketOf, BUCKETS, LEAST_TICKED_CALL_US } from "@tickflame/profile/journal";
import { EXACT_CALLS, HISTOGRAM, HISTOGRAMS, MAX, MAX_HISTOGRAMS, STATS, TIMED_CALLS } from "../memory.ts";
import { histograms, stats, words } from "./state.ts";

export function noteLongest(id: number, us: number, exact: boolean): void {
  if (us > stats[id * STATS + MAX] && (exact || us >= LEAST_TICKED_CALL_US)) stats[id * STATS + MAX] = us;
}

/** Takes note of one whole call's running time. On ticks, only calls that spanned a tick get here. */
export function recordDuration(id: number, us: number, exact: boolean): void {
  const row = id * STATS;
  noteLongest(id, us, exact);
  if (exact) stats[row + EXACT_CALLS]++;
  let histogram = stats[row + HISTOGRAM] | 0;
  if (histogram === 0) {
    if (words[HISTOGRAMS] === MAX_HISTOGRAMS) return;
    histogram = stats[row + HISTOGRAM] = ++words[HISTOGRAMS];
  }
  const bucket = bucketOf(us);
  histograms[(histogram - 1) * BUCKETS + (bucket < 0 ? 0 : bucket < BUCKETS ? bucket : BUCKETS - 1)]++;
  stats[row + TIMED_CALLS]++;
}
