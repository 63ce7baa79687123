// Joins the samples of a run's threads to what their probes recorded.
import type { LoadsRecord } from "../journal/loads.ts";
import type { PlacesRecord, SamplesRecord } from "../journal/samples.ts";
import type { CallPaths, FunctionProfile, Profile, Slices, ThreadProfile, Timeline } from "../model/profile.ts";
import { formatMs } from "../model/quantities.ts";
import { type Breakdown, CUT_NAME, PARTS, TOP_NAME } from "../model/whole-run.ts";
import { errorUs, isImprecise, unfairlyMissedUs, warnOfMisses } from "../precision.ts";
import { FrameTotals } from "./frame-totals.ts";
import { joinPaths, projectPaths } from "./join-paths.ts";
import { joinSlices, TWO_SAMPLES_US, unrecordedStretches } from "./join-slices.ts";
import { describeModules } from "./modules.ts";
import { addTimeOnStack, type RawSamples, readRawSamples } from "./raw-samples.ts";
import { findSampleErrors, type SampleErrors } from "./sample-errors.ts";
import { SampledFunctions } from "./sampled-functions.ts";
import { describeStalls } from "./stalls.ts";
import { stackSamples, type ThreadStacks } from "./thread-stacks.ts";
import { filterSlices } from "../model/slices.ts";

export interface SampledThread {
  /** As its probes alone have it. */
  profile: ThreadProfile;
  /** Undefined if the sampler never started. */
  records: { samples: SamplesRecord[]; places: PlacesRecord[]; loads: LoadsRecord[] } | undefined;
  isOnSampleClock: boolean;
  followsRequests: boolean;
  /** What to add to the thread's times to get the run's. */
  shiftUs: number;
  /** From the thread's own ids to the profile's. */
  functionIds: Map<number, number>;
}

export interface WholeRun extends Pick<
  Profile,
  "functions" | "threads" | "breakdown" | "sampled" | "modules" | "stalls" | "warnings"
> {
  intervalUs: number;
}

/** Of a run's million trace events. */
export const MOST_SAMPLED_SLICES = 100_000;
/** Less than this in cut stacks is only marked there. A long chain of `require`s is enough to get some. */
const WARNED_SHARE = 0.05;
/** A time that rests on fewer samples than this is mostly chance. */
const LEAST_SAMPLES = 10;
const MISS_ADVICE = "That time counts as unknown, and sampled times are too low. Those of probes don't rest on samples";

/** The functions whose times are to come from samples: all on the sample clock, and brief ones that turn out slow. */
function chooseFromSamples(
  functions: FunctionProfile[],
  threads: SampledThread[],
  raws: (RawSamples | undefined)[],
  leastUs: number,
): Set<number> {
  const onStackUs = new Float64Array(functions.length);
  const unseen = new Set<number>();
  threads.forEach(({ functionIds, isOnSampleClock }, index) => {
    if (raws[index]) addTimeOnStack(raws[index], onStackUs);
    for (const id of functionIds.values()) {
      if (!raws[index]?.intervalUs) unseen.add(id);
      if (isOnSampleClock) onStackUs[id] = Infinity;
    }
  });
  const chosen = functions.filter(({ id, totalMs }) => totalMs === null && onStackUs[id] >= leastUs && !unseen.has(id));
  return new Set(chosen.map(({ id }) => id));
}

function openCallsReader(read: () => Slices): (timeUs: number) => number[] {
  let slices: Slices | undefined;
  const open: number[] = [];
  let next = 0;
  return (timeUs) => {
    const { length, startUs, endUs, depth, functionId } = (slices ??= read());
    for (; next < length && startUs[next] <= timeUs; next++) open.splice(depth[next], Infinity, next);
    while (open.length > 0 && endUs[open.at(-1)!] < timeUs) open.pop();
    return open.map((row) => functionId[row]);
  };
}

function sumParts(threads: SampledThread[], stacks: (ThreadStacks | undefined)[]): Breakdown {
  const breakdown = { wallMs: 0, ...Object.fromEntries(PARTS.map((part) => [part, 0])) } as Breakdown;
  threads.forEach(({ profile }, index) => {
    const lifeUs = profile.endUs - profile.startUs;
    const { part, lengthUs } = stacks[index] ?? { part: ["unknownMs" as const], lengthUs: [lifeUs] };
    breakdown.wallMs += lifeUs / 1000;
    part.forEach((each, run) => {
      const ms = lengthUs[run] / 1000;
      if (each) breakdown[each] += ms;
      else breakdown.wallMs -= ms;
    });
  });
  return breakdown;
}

