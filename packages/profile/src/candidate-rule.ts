// Decides which functions the next pass instruments.
import type { RuleSettings } from "./model/names-table.ts";
import type { FunctionProfile, Profile } from "./model/profile.ts";
import { isTestCallback } from "./test-callbacks.ts";

export interface Candidate {
  fn: FunctionProfile;
  reason: "mean" | "self time" | "long call" | "total time";
  /** The evidence is under ten ticks. */
  uncertain: boolean;
  /** The mean that the rule went by: per outermost call, less the probes inside. */
  meanUs: number;
}

/** Journalling one slice, reading it back and writing it to the trace cost about as much as this many probes. */
const TRACE_COST_IN_PROBES = 7;
/** The span of an async or generator call is two more trace events. */
const SPAN_COST_IN_PROBES = 2 * TRACE_COST_IN_PROBES;
/** On ticks a program also loses optimisations, which costs it at least this many times what the probes do. */
const TICK_COST_IN_PROBES = 4;
/** A budget under this would exclude functions for a cost that nobody could measure. */
const LEAST_BUDGET_US = 2000;
/** A self time or a single call is large when it is this many thresholds, and this share of all running time. */
export const LARGE_IN_THRESHOLDS = 10;
export const LARGE_SHARE = 0.02;
/**
 * Samples can't tell one long call from many in a row, and only timing every call will. So functions with a long run
 * have this much on top of the budget, which is enough for a call that is slow once in thousands.
 */
const LONG_RUN_BUDGET_US = 20_000;

/** Of this many functions with the most total time, the next pass should time at least that many. */
export const HEAVIEST = 20;
const LEAST_OF_HEAVIEST = 6;
/** What they may cost on top of a budget that the user didn't set, in percent of the run. */
const HEAVIEST_PERCENT = 10;
/** Half of the probes' cost falls inside a call, and would be over a twentieth of a shorter one. */
const LEAST_MEAN_IN_PROBES = 10;

export function resolveRule({ mode, settings }: Profile, overrides: RuleSettings = {}): Required<RuleSettings> {
  return {
    rule: overrides.rule ?? settings.rule ?? "budget",
    thresholdUs: overrides.thresholdUs ?? settings.thresholdUs ?? (mode === "narrowed" ? 50 : 500),
    budgetPercent: overrides.budgetPercent ?? settings.budgetPercent ?? 2,
  };
}

export function topUpPercent({ settings }: Profile, overrides: RuleSettings = {}): number {
  return (overrides.budgetPercent ?? settings.budgetPercent) === undefined ? HEAVIEST_PERCENT : 0;
}

const netUs = (fn: FunctionProfile): number => ((fn.totalMs ?? 0) - (fn.overheadMs ?? 0)) * 1000;

/** The longest call, or where samples timed the function, their longest run. */
export const longestMs = (fn: FunctionProfile): number | null => fn.maxMs ?? (fn.fromSamples ? fn.longestRunMs : null);

function candidate(fn: FunctionProfile, reason: Candidate["reason"]): Candidate {
  return { fn, reason, uncertain: fn.belowResolution, meanUs: netUs(fn) / Math.max(fn.outermostCalls, 1) };
}

const stretchesOf = ({ calls, resumes, yields = 0 }: FunctionProfile): number => calls + resumes + yields;

/** What timing all of a function's calls would cost the next pass. */
function costInProbes(fn: FunctionProfile): number {
  return stretchesOf(fn) * (1 + TRACE_COST_IN_PROBES) + (fn.kind === "sync" ? 0 : fn.calls * SPAN_COST_IN_PROBES);
}

/** How long the threads would have run without probes. */
function plainRunUs({ threads, overheadMs, clock }: Profile): number {
  const threadsUs = threads.reduce((sum, { startUs, endUs }) => sum + endUs - startUs, 0);
  const lessProbesUs = threadsUs - overheadMs * 1000;
  if (clock !== "tick") return lessProbesUs;
  return Math.max(threadsUs - overheadMs * 1000 * TICK_COST_IN_PROBES, lessProbesUs / 2);
}

function largeTimeUs(eligible: FunctionProfile[], thresholdUs: number): number {
  const runningUs = eligible.reduce((sum, fn) => sum + (fn.selfMs ?? 0) * 1000, 0);
  return Math.max(LARGE_IN_THRESHOLDS * thresholdUs, LARGE_SHARE * runningUs);
}

