// What `tickflame report` shows. `--json` prints a Report as it is, so its keys are only ever added to.
import { type ModulePackage, modulePackages } from "./findings.ts";
import type { Place } from "./frame-places.ts";
import { type FunctionGroup, groupFunctions } from "./function-groups.ts";
import type { FunctionPatterns } from "./function-pattern.ts";
import type { FirstPass } from "./model/first-pass.ts";
import type { CopyTotal, FunctionProfile, Profile, ThreadIdentity, ThreadProfile, WaitSite } from "./model/profile.ts";
import { packageNamer } from "./package-of.ts";
import { type SampledFunction, TOP_NAME } from "./model/whole-run.ts";
import { requestRow, type RequestsReport } from "./request-rows.ts";
import { type SampledCallees, type SampledCallers, sampledCallers } from "./sampled-callers.ts";
import { type StallRow, stallRows } from "./stall-rows.ts";

export const SORT_KEYS = ["self", "total", "calls", "mean", "max", "wait", "p50", "p99", "latency", "name"] as const;
export type SortKey = (typeof SORT_KEYS)[number];

export interface ReportOptions {
  /** Default: `self`. */
  sort?: SortKey;
  by?: "function" | "file" | "package";
  focus?: FunctionPatterns;
}

export interface FunctionRow extends Omit<FunctionProfile, "id" | "endLine"> {
  mostlyOverhead: boolean;
  /** The code without probes that is a part of `selfMs`, by package. Null in a run without the sampler. */
  sampledCallees: SampledCallees[] | null;
}

export interface WaitRow extends Omit<WaitSite, "functionId" | "maxMs"> {
  name: string;
  label: string | null;
  /** Null if no wait ended. */
  meanMs: number | null;
  maxMs: number | null;
}

export interface CopyRow extends Omit<CopyTotal, "functionId"> {
  /** The sender. All four are null for a copy outside any instrumented function. */
  file: string | null;
  name: string | null;
  label: string | null;
  line: number | null;
}

export interface SampledRow extends Omit<SampledFunction, "id"> {
  /** Only a function with probes has one. */
  label: null;
  /** Its heaviest caller, and the nearest function of the user's own under which it mostly ran. */
  caller: Place | null;
  ownCaller: Place | null;
}

export interface ThreadRow extends ThreadIdentity {
  complete: boolean;
  durationMs: number;
  /** Time in instrumented functions. */
  runningMs: number | null;
  /** What was on the stack when the recording ended, innermost first. */
  stack: { file: string; name: string; label: string | null; line: number }[];
}

type RunFacts = "mode" | "clock" | "resolutionUs" | "complete" | "id" | "command" | "durationMs" | "overheadMs";

export interface Report extends Pick<
  Profile,
  RunFacts | "running" | "damaged" | "startedAtMs" | "outcome" | "warnings"
> {
  format: 1;
  functions: FunctionRow[];
  /** Only when grouped by file or package. */
  groups?: FunctionGroup[];
  /** Only with a focus: all the matching functions as one group. */
  focus?: FunctionGroup;
  waits: WaitRow[];
  copies: CopyRow[];
  threads: ThreadRow[];
  /** These five are null in a run without the sampler. */
  breakdown: Profile["breakdown"];
  sampled: SampledRow[] | null;
  modules: Profile["modules"];
  modulePackages: ModulePackage[] | null;
  stalls: StallRow[] | null;
  /** Null unless it was recorded with `--requests`. */
  requests: RequestsReport | null;
  /** Null except in a later pass of `narrow`. */
  firstPass: FirstPass | null;
}

const WAIT_SORT_MEMBERS: { [Key in SortKey]?: "count" | "meanMs" | "maxMs" | "p50Ms" | "p99Ms" } = {
  calls: "count",
  mean: "meanMs",
  max: "maxMs",
  p50: "p50Ms",
  p99: "p99Ms",
  latency: "p99Ms",
};

