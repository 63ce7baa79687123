// The journal format, version 2. A thread writes NAME.journal, which only grows, and NAME.snapshot, which is replaced
// whole. Both are a file header and then records. Numbers are little-endian. Readers skip record types they don't know.
//
//   file header   "TICKFLAM", u32 version, u32 zero
//   record        u32 type, u32 payload bytes, u32 checksum of the padded payload, u32 checksum of these three,
//                 payload, zero padding to a multiple of 8
//
// In version 1 a record has no checksums.
//
// Times are microseconds since the thread's `originUs`. Function and site ids count through the thread's NAMES records.
import type { NamesTable, RecordingSettings } from "../model/names-table.ts";

export const MAGIC = "TICKFLAM";
export const VERSION = 2;
export const FILE_HEADER_BYTES = 16;
export const RECORD_HEADER_BYTES = 16;

// Records of a journal. See also samples.ts.
/** JSON: `ThreadRecord`. Always the first, and a later one replaces it. */
export const THREAD = 1;
/** The `host` of a page or a web worker. */
export const BROWSER_HOST = "(browser)";
/** JSON: `NamesRecord`. */
export const NAMES = 2;
/** Float64s: whole events, in the order that they ended. See events.ts. */
export const EVENTS = 3;
/** JSON: `MarkRecord`. */
export const MARK = 4;
/** JSON: `ClassRecord`. */
export const CLASS = 5;
/** JSON: `CopySiteRecord`. */
export const COPY_SITE = 10;
/** Zeros. A snapshot that can't have its own file is in a slot of the journal, and this fills the rest of the slot. */
export const FILLER = 15;

// Records of a snapshot: the tables of rows.ts, and then a summary. A recording in one file has them after its journal.
export const FIRST_SNAPSHOT_RECORD = 16;
/** JSON: `SummaryRecord`. Without it, only the snapshot's counts mean anything. */
export const SUMMARY = 23;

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
  /** If it isn't Node. There each thread has a time 0 of its own, and only the wall clock to place it by. */
  runtime?: string;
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

/** A line that made a copy. Lines count from 1. */
export interface CopySiteRecord {
  /** From 1. */
  id: number;
  /** The last part of the running script's path, the line in it, and the first line of the function around that. */
  scriptName: string;
  line: number;
  functionLine: number;
  /** The same place in the source, where the sampler knows it. */
  original?: { file: string; line: number };
}

/** A call that ticks timed at less than this may have been far shorter or longer, and is in no `maxUs`. */
export const LEAST_TICKED_CALL_US = 4000;

/** How far a thread's ticks may be off. */
export interface TickErrors {
  /** Of the gaps between ticks in which probes ran: the root of their mean square, and the longest. */
  gapUs: number;
  longestGapUs: number;
  /** Running time that they are known to have missed or misplaced. */
  missedUs: number;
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
  /** Counts the thread's checkpoints. Of several snapshots, the one with the highest holds. */
  sequence?: number;
  /** Events were dropped, because the journal couldn't be written for too long. */
  droppedEvents?: boolean;
  ticks: number;
  tickedUs: number;
  /** Missing from a page's recording, and from those of version 0.1.0. */
  tickErrors?: TickErrors;
  /** Only in format 1, where the sample clock played its samples as ticks: the times cover all the calls. */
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
export const SAMPLE_LIMIT = 8;
