import * as format from "@tickflame/profile/journal";
import * as at from "../memory.ts";

export function encodeLatencies({ words, stats, waits, latencies, latencyBuckets }: at.Memory): Uint8Array[] {
  const buckets: format.Row<typeof format.LATENCY_BUCKET_ROWS>[] = [];
  const measured = new Map<number, { exact: number; maxUs: number }>();
  for (let row = 0; row < words[at.LATENCIES]; row++) {
    const key = latencies[row * at.LATENCY + at.LATENCY_KEY];
    for (let bucket = 0; bucket < format.BUCKETS; bucket++) {
      const count = latencyBuckets[row * format.BUCKETS + bucket] >>> 0;
      if (count > 0) buckets.push({ key, bucket, count });
    }
    const exact = latencies[row * at.LATENCY + at.EXACT_LATENCIES];
    measured.set(key, { exact, maxUs: latencies[row * at.LATENCY + at.LONGEST_LATENCY] });
  }

  const rows: format.Row<typeof format.LATENCY_ROWS>[] = [];
  function add(key: number, ended: number, unknown: number): void {
    if (ended > 0) rows.push({ key, ended, exact: 0, maxUs: 0, ...measured.get(key), unknown });
  }
  for (let id = 0; id < words[at.FUNCTIONS]; id++) {
    add(2 * id, stats[id * at.STATS + at.ENDED_CALLS], stats[id * at.STATS + at.UNKNOWN_LATENCY]);
  }
  for (let site = 0; site < words[at.SITES]; site++) add(2 * site + 1, waits[site * at.WAITS + at.ENDED_WAITS], 0);
  return [format.encodeRows(format.LATENCY_ROWS, rows), format.encodeRows(format.LATENCY_BUCKET_ROWS, buckets)];
}
