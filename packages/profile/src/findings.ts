// What is worth saying of a run in a few lines: its hottest places, and whether stalls, modules or waits matter in it.
import { framePlaces, isOwnSource, isSameFunction, type Place, placeOf } from "./frame-places.ts";
import type { FunctionProfile, Profile, WaitSite } from "./model/profile.ts";
import type { RouteTimes } from "./model/requests.ts";
import { type Breakdown, GC_NAME, type ModuleTime, TOP_NAME } from "./model/whole-run.ts";
import { sampledCallers } from "./sampled-callers.ts";
import { type StallRow, stallRows } from "./stall-rows.ts";
import { sum } from "./sum.ts";

export interface HotPlace extends Place {
  package: string;
  /** Without any callee, so that no time is in two places. */
  selfMs: number;
  totalMs: number;
  /** Null for code without probes. */
  probed: FunctionProfile | null;
  /** For code that has no probes or isn't the user's: the user's function under which it mostly ran. */
  ownCaller: Place | null;
}

export interface PackageTime {
  package: string;
  selfMs: number;
}

export interface ModulePackage extends PackageTime {
  files: number;
}

/** Stalls with one cause. */
export interface StallGroup {
  count: number;
  totalMs: number;
  longest: StallRow;
  /** Those of them with the callers that have the most time. */
  usual: Omit<StallGroup, "usual">;
}

export interface Findings {
  hottest: HotPlace[];
  /** The user's hottest functions with probes, where few or none are in `hottest`. */
  ownBelow: HotPlace[];
  packages: PackageTime[];
  /** These three are empty where they don't matter. */
  stalls: StallGroup[];
  modules: ModuleTime[];
  waits: WaitSite[];
  /** Functions of which a few calls last far longer than most. The slowest first. */
  tails: FunctionProfile[];
  /** Empty without `--requests`. */
  requests: RouteTimes[];
  /** True if the program mostly waited, in all its threads at once. */
  isIdle: boolean;
}

const HOTTEST = 15;
const LEAST_OWN = 3;
/** Of the busy time. A sampled place under this is a stray sample. */
const LEAST_SHARE = 0.002;
/** Every program leaves a sample or two in many of Node's functions. */
const STRAY_MS = 3;
const LEAST_BLOCKED_MS = 25;
/** A program that is idle for this share of its time is there to answer events. */
const SERVING_SHARE = 0.2;
const MODULES_SHARE = 0.25;
const LEAST_MODULES_MS = 20;
const LEAST_IDLE_MS = 100;
const LEAST_TAIL_CALLS = 20;
const LEAST_TAIL_MS = 20;
const TAIL_RATIO = 5;
const LEAST_UNEXPLAINED_MS = 300;

/** The time in which the program itself ran. */
export function busyMsOf({ wallMs, idleMs, tickflameMs, unknownMs }: Breakdown): number {
  return wallMs - idleMs - tickflameMs - unknownMs;
}

export const unblockedMs = ({ totalMs, blockedMs }: Pick<WaitSite, "totalMs" | "blockedMs">): number =>
  totalMs - (blockedMs ?? 0);

function groupBy<Row>(rows: readonly Row[], keyOf: (row: Row) => string): Row[][] {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return [...groups.values()];
}

/** The heaviest first. */
export function modulePackages(modules: readonly ModuleTime[]): ModulePackage[] {
  return groupBy(modules, (row) => row.package)
    .map((rows) => ({ package: rows[0].package, files: rows.length, selfMs: sum(rows.map((row) => row.selfMs)) }))
    .sort((a, b) => b.selfMs - a.selfMs);
}

/** With the loading that no file can be named for, which is only in its importers' totals. */
export function modulesMs(modules: readonly ModuleTime[]): number {
  const entries = modules.filter(({ importer }) => importer === null);
  return Math.max(sum(modules.map((row) => row.selfMs)), sum(entries.map((row) => row.totalMs)));
}

function sumStalls(rows: StallRow[]): StallGroup["usual"] {
  return { count: rows.length, totalMs: sum(rows.map((row) => row.durationMs)), longest: rows[0] };
}

function callersOf({ stack, ownFrame }: StallRow): string {
  return ownFrame ? JSON.stringify(stack.slice(stack.findIndex((frame) => isSameFunction(frame, ownFrame)))) : "";
}

/** By the package that held the loop and the user's function that led there. The heaviest first. */
export function groupStalls(stalls: readonly StallRow[]): StallGroup[] {
  const byTime = (a: { totalMs: number }, b: { totalMs: number }): number => b.totalMs - a.totalMs;
  return groupBy(stalls, ({ heldBy, ownFrame, awaitedBy }) => JSON.stringify([heldBy?.package, ownFrame, awaitedBy]))
    .map((rows) => ({ ...sumStalls(rows), usual: groupBy(rows, callersOf).map(sumStalls).sort(byTime)[0] }))
    .sort(byTime);
}

/** A script or a batch tool holds its loop by design, and keeps nobody waiting. */
function stallsThatMatter(profile: Profile, { idleMs, wallMs }: Breakdown): StallRow[] {
  const [stalls, places] = [profile.stalls ?? [], framePlaces(profile)];
  const heldUp = profile.waits.some(({ blockedMs }) => (blockedMs ?? 0) >= LEAST_BLOCKED_MS);
  const later = stalls.filter(
    ({ atStartUp, stack }) => !atStartUp && !stack.some((id) => places[id].name === TOP_NAME),
  );
  // A row may cost a reading of the whole timeline, so only these get one.
  if (heldUp) return stallRows(profile, later.length > 0 ? later : stalls)!;
  const isServing = idleMs >= SERVING_SHARE * wallMs;
  return stallRows(
    profile,
    later.filter(({ stack }) => isServing || stack.some((id) => isOwnSource(places[id]))),
  )!;
}

