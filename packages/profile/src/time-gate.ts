// Whether code got slower. Times vary by themselves and move between a caller and a callee, so a function fails only if
// it grew by more than a floor, and the run as a whole shows that too.
import { busyMsOf } from "./findings.ts";
import type { Profile } from "./model/profile.ts";

export interface TimeRegression {
  /** Null, like `line`, for the run as a whole. */
  file: string | null;
  name: string;
  label: string | null;
  line: number | null;
  /** True for code without probes. */
  sampled: boolean;
  measure: "self" | "total" | "wait";
  /** Medians over each side's runs. Running times are less their share of waiting for a core. */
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

/** Of its running time, the part in which the run had a core. The rest says only how busy the machine was. */
function shareOnCore({ threads }: Profile): number {
  const sumOf = (key: "runningUs" | "queuedUs"): number =>
    threads.reduce((sum, { scheduled }) => sum + (scheduled?.[key] ?? 0), 0);
  return sumOf("runningUs") / (sumOf("runningUs") + sumOf("queuedUs")) || 1;
}

/** By key. Sampled namesakes in one file are one, since their lines change with the code. So are a package's versions. */
function timesOf(profile: Profile, nameOf: TimeGate["nameAfter"], withSamples: boolean): Map<string, Timed> {
  const all = new Map<string, Timed>();
  for (const { file, name, label, line, selfMs, totalMs, waitMs } of profile.functions) {
    const now = nameOf(file, name);
    const times = { self: selfMs ?? 0, total: totalMs ?? 0, wait: waitMs ?? 0 };
    const place = { file, name: now ?? name, label, line, sampled: false };
    all.set(`${now === undefined ? "gone" : "probed"}\0${file}\0${place.name}`, { ...times, place });
  }
  const sampled = withSamples ? profile.sampled! : [];
  for (const { file, name, line, selfMs, totalMs } of sampled.toSorted((a, b) => b.selfMs - a.selfMs)) {
    const key = `sampled\0${file.replace(/^.*node_modules\//, "node_modules/")}\0${name}`;
    const known = all.get(key) ?? {
      self: 0,
      total: 0,
      wait: 0,
      place: { file, name, label: null, line, sampled: true },
    };
    all.set(key, { ...known, self: known.self + selfMs, total: Math.max(known.total, totalMs) });
  }
  return all;
}

/** The run's own `self` is nothing, its `total` is all that ran, and its `wait` is the rest of its length. */
function wholeOf({ breakdown, durationMs }: Profile, times: Map<string, Timed>, withSamples: boolean): Times {
  if (withSamples) return { self: 0, total: busyMsOf(breakdown!), wait: breakdown!.idleMs };
  const total = [...times.values()].reduce((sum, { self }) => sum + self, 0);
  return { self: 0, total, wait: Math.max(0, durationMs - total) };
}

export function judgeTimes(sides: [before: Profile[], after: Profile[]], gate: TimeGate): TimeVerdict {
  const withSamples = sides.flat().every(({ breakdown }) => breakdown);
  const [before, after] = sides.map((runs, side) =>
    runs.map((run) => {
      const times = timesOf(run, side === 0 ? gate.nameAfter : (_, name) => name, withSamples);
      times.set("", { ...wholeOf(run, times, withSamples), place: WHOLE_RUN });
      const share = shareOnCore(run);
      for (const timed of times.values())
        Object.assign(timed, { self: share * timed.self, total: share * timed.total });
      return times;
    }),
  );
  const series = (runs: typeof before, key: string, measure: Measure): number[] =>
    runs.map((times) => times.get(key)?.[measure] ?? 0);
  const beforeMs = (key: string, measure: Measure): number => median(series(before, key, measure));
  /** Noise only adds time, so even the fastest run must show it. */
  const growthMs = (key: string, measure: Measure): number =>
    Math.min(...series(after, key, measure)) - beforeMs(key, measure);
  const floorOf = (ms: number): number => Math.max(LEAST_GROWTH_MS, LEAST_GROWTH_SHARE * ms);
  const floorMs = floorOf(beforeMs("", "total"));

  const everyPlace = new Map([...before, ...after.toReversed()].flatMap((times) => [...times]));
  const ignored = [...everyPlace].filter(([, { place }]) => place.file && gate.isIgnored(place.file, place.name));
  const places = new Map(after.flatMap((times) => [...times.keys()]).map((key) => [key, everyPlace.get(key)!.place]));
  for (const [key] of ignored) places.delete(key);
  // An ignored function's growth is also in its callers, and in the run.
  const excusedMs = (measure: Measure): number =>
    ignored.reduce((most, [key]) => Math.max(most, growthMs(key, measure)), 0);
  const ownMs = ignored.reduce((sum, [key]) => sum + Math.max(0, growthMs(key, "self")), 0);
  const excused = { total: Math.max(excusedMs("total"), ownMs), wait: excusedMs("wait") };
  const runGrowthMs = growthMs("", "total") - excused.total;

  function grown(
    measure: Measure,
    leastMs: number,
    isConfirmed: (key: string, ms: number) => boolean,
  ): TimeRegression[] {
    return [...places].flatMap(([key, place]) => {
      const [fromMs, toMs] = [beforeMs(key, measure), median(series(after, key, measure))];
      const lessMs = measure === "self" ? 0 : excused[measure];
      const ms = growthMs(key, measure) - lessMs;
      if (ms < leastMs || 100 * (toMs - lessMs - fromMs) <= gate.limitPercent * fromMs) return [];
      const changePercent = fromMs > 0 ? (100 * (toMs - fromMs)) / fromMs : null;
      const row = { ...place, measure, beforeMs: fromMs, afterMs: toMs, changePercent };
      return isConfirmed(key, CONFIRMED_SHARE * ms) ? [row] : [];
    });
  }
  const isOld = (key: string): boolean => before.some((times) => times.has(key));
  const bySelf = grown("self", floorMs, (key, ms) => isOld(key) && Math.min(runGrowthMs, growthMs(key, "total")) >= ms);
  // Growth that is spread over many callees shows only in a total. A new function has nothing to grow from, so it is
  // named only when something that was there before has failed.
  const byTotal = bySelf.length > 0 ? [] : grown("total", floorMs, (key, ms) => isOld(key) && runGrowthMs >= ms);
  const added = bySelf.length + byTotal.length > 0 ? grown("self", floorMs, (key) => !isOld(key)) : [];

  // How long a server waited says only when it was stopped.
  const endsItself = sides.flat().every(({ outcome }) => outcome?.kind !== "stopped");
  const [fromMs, toMs] = sides.map((runs) => median(runs.map(({ durationMs }) => durationMs)));
  const waitFloorMs = Math.max(floorMs, floorOf(fromMs));
  const tookLonger = endsItself && Math.min(toMs - fromMs, growthMs("", "wait")) - excused.wait >= waitFloorMs;
  const byWait = tookLonger ? grown("wait", waitFloorMs, (key) => key !== "" && isOld(key)) : [];

  const regressions = [...bySelf, ...added, ...byTotal, ...byWait];
  regressions.sort((a, b) => b.afterMs - b.beforeMs - (a.afterMs - a.beforeMs));
  return { runs: [before.length, after.length], floorMs, regressions };
}