function describeFunction(
  fn: FunctionProfile,
  totals: FrameTotals,
  fromSamples: boolean,
  leastUs: number,
  errorsOf: (functionId: number) => SampleErrors[],
): FunctionProfile {
  const { id } = fn;
  const longestRunMs = totals.longestRun[id] / 1000;
  if (!fromSamples) {
    if (fn.selfMs === null) return fn;
    const selfMs = Math.max(fn.selfMs - totals.inCounted[id] / 1000, 0);
    const exclusiveMs = Math.max(selfMs - (totals.self[id] - totals.exclusive[id]) / 1000, 0);
    return { ...fn, selfMs, exclusiveMs, longestRunMs: Math.min(longestRunMs, fn.totalMs!) };
  }
  const totalMs = totals.total[id] / 1000;
  // A generator has no frame to count its resumes.
  const stretches = fn.kind.includes("generator") ? Infinity : fn.calls + fn.resumes;
  const offUs = errorsOf(id).reduce((sum, errors) => sum + errorUs(totals.total[id], stretches, errors), 0);
  // Only an async function's frames can tell a call that starts the next from one that waits for it.
  const isRecursive = totals.recursive.has(id) && (fn.kind !== "async" || fn.outermostCalls < fn.calls);
  return {
    ...fn,
    selfMs: Math.min(totals.self[id] / 1000, totalMs),
    exclusiveMs: totals.exclusive[id] / 1000,
    totalMs,
    meanMs: isRecursive ? null : totalMs / fn.calls,
    longestRunMs: Math.min(longestRunMs, totalMs),
    fromSamples,
    belowResolution: totals.total[id] < leastUs,
    imprecise: isImprecise(totals.total[id], offUs),
  };
}

function warningsOf(
  threads: SampledThread[],
  raws: (RawSamples | undefined)[],
  stacks: (ThreadStacks | undefined)[],
): string[] {
  const warnings: string[] = [];
  const guessedMs = stacks.reduce((sum, each) => sum + (each?.guessedUs ?? 0), 0) / 1000;
  const wallMs = stacks.reduce((sum, each) => sum + (each ? each.endUs.at(-1)! - each.startUs : 0), 0) / 1000;
  if (guessedMs > WARNED_SHARE * wallMs) {
    warnings.push(
      `V8 kept only the innermost 255 frames for ${formatMs(guessedMs)} of samples. Self times hold, but the callers ` +
        `above ${CUT_NAME} are a guess or missing, and so are their totals`,
    );
  }
  const stride = Math.max(...raws.map((raw) => raw?.stride ?? 1));
  if (stride > 1) warnings.push(`to bound the journal, the later samples were thinned to one in ${stride}`);
  if (threads.some(({ profile }) => profile.runtime === "browser")) {
    warnings.push('a browser has no sampler, so the breakdown has all of its time as "unknown", your code\'s included');
  }
  return warnings;
}

