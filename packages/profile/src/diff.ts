// Compares two runs by function. `diff --json` prints a ProfileDiff as it is, so its keys are only ever added to.
import { parsePatterns } from "./function-pattern.ts";
import { TickflameError } from "./model/error.ts";
import type { FunctionLocation, FunctionProfile, Profile } from "./model/profile.ts";
import { countOf } from "./model/quantities.ts";

export interface DiffOptions {
  /** The gate: by how many percent a function's calls may grow. */
  maxCallsIncrease?: number;
  /** `file|name` patterns of functions to leave out. */
  ignore?: string | string[];
}

export type FunctionTotals = Pick<FunctionProfile, "calls" | "selfMs" | "totalMs">;

export interface FunctionDiff {
  file: string;
  name: string;
  line: number;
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

export interface DiffedRun extends Pick<Profile, "id" | "mode" | "clock" | "complete" | "durationMs"> {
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
  notCompared: { file: string; name: string }[];
  maxCallsIncrease: number | null;
  /** The functions that fail the gate. */
  regressions: FunctionDiff[];
}

export const MODE_NAMES = { survey: "a survey", narrowed: "a narrowed run", count: "a --count run" };

const keyOf = ({ file, name }: FunctionLocation): string => `${file}\0${name}`;
const isNarrowed = ({ mode, settings }: Profile): boolean => mode === "narrowed" || settings.narrowed === true;
const sumOf = (counts: number[]): number => counts.reduce((sum, count) => sum + count, 0);

/** Null for a function that was instrumented and never ran. */
function totalsByKey({ functions, idleFunctions }: Profile): Map<string, FunctionTotals | null> {
  const totals = new Map<string, FunctionTotals | null>(idleFunctions.map((fn) => [keyOf(fn), null]));
  for (const fn of functions) totals.set(keyOf(fn), { calls: fn.calls, selfMs: fn.selfMs, totalMs: fn.totalMs });
  return totals;
}

function compare(
  { file, name, line }: FunctionLocation,
  [before, after]: (FunctionTotals | null)[],
  timesComparable: boolean,
): FunctionDiff {
  const callsChange = (after?.calls ?? 0) - (before?.calls ?? 0);
  const changeOf = (key: "selfMs" | "totalMs"): number | null => {
    const [beforeMs, afterMs] = [before, after].map((totals) => (totals ? totals[key] : 0));
    return timesComparable && beforeMs !== null && afterMs !== null ? afterMs - beforeMs : null;
  };
  return {
    file,
    name,
    line,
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
  const newFail = 100 * sumOf(newOrGone.map((fn) => fn.callsChange)) > limitPercent * callsBefore;
  return functions.filter((fn) => (fn.status === "new" ? newFail : (fn.callsChangePercent ?? 0) > limitPercent));
}

function warningsFor(before: Profile, after: Profile, notCompared: number): string[] {
  const warnings: string[] = [];
  if (before.path === after.path) {
    warnings.push(`Both sides are run ${before.id}. An output folder means its latest run; earlier ones are in runs/.`);
  }
  if (before.mode !== after.mode) {
    warnings.push(
      `The first run is ${MODE_NAMES[before.mode]} and the second is ${MODE_NAMES[after.mode]}, so only calls are compared.`,
    );
  }
  if (notCompared > 0) {
    warnings.push(
      `Not compared: ${countOf(notCompared, "function")} that a narrowed run didn't instrument. ` +
        "To compare everything, record both runs in the same way.",
    );
  }
  for (const { id, complete } of [before, after]) {
    if (!complete) warnings.push(`Run ${id} is incomplete, so its counts and times may be too low.`);
  }
  return warnings;
}

export function diffProfiles(before: Profile, after: Profile, options: DiffOptions = {}): ProfileDiff {
  const { maxCallsIncrease = null, ignore = [] } = options;
  if (maxCallsIncrease !== null && !(maxCallsIncrease >= 0)) {
    throw new TickflameError(`maxCallsIncrease is ${maxCallsIncrease}. Give a number of percent, from 0.`);
  }
  const ignored = parsePatterns(ignore, { origin: "ignore", root: after.root ?? undefined });
  const sides = [before, after].map((profile) => ({ narrowed: isNarrowed(profile), totals: totalsByKey(profile) }));
  const ran = new Map([...before.functions, ...after.functions].map((fn) => [keyOf(fn), fn]));
  const compared: [key: string, fn: FunctionLocation][] = [];
  const notCompared: ProfileDiff["notCompared"] = [];
  for (const [key, fn] of ran) {
    if (ignored.matches(fn.file, fn.name)) continue;
    if (sides.every(({ narrowed, totals }) => !narrowed || totals.has(key))) compared.push([key, fn]);
    else notCompared.push({ file: fn.file, name: fn.name });
  }
  // Self time includes callees that weren't timed, so it means something else when other functions were.
  const timesComparable = before.mode === after.mode && before.mode !== "count" && notCompared.length === 0;
  const totalsOf = (key: string): (FunctionTotals | null)[] => sides.map(({ totals }) => totals.get(key) ?? null);
  const functions = compared.map(([key, fn]) => compare(fn, totalsOf(key), timesComparable));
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

  const describe = ({ id, mode, clock, complete, durationMs }: Profile, side: "before" | "after"): DiffedRun => {
    return { id, mode, clock, complete, durationMs, calls: sumOf(functions.map((fn) => fn[side]?.calls ?? 0)) };
  };
  const first = describe(before, "before");
  return {
    format: 1,
    before: first,
    after: describe(after, "after"),
    timesComparable,
    warnings: warningsFor(before, after, notCompared.length),
    functions,
    notCompared,
    maxCallsIncrease,
    regressions: maxCallsIncrease === null ? [] : findRegressions(functions, first.calls, maxCallsIncrease),
  };
}
