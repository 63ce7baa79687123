// What an instrumented file tells the runtime about itself. Builds and journals both store these shapes, so they
// only ever gain optional members.
import { type Clock, type ClockChoice, CLOCKS } from "./clocks.ts";

export type FunctionKind = "sync" | "async" | "generator" | "async generator";

/**
 * `await` also stands for the implicit await of `return x` in an async generator, and `yield` for `yield*`. A `return`
 * waits for the promise that it returns.
 */
export type SiteKind = "await" | "for await" | "await using" | "return" | "yield" | "new";

/** Positions are in the original source. Lines count from 1 and columns from 0. `file` indexes `NamesTable.files`. */
export type FunctionEntry = [
  file: number,
  name: string,
  line: number,
  column: number,
  endLine: number,
  kind: FunctionKind,
  /** 1 for a function that has only a counter, in a file whose others may be timed. */
  counted?: 1,
];

/** `owner` indexes `NamesTable.functions`, and is -1 outside any instrumented function. */
export type SiteEntry = [file: number, owner: number, line: number, column: number, kind: SiteKind];

/** Where a class or constructor function is declared, so that allocations can name its file. */
export type ClassEntry = [file: number, name: string, line: number];

/** A probe's id is an index into `functions`, and a site's id an index into `sites`. */
export interface NamesTable {
  /** Original sources, from the project root, with `/`. A bundle with a source map has many. */
  files: string[];
  functions: FunctionEntry[];
  sites: SiteEntry[];
  /** Only in a build that traces allocations. */
  classes?: ClassEntry[];
  /** By function: the name that selected it, where that is one of an earlier release. */
  listedAs?: Record<number, [file: string, name: string]>;
  /** By function: the string that the call which it is passed to was given first. */
  labels?: Record<number, string>;
  /** The functions that were async, and that a compiler made into state machines, in which no wait can be seen. */
  hiddenAwaits?: number[];
  /** In a build: the name of the package or folder that `files` count from. `instrument` also gives its path. */
  project?: string;
  root?: string;
  /** By file, where a name may stand for several texts: a digest of this one, and the output that holds it. */
  versions?: Record<number, [digest: string, madeIn: string]>;
}

export type Mode = "survey" | "narrowed" | "count";

export interface RuleSettings {
  /** `budget`, the default, amends the plain rule `mean`. */
  rule?: "budget" | "mean";
  /** The least mean of a candidate. Default: 500 in a survey, 50 in a narrowed run. */
  thresholdUs?: number;
  /** The share of the run that the next pass's probes may cost. Default: 2. */
  budgetPercent?: number;
}

/** The options of a build that matter at run time. The first file that a thread loads sets its clock. */
export interface RecordingSettings extends RuleSettings {
  mode: Mode;
  /** In a `--count` build of chosen functions only, whose `mode` doesn't say so. */
  narrowed?: boolean;
  /** Default: `auto` in a survey or when tracing allocations, `exact` in a narrowed run. */
  clock?: ClockChoice;
  /** On the sample clock: its async functions have frames. Builds of version 0.1.0 only count them. */
  asyncFrames?: boolean;
  /** HTTP requests are followed, and plain functions have probes on what they return. */
  requests?: boolean;
  /** In a dependency that only a list selects: a function that proves too frequent to time is counted. */
  guarded?: boolean;
  /** Class names, or `*`. Present, even if empty, in a build that instruments `new`. */
  allocations?: string[];
  /** The frames kept of an allocation's stack, innermost first. Default: 256. */
  maxDepth?: number;
}

/** A survey, and a run that traces allocations, which needs whole stacks. */
export function probesEveryFunction({ mode, allocations }: RecordingSettings): boolean {
  return mode !== "narrowed" || allocations !== undefined;
}

export function clockFor(settings: RecordingSettings): Clock {
  return CLOCKS[settings.clock ?? (probesEveryFunction(settings) ? "auto" : "exact")] ?? CLOCKS.auto;
}

/** Whether the times of the build's functions come from V8's sampler. */
export function isOnSampleClock(settings: RecordingSettings): boolean {
  return settings.mode !== "count" && clockFor(settings).times === "async";
}

/** What makes a file's key, which marks it as instrumented and identifies its table. Hex digits follow. */
export const KEY_START = "tickflame1_";

/** How many of those digits the prefix is made of. */
export const PREFIX_DIGITS = 10;

/** Starts every name that instrumenting adds to a file. Jest lets hoisted code use names that start with `cov`. */
export function prefixOfKey(key: string): string {
  return `cov_${parseInt(key.slice(KEY_START.length, KEY_START.length + PREFIX_DIGITS), 16).toString(36)}_`;
}
