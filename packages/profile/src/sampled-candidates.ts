// Decides which functions of dependencies the next pass instruments. Samples are all that is known of them, so none can
// be priced. The runtime bounds their cost instead: it only counts one that proves too frequent.
import { inclusiveTimes } from "./model/inclusive-times.ts";
import { HEAVIEST, LARGE_IN_THRESHOLDS, LARGE_SHARE, resolveRule } from "./candidate-rule.ts";
import type { FunctionName } from "./function-pattern.ts";
import type { Profile } from "./model/profile.ts";
import { type SampledFunction, TOP_NAME } from "./model/whole-run.ts";

export interface SampledCandidate {
  fn: SampledFunction;
  reason: "self time" | "total time" | "long run";
}

export interface DependencyCandidate extends SampledCandidate {
  /** As a list has it, which may not be V8's file or name. */
  listed: FunctionName;
}

/** For each reason. Each candidate may cost the next pass a file to parse, and 10 ms of probes. */
const MOST = { "self time": 30, "long run": 10, "total time": 40 };
/** Of the time that the threads were busy. */
const LEAST_SHARE = 0.002;
/** A function with this much of its time in one callee only passes the work on. */
const PASSED_ON_SHARE = 0.9;

/** Not top-level code, a regular expression, WebAssembly, or what V8 makes of a class's fields. */
function canHaveProbes({ origin, name, column }: SampledFunction): boolean {
  return origin === "dependency" && column !== null && name !== TOP_NAME && !/^<\w+_initializer>$/.test(name);
}

/** By frame id: its time with the callees that can't have probes, and the time of its largest other callee. */
function splitTimes({ functions, threads }: Profile, ids: Set<number>): Record<"ownUs" | "calleeUs", number[]> {
  const ownUs: number[] = [];
  const byCallee = new Map<number, Map<number, number>>();
  const isStop = (id: number): boolean => id < functions.length || ids.has(id);
  for (const { wholePaths } of threads) {
    const { length, parent, functionId, selfUs } = wholePaths;
    const inclusiveUs = inclusiveTimes(wholePaths);
    const holders = new Int32Array(length).fill(-1);
    for (let node = 1; node < length; node++) {
      const [id, caller] = [functionId[node], holders[parent[node]]];
      const holder = (holders[node] = isStop(id) ? id : caller);
      if (holder >= 0) ownUs[holder] = (ownUs[holder] ?? 0) + selfUs[node];
      if (holder === caller || !ids.has(caller)) continue;
      const callees = byCallee.get(caller) ?? new Map<number, number>();
      byCallee.set(caller, callees.set(id, (callees.get(id) ?? 0) + inclusiveUs[node]));
    }
  }
  const calleeUs: number[] = [];
  for (const [id, callees] of byCallee) calleeUs[id] = [...callees.values()].reduce((a, b) => Math.max(a, b));
  return { ownUs, calleeUs };
}

/** The slowest in total come first. None in a run without the sampler. */
export function chooseSampledCandidates(profile: Profile): SampledCandidate[] {
  const { breakdown, sampled } = profile;
  if (!breakdown || !sampled) return [];
  const busyUs = (breakdown.wallMs - breakdown.idleMs - breakdown.tickflameMs - breakdown.unknownMs) * 1000;
  const leastUs = Math.max(LARGE_IN_THRESHOLDS * resolveRule(profile).thresholdUs, LEAST_SHARE * busyUs);
  const largeUs = Math.max(leastUs, LARGE_SHARE * busyUs);
  const possible = sampled.filter(canHaveProbes);
  const { ownUs, calleeUs } = splitTimes(profile, new Set(possible.map(({ id }) => id)));

  const chosen = new Map<SampledFunction, SampledCandidate["reason"]>();
  function take(reason: SampledCandidate["reason"], fromUs: number, weightUs: (fn: SampledFunction) => number): void {
    const heavy = possible.filter((fn) => !chosen.has(fn) && fn.totalMs > 0 && weightUs(fn) >= fromUs);
    for (const fn of heavy.sort((a, b) => weightUs(b) - weightUs(a)).slice(0, MOST[reason])) chosen.set(fn, reason);
  }
  const passesOn = ({ id, totalMs }: SampledFunction): boolean => calleeUs[id] > PASSED_ON_SHARE * totalMs * 1000;
  take("self time", leastUs, ({ id }) => ownUs[id] ?? 0);
  take("long run", largeUs, ({ id, longestRunMs }) => Math.min(longestRunMs * 1000, ownUs[id] ?? 0));
  take("total time", leastUs, (fn) => (passesOn(fn) ? -1 : fn.totalMs * 1000));
  // These cost no other file to parse.
  const files = new Set([...chosen.keys()].map(({ file }) => file));
  for (const fn of possible.toSorted((a, b) => b.totalMs - a.totalMs).slice(0, HEAVIEST)) {
    if (!chosen.has(fn) && files.has(fn.file) && fn.totalMs * 1000 >= largeUs) chosen.set(fn, "total time");
  }
  return [...chosen].map(([fn, reason]) => ({ fn, reason })).sort((a, b) => b.fn.totalMs - a.fn.totalMs);
}
