// Percentiles of how long calls and waits lasted, over all threads.
import { bucketMiddleUs } from "../journal/buckets.ts";
import { BUCKETS, LEAST_TICKED_CALL_US } from "../journal/format.ts";
import { LATENCY_BUCKET_ROWS, LATENCY_ROWS, LATENCY_SCALE } from "../journal/rows.ts";
import { type Journal, rowsOf } from "./read-journal.ts";

/** Ticks can put each end of a stretch off by one gap, so it has to be this many of the usual gap, or of the longest. */
const LEAST_USUAL_GAPS = 4;
const LEAST_LONGEST_GAPS = 2;
/** A shorter percentile is given if whatever the ticks timed couldn't move it by more than this factor. */
const MOST_DOUBT = 1.1;

/** One thread's, of one function or site. */
interface Measured {
  journal: Journal;
  ended: number;
  exact: number;
  maxUs: number;
  unknown: number;
  buckets: { bucket: number; count: number }[];
}

export interface ThreadLatencies {
  ofFunction(id: number): Measured | undefined;
  ofSite(id: number): Measured | undefined;
}

export function readLatencies(journal: Journal): ThreadLatencies {
  const byKey = new Map<number, Measured>();
  for (const row of rowsOf(journal, LATENCY_ROWS)) byKey.set(row.key, { ...row, journal, buckets: [] });
  for (const row of rowsOf(journal, LATENCY_BUCKET_ROWS)) byKey.get(row.key)?.buckets.push(row);
  return { ofFunction: (id) => byKey.get(2 * id), ofSite: (id) => byKey.get(2 * id + 1) };
}

/** Each figure is null if nothing ended, or if the clock was too coarse to tell. */
export class LatencySum {
  readonly #counts = new Map<number, number>();
  #ended = 0;
  #recorded = 0;
  #inexact = 0;
  #maxUs = 0;
  #isUnknown = false;
  #resolutionUs = 0;
  /** The least percentile, and the least maximum, that ticks can vouch for. */
  #leastTickedUs = LEAST_TICKED_CALL_US;
  #leastTickedMaxUs = LEAST_TICKED_CALL_US;

  /** Some were not measured at all, as by a page or an earlier release. */
  addUnknown(): void {
    this.#isUnknown = true;
  }

  add({ journal, ended, exact, maxUs, unknown, buckets }: Measured): void {
    let recorded = 0;
    for (const { bucket, count } of buckets) {
      this.#counts.set(bucket, (this.#counts.get(bucket) ?? 0) + count);
      recorded += count;
    }
    // A thread that is running goes on between the reading of one number and the next.
    const all = Math.max(ended, recorded);
    this.#ended += all;
    this.#recorded += recorded;
    this.#maxUs = Math.max(this.#maxUs, maxUs);
    this.#isUnknown ||= unknown > 0;
    this.#resolutionUs = Math.max(this.#resolutionUs, journal.thread.exactResolutionUs);
    if (exact >= all) return;
    this.#inexact += all - exact;
    const { gapUs = 0, longestGapUs = 0 } = journal.summary?.tickErrors ?? {};
    this.#leastTickedUs = Math.max(this.#leastTickedUs, LEAST_USUAL_GAPS * gapUs);
    this.#leastTickedMaxUs = Math.max(this.#leastTickedMaxUs, LEAST_LONGEST_GAPS * longestGapUs);
  }

  /** Of those in the buckets, from 1. NaN outside them. */
  #atRank(rank: number): number {
    if (rank === this.#recorded && rank > 0) return this.#maxUs;
    let left = rank;
    for (const bucket of rank > 0 ? Int32Array.from(this.#counts.keys()).sort() : []) {
      if ((left -= this.#counts.get(bucket)!) > 0) continue;
      const isOutside = bucket === 0 || bucket === BUCKETS - 1;
      return isOutside ? NaN : Math.min(LATENCY_SCALE * bucketMiddleUs(bucket), this.#maxUs);
    }
    return NaN;
  }

  #shownMs(us: number): number | null {
    return !this.#isUnknown && us > 0 && us >= this.#resolutionUs ? us / 1000 : null;
  }

  percentileMs(share: number): number | null {
    const rank = Math.ceil(share * this.#ended);
    const tooShort = this.#ended - this.#recorded;
    const us = this.#atRank(rank - tooShort);
    if (this.#inexact === 0) return this.#shownMs(us);
    const isLast = rank === this.#ended;
    if (us >= Math.max(this.#leastTickedUs, isLast ? this.#leastTickedMaxUs : 0)) return this.#shownMs(us);
    const [lowUs, highUs] = [this.#atRank(rank - this.#inexact), this.#atRank(rank + this.#inexact - tooShort)];
    return highUs <= MOST_DOUBT * lowUs ? this.#shownMs(us) : null;
  }

  get maxMs(): number | null {
    return this.#inexact === 0 || this.#maxUs >= this.#leastTickedMaxUs ? this.#shownMs(this.#maxUs) : null;
  }
}
