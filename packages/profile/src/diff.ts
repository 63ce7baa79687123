// Compares two runs by function. `diff --json` prints a ProfileDiff as it is, so its keys are only ever added to.
import { clocksDiffer, describeClock, filesDiffer, isNarrowed, keyOf, MODE_NAMES } from "./comparable.ts";
import { parsePatterns } from "./function-pattern.ts";
import { type Instrumented, type Match, matchFunctions } from "./match-functions.ts";
import { TickflameError } from "./model/error.ts";
import { describeEnding, endedWell, explainOutcome } from "./model/outcome.ts";
import type { FunctionProfile, Profile } from "./model/profile.ts";
import { countOf } from "./model/quantities.ts";
import { sum } from "./sum.ts";
import { judgeTimes, type TimeVerdict } from "./time-gate.ts";

export interface DiffOptions {
  /** The gate: by how many percent a function's calls may grow. */
  maxCallsIncrease?: number;
  /** The gate on time: by how many percent a function's time may grow. */
  maxTimeIncrease?: number;
  /** More runs of the same code on each side, which the gate on time judges together with the two. */
  repeats?: { before: Profile[]; after: Profile[] };
  /** `file|name` patterns of functions to leave out. */
  ignore?: string | string[];
  /** Exit statuses other than 0 with which the program ends normally, so that the gate takes them for no crash. */
  allowExitCodes?: number[];
}

export type FunctionTotals = Pick<FunctionProfile, "calls" | "selfMs" | "totalMs">;

export interface FunctionDiff {
  file: string;
  /** These three are as in the second run, if that has the function. */
  name: string;
  label: string | null;
  line: number;
  /** Its name in the first run, if its label shows that it has been renumbered since. Otherwise null. */
  nameBefore: string | null;
  /** By calls alone. A `new` function ran only in the second run, and one that is `gone` only in the first. */
  status: "new" | "gone" | "changed" | "same";
  /** Null if the function didn't run. */
  before: FunctionTotals | null;
  after: FunctionTotals | null;
  callsChange: number;
  /** Null for a new function. */
  callsChangePercent: number | null;
  /** Null if the runs' times can't be compared. */
  selfMsChange: number | null;
  totalMsChange: number | null;
}

type RunFacts = "id" | "mode" | "clock" | "complete" | "durationMs" | "command" | "startedAtMs" | "outcome";

export interface DiffedRun extends Pick<Profile, RunFacts | "warnings"> {
  /** Of the functions that were compared. */
  calls: number;
}

export interface ProfileDiff {
  format: 1;
  before: DiffedRun;
  after: DiffedRun;
  timesComparable: boolean;
  warnings: string[];
  /** The greatest change of calls first, then of self time. */
  functions: FunctionDiff[];
  /** Functions that ran in one run, and that the other, being narrowed, didn't instrument. */
  notCompared: { file: string; name: string; label: string | null }[];
  maxCallsIncrease: number | null;
  /** The functions that fail the gate on calls. */
  regressions: FunctionDiff[];
  maxTimeIncrease: number | null;
  /** Null without that limit. */
  timeGate: TimeVerdict | null;
}

/** Null for a function that was instrumented and never ran. */
function totalsOf(fn: Instrumented | undefined): FunctionTotals | null {
  return fn && "calls" in fn ? { calls: fn.calls, selfMs: fn.selfMs, totalMs: fn.totalMs } : null;
}

function compare(match: Match, timesComparable: boolean): FunctionDiff {
  const { file, name, label = null, line } = (match[1] ?? match[0])!;
  const [before, after] = match.map(totalsOf);
  const callsChange = (after?.calls ?? 0) - (before?.calls ?? 0);
  const changeOf = (key: "selfMs" | "totalMs"): number | null => {
    const [beforeMs, afterMs] = [before, after].map((totals) => (totals ? totals[key] : 0));
    return timesComparable && beforeMs !== null && afterMs !== null ? afterMs - beforeMs : null;
  };
  return {
    file,
    name,
    label,
    line,
    nameBefore: match[0] && match[0].name !== name ? match[0].name : null,
    status: !before ? "new" : !after ? "gone" : callsChange === 0 ? "same" : "changed",
    before,
    after,
    callsChange,
    callsChangePercent: before?.calls ? (100 * callsChange) / before.calls : null,
    selfMsChange: changeOf("selfMs"),
    totalMsChange: changeOf("totalMs"),
  };
}

