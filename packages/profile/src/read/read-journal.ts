import { existsSync } from "node:fs";
import * as format from "../journal/format.ts";
import { messageOf, TickflameError } from "../model/error.ts";
import { type JournalRecord, readRecords } from "./records.ts";

export interface Snapshot {
  summary: format.SummaryRecord;
  /** By record type. */
  rows: Map<number, Float64Array>;
}

/** One thread's files as they are on disk, apart from the events, which are read when they are needed. */
export interface Journal {
  file: string;
  /** How much of the file was whole when it was read. A running program goes on appending. */
  wholeBytes: number;
  torn: boolean;
  thread: format.ThreadRecord;
  names: format.NamesRecord[];
  marks: format.MarkRecord[];
  classes: format.ClassRecord[];
  snapshot: Snapshot | undefined;
}

export function rowsOf(journal: Journal, type: number): Float64Array {
  return journal.snapshot?.rows.get(type) ?? new Float64Array(0);
}

/** Throws if the file isn't a journal that this release can read. Lesser damage goes to `warn`. */
export function readJournal(file: string, warn: (text: string) => void): Journal {
  const found: Pick<Journal, "names" | "marks" | "classes" | "snapshot"> = {
    names: [],
    marks: [],
    classes: [],
    snapshot: undefined,
  };
  let thread: format.ThreadRecord | undefined;
  let rows = new Map<number, Float64Array>();
  function visit(record: JournalRecord): void {
    if (record.type === format.THREAD) thread = record.json();
    else if (record.type === format.NAMES) found.names.push(record.json());
    else if (record.type === format.MARK) found.marks.push(record.json());
    else if (record.type === format.CLASS) found.classes.push(record.json());
    else if (record.type === format.SUMMARY) [found.snapshot, rows] = [{ summary: record.json(), rows }, new Map()];
    else if (record.type >= format.FUNCTION_ROWS) rows.set(record.type, record.numbers());
  }

  // The snapshot is read first, so that the journal of a running program has all the names that it refers to.
  const snapshotFile = file.replace(/\.journal$/, ".snapshot");
  if (snapshotFile !== file && existsSync(snapshotFile)) {
    try {
      readRecords(snapshotFile, visit);
      if (!found.snapshot) warn(`${snapshotFile} is truncated`);
    } catch (error) {
      warn(messageOf(error));
    }
  }
  const { wholeBytes, torn } = readRecords(file, visit);
  const extent = { wholeBytes, torn: torn || wholeBytes < (found.snapshot?.summary.journalBytes ?? 0) };
  if (!thread) throw new TickflameError(`${file} is truncated before its first record`);
  return { file, ...extent, thread, ...found };
}

/** Calls `visit` for each event, with the numbers of its record and the index of its tag. */
export function forEachEvent(journal: Journal, visit: (numbers: Float64Array, at: number, kind: number) => void): void {
  const visitRecord = (record: JournalRecord): void => {
    if (record.type !== format.EVENTS) return;
    const numbers = record.numbers(true);
    for (let at = 0; at < numbers.length;) {
      const kind = numbers[at] & 7;
      const next = at + format.EVENT_LENGTHS[kind];
      if (!(next <= numbers.length)) return;
      if (numbers[at + 2] >= numbers[at + 1]) visit(numbers, at, kind);
      at = next;
    }
  };
  readRecords(journal.file, visitRecord, journal.wholeBytes);
}
