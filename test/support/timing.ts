import { expect } from "vitest";

/** Doubles lose less than this. */
const ROUNDING_MS = 0.002;

/**
 * For a time from the exact clock, between the program's own readings just inside and just outside what was timed.
 * A busy machine moves the bounds with the time, so no tolerance is needed.
 */
export function expectBetween(ms: number | null | undefined, leastMs: number, mostMs: number) {
  expect(ms).toBeGreaterThanOrEqual(leastMs - ROUNDING_MS);
  expect(ms).toBeLessThanOrEqual(mostMs + ROUNDING_MS);
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** For tests of sampled times. A busy machine can stop the sampler's thread for long, where a real error fails each try. */
export const BY_SAMPLES = { retry: 2 };