export function joinSamples(
  functions: FunctionProfile[],
  threads: SampledThread[],
  packageOf: (file: string) => string,
): WholeRun {
  const raws = threads.map(({ records, profile, shiftUs, functionIds }) => {
    const life: [number, number] = [profile.startUs - shiftUs, profile.endUs - shiftUs];
    return records && readRawSamples(records, life, (ownId) => functionIds.get(ownId) ?? -1);
  });
  const intervalUs = raws.reduce((most, raw) => Math.max(most, raw?.intervalUs ?? 0), 0);
  const leastUs = LEAST_SAMPLES * intervalUs;
  const fromSamples = chooseFromSamples(functions, threads, raws, leastUs);
  const sampled = new SampledFunctions(functions.length, packageOf);
  const isFunction = (id: number): boolean => id < functions.length;
  const isTimed = (id: number): boolean => id < functions.length && functions[id].totalMs !== null;
  const isShown = (id: number): boolean => isTimed(id) || fromSamples.has(id);
  const isTopLevel = (id: number): boolean => sampled.all[id - functions.length]?.name === TOP_NAME;

  const stacks = threads.map(({ profile, shiftUs, isOnSampleClock, followsRequests }, index) => {
    const openCallsAt = isOnSampleClock ? () => [] : openCallsReader(() => profile.readTimeline().slices);
    const context = { functions, sampled, followsRequests, isShown, isTimed, openCallsAt };
    return raws[index] && stackSamples(raws[index], profile.startUs - shiftUs, shiftUs, context);
  });
  const totals = new FrameTotals(functions.length + sampled.all.length, functions.length);
  const mostSampled = Math.ceil(MOST_SAMPLED_SLICES / threads.length);

  function joinThread({ profile, isOnSampleClock }: SampledThread, own: ThreadStacks): ThreadProfile {
    const joined = joinPaths(own, profile.paths, isTimed);
    const wholePaths = projectPaths(own.tree, joined, () => true);
    totals.addTree(wholePaths, isTimed);
    totals.addRuns(own);
    function readWholeTimeline(): Timeline {
      const timeline = profile.readTimeline();
      const context = { stacks: own, joined, isTimed, isTopLevel, mostSampled };
      const { slices, thresholdUs } = joinSlices(isOnSampleClock ? undefined : timeline.slices, context);
      const sliceThresholdUs = isOnSampleClock ? thresholdUs : timeline.sliceThresholdUs;
      return { ...timeline, slices, sliceThresholdUs, unrecorded: unrecordedStretches(own) };
    }
    function readRunsOfSamples(): Timeline {
      const { slices, ...rest } = readWholeTimeline();
      // A slice of one sample says nothing about how long a call took.
      const sliceThresholdUs = Math.max(rest.sliceThresholdUs, TWO_SAMPLES_US);
      const isKept = (row: number): boolean =>
        isFunction(slices.functionId[row]) && slices.endUs[row] - slices.startUs[row] > sliceThresholdUs;
      return { ...rest, sliceThresholdUs, slices: filterSlices(slices, isKept) };
    }
    let paths: CallPaths | undefined;
    return {
      ...profile,
      get paths() {
        return (paths ??= fromSamples.size > 0 ? projectPaths(own.tree, joined, isFunction) : profile.paths);
      },
      wholePaths,
      readTimeline: isOnSampleClock ? readRunsOfSamples : profile.readTimeline,
      readWholeTimeline,
    };
  }
  const joinedThreads = threads.map((thread, index) =>
    stacks[index] ? joinThread(thread, stacks[index]) : thread.profile,
  );
  for (const fn of sampled.all) {
    fn.selfMs = totals.exclusive[fn.id] / 1000;
    fn.totalMs = totals.total[fn.id] / 1000;
    fn.longestRunMs = Math.min(totals.longestRun[fn.id] / 1000, fn.totalMs);
  }
  const stalls = stacks.flatMap((own, index) =>
    own ? describeStalls(raws[index]!.stalls, own, index, threads[index].shiftUs) : [],
  );
  const loading = stacks.flatMap((own, index) =>
    own ? { raw: raws[index]!, stacks: own, marks: threads[index].records!.loads.flatMap(({ marks }) => marks) } : [],
  );
  const errors = raws.map((raw, index) => raw && findSampleErrors(threads[index].records!.samples, raw));
  const idsByThread = threads.map(({ functionIds }) => new Set(fromSamples.size > 0 ? functionIds.values() : []));
  const errorsOf = (id: number): SampleErrors[] =>
    errors.flatMap((own, at) => (own && idsByThread[at].has(id) ? own : []));
  const breakdown = sumParts(threads, stacks);
  const hidden = errors.flatMap((own) => (own ? { missedUs: own.hiddenUs, seenUs: own.seenUs } : []));
  const hiddenMs = Math.min(unfairlyMissedUs(hidden) / 1000, breakdown.idleMs);
  return {
    functions: functions.map((fn) => describeFunction(fn, totals, fromSamples.has(fn.id), leastUs, errorsOf)),
    threads: joinedThreads,
    breakdown: { ...breakdown, idleMs: breakdown.idleMs - hiddenMs, unknownMs: breakdown.unknownMs + hiddenMs },
    sampled: sampled.all,
    modules: describeModules(loading, packageOf),
    stalls: stalls.sort((a, b) => b.durationMs - a.durationMs),
    intervalUs,
    warnings: [...warningsOf(threads, raws, stacks), ...warnOfMisses("the samples", hidden, MISS_ADVICE)],
  };
}
