// Totals of several functions together: a file, a package, or whatever a pattern matches.
import { inclusiveByGroup, type PathTable, timePaths } from "./model/path-table.ts";
import type { FunctionProfile, Profile } from "./model/profile.ts";
import type { SampledFunction } from "./model/whole-run.ts";

/** Up to `partial`, it tells of the functions with probes alone. */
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
  /** The time in its own code, with probes or not, so that no time is in two groups. Null without the sampler. */
  exclusiveMs: number | null;
  /** The part of `exclusiveMs` that is in code without probes. */
  sampledMs: number | null;
  /** The time during which any of its code was on the stack. */
  inclusiveMs: number | null;
}

type ProbedGroup = Omit<FunctionGroup, "exclusiveMs" | "sampledMs" | "inclusiveMs">;

/** Gives undefined for a function that is in no group. */
type GroupOf = (fn: FunctionProfile | SampledFunction) => string | undefined;

function groupProbed(profile: Profile, paths: PathTable, groupOf: GroupOf): ProbedGroup[] {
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

  return Array.from(groups, ([name, { index, members }]): ProbedGroup => {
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

export function groupFunctions(profile: Profile, groupOf: GroupOf): FunctionGroup[] {
  const paths = timePaths(profile);
  const probed = groupProbed(profile, paths, groupOf);
  if (!profile.sampled)
    return probed.map((group) => ({ ...group, exclusiveMs: null, sampledMs: null, inclusiveMs: null }));

  const groups = probed.map((group) => ({ ...group, exclusiveMs: 0, sampledMs: 0 }));
  const indexes = new Map(groups.map(({ name }, index) => [name, index]));
  const groupOfFrame = new Int32Array(paths.frames.length).fill(-1);
  for (const fn of [...profile.functions, ...profile.sampled.filter(({ totalMs }) => totalMs > 0)]) {
    const name = groupOf(fn);
    if (name === undefined) continue;
    if (!indexes.has(name)) {
      const unprobed = { name, functions: 0, calls: 0, selfMs: null, totalMs: null, partial: false };
      indexes.set(name, groups.push({ ...unprobed, exclusiveMs: 0, sampledMs: 0 }) - 1);
    }
    const group = groups[(groupOfFrame[fn.id] = indexes.get(name)!)];
    group.exclusiveMs += "calls" in fn ? (fn.exclusiveMs ?? fn.selfMs ?? 0) : fn.selfMs;
    if (!("calls" in fn)) group.sampledMs += fn.selfMs;
  }
  const onStackUs = inclusiveByGroup(paths, groupOfFrame, groups.length);
  return groups.map((group, index) => ({
    ...group,
    inclusiveMs: Math.max(onStackUs[index] / 1000, group.exclusiveMs, group.totalMs ?? 0),
  }));
}
