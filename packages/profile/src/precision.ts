// How far a time that rests on ticks or samples may be from the truth.
import type { TickErrors } from "./journal/format.ts";
import { formatMs } from "./model/quantities.ts";

/** Of one thread's running time: what its clock missed, and what it saw. */
interface Miss {
  missedUs: number;
  seenUs: number;
}

/** A total that may be further off than this share is flagged. */
const PROMISED_SHARE = 0.15;
/** Chance goes past this many standard deviations once in a hundred times. */
const DEVIATIONS = 2.6;
/** Of a thread's running time, and in all. A smaller miss is only flagged where it matters. */
const WARNED_SHARE = 0.1;
const LEAST_WARNED_US = 20_000;

/**
 * For a function that ran in `stretches` stretches. One that is shorter than a gap gets all of it or none, and a longer
 * one is off by up to a gap. What a clock missed may all be one function's, as far as its stretches go.
 */
export function errorUs(totalUs: number, stretches: number, { gapUs, longestGapUs, missedUs }: TickErrors): number {
  const chances = Math.min(stretches, totalUs / gapUs) + 1;
  return Math.max(DEVIATIONS * gapUs * Math.sqrt(chances), longestGapUs, Math.min(missedUs, stretches * longestGapUs));
}

export function isImprecise(totalUs: number, offUs: number): boolean {
  // The truth may be the smaller of the two.
  return offUs > 0 && offUs > PROMISED_SHARE * (totalUs - offUs);
}

/** The time that the threads' clocks missed, where that is enough to warn of. Otherwise 0. */
export function unfairlyMissedUs(threads: Miss[]): number {
  const unfair = threads.filter(({ missedUs, seenUs }) => missedUs > WARNED_SHARE * seenUs);
  const missedUs = unfair.reduce((sum, thread) => sum + thread.missedUs, 0);
  return missedUs < LEAST_WARNED_US ? 0 : missedUs;
}

export function warnOfMisses(what: string, threads: Miss[], advice: string): string[] {
  const missedUs = unfairlyMissedUs(threads);
  if (missedUs === 0) return [];
  return [
    `${what} missed or misplaced about ${formatMs(missedUs / 1000)} of work, as happens between waits on one core or ` +
      `a busy machine. ${advice}`,
  ];
}