/**
 * A new function has no count to grow from, yet a loop turned quadratic often shows only as a new callback. So new
 * functions fail together, when the calls that they add are over the limit for the whole first run. Calls of functions
 * that are gone are taken off, so that a rename passes.
 */
function findRegressions(functions: FunctionDiff[], callsBefore: number, limitPercent: number): FunctionDiff[] {
  const newOrGone = functions.filter(({ status }) => status === "new" || status === "gone");
  const newFail = 100 * sum(newOrGone.map((fn) => fn.callsChange)) > limitPercent * callsBefore;
  return functions.filter((fn) => (fn.status === "new" ? newFail : (fn.callsChangePercent ?? 0) > limitPercent));
}

/** Why a run's counts can't stand for its whole program, as the rest of a sentence about it. */
function faultOf({ outcome, running, damaged }: Profile, allowExitCodes: number[]): string | undefined {
  const isAllowed = outcome?.kind === "crashed" && allowExitCodes.some((code) => code === outcome.exitCode);
  if (outcome && !endedWell(outcome) && !isAllowed) return explainOutcome(outcome);
  if (!outcome && running) return "is still running.";
  return damaged ? "has a damaged recording." : undefined;
}

/** Samples fill a run in which no probe ran, but they count nothing. */
function requireCalls({ path, functions, sampled, idleFunctions, outcome }: Profile, side: string): void {
  if (functions.some(({ calls }) => calls > 0)) return;
  const [heaviest] = (sampled ?? [])
    .filter(({ origin }) => origin === "dependency")
    .sort((a, b) => b.selfMs - a.selfMs);
  const why = idleFunctions.length > 0 ? "None of its instrumented functions ran" : "It has no instrumented function";
  const ending = outcome?.kind === "crashed" ? `It ${describeEnding(outcome)}. ` : "";
  const advice = heaviest
    ? `To count a dependency's calls, record both runs with --include node_modules/${heaviest.package}.`
    : "Check the command, and what --include and --exclude leave in.";
  throw new TickflameError(
    `The gate can't judge by the ${side} run, ${path}, which is empty, as no call was recorded. ` +
      `${ending}${why}${sampled ? ", and samples have no counts" : ""}. ${outcome?.reason ?? advice}`,
  );
}

/** A run that did less makes fewer calls, and would pass. As the first run, it would fail a sound second one. */
function requireWhole(profile: Profile, other: Profile, side: string, options: DiffOptions): void {
  const { allowExitCodes = [], maxCallsIncrease = null } = options;
  // With no wrapper, a kill looks like Ctrl-C. But a program that ends by itself is cut short by either.
  const isCut = !profile.outcome && !profile.complete && other.outcome?.kind === "finished";
  const cut = isCut ? "was killed or ran out of memory, while the other ran to its end." : undefined;
  const fault = faultOf(profile, allowExitCodes) ?? cut;
  // To allow its exit status would be no help to a run that has no calls.
  const needsCalls = maxCallsIncrease !== null || !profile.breakdown;
  if (needsCalls && (!fault || profile.outcome?.kind === "crashed")) requireCalls(profile, side);
  if (!fault) return;
  const code = profile.outcome?.kind === "crashed" && profile.outcome.exitCode;
  const hint = code && !allowExitCodes.includes(code) ? ` If that status is normal, add --allow-exit ${code}.` : "";
  throw new TickflameError(
    `The gate can't judge by the ${side} run, ${profile.path}, which ${fault} Compare runs that ended normally.${hint}`,
  );
}

function doubtOf(profile: Profile, allowExitCodes: number[]): string | undefined {
  const { id, complete, outcome, running } = profile;
  const fault = faultOf(profile, allowExitCodes);
  if (complete) return fault && `Run ${id} ${fault} Its counts and times may be too low.`;
  const unseen = outcome || running ? "" : ' Whether it was stopped or crashed is unknown; "tickflame run" can tell.';
  return `Run ${id} is incomplete, so its counts and times may be too low.${fault ? ` It ${fault}` : unseen}`;
}

