import type { FunctionProfile } from "@tickflame/profile/model";

/** Reasons not to take a function's times at face value. The signs are those of `tickflame report`. */
export function findDoubts({
  overheadMs,
  totalMs,
  belowResolution,
}: FunctionProfile): { sign: string; meaning: string }[] {
  const doubts = [];
  if (overheadMs && totalMs && overheadMs > totalMs / 2) {
    doubts.push({ sign: "!", meaning: "Its time is mostly tickflame's own overhead." });
  }
  if (belowResolution) doubts.push({ sign: "~", meaning: "Its time is below the clock's resolution." });
  return doubts;
}
