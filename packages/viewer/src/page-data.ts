// What the command writes into the page and the page's script reads back. Both sides import this file.
import type {
  CallPaths,
  FunctionProfile,
  Profile,
  SampledFunction,
  Slices,
  Spans,
  ThreadProfile,
  Timeline,
} from "@tickflame/profile/model";

/** A classified call site, to be marked in the source pane. */
export interface CallSite {
  file: string;
  /** From 1. */
  line: number;
  /** From 0. */
  column: number;
  length: number;
  metric: string;
  /** True if the site has several possible targets. */
  polymorphic: boolean;
}

/**
 * `newer`: saved after the run began, though its functions are where they were.
 * `moved`: its functions aren't on their recorded lines.
 */
export type SourceChange = "newer" | "moved";

export type SourceFile =
  | { file: string; /** The id of the page's block that holds the text. */ block: string; change?: SourceChange }
  | { file: string; /** Completes the sentence "The source is left out: ...". */ absent: string };

export type PageThread = Omit<ThreadProfile, "paths" | "readTimeline" | "wholePaths" | "readWholeTimeline"> &
  Omit<Timeline, "slices" | "spans" | "openCalls">;

/** Bits of `PageSpans.flags`. The call hadn't ended when the recording did. */
export const SPAN_OPEN = 1;
/** A promise's callback made the call, so its parent is worked out from the code and the times. */
export const SPAN_FOLLOWS = 2;

/** With the calls that hadn't ended, which come last. */
export interface PageSpans extends Spans {
  flags: Uint8Array;
}

export interface RequestCause {
  text: string;
  /** What shows it best: a wait by its `waitKey`, or a stall by its index. */
  wait?: string;
  stall?: number;
  /** It is its route's typical request, or its slowest for one reason. */
  isTelling: boolean;
}

export interface Totals {
  calls: number | null;
  selfMs: number | null;
  totalMs: number | null;
}

export interface Change {
  /** A frame id. Past the second run's, those go on into `Comparison.gone`. */
  id: number;
  /** Null where it didn't run. */
  before: Totals | null;
  after: Totals | null;
  /** How many sampled functions of one name and file it stands for. */
  namesakes: number;
}

/** The page is that of the second run, with this about the first. */
export interface Comparison {
  before: Pick<Profile, "id" | "command" | "startedAtMs" | "durationMs">;
  timesComparable: boolean;
  warnings: string[];
  /** What ran only in the first run. */
  gone: (FunctionProfile | SampledFunction)[];
  changes: Change[];
}

/** With the code that has no probes, so a `functionId` is a frame id. */
export interface Trees {
  paths: CallPaths;
  /** The same time with each resumed call under its callers, and `calls`. Missing where no async call was recorded. */
  asyncPaths?: CallPaths;
}

export interface ThreadColumns extends Trees {
  slices: Slices;
  spans: PageSpans;
}

/** It has neither `path` nor `root`: a page gets mailed, and where the project lives is nobody else's business. */
export interface PageData extends Omit<Profile, "path" | "root" | "threads"> {
  threads: PageThread[];
  candidates: { functionId: number; /** Completes "A candidate, for its ...". */ reason: string; uncertain: boolean }[];
  /** Function ids. */
  mostlyOverhead: number[];
  /** By function id. Empty in a run without the sampler. */
  functionPackages: string[];
  /** Null if source was left out on request. */
  sources: SourceFile[] | null;
  sites: CallSite[];
  /** By kept request. */
  causes: RequestCause[];
  comparison?: Comparison;
}

export const PROFILE_BLOCK = "profile";
export const COLUMNS_BLOCK = "columns";
/** The trees of both runs of a comparison. */
export const COMPARED_BLOCK = "compared";
/** The `type` of a block that holds gzipped bytes in base64. Any other block holds JSON. */
export const PACKED_TYPE = "application/gzip";

/** The line breaks of ECMAScript, which are those that recorded line numbers count. */
export function splitLines(text: string): string[] {
  return text.split(/\r\n|[\n\r\u2028\u2029]/);
}
