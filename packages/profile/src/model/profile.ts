// The one profile model. Every report, export and view reads this, and never a journal.
// Times named `...Us` on a timeline count from the start of the run. A time that wasn't measured is null, never 0.
import type { FirstPass } from "./first-pass.ts";
import type { FunctionKind, Mode, RecordingSettings, SiteKind } from "./names-table.ts";
import type { RunOutcome } from "./outcome.ts";
import type { Requests } from "./requests.ts";
import type { Breakdown, ModuleTime, SampledFunction, Stall } from "./whole-run.ts";

export interface Profile {
  id: string;
  /** The run's own folder, or the file of a downloaded recording. */
  path: string;
  /** The project root where the run was recorded. `file` members are relative to it. */
  root: string | null;
  command: string[];
  /** Null where nobody saw the command end. */
  outcome: RunOutcome | null;
  /** A digest of `--include` and `--exclude`, to compare with another run's. Only `run` and `narrow` store it. */
  filesDigest?: string;
  /** Wall-clock start, in milliseconds since 1970. */
  startedAtMs: number;
  durationMs: number;
  mode: Mode;
  settings: RecordingSettings;
  /** The coarsest that any thread used for any of its time. Null if the run has no times. */
  clock: "exact" | "tick" | "sample" | null;
  /** The coarsest resolution that any thread really got. */
  resolutionUs: number | null;
  /** False if a thread ended without its last checkpoint, or is still running. Where any has probes, only those count. */
  complete: boolean;
  /** True if some of what was saved could not be read back. */
  damaged: boolean;
  /** True if a process of the run is still alive. */
  running: boolean;
  /** The calibrated cost of one call's probes on the exact clock. */
  exactCallUs: number;
  /** The estimated cost of all probes, over all threads. */
  overheadMs: number;
  /** The functions that ran. A function's `id` is its index here. */
  functions: FunctionProfile[];
  /** The functions that were instrumented and loaded, but never ran. */
  idleFunctions: FunctionLocation[];
  /** The await sites that were reached. */
  waits: WaitSite[];
  /** Those outside any function, whose `functionId` is -1. */
  topLevelWaits: WaitSite[];
  copies: CopyTotal[];
  allocations: AllocatedClass[];
  threads: ThreadProfile[];
  /** These four come from the sampler, and are null in a run without it. */
  breakdown: Breakdown | null;
  /** All that any thread's whole paths, timeline or stalls refer to, so some may have no time. */
  sampled: SampledFunction[] | null;
  /** The most total time first. */
  modules: ModuleTime[] | null;
  /** The longest first. */
  stalls: Stall[] | null;
  /** Null unless it was recorded with `--requests`. */
  requests: Requests | null;
  /** Only in a later pass of `narrow`. */
  firstPass?: FirstPass;
  /** What the reader should know: damaged or foreign files, repaired exits, limits that were reached. */
  warnings: string[];
}

export interface FunctionLocation {
  file: string;
  name: string;
  /** From 1. */
  line: number;
  /** From 0. */
  column: number;
  endLine: number;
  kind: FunctionKind;
  /** For a callback: the string that its call was given first, as in `app.get("/users/:id", …)`. */
  label?: string | null;
  /** What a candidate list calls it, where that isn't `file|name`, as when two builds have a file of one name. */
  listedAs?: { file: string; name: string };
  /** It was async, and a compiler made a state machine of it, so its waits are unknown. */
  hidesAwaits?: true;
}

