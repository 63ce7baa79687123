// The records of V8's sampler. All are JSON, in the journal.
import type { RecordingSettings } from "../model/names-table.ts";

/** `SamplerRecord`, as the sampler starts. */
export const SAMPLER = 6;
/** `SamplesRecord`. */
export const SAMPLES = 7;
/** `PlacesRecord`. */
export const PLACES = 8;

export interface SamplerRecord {
  /** For a thread that loads no instrumented file. */
  settings: RecordingSettings;
}

/** The recorder calls none of the program's code, so all that runs below a frame of it is ours. */
export const RECORDER_SCRIPT = "tickflame:recorder";
/** Any other script of ours. Its frames may lie between two of the program's. */
export const OWN_SCRIPT = "tickflame:";

/**
 * A function as V8 names it. `script` is a path from the project root with `/`, one of the two names above, or else
 * V8's own URL, which is empty for native code. Lines and columns count from 0, and are -1 where there is no source.
 * `written` is the same function in the files that were written, where a compiler or the probes have moved it.
 */
export type SampledFrame = [name: string, script: string, line: number, column: number, written?: SampledFrame];

// In place of a node.
export const UNKNOWN = -1;
export const OWN_WORK = -2;
export const PAUSED = -3;

/** The event loop stalls when it doesn't turn for this long. */
export const LEAST_STALL_US = 50_000;

export interface StallRecord {
  startUs: number;
  endUs: number;
  /** Its length, less our own work and pauses. */
  busyUs: number;
}

/** How evenly a record's samples came, and what the system says of the same time. */
export interface SampleCheck {
  /** Of the gaps between samples: their number, the sum of their squares, the longest, and the sum of the late ones. */
  gaps: number;
  squaredGapsUs: number;
  longestGapUs: number;
  lateUs: number;
  /** The thread's time on a core, and its time waiting for one. Missing where the system doesn't say. */
  cpuUs?: number;
  queuedUs?: number;
}

/** A stretch of time, from where the record before ended. Frames and nodes are numbered through all the records. */
export interface SamplesRecord {
  firstFrame: number;
  frames: SampledFrame[];
  firstNode: number;
  /** For each new node of the tree of stacks: its parent, then its frame. Node 0 is the root. */
  nodes: number[];
  startUs: number;
  /** For each run of samples with one stack: its node, then its length in whole microseconds. */
  runs: number[];
  count: number;
  /** One of this many samples was kept. */
  stride: number;
  stalls: StallRecord[];
  /** The stall that the thread was still in. A later record has its end. */
  openStall?: StallRecord;
  check?: SampleCheck;
}

/** Where instrumented functions are in a script. V8 places a function at its parameters. */
export interface PlacesRecord {
  script: string;
  firstFunction: number;
  /** For each function: its id less `firstFunction`, then the first line and column that can be its place, then the last. */
  ranges: number[];
}
