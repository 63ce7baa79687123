// Whether code got slower. Times vary by themselves and move between a caller and a callee, so a function fails only if
// it grew by more than a floor, and the run as a whole shows that too.
import { queuedMsOf, shareOnCore, sharesOnCore } from "./core-share.ts";
import { busyMsOf } from "./findings.ts";
import { ignoredTimeOf } from "./ignored-time.ts";
import type { FunctionProfile, Profile } from "./model/profile.ts";
import { type SampledFunction, sampledKey, TOP_NAME } from "./model/whole-run.ts";
import { sum } from "./sum.ts";

export interface TimeRegression {
  /** Null, like `line`, for the run as a whole. */
  file: string | null;
  name: string;
  label: string | null;
  line: number | null;
  /** True for code without probes. */
  sampled: boolean;
  measure: "self" | "total" | "wait";
  /** Medians over each side's runs. They are less what is ignored, and running times less their share of waiting for a core. */
  beforeMs: number;
  afterMs: number;
  /** Null if the first side has no such time. */
  changePercent: number | null;
}

export interface TimeVerdict {
  /** How many runs each side had. */
  runs: [before: number, after: number];
  /** Growth by less than this passes. */
  floorMs: number;
  /** The greatest growth first. */
  regressions: TimeRegression[];
}

export interface TimeGate {
  limitPercent: number;
  /** What the second side calls a function of the first, or undefined if it is gone. */
  nameAfter(file: string, name: string): string | undefined;
  isIgnored(file: string, name: string): boolean;
}

type Measure = TimeRegression["measure"];
type Place = Pick<TimeRegression, "file" | "name" | "label" | "line" | "sampled">;
type Times = Record<Measure, number>;
type Timed = Times & { place: Place };

const LEAST_GROWTH_MS = 50;
/** Of the first side's time. */
const LEAST_GROWTH_SHARE = 0.1;
/** Of a function's growth, the part that what holds it must show too. Otherwise the time has only moved. */
const CONFIRMED_SHARE = 0.5;
const WHOLE_RUN: Place = { file: null, name: "(whole run)", label: null, line: null, sampled: false };

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const probedMsOf = ({ functions }: Profile): number => sum(functions.map(({ selfMs }) => selfMs ?? 0));

function idleMsOf(profile: Profile): number {
  return profile.breakdown?.idleMs ?? profile.durationMs - probedMsOf(profile);
}

/** By key, less what is ignored. The run's own `self` is nothing, its `total` is all that ran, and its `wait` is the rest. */
function timesOf(profile: Profile, { nameAfter, isIgnored }: Omit<TimeGate, "limitPercent">): Map<string, Timed> {
  const { functions, breakdown } = profile;
  const sampled = profile.sampled ?? [];
  const leftOut = [
    ...functions.map(({ file, name }) => isIgnored(file, nameAfter(file, name) ?? name)),
    ...sampled.map(({ file, name }) => isIgnored(file, name)),
  ];
  const ignored = ignoredTimeOf(profile, leftOut);
  const shareOf = sharesOnCore(profile);
  const less = (ms: number | null, ignoredMs: number = 0): number => Math.max(0, (ms ?? 0) - ignoredMs);
  const runningOf = ({ id, selfMs, totalMs }: FunctionProfile | SampledFunction): Omit<Times, "wait"> => ({
    self: shareOf(id) * less(selfMs, ignored?.selfMs[id]),
    total: shareOf(id) * less(totalMs, ignored?.totalMs[id]),
  });

  const all = new Map<string, Timed>();
  for (const fn of functions.filter(({ id }) => !leftOut[id])) {
    const { id, file, name, label, line, waitMs } = fn;
    const now = nameAfter(file, name);
    const place = { file, name: now ?? name, label, line, sampled: false };
    const times = { ...runningOf(fn), wait: less(waitMs, ignored?.waitMs[id]) };
    all.set(`${now === undefined ? "gone" : "probed"}\0${file}\0${place.name}`, { ...times, place });
  }
  function add(key: string, place: Place, { self = 0, total = 0, wait = 0 }: Partial<Times>): void {
    const known = all.get(key) ?? { self: 0, total: 0, wait: 0, place };
    all.set(key, { ...known, self: known.self + self, total: Math.max(known.total, total), wait: known.wait + wait });
  }
  for (const fn of sampled.filter(({ id }) => !leftOut[id]).sort((a, b) => b.selfMs - a.selfMs)) {
    const { file, name, line } = fn;
    add(`sampled\0${sampledKey(fn)}`, { file, name, label: null, line, sampled: true }, runningOf(fn));
  }
  // The tree doesn't tell what a top-level await or the run waited for, so it may have been any ignored function.
  for (const { file, line, totalMs } of profile.topLevelWaits.filter(({ file }) => !isIgnored(file, TOP_NAME))) {
    const place = { file, name: TOP_NAME, label: null, line, sampled: false };
    add(`waited\0${file}`, place, { wait: less(totalMs, ignored?.mostWaitMs) });
  }
  const busyMs = breakdown ? busyMsOf(breakdown) : probedMsOf(profile);
  add("", WHOLE_RUN, {
    total: shareOf() * less(busyMs, ignored?.runningMs),
    wait: less(idleMsOf(profile), ignored?.mostWaitMs),
  });
  return all;
}