/** The file that holds all the rest runs the program, which isn't start-up. */
function modulesThatMatter(modules: ModuleTime[], busyMs: number): ModuleTime[] {
  const entry = modules.reduce((most, each) => (each.totalMs > most.totalMs ? each : most), modules[0]);
  const importedMs = sum(modules.filter((each) => each !== entry).map((each) => each.selfMs));
  return importedMs >= Math.max(MODULES_SHARE * busyMs, LEAST_MODULES_MS)
    ? modules.toSorted((a, b) => b.selfMs - a.selfMs)
    : [];
}

const hasTail = ({ calls, latencyP50Ms, latencyP99Ms }: FunctionProfile): boolean =>
  calls >= LEAST_TAIL_CALLS && (latencyP99Ms ?? 0) >= Math.max(LEAST_TAIL_MS, TAIL_RATIO * (latencyP50Ms ?? 0));

/** Null for a run without the sampler. */
export function findingsOf(profile: Profile): Findings | null {
  const { breakdown, functions, sampled } = profile;
  if (!breakdown || !sampled) return null;
  const busyMs = busyMsOf(breakdown);
  const places = framePlaces(profile);
  const callers = sampledCallers(profile);
  const selfMsOf = (id: number): number =>
    id < functions.length
      ? (functions[id].exclusiveMs ?? functions[id].selfMs ?? 0)
      : sampled[id - functions.length].selfMs;
  const hotPlace = (id: number): HotPlace => ({
    ...placeOf(places[id]),
    package: places[id].package,
    // A difference of two sums leaves a rounding error where it should be 0.
    selfMs: selfMsOf(id) < 1e-6 ? 0 : selfMsOf(id),
    totalMs: (functions[id] ?? sampled[id - functions.length]).totalMs ?? 0,
    probed: functions[id] ?? null,
    ownCaller: id < functions.length && places[id].origin === "own" ? null : callers.ownCallerOf(id),
  });
  const ids = [...places.keys()].sort((a, b) => selfMsOf(b) - selfMsOf(a));
  const leastBuiltinMs = Math.max(LEAST_SHARE * busyMs, Math.min(STRAY_MS, 10 * LEAST_SHARE * busyMs));
  const ranked = ids.filter(
    (id) =>
      id < functions.length || selfMsOf(id) > (places[id].origin === "builtin" ? leastBuiltinMs : LEAST_SHARE * busyMs),
  );
  const hottest = ranked.slice(0, HOTTEST);
  const own = ranked.filter((id) => id < functions.length && places[id].origin === "own").slice(0, LEAST_OWN);
  const inPackages = ids.filter((id) => selfMsOf(id) > 0 && places[id].name !== GC_NAME);
  const isLong = (idleMs: number): boolean => idleMs >= Math.max(busyMs, LEAST_IDLE_MS);
  // A thread that waits for a busy worker or child is idle, and the program isn't.
  const allIdleMs = Math.min(breakdown.idleMs, profile.durationMs - (breakdown.wallMs - breakdown.idleMs));
  const isNotable = (site: WaitSite): boolean => isLong(breakdown.idleMs) && unblockedMs(site) >= breakdown.idleMs / 10;
  // A top level mostly waits for a function, whose own wait says more.
  const waits = (profile.waits.some(isNotable) ? profile.waits : profile.topLevelWaits).filter(isNotable);
  return {
    hottest: hottest.map(hotPlace),
    ownBelow: own.filter((id) => !hottest.includes(id)).map(hotPlace),
    packages: groupBy(inPackages, (id) => (places[id].origin === "dependency" ? places[id].package : ""))
      .filter(([id]) => places[id].origin === "dependency")
      .map((group) => ({ package: places[group[0]].package, selfMs: sum(group.map(selfMsOf)) }))
      .filter(({ selfMs }) => selfMs >= busyMs / 100)
      .sort((a, b) => b.selfMs - a.selfMs),
    stalls: groupStalls(stallsThatMatter(profile, breakdown)),
    modules: modulesThatMatter(profile.modules ?? [], busyMs),
    waits: waits.sort((a, b) => unblockedMs(b) - unblockedMs(a)),
    tails: functions.filter(hasTail).sort((a, b) => b.latencyP99Ms! - a.latencyP99Ms!),
    requests: profile.requests?.routes ?? [],
    isIdle: isLong(allIdleMs),
  };
}

/** The flag of `report` that says most about these findings. */
export const tableFor = (findings: Findings): "requests" | "stalls" | "modules" | "waits" | undefined =>
  (["requests", "stalls", "modules", "waits"] as const).find((name) => findings[name].length > 0);

/** For a timed run without samples whose functions ran for under half of its time. */
export function shortfallOf({
  breakdown,
  clock,
  firstPass,
  functions,
  durationMs,
}: Profile): { explainedMs: number; wallMs: number } | undefined {
  if (breakdown || firstPass?.breakdown || clock === null) return undefined;
  const explainedMs = sum(functions.map((fn) => fn.selfMs ?? 0));
  const isLittle = durationMs - explainedMs > Math.max(explainedMs, LEAST_UNEXPLAINED_MS);
  return isLittle ? { explainedMs, wallMs: durationMs } : undefined;
}