/** True if most of the function's time is the cost of probes. */
export function isMostlyOverhead({ overheadMs, totalMs }: Pick<FunctionProfile, "overheadMs" | "totalMs">): boolean {
  return overheadMs !== null && totalMs !== null && totalMs > 0 && overheadMs > totalMs / 2;
}

type Sortable = { name: string; file?: string; calls: number } & {
  [Key in SortKey as `${Key}Ms` | "latencyP99Ms"]?: number | null;
};

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Greatest first, and what wasn't measured last. Ties go by calls and then by name, so that the order is stable. */
export function sortRows<Row extends Sortable>(rows: readonly Row[], key: SortKey): Row[] {
  const byName = (a: Row, b: Row): number => compareText(a.name, b.name) || compareText(a.file ?? "", b.file ?? "");
  if (key === "name") return rows.toSorted(byName);
  const member = key === "calls" ? key : key === "latency" ? "latencyP99Ms" : (`${key}Ms` as const);
  return rows.toSorted((a, b) => (b[member] ?? -1) - (a[member] ?? -1) || b.calls - a.calls || byName(a, b));
}

function functionRow(fn: FunctionProfile, callers: SampledCallers | null): FunctionRow {
  const { id: _id, endLine: _endLine, file, name, line, calls, selfMs, totalMs, maxMs, waitMs, ...more } = fn;
  return {
    file,
    name,
    line,
    calls,
    selfMs,
    totalMs,
    maxMs,
    waitMs,
    ...more,
    mostlyOverhead: isMostlyOverhead(fn),
    sampledCallees: callers && callers.calleesOf(fn.id),
  };
}

function waitRow({ functionId, ...site }: WaitSite, { functions }: Profile): WaitRow {
  const ended = site.count > 0;
  const times = { meanMs: ended ? site.totalMs / site.count : null, maxMs: ended ? site.maxMs : null };
  const { name = TOP_NAME, label = null } = functions[functionId] ?? {};
  return { name, label, ...site, ...times };
}

function copyRow({ functionId, ...total }: CopyTotal, { functions }: Profile): CopyRow {
  const { file = null, name = null, label = null, line = null } = functionId === null ? {} : functions[functionId];
  return { file, name, label, line, ...total };
}

function threadRow(thread: ThreadProfile, { functions, clock }: Profile): ThreadRow {
  const { pid, threadId, processName, threadName, complete, paths } = thread;
  let runningUs = 0;
  for (let node = 0; node < paths.length; node++) runningUs += paths.selfUs[node] + paths.cutUs[node];
  const stack = thread.openStack.toReversed().map((id) => functions[id]);
  return {
    pid,
    threadId,
    processName,
    threadName,
    complete,
    durationMs: (thread.endUs - thread.startUs) / 1000,
    runningMs: clock === null ? null : runningUs / 1000,
    stack: stack.map(({ file, name, label, line }) => ({ file, name, label, line })),
  };
}

/** Sampled code has only two times and a name to go by. */
function sortSampled<Row extends { selfMs: number; totalMs: number }>(
  rows: Row[],
  key: SortKey,
  nameOf: (row: Row) => string,
): Row[] {
  // Of two with one total, the caller or importer has less of it as its own, and comes first.
  const byTime = (a: Row, b: Row): number =>
    key === "total" ? b.totalMs - a.totalMs || a.selfMs - b.selfMs : b.selfMs - a.selfMs;
  return rows.sort((a, b) => (key === "name" ? 0 : byTime(a, b)) || compareText(nameOf(a), nameOf(b)));
}

/** With the sampler, by the times that cover all code. */
function sortGroups(groups: FunctionGroup[], key: SortKey): FunctionGroup[] {
  const ranks = groups.map((group) => ({
    ...group,
    selfMs: group.exclusiveMs ?? group.selfMs,
    totalMs: group.inclusiveMs ?? group.totalMs,
    group,
  }));
  return sortRows(ranks, key).map(({ group }) => group);
}

