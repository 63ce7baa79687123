import type { FunctionProfile } from "@tickflame/profile/model";
import type { Recording } from "./recording.ts";

/** Reasons not to take a function's times at face value. The signs are those of `tickflame report`. */
export function findDoubts(
  { mostlyOverhead, clock }: Recording,
  fn: FunctionProfile,
): { sign: string; meaning: string }[] {
  const doubts = [];
  if (mostlyOverhead.includes(fn.id))
    doubts.push({ sign: "!", meaning: "Its time is mostly tickflame's own overhead." });
  if (fn.fromSamples) doubts.push({ sign: "*", meaning: "Its calls were counted, and its times are from samples." });
  if (fn.belowResolution) doubts.push({ sign: "~", meaning: "Its time is below the clock's resolution." });
  else if (fn.imprecise) doubts.push({ sign: "?", meaning: "Its time may be over 15% off." });
  if (clock !== null && fn.totalMs === null)
    doubts.push({ sign: "#", meaning: "It was only counted. Its time is in its callers' self time." });
  return doubts;
}