/** Either all of the runs have samples, or none has. */
export function judgeTimes(sides: [before: Profile[], after: Profile[]], gate: TimeGate): TimeVerdict {
  const before = sides[0].map((run) => timesOf(run, gate));
  const after = sides[1].map((run) => timesOf(run, { ...gate, nameAfter: (_, name) => name }));
  const series = (runs: typeof before, key: string, measure: Measure): number[] =>
    runs.map((times) => times.get(key)?.[measure] ?? 0);
  const beforeMs = (key: string, measure: Measure): number => median(series(before, key, measure));
  /** Noise only adds time, so even the fastest run must show it. */
  const growthMs = (key: string, measure: Measure): number =>
    Math.min(...series(after, key, measure)) - beforeMs(key, measure);
  const floorOf = (ms: number): number => Math.max(LEAST_GROWTH_MS, LEAST_GROWTH_SHARE * ms);
  const isOverLimit = (fromMs: number, toMs: number): boolean => 100 * (toMs - fromMs) > gate.limitPercent * fromMs;
  const floorMs = floorOf(beforeMs("", "total"));
  const runGrowthMs = growthMs("", "total");
  const places = new Map(after.toReversed().flatMap((times) => [...times].map(([key, { place }]) => [key, place])));

  function grown(
    measure: Measure,
    leastMs: number,
    isConfirmed: (key: string, ms: number) => boolean,
  ): TimeRegression[] {
    return [...places].flatMap(([key, place]) => {
      const [fromMs, toMs] = [beforeMs(key, measure), median(series(after, key, measure))];
      const ms = growthMs(key, measure);
      if (ms < leastMs || !isOverLimit(fromMs, toMs) || !isConfirmed(key, CONFIRMED_SHARE * ms)) return [];
      const changePercent = fromMs > 0 ? (100 * (toMs - fromMs)) / fromMs : null;
      return [{ ...place, measure, beforeMs: fromMs, afterMs: toMs, changePercent }];
    });
  }
  const isOld = (key: string): boolean => before.some((times) => times.has(key));
  const bySelf = grown("self", floorMs, (key, ms) => isOld(key) && Math.min(runGrowthMs, growthMs(key, "total")) >= ms);
  // Growth that is spread over many callees shows only in a total. A new function has nothing to grow from, so it is
  // named only when something that was there before has failed.
  const isExplained = sum(bySelf.map((row) => row.afterMs - row.beforeMs)) >= CONFIRMED_SHARE * runGrowthMs;
  const byTotal = isExplained ? [] : grown("total", floorMs, (key, ms) => isOld(key) && runGrowthMs >= ms);
  const added = bySelf.length + byTotal.length > 0 ? grown("self", floorMs, (key) => !isOld(key)) : [];

  function longerWaits(): TimeRegression[] {
    // How long a server waited says only when it was stopped.
    if (sides.flat().some(({ outcome, complete }) => (outcome ? outcome.kind === "stopped" : !complete))) return [];
    // One thread waits for another that has no core. Of that time, the least comes off one side and the most off the other.
    const fromMs = median(sides[0].map((run) => run.durationMs - Math.max(0, ...run.threads.map(queuedMsOf))));
    const toMs = median(sides[1].map((run) => run.durationMs - sum(run.threads.map(queuedMsOf))));
    const leastMs = Math.max(floorMs, floorOf(fromMs));
    const idlerMs = Math.min(...sides[1].map(idleMsOf)) - median(sides[0].map(idleMsOf));
    // A busy machine also stretches the start of a thread or a process, unseen. This is the length if it stretched all.
    const leastLengthMs = Math.min(toMs, median(sides[1].map((run) => run.durationMs * shareOnCore(run))));
    const startsOthers = sides[1].some(({ threads }) => threads.length > 1);
    if (Math.min((startsOthers ? leastLengthMs : toMs) - fromMs, idlerMs) < leastMs) return [];
    const named = grown("wait", leastMs, (key) => key !== "" && isOld(key));
    // A callback's wait has no function, so the run's length must be over the limit. Without samples, idle time is a guess.
    if (named.length > 0 || !sides[0][0].breakdown || !isOverLimit(fromMs, leastLengthMs)) return named;
    const whole = grown("wait", leastMs, (key) => key === "");
    return whole.length > 0 ? [...grown("wait", leastMs, (key) => !isOld(key)), ...whole] : [];
  }

  const regressions = [...bySelf, ...added, ...byTotal, ...longerWaits()];
  regressions.sort((a, b) => b.afterMs - b.beforeMs - (a.afterMs - a.beforeMs));
  return { runs: [before.length, after.length], floorMs, regressions };
}