export interface FunctionProfile extends FunctionLocation {
  id: number;
  label: string | null;
  /** Entries into the body. Exact on every clock. A call counts once, however often it resumes. */
  calls: number;
  /** Calls that began while the function was not already on the stack. All of them, where it was only counted or sampled. */
  outermostCalls: number;
  /** Returns to the stack after an `await` or `yield`. 0 where it had only a counter. */
  resumes: number;
  /** Of a generator on the sample clock, which has no `resumes`: how often it reached a `yield`, if ever. */
  yields?: number;
  /** Includes callees that weren't timed. */
  selfMs: number | null;
  /** `selfMs` less what samples put in code without probes. Null in a run without the sampler. */
  exclusiveMs: number | null;
  /** Running time with callees. Recursion counts once, and waiting not at all. */
  totalMs: number | null;
  /** `totalMs` per outermost call. */
  meanMs: number | null;
  /** The longest running time of one call. Null where the clock is too coarse to tell. */
  maxMs: number | null;
  /** Time suspended at an `await` or `yield`, or waiting for a returned promise, over all calls. */
  waitMs: number | null;
  /** Percentiles of one call's running time, within 5%. Null where the clock is too coarse to tell. */
  p50Ms: number | null;
  p99Ms: number | null;
  /**
   * Of one call from its start to its end, waiting included. Only an async function has them, or with `--requests` the
   * calls of a plain one that returned a promise. Null too where the clock is too coarse, or a thenable hid the end.
   */
  latencyP50Ms: number | null;
  latencyP99Ms: number | null;
  latencyMaxMs: number | null;
  /** The estimated part of `totalMs` that is the cost of probes. */
  overheadMs: number | null;
  /** As in `SampledFunction`. Null in a run without the sampler. */
  longestRunMs: number | null;
  /** True if its probes only counted, and its times are the sampler's. */
  fromSamples: boolean;
  /** True if `totalMs` rests on under ten ticks of the clock that measured it. */
  belowResolution: boolean;
  /** True if ticks or samples may have put `totalMs` over 15% off: they were too few, late, or seen to miss work. */
  imprecise: boolean;
}

export interface WaitSite {
  functionId: number;
  file: string;
  line: number;
  column: number;
  kind: Exclude<SiteKind, "new" | "yield">;
  /** Waits that ended. `totalMs` and `maxMs` cover these. */
  count: number;
  totalMs: number;
  maxMs: number;
  /** Percentiles of one wait. Null if none ended, where the clock is too coarse, or in a recording that lacks them. */
  p50Ms: number | null;
  p99Ms: number | null;
  /** The part of `totalMs` in which the thread was stalled. Null in a run without the sampler. */
  blockedMs: number | null;
  /** Calls that were still waiting here when the recording ended. */
  pending: number;
}

export type CopyKind = "postMessage" | "structuredClone";

/** All copies of one kind by one sender, including any that were thinned out of the timeline. */
export interface CopyTotal {
  /** The innermost instrumented function, or null if there was none. */
  functionId: number | null;
  kind: CopyKind;
  count: number;
  objects: number;
  bytes: number;
  transferredBytes: number;
  totalMs: number;
  /** How many of the copies were measured only in part, which makes `objects` and `bytes` lower bounds. */
  partial: number;
}

export interface AllocatedClass {
  name: string;
  /** Null for a built-in, or a class declared in code that wasn't instrumented. */
  file: string | null;
  line: number | null;
  count: number;
  stacks: AllocationStack[];
}

export interface AllocationStack {
  count: number;
  /** An index into `Profile.threads`. */
  thread: number;
  /** Function ids, innermost first. Empty for a `new` at the top level of a file. */
  frames: number[];
  /** True if outer frames are missing. */
  cut: boolean;
  /** The `new` expression. */
  site: { file: string; line: number; column: number };
}

export type ThreadIdentity = Pick<ThreadProfile, "pid" | "threadId" | "processName" | "threadName" | "runtime">;

export interface ThreadProfile {
  /** Unique within the run, unlike a pid in merged runs. Threads of one process share it. */
  processKey: number;
  pid: number;
  /** Node's `threadId`: 0 for the main thread. */
  threadId: number;
  processName: string;
  threadName: string;
  /** `Bun`, `Deno` or `browser`. Absent on Node. */
  runtime?: string;
  startUs: number;
  endUs: number;
  complete: boolean;
  /** While it was sampled: how long it had a core, and waited for one. Both are 0 where the system doesn't say. */
  scheduled?: { runningUs: number; queuedUs: number };
  /** Function ids that were on the stack when the recording ended, outermost first. */
  openStack: number[];
  paths: CallPaths;
  /** Reads the thread's events from its journal. Over all threads they stay under a million trace events. */
  readTimeline(): Timeline;
  /**
   * The same two with the code that has no probes, or without the sampler, the very same. A `functionId` here is a frame
   * id: past the end of `Profile.functions` it goes on into `Profile.sampled`.
   */
  wholePaths: CallPaths;
  readWholeTimeline(): Timeline;
}