export function makeReport(profile: Profile, { sort = "self", by = "function", focus }: ReportOptions = {}): Report {
  const { mode, clock, resolutionUs, complete, running, id, command, durationMs, overheadMs, warnings } = profile;
  const chosen = ({ file, name }: { file: string; name: string }): boolean => focus?.matches(file, name) ?? true;
  const isOfChosen = ({ functionId }: { functionId: number | null }): boolean =>
    functionId === null ? !focus : chosen(profile.functions[functionId]);
  const waits = [
    ...profile.waits.filter(isOfChosen),
    ...profile.topLevelWaits.filter(({ file }) => focus?.matches(file, TOP_NAME) ?? true),
  ].map((site) => waitRow(site, profile));
  const copies = profile.copies.filter(isOfChosen).map((total) => copyRow(total, profile));
  const waitKey = WAIT_SORT_MEMBERS[sort] ?? "totalMs";
  const callers = profile.sampled && sampledCallers(profile);
  const sampled = profile.sampled
    ?.filter((fn) => fn.totalMs > 0 && chosen(fn))
    .map(({ id: frameId, ...row }) => ({
      ...row,
      label: null,
      caller: callers!.callerOf(frameId),
      ownCaller: callers!.ownCallerOf(frameId),
    }));
  const modules = profile.modules?.filter(({ file }) => focus?.matchesFile(file) ?? true);
  const stalls = stallRows(profile);
  const report: Report = {
    format: 1,
    mode,
    clock,
    resolutionUs,
    complete,
    running,
    damaged: profile.damaged,
    id,
    command,
    startedAtMs: profile.startedAtMs,
    outcome: profile.outcome,
    durationMs,
    overheadMs,
    warnings,
    functions: sortRows(
      profile.functions.filter(chosen).map((fn) => functionRow(fn, callers)),
      sort,
    ),
    waits: waits.sort((a, b) => (b[waitKey] ?? -1) - (a[waitKey] ?? -1) || b.pending - a.pending),
    copies: copies.sort((a, b) => b.bytes - a.bytes || b.totalMs - a.totalMs),
    threads: profile.threads.map((thread) => threadRow(thread, profile)),
    breakdown: profile.breakdown,
    sampled: sampled ? sortSampled(sampled, sort, (row) => row.name) : null,
    modules: modules ? sortSampled(modules, sort, (row) => row.file) : null,
    modulePackages: modules ? modulePackages(modules) : null,
    stalls:
      stalls?.filter(({ stack, awaitedBy }) => !focus || stack.some(chosen) || (awaitedBy && chosen(awaitedBy))) ??
      null,
    requests: profile.requests && {
      routes: profile.requests.routes,
      slowest: profile.requests.kept.map((request) => requestRow(profile, request, stalls)),
    },
    firstPass: profile.firstPass
      ? { ...profile.firstPass, functions: profile.firstPass.functions.filter(chosen) }
      : null,
  };
  if (by !== "function") {
    const packageOf = packageNamer(profile.root);
    const nameOf = (fn: FunctionProfile | SampledFunction): string =>
      by === "file" ? fn.file : "package" in fn ? fn.package : packageOf(fn.file);
    report.groups = sortGroups(
      groupFunctions(profile, (fn) => (chosen(fn) ? nameOf(fn) : undefined)),
      sort,
    );
  }
  if (focus) {
    const name = focus.entries.map(({ text }) => text).join(",");
    const noTime = clock === null ? null : 0;
    const noSamples = profile.sampled && 0;
    const whole = { exclusiveMs: noSamples, sampledMs: noSamples, inclusiveMs: noSamples };
    const nothing = { name, functions: 0, calls: 0, selfMs: noTime, totalMs: noTime, partial: false, ...whole };
    report.focus = groupFunctions(profile, (fn) => (chosen(fn) ? name : undefined))[0] ?? nothing;
  }
  return report;
}
