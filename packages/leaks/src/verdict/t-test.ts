import jStat from "jstat";
import type { TTest } from "../report.ts";

export const SIGNIFICANCE = 0.05;

/** Welch's two-sided t-test, which doesn't assume that the samples vary alike. Each needs two values. */
export function welchTest(before: number[], after: number[]): TTest {
  const difference = jStat.mean(after) - jStat.mean(before);
  const [first, second] = [before, after].map((sample) => jStat.variance(sample, true) / sample.length);
  const variance = first + second;
  if (variance === 0) return { p: difference === 0 ? 1 : 0, difference, interval: [difference, difference] };
  const degrees = variance ** 2 / (first ** 2 / (before.length - 1) + second ** 2 / (after.length - 1));
  const margin = jStat.studentt.inv(1 - SIGNIFICANCE / 2, degrees) * Math.sqrt(variance);
  // Both tails at once, which keeps the digits of a tiny p that 1 - cdf would lose.
  const p = jStat.ibeta(degrees / (degrees + difference ** 2 / variance), degrees / 2, 0.5);
  return { p, difference, interval: [difference - margin, difference + margin] };
}

/** Compares the first half of a series with the second, which takes the middle one of an odd number. */
export function compareHalves(series: number[]): TTest {
  const half = series.length >> 1;
  return welchTest(series.slice(0, half), series.slice(half));
}

/** 1 if the second half is significantly higher, -1 if it is significantly lower, and otherwise 0. */
export function trendOf(series: number[]): number {
  if (isConstant(series)) return 0;
  const { p, difference } = compareHalves(series);
  return p < SIGNIFICANCE ? Math.sign(difference) : 0;
}

export function isConstant(series: number[]): boolean {
  return series.every((value) => value === series[0]);
}
