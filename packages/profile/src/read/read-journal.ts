import { existsSync } from "node:fs";
import { EVENT, EVENT_LENGTHS, kindOfTag } from "../journal/events.ts";
import * as format from "../journal/format.ts";
import { LOADS, type LoadsRecord } from "../journal/loads.ts";
import { REQUESTS, type RequestsRecord } from "../journal/requests.ts";
import type { Row, RowLayout } from "../journal/rows.ts";
import { messageOf, TickflameError } from "../model/error.ts";
import { countOf, formatCount } from "../model/quantities.ts";
import { areRows, LARGEST_NUMBER, parseRecord } from "./plausible.ts";
import { type Extent, type JournalRecord, numbersOf, readPayloads, readRecords, type RecordsRead } from "./records.ts";
import {
  PLACES,
  type PlacesRecord,
  SAMPLER,
  type SamplerRecord,
  SAMPLES,
  type SamplesRecord,
} from "../journal/samples.ts";

/** One thread's files as they are on disk, apart from the events, which are read again when they are needed. */
export interface Journal {
  file: string;
  torn: boolean;
  damaged: boolean;
  thread: format.ThreadRecord;
  names: format.NamesRecord[];
  marks: format.MarkRecord[];
  classes: format.ClassRecord[];
  copySites: format.CopySiteRecord[];
  /** Empty, or the one record that says the sampler started. */
  sampler: SamplerRecord[];
  samples: SamplesRecord[];
  places: PlacesRecord[];
  loads: LoadsRecord[];
  events: Extent[];
  /** Undefined if there is no checkpoint, or its last record is lost. */
  summary: format.SummaryRecord | undefined;
  /** The checkpoint's tables, by record type. */
  tables: Map<number, Float64Array>;
  /** The checkpoint's too. */
  requests: RequestsRecord[];
}

/** A table as it is stored, for one that can be too large to hold as objects. */
export function tableOf(journal: Journal, { recordType, width }: RowLayout): Float64Array {
  const numbers = journal.tables.get(recordType) ?? new Float64Array(0);
  return numbers.subarray(0, numbers.length - (numbers.length % width));
}

export function rowsOf<Layout extends RowLayout>(journal: Journal, layout: Layout): Row<Layout>[] {
  const numbers = tableOf(journal, layout);
  const rows: Record<string, number>[] = [];
  for (let start = 0; start < numbers.length; start += layout.width) {
    const row = { ...layout.at };
    for (const field in row) row[field] = numbers[start + row[field]];
    rows.push(row);
  }
  return rows as Row<Layout>[];
}

function describeDamage(file: string, { damagedAt }: RecordsRead): string {
  const places = `${countOf(damagedAt.length, "place")}, from byte ${formatCount(damagedAt[0])}`;
  return `${file} is damaged in ${places}; what is whole is reported`;
}

/** Throws if the file isn't a journal that this release can read. Lesser damage goes to `warn`. */
export function readJournal(file: string, warn: (text: string) => void): Journal {
  const found: Omit<Journal, "file" | "torn" | "thread"> = {
    damaged: false,
    names: [],
    marks: [],
    classes: [],
    copySites: [],
    sampler: [],
    samples: [],
    places: [],
    loads: [],
    events: [],
    summary: undefined,
    tables: new Map(),
    requests: [],
  };
  const threads: format.ThreadRecord[] = [];
  /** Those of the snapshot that is being read, which ends with its summary. */
  let { tables, requests } = found;
  function endSnapshot(summary: format.SummaryRecord | undefined): boolean {
    if (!summary) return false;
    if ((summary.sequence ?? 0) >= (found.summary?.sequence ?? 0)) Object.assign(found, { summary, tables, requests });
    tables = new Map();
    requests = [];
    return true;
  }
  const lists: Record<number, unknown[] | undefined> = {
    [format.THREAD]: threads,
    [format.NAMES]: found.names,
    [format.MARK]: found.marks,
    [format.CLASS]: found.classes,
    [format.COPY_SITE]: found.copySites,
    [SAMPLER]: found.sampler,
    [SAMPLES]: found.samples,
    [PLACES]: found.places,
    [LOADS]: found.loads,
  };
  function visit({ type, start, length, payload }: JournalRecord): boolean {
    if (type === format.SUMMARY) return endSnapshot(parseRecord(type, payload));
    const list: unknown[] | undefined = type === REQUESTS ? requests : lists[type];
    if (list) {
      const value = parseRecord(type, payload);
      return value !== undefined && list.push(value) > 0;
    }
    if (type === format.EVENTS) found.events.push({ start, length });
    if (type < format.FIRST_SNAPSHOT_RECORD) return true;
    const numbers = numbersOf(payload).slice();
    return areRows(type, numbers) && Boolean(tables.set(type, numbers));
  }
  function read(part: string): RecordsRead {
    const result = readRecords(part, visit);
    found.damaged ||= result.damagedAt.length > 0;
    if (result.damagedAt.length > 0) warn(describeDamage(part, result));
    return result;
  }

  // The snapshot is read first, so that the journal of a running program has all the names that it refers to.
  const snapshotFile = file.replace(/\.journal$/, ".snapshot");
  if (snapshotFile !== file && existsSync(snapshotFile)) {
    try {
      read(snapshotFile);
      if (!found.summary && !found.damaged) warn(`${snapshotFile} is truncated`);
    } catch (error) {
      warn(messageOf(error));
    }
  }
  const { wholeBytes, torn } = read(file);
  const [thread, summary] = [threads.at(-1), found.summary];
  if (!thread)
    throw new TickflameError(`${file} is ${found.damaged ? "damaged in" : "truncated before"} its first record`);
  return { ...found, file, thread, summary, torn: torn || wholeBytes < (summary?.journalBytes ?? 0) };
}

/** Calls `visit` for each event, with the numbers of its record and the index of its first. */
export function forEachEvent(journal: Journal, visit: (numbers: Float64Array, at: number, kind: number) => void): void {
  const { tag, startUs, endUs } = EVENT;
  readPayloads(journal.file, journal.events, (payload) => {
    const numbers = numbersOf(payload);
    for (let at = 0; at < numbers.length;) {
      const kind = kindOfTag(numbers[at + tag]);
      const next = at + EVENT_LENGTHS[kind];
      if (!(next <= numbers.length)) return;
      const lengthUs = numbers[at + endUs] - numbers[at + startUs];
      if (lengthUs >= 0 && lengthUs < LARGEST_NUMBER) visit(numbers, at, kind);
      at = next;
    }
  });
}
