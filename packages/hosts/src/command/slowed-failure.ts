// A program that is slowed can fail by that alone. Only a plain run can tell, so this says when it is likely.
import { formatMs, type Profile, type RunOutcome } from "@tickflame/profile";

const LEAST_OWN_MS = 250;
const LEAST_OWN_SHARE = 0.1;
/** A program that never waited had no timer to be late for. */
const LEAST_IDLE_MS = 50;

export function warnOfSlowedFailure({ kind, signal }: RunOutcome, profile: Profile): string[] {
  const { breakdown, overheadMs, durationMs, mode } = profile;
  if (kind !== "crashed" || signal !== null || (breakdown && breakdown.idleMs < LEAST_IDLE_MS)) return [];
  const ownMs = breakdown?.tickflameMs ?? overheadMs;
  const busyMs = breakdown ? breakdown.wallMs - breakdown.idleMs : durationMs;
  if (ownMs < Math.max(LEAST_OWN_MS, busyMs * LEAST_OWN_SHARE)) return [];
  const cause = "If it passes without tickflame, it may have missed a time limit or lost a race between timers";
  const advice = mode === "count" ? "" : ". --count slows it least";
  return [`the command failed, and tickflame's own work took ${formatMs(ownMs)}. ${cause}${advice}`];
}
