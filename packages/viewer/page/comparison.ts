import { formatMs } from "@tickflame/profile/model";
import type { Change, Comparison, Totals } from "../src/page-data.ts";

/** Null where either run didn't measure it. What didn't run has 0. */
export function growthOf({ before, after }: Change, key: keyof Totals): number | null {
  const [from, to] = [before ? before[key] : 0, after ? after[key] : 0];
  return from === null || to === null ? null : to - from;
}

/** What ranks a change, up or down. */
export function sizeOfChange({ timesComparable }: Comparison, change: Change | undefined): number {
  return Math.abs((change && growthOf(change, timesComparable ? "selfMs" : "calls")) ?? 0);
}

export function signed(growth: number, format: (size: number) => string = formatMs): string {
  return `${growth > 0 ? "+" : growth < 0 ? "−" : ""}${format(Math.abs(growth))}`;
}
