// Puts two runs on one list of frames: the second run's, and then those that only the first has.
import {
  type CallPaths,
  diffProfiles,
  type FunctionProfile,
  inclusiveByGroup,
  type PathTable,
  type Profile,
  type SampledFunction,
  sampledKey,
  timePaths,
  withAsyncCallers,
} from "@tickflame/profile";
import { commandFromRoot } from "./command-line.ts";
import type { Change, Comparison, Totals, Trees } from "./page-data.ts";

const keyOf = (file: string, name: string): string => `${file}\0${name}`;
const withoutSamples = (run: Profile): Profile => ({ ...run, sampled: null });

/**
 * `ids` is by the table's frame, and -1 for what is no code. Which sampled frames are above a function with probes is
 * often chance, and would make one path look gone and another new. So it goes right below its nearest caller with probes.
 */
function toPaths({ length, parent, frame, frames, exclusive, calls }: PathTable, ids: Int32Array): CallPaths {
  const parents = parent.slice();
  const probedAbove = new Int32Array(length);
  for (let node = 1; node < length; node++) {
    const { kind } = frames[frame[node]];
    if (kind === "function") parents[node] = probedAbove[parent[node]];
    probedAbove[node] = kind === "sampled" ? probedAbove[parent[node]] : node;
  }
  const functionId = frame.map((each) => ids[each]);
  return { length, parent: parents, functionId, selfUs: exclusive, cutUs: new Float64Array(length), calls };
}

/** The trees are missing where times can't be compared. */
export function compareRuns(before: Profile, after: Profile): { comparison: Comparison; trees?: [Trees, Trees] } {
  // Only the functions with probes are `diff`'s to match and to warn of.
  const diff = diffProfiles(withoutSamples(before), withoutSamples(after));
  const { timesComparable, warnings } = diff;
  const withSamples = timesComparable && before.sampled !== null && after.sampled !== null;
  const sides = [before, after].map((run) => (withSamples ? run : withoutSamples(run)));
  const tables = sides.map(timePaths);
  const ids = tables.map(({ frames }) => new Int32Array(frames.length).fill(-1));
  const frameCount = after.functions.length + (after.sampled?.length ?? 0);
  const gone: Comparison["gone"] = [];
  const changes: Change[] = [];

  /** Each side has the code that is one row, the heaviest first. */
  function addChange<Code extends FunctionProfile | SampledFunction>(matched: Code[][]): Change {
    const id = matched[1][0]?.id ?? frameCount + gone.length;
    if (id >= frameCount) gone.push({ ...matched[0][0], id });
    matched.forEach((list, side) => list.forEach((code) => (ids[side][code.id] = id)));
    return { id, before: null, after: null, namesakes: Math.max(...matched.map(({ length }) => length)) };
  }

  const probed = sides.map(({ functions }) => new Map(functions.map((fn) => [keyOf(fn.file, fn.name), fn])));
  const totalsOf = ({ calls, selfMs, exclusiveMs, totalMs }: FunctionProfile): Totals =>
    timesComparable
      ? { calls, selfMs: withSamples ? (exclusiveMs ?? selfMs) : selfMs, totalMs }
      : { calls, selfMs: null, totalMs: null };
  for (const fn of diff.functions) {
    const first = fn.before && probed[0].get(keyOf(fn.file, fn.nameBefore ?? fn.name));
    const second = fn.after && probed[1].get(keyOf(fn.file, fn.name));
    const change = addChange([first, second].map((each) => (each ? [each] : [])));
    changes.push({ ...change, before: first ? totalsOf(first) : null, after: second ? totalsOf(second) : null });
  }

  const namesakes = new Map<string, SampledFunction[][]>();
  sides.forEach(({ sampled }, side) => {
    for (const fn of (sampled ?? []).toSorted((a, b) => b.selfMs - a.selfMs)) {
      if (!namesakes.has(sampledKey(fn))) namesakes.set(sampledKey(fn), [[], []]);
      namesakes.get(sampledKey(fn))![side].push(fn);
    }
  });
  const sampled = [...namesakes.values()].map((matched) => ({ matched, change: addChange(matched) }));
  const totalsUs = tables.map((table, side) => inclusiveByGroup(table, ids[side], frameCount + gone.length));
  for (const { matched, change } of sampled) {
    const [first, second] = matched.map((list, side): Totals | null => {
      const [selfMs, totalMs] = [list.reduce((sum, fn) => sum + fn.selfMs, 0), totalsUs[side][change.id] / 1000];
      return totalMs > 0 ? { calls: null, selfMs, totalMs } : null;
    });
    if (first || second) changes.push({ ...change, before: first, after: second });
  }

  if (timesComparable && !before.sampled !== !after.sampled) {
    warnings.push("Only one of the runs has samples, so code without probes isn't compared.");
  }
  const { id, startedAtMs, durationMs } = before;
  const comparison = {
    before: { id, command: commandFromRoot(before), startedAtMs, durationMs },
    timesComparable,
    warnings,
    gone,
    changes,
  };
  if (!timesComparable) return { comparison };
  const [first, second] = sides.map((run, side): Trees => {
    const { threads } = withAsyncCallers([before, after][side]);
    const isRegrouped = threads.some((thread, index) => thread !== run.threads[index]);
    const asyncPaths = isRegrouped ? toPaths(timePaths({ ...run, threads }), ids[side]) : undefined;
    return { paths: toPaths(tables[side], ids[side]), asyncPaths };
  });
  return { comparison, trees: [first, second] };
}
