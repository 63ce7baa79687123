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
/** Chance goes past this many standard deviations once in two thousand times. */
const DEVIATIONS = 3.5;
/** A long stretch's variance, in squared gaps. Even ticks give a quarter at most, and real ones are less even. */
const STRETCH_VARIANCE = 0.5;
/** Of a thread's running time, and in all. A smaller miss is only flagged where it matters. */
const WARNED_SHARE = 0.1;
const LEAST_WARNED_US = 20_000;

/**
 * For a function that ran in `stretches` stretches. One that is shorter than a gap gets all of it or none, and a longer
 * one is off by up to a gap. What a clock missed may all be one function's, on top of chance, as far as its stretches go.
 */
export function errorUs(totalUs: number, stretches: number, { gapUs, longestGapUs, missedUs }: TickErrors): number {
  const variance = Math.min(stretches * STRETCH_VARIANCE, totalUs / gapUs) + STRETCH_VARIANCE;
  const chanceUs = DEVIATIONS * gapUs * Math.sqrt(variance);
  return Math.max(chanceUs, longestGapUs, Math.min(chanceUs + missedUs, stretches * longestGapUs));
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