/**
 * The calling-context tree, as columns. Node 0 is the root, which is no function and has no time of its own, and a
 * parent comes before its children. A resumed async call sits under whoever resumed it, which is mostly the root.
 */
export interface CallPaths {
  length: number;
  parent: Int32Array;
  /** -1 for the root, and in a tree that goes across awaits for callers that weren't kept. */
  functionId: Int32Array;
  selfUs: Float64Array;
  /** Time in callees whose paths the bounded tree had no room for. It belongs to the node's inclusive time. */
  cutUs: Float64Array;
  /** The calls of an async function on this path, and 0 for any other. Only in a tree that goes across awaits. */
  calls?: Float64Array;
  /** Missing where no async call was recorded with its callers. */
  readChains?: (() => AsyncChains) | undefined;
}

/** The paths of a thread's async calls, across awaits, as columns. Chain 0 is the empty one, and parents come first. */
export interface AsyncChains {
  parent: number[];
  /** -1 for callers that weren't kept. */
  functionId: number[];
  /** 0 for a synchronous function. */
  calls: number[];
  /** The tree of the functions that have frames, in which each chain's resumed calls have a node under the root. */
  probed: CallPaths;
  /** By node of that tree: the chain that it belongs under, or 0. */
  chainOfNode: Int32Array;
}

export interface Timeline {
  slices: Slices;
  spans: Spans;
  /** The async calls that had waited, and hadn't ended when the recording did. Only Node records them. */
  openCalls: OpenCall[];
  /** Of each await site: the longest wait that ended, and the longest of those that hadn't. Only Node records them. */
  longestWaits: SingleWait[];
  copies: Copy[];
  marks: Mark[];
  collections: Collection[];
  /** With samples: the pauses and the long stretches of tickflame's own work, which widen the slices around them. */
  unrecorded?: { startUs: number; endUs: number }[];
  /** Slices and spans shorter than this may be missing. 0 when every one is here. */
  sliceThresholdUs: number;
  spanThresholdUs: number;
}

/** Bits of `Slices.flags`. */
export const SLICE_RESUMED = 1;
/** The call hadn't returned when the recording ended, or its exit was missed. */
export const SLICE_UNFINISHED = 2;
/** A run of samples, which may be several calls, or one that was far shorter. */
export const SLICE_SAMPLED = 4;

/** Running stretches, as columns. They nest, and are sorted by start with parents first. */
export interface Slices {
  length: number;
  functionId: Int32Array;
  startUs: Float64Array;
  endUs: Float64Array;
  /** From 0. */
  depth: Uint16Array;
  flags: Uint8Array;
}

/** Whole async and generator calls that ended, as columns, in the order that they ended. They overlap freely. */
export interface Spans {
  length: number;
  functionId: Int32Array;
  startUs: Float64Array;
  endUs: Float64Array;
  runningUs: Float64Array;
  /** From 1, and unique within the thread. */
  id: Float64Array;
  /** The function that made the call, or -1. */
  parentFunctionId: Int32Array;
  /** The nearest async or generator call that was on the stack, or 0. Its span may have been thinned out. */
  parentId: Float64Array;
}

/** Like one of `Spans`, but its `endUs` is the end of the recording. */
export type OpenCall = Record<Exclude<keyof Spans, "length">, number>;

export interface SingleWait extends Pick<WaitSite, "functionId" | "file" | "line" | "column" | "kind"> {
  startUs: number;
  /** Early by any pause or work of tickflame's in the wait, so that its length is the one in the site's figures. */
  endUs: number;
  /** It hadn't ended when the recording did. */
  pending: boolean;
}

export interface Copy {
  kind: CopyKind;
  functionId: number | null;
  /** The line that made it, or that called the dependency which did. Null where that isn't known. */
  site: { file: string; line: number } | null;
  startUs: number;
  endUs: number;
  objects: number;
  bytes: number;
  transferredBytes: number;
  cpuUs: number | null;
  partial: boolean;
  /** What it took tickflame to measure the copy, which a timeline leaves out of the calls around it. */
  measuringUs: number;
}

export interface Mark {
  name: string;
  timeUs: number;
}

export interface Collection {
  kind: "minor" | "major" | "incremental" | "weak callbacks";
  startUs: number;
  endUs: number;
}
