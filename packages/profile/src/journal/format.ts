// The journal format, version 1. A thread writes NAME.journal, which only grows, and NAME.snapshot, which is replaced
// whole. Both are a file header and then records. Numbers are little-endian. Readers skip record types they don't know.
//
//   file header   "TICKFLAM", u32 version, u32 zero
//   record        u32 type, u32 payload bytes, payload, zero padding to a multiple of 8
//
// Times are microseconds since the thread's `originUs`. Function and site ids count through the thread's NAMES records.
import type { NamesTable, RecordingSettings } from "../model/names-table.ts";

export const MAGIC = "TICKFLAM";
export const VERSION = 1;
export const FILE_HEADER_BYTES = 16;
export const RECORD_HEADER_BYTES = 8;

// Records of a journal.
/** JSON: `ThreadRecord`. Always the first. */
export const THREAD = 1;
/** JSON: `NamesRecord`. */
export const NAMES = 2;
/** Float64s: whole events, in the order that they ended. */
export const EVENTS = 3;
/** JSON: `MarkRecord`. */
export const MARK = 4;
/** JSON: `ClassRecord`. */
export const CLASS = 5;

// Records of a snapshot, all rows of Float64s but the last. A recording in a single file has them after its journal.
/** id, outermost calls, nested calls, self, total, max, wait, resumes, overhead, calls timed on the exact clock. */
export const FUNCTION_ROWS = 16;
export const FUNCTION_ROW = 10;
/** function id, bucket, calls. */
export const HISTOGRAM_ROWS = 17;
export const HISTOGRAM_ROW = 3;
/** site id, waits ended, total, max, pending. */
export const WAIT_ROWS = 18;
export const WAIT_ROW = 5;
/** parent node, function id, self, cut. The row's index is the node, and row 0 is the root. */
export const PATH_ROWS = 19;
export const PATH_ROW = 4;
/** node (-1 if the stack wasn't kept), site id, class id, count. */
export const ALLOCATION_ROWS = 20;
export const ALLOCATION_ROW = 4;
/** function id (-1 for none), kind, count, objects, bytes, transferred bytes, time, partial copies. */
export const COPY_ROWS = 21;
export const COPY_ROW = 8;
/** function id, start, slice flags. Outermost first. */
export const STACK_ROWS = 22;
export const STACK_ROW = 3;
/** function id. Its later calls were only counted, so its times are partial. */
export const THROTTLED_ROWS = 24;
/** JSON: `SummaryRecord`. The last record, without which a snapshot doesn't count. */
export const SUMMARY = 23;

// An event is `tag, start, end` and then its own fields. tag = kind + 8 * (flags + 4 * (depth + DEPTHS * function id)).
export const SLICE = 0;
/** Fields: running time, span id, parent function id, parent span id. */
export const SPAN = 1;
/** Flags: an index into COPY_KINDS. Fields: function id, objects, bytes, transferred bytes, CPU time or -1, partial. */
export const COPY = 2;
/** Flags: an index into COLLECTION_KINDS. */
export const COLLECTION = 3;
/** Float64s in an event, by kind. */
export const EVENT_LENGTHS = [3, 7, 9, 3];
export const DEPTHS = 262_144;
export const COPY_KINDS = ["postMessage", "structuredClone"] as const;
export const COLLECTION_KINDS = ["minor", "major", "incremental", "weak callbacks"] as const;

/** A duration's bucket is the top of its float32 bits, less this: 16 buckets for each doubling, from 1/32 µs. */
export const BUCKET_BIAS = 1952;
export const BUCKETS = 512;

export interface ThreadRecord {
  /** With `pid`, it tells one process from another. */
  host: string;
  pid: number;
  /** As in `ProcessIdentity`. */
  birth?: string;
  threadId: number;
  processName: string;
  threadName: string;
  /** The thread's time 0 on the machine's monotonic clock, and on the wall clock. */
  originUs: number;
  wallOriginMs: number;
  startUs: number;
  exactResolutionUs: number;
}

export interface NamesRecord {
  firstFunction: number;
  firstSite: number;
  key: string;
  settings: RecordingSettings;
  table: NamesTable;
}

export interface MarkRecord {
  name: string;
  timeUs: number;
}

export interface ClassRecord {
  id: number;
  name: string;
  builtin: boolean;
  /** The names table of the file that declares it, where its source text gives that away. */
  key?: string;
}

export interface SummaryRecord {
  endUs: number;
  /** Events that ended after this are newer than the snapshot's stack. */
  observedUs: number;
  /** This is the thread's last checkpoint. */
  complete: boolean;
  /** The thread is known to have ended, with or without its last checkpoint. */
  ended: boolean;
  /** The journal was at least this long, which shows a cut that fell between two records. */
  journalBytes?: number;
  ticks: number;
  tickedUs: number;
  /** On the sample clock, whose samples are its ticks: the times cover all the calls. */
  sampled?: boolean;
  overheadUs: number;
  /** The calibrated cost of one call's probes on the exact clock. */
  exactCallUs: number;
  /** Exits that came without their enter, or out of order. */
  repairs: number;
  /** By event kind: shorter events may be missing. */
  thresholdsUs: number[];
  /** True if a threshold rose because the journal was filling up. */
  thinned: boolean;
  /** Bits: the limits that were reached. */
  limits: number;
}

export const FUNCTION_LIMIT = 1;
export const MARK_LIMIT = 2;
export const ALLOCATION_LIMIT = 4;
