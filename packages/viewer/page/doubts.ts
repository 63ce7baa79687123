import type { FunctionProfile } from "@tickflame/profile/model";
import type { Recording } from "./recording.ts";

/** Reasons not to take a function's times at face value. The signs are those of `tickflame report`. */
export function findDoubts({ mostlyOverhead }: Recording, fn: FunctionProfile): { sign: string; meaning: string }[] {
  const doubts = [];
  if (mostlyOverhead.includes(fn.id))
    doubts.push({ sign: "!", meaning: "Its time is mostly tickflame's own overhead." });
  if (fn.belowResolution) doubts.push({ sign: "~", meaning: "Its time is below the clock's resolution." });
  return doubts;
}