function warningsFor(before: Profile, after: Profile, notCompared: number, judgesSamples: boolean): string[] {
  const warnings: string[] = [];
  if (before.path === after.path) {
    warnings.push(`Both sides are run ${before.id}. An output folder means its latest run; earlier ones are in runs/.`);
  }
  if (before.mode !== after.mode) {
    warnings.push(
      `The first run is ${MODE_NAMES[before.mode]} and the second is ${MODE_NAMES[after.mode]}, so only calls are compared.`,
    );
  } else if (before.mode !== "count" && clocksDiffer(before, after)) {
    warnings.push(
      `The first run is ${describeClock(before)} and the second is ${describeClock(after)}, so only calls are compared. ` +
        "To compare times, give both the same --clock.",
    );
  }
  if (filesDiffer(before, after)) {
    warnings.push(
      "The runs differ in --include or --exclude. A function that one left out shows as new or gone, and its time as " +
        "its callers' own. Give both the same.",
    );
  }
  if (!judgesSamples && [before, after].some(({ functions, sampled }) => sampled && functions.length === 0)) {
    warnings.push("A run has only samples, which aren't compared. To compare a dependency, name it with --include.");
  }
  if (notCompared > 0) {
    warnings.push(
      `Not compared: ${countOf(notCompared, "function")} that a narrowed run didn't instrument. ` +
        "To compare everything, record both runs in the same way.",
    );
  }
  return warnings;
}

/** Said only where it may explain a change. */
function doubtOfLabels(before: Profile, after: Profile, compared: Match[]): string[] {
  const side = [before, after].findIndex(
    ({ functions, idleFunctions }) => ![...functions, ...idleFunctions].some(({ label }) => label),
  );
  const mayBeSwapped = (match: Match): boolean =>
    match.every((fn) => fn && /~\d+$/.test(fn.name)) &&
    Boolean(match[1 - side]!.label) &&
    totalsOf(match[0])?.calls !== totalsOf(match[1])?.calls;
  if (side < 0 || !compared.some(mayBeSwapped)) return [];
  return [
    `The ${side === 0 ? "first" : "second"} run has no labels, so callbacks are matched by their order in the file, and ` +
      "routes that changed places show as changed. If an older tickflame recorded it, record it again.",
  ];
}

/** Self time includes callees that weren't timed, so it means something else when other functions were. */
function areTimedAlike(one: Profile, other: Profile): boolean {
  return one.mode === other.mode && one.mode !== "count" && !clocksDiffer(one, other);
}

/** A supervisor has no samples in any run, so its share is steady. A merged run's may be anything. */
const MOST_UNSAMPLED_DIFFERENCE = 0.25;

function unsampledShare({ threads }: Profile): number {
  const lifeUs = (some: Profile["threads"]): number => sum(some.map(({ startUs, endUs }) => endUs - startUs));
  return lifeUs(threads.filter(({ paths, wholePaths }) => paths === wholePaths)) / lifeUs(threads);
}

function requireTimedAlike(sides: Profile[][], notCompared: number): void {
  const [first, ...others] = sides.flat();
  const describe = (run: Profile): string => `${run.id} is ${MODE_NAMES[run.mode]} ${describeClock(run)}`;
  const refuse = (why: string): never => {
    throw new TickflameError(`The gate on time can't compare these runs: ${why}.`);
  };
  const untimed = [first, ...others].find(({ clock }) => clock === null);
  if (untimed) refuse(`${untimed.id} has no times. Record it without --count`);
  const unlike = others.find((run) => !areTimedAlike(first, run));
  if (unlike) refuse(`${describe(first)}, and ${describe(unlike)}. Record all in the same way`);
  const lacksSome = (one: Profile, other: Profile): boolean =>
    isNarrowed(one) && matchFunctions(one, other).some((match) => match.some(totalsOf) && !(match[0] && match[1]));
  if (notCompared > 0 || sides.some(([latest, ...earlier]) => earlier.some((run) => lacksSome(latest, run))))
    refuse("they were narrowed by different lists. Give all the same --candidates");
  if (others.some((run) => filesDiffer(first, run))) refuse("they differ in --include or --exclude");
  if (others.some((run) => !run.breakdown !== !first.breakdown))
    refuse("only some have samples. Record all in the same way");
  if (others.some((run) => Math.abs(unsampledShare(run) - unsampledShare(first)) > MOST_UNSAMPLED_DIFFERENCE))
    refuse("some of their threads have samples in one and none in another. Record all in the same way");
}