/** The functions that a mean misses, the most telling first. */
function largeOnes(others: FunctionProfile[], largeUs: number): Candidate[] {
  const found = others.flatMap((fn) => {
    // Probes inflate a self time or a call in the same proportion as the total.
    const scale = fn.totalMs ? netUs(fn) / fn.totalMs : 0;
    const [selfUs, maxUs] = [(fn.selfMs ?? 0) * scale, (longestMs(fn) ?? 0) * scale];
    const weightUs = Math.max(selfUs, maxUs);
    return weightUs >= largeUs ? [{ weightUs, ...candidate(fn, maxUs >= largeUs ? "long call" : "self time") }] : [];
  });
  return found.sort((a, b) => b.weightUs - a.weightUs).map(({ fn, reason }) => candidate(fn, reason));
}

/** A server's time is in short calls, which pass by no mean. These are the heaviest that are cheapest to time. */
function topUp(timed: FunctionProfile[], chosen: Candidate[], largeUs: number, probeUs: number): Candidate[] {
  const taken = new Set(chosen.map(({ fn }) => fn));
  const heaviest = timed.toSorted((a, b) => netUs(b) - netUs(a)).slice(0, HEAVIEST);
  const isWorthIt = (fn: FunctionProfile): boolean =>
    netUs(fn) >= Math.max(largeUs, stretchesOf(fn) * probeUs * LEAST_MEAN_IN_PROBES);
  return heaviest
    .filter((fn) => !taken.has(fn) && isWorthIt(fn))
    .sort((a, b) => costInProbes(a) - costInProbes(b))
    .slice(0, Math.max(LEAST_OF_HEAVIEST - heaviest.filter((fn) => taken.has(fn)).length, 0))
    .map((fn) => candidate(fn, "total time"));
}

/** A test runs once and holds all the time of what it calls, so nearly every test would pass by its mean. */
export function testsLeftOut(profile: Profile, overrides?: RuleSettings): Set<FunctionProfile> {
  const tests = profile.functions.filter(isTestCallback);
  const applies = resolveRule(profile, overrides).rule === "budget" && tests.length < profile.functions.length;
  return new Set(applies ? tests : []);
}

/** The slowest in total come first. `overrides` replace the settings that the build was made with. */
export function chooseCandidates(profile: Profile, overrides?: RuleSettings): Candidate[] {
  const { rule, thresholdUs, budgetPercent } = resolveRule(profile, overrides);
  const leftOut = testsLeftOut(profile, overrides);
  const timed = profile.functions.filter((fn) => fn.totalMs !== null && !leftOut.has(fn));
  const byMean = timed.map((fn) => candidate(fn, "mean"));
  let chosen = byMean.filter(({ meanUs }) => meanUs >= thresholdUs);
  if (rule === "budget") {
    let leftUs = Math.max((plainRunUs(profile) * budgetPercent) / 100, LEAST_BUDGET_US);
    const costUs = ({ fn }: Candidate): number => costInProbes(fn) * profile.exactCallUs;
    let leftForRunsUs = budgetPercent > 0 ? LONG_RUN_BUDGET_US : 0;
    const fits = (next: Candidate): boolean => {
      const isLongRun = next.reason === "long call" && next.fn.fromSamples;
      if (costUs(next) <= leftUs) leftUs -= costUs(next);
      else if (isLongRun && costUs(next) <= leftForRunsUs) leftForRunsUs -= costUs(next);
      else return false;
      return true;
    };
    const others = byMean.filter(({ meanUs }) => meanUs < thresholdUs).map(({ fn }) => fn);
    const largeUs = largeTimeUs(timed, thresholdUs);
    // Taking the cheapest first is the same as letting the costliest leave.
    chosen = [...chosen.sort((a, b) => costUs(a) - costUs(b)), ...largeOnes(others, largeUs)].filter(fits);
    if (profile.mode === "survey") {
      leftUs += (plainRunUs(profile) * topUpPercent(profile, overrides)) / 100;
      chosen.push(...topUp(timed, chosen, largeUs, profile.exactCallUs).filter(fits));
    }
  }
  return chosen.sort((a, b) => (b.fn.totalMs ?? 0) - (a.fn.totalMs ?? 0) || a.fn.id - b.fn.id);
}
