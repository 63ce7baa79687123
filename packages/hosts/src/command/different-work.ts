import { countOf, formatCount, formatFunctionKey } from "@tickflame/profile";
import type { FinishedRun } from "@tickflame/run";
import type { Ended } from "./launch.ts";
import type { Pass } from "./pass.ts";

/** Fewer calls may be a timer's or a rare request's, which a second load can miss by chance. */
const LEAST_REGULAR_CALLS = 100;

const ending = ({ status, signal }: Ended): string => signal ?? `exit code ${status}`;

/**
 * How a pass differs from the one before, in how it ended or in the calls of the functions that both instrumented.
 * Counts are exact, so any difference is the program's. Undefined if there is none. A load may run by time, so under
 * one, only a function that was busy and is no longer called is a difference.
 */
export function differentWork(before: Pass & { finished: FinishedRun }, after: Pass): string | undefined {
  const callsAfter = new Map(after.finished?.profile.functions.map((fn) => [formatFunctionKey(fn), fn.calls]));
  const changed = before.finished.candidates
    .map(({ fn }) => ({ key: formatFunctionKey(fn), was: fn.calls, now: callsAfter.get(formatFunctionKey(fn)) ?? 0 }))
    .filter(({ was, now }) => (after.ended.load ? was >= LEAST_REGULAR_CALLS && now === 0 : was !== now))
    .map((change) => ({ ...change, size: Math.abs(change.was - change.now) / Math.max(change.was, change.now) }))
    .sort((a, b) => b.size - a.size);
  const differences: string[] = [];
  if (changed.length > 0) {
    const [{ key, was, now }] = changed;
    const others =
      changed.length > 1 ? `, and the calls of ${countOf(changed.length - 1, "other function")} differ` : "";
    differences.push(`${key} had ${countOf(was, "call")} and then ${formatCount(now)}${others}`);
  }
  if (ending(before.ended) !== ending(after.ended)) {
    differences.push(`the program ended with ${ending(before.ended)} and then with ${ending(after.ended)}`);
  }
  return differences.length > 0 ? differences.join("; ") : undefined;
}
