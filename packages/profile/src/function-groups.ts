// Totals of several functions together: a file, a package, or whatever a pattern matches.
import { inclusiveByGroup, timePaths } from "./model/path-table.ts";
import type { FunctionProfile, Profile } from "./model/profile.ts";

export interface FunctionGroup {
  name: string;
  /** How many of its functions ran. */
  functions: number;
  calls: number;
  selfMs: number | null;
  /** The time during which any of its functions was on the stack. */
  totalMs: number | null;
  /** True if `totalMs` is a lower bound, because some call paths weren't kept or some of its functions weren't timed. */
  partial: boolean;
}

/** `groupOf` gives undefined for a function that is in no group. */
export function groupFunctions(
  profile: Profile,
  groupOf: (fn: FunctionProfile) => string | undefined,
): FunctionGroup[] {
  const paths = timePaths(profile);
  const groupOfFrame = new Int32Array(paths.frames.length).fill(-1);
  const groups = new Map<string, { index: number; members: FunctionProfile[] }>();
  for (const fn of profile.functions) {
    const name = groupOf(fn);
    if (name === undefined) continue;
    const group = groups.get(name) ?? { index: groups.size, members: [] };
    groups.set(name, group);
    group.members.push(fn);
    groupOfFrame[fn.id] = group.index;
  }
  const onStackUs = inclusiveByGroup(paths, groupOfFrame, groups.size);
  const hasCut = paths.frame.some((frame) => paths.frames[frame].kind === "cut");

  return Array.from(groups, ([name, { index, members }]): FunctionGroup => {
    const calls = members.reduce((sum, fn) => sum + fn.calls, 0);
    const counted = { name, functions: members.length, calls };
    if (members.every((fn) => fn.totalMs === null)) return { ...counted, selfMs: null, totalMs: null, partial: false };
    const selfMs = members.reduce((sum, fn) => sum + (fn.selfMs ?? 0), 0);
    // The functions' own figures cover every call, so they raise a total that the bounded tree has only in part.
    const leastMs = members.reduce((most, fn) => Math.max(most, fn.totalMs ?? 0), selfMs);
    const totalMs = members.length === 1 ? leastMs : Math.max(leastMs, onStackUs[index] / 1000);
    const partial = members.length > 1 && (hasCut || members.some((fn) => fn.totalMs === null));
    return { ...counted, selfMs, totalMs, partial };
  });
}