export function diffProfiles(before: Profile, after: Profile, options: DiffOptions = {}): ProfileDiff {
  const { maxCallsIncrease = null, maxTimeIncrease = null, repeats, ignore = [], allowExitCodes = [] } = options;
  for (const [name, limit] of Object.entries({ maxCallsIncrease, maxTimeIncrease })) {
    if (limit !== null && !(limit >= 0))
      throw new TickflameError(`${name} is ${limit}. Give a number of percent, from 0.`);
  }
  const sides: [Profile[], Profile[]] = [
    [before, ...(repeats?.before ?? [])],
    [after, ...(repeats?.after ?? [])],
  ];
  if (maxCallsIncrease !== null || maxTimeIncrease !== null) {
    for (const run of sides[0]) requireWhole(run, after, "first", options);
    for (const run of sides[1]) requireWhole(run, before, "second", options);
  }
  const ignored = parsePatterns(ignore, { origin: "ignore", root: after.root ?? undefined });
  const narrowed = [before, after].map(isNarrowed);
  const compared: Match[] = [];
  const notCompared: ProfileDiff["notCompared"] = [];
  const namesAfter = new Map<string, string | undefined>();
  for (const match of matchFunctions(before, after)) {
    if (match[0]) namesAfter.set(keyOf(match[0]), match[1]?.name);
    const { file, name, label = null } = (match[1] ?? match[0])!;
    if (!match.some(totalsOf) || ignored.matches(file, name)) continue;
    if (match.every((fn, side) => fn || !narrowed[side])) compared.push(match);
    else notCompared.push({ file, name, label });
  }
  const timesComparable = areTimedAlike(before, after) && notCompared.length === 0;
  if (maxTimeIncrease !== null) requireTimedAlike(sides, notCompared.length);
  const functions = compared.map((match) => compare(match, timesComparable));
  functions.sort(
    (a, b) =>
      Math.abs(b.callsChange) - Math.abs(a.callsChange) ||
      Math.abs(b.selfMsChange ?? 0) - Math.abs(a.selfMsChange ?? 0),
  );
  if (maxCallsIncrease !== null && functions.length === 0) {
    throw new TickflameError(
      `Runs ${before.id} and ${after.id} have no function that can be compared, so the gate has nothing to check. ` +
        "Record both in the same way.",
    );
  }

  const describe = (profile: Profile, side: "before" | "after"): DiffedRun => {
    const { id, mode, clock, complete, durationMs, command, startedAtMs, outcome, warnings } = profile;
    const calls = sum(functions.map((fn) => fn[side]?.calls ?? 0));
    return { id, mode, clock, complete, durationMs, calls, command, startedAtMs, outcome, warnings };
  };
  const first = describe(before, "before");
  return {
    format: 1,
    before: first,
    after: describe(after, "after"),
    timesComparable,
    warnings: [
      ...warningsFor(before, after, notCompared.length, maxTimeIncrease !== null),
      ...doubtOfLabels(before, after, compared),
      ...[before, after].flatMap((run) => doubtOf(run, allowExitCodes) ?? []),
    ],
    functions,
    notCompared,
    maxCallsIncrease,
    regressions: maxCallsIncrease === null ? [] : findRegressions(functions, first.calls, maxCallsIncrease),
    maxTimeIncrease,
    timeGate:
      maxTimeIncrease === null
        ? null
        : judgeTimes(sides, {
            limitPercent: maxTimeIncrease,
            nameAfter: (file, name) => namesAfter.get(keyOf({ file, name })),
            isIgnored: (file, name) => ignored.matches(file, name),
          }),
  };
}
