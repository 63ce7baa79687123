// Sums each function's figures over all threads, and over all the builds of its file.
import * as format from "../journal/format.ts";
import type { FunctionLocation, FunctionProfile } from "../model/profile.ts";
import { type Journal, rowsOf } from "./read-journal.ts";
import { findRecursive, isSampled, SAMPLE_US, usesSampleClock } from "./samples.ts";
import { locationOf, type ThreadNames } from "./thread-names.ts";

/** A time that rests on fewer ticks than this is mostly chance. */
const LEAST_TICKS = 10;

interface Sum {
  location: FunctionLocation;
  /** False if any of its calls was only counted. */
  timed: boolean;
  /** The sum of its function rows, except for the maximum. */
  row: number[];
  /** Calls that hadn't ended. */
  unfinished: number;
  /** The coarsest clock that timed any of its calls. */
  resolutionUs: number;
  /** Calls by bucket. */
  histogram: Map<number, number> | undefined;
  /** The calls in the histogram. */
  recorded: number;
  ticked: boolean;
  /** Samples show neither single calls nor waits, nor how many calls of a recursive function were outermost. */
  sampled: boolean;
  recursive: boolean;
}

const [OUTERMOST, NESTED, SELF, TOTAL, MAX, WAIT, RESUMES, OVERHEAD, EXACT_CALLS] = [1, 2, 3, 4, 5, 6, 7, 8, 9];

/** The mean time between the thread's ticks, or 0 if it had none. */
export function tickIntervalUs({ snapshot }: Journal): number {
  return snapshot && snapshot.summary.ticks > 0 ? snapshot.summary.tickedUs / snapshot.summary.ticks : 0;
}

function bucketMiddleUs(bucket: number): number {
  return 2 ** ((bucket >> 4) - 5) * (1 + ((bucket & 15) + 0.5) / 16);
}

function percentileMs(sum: Sum, share: number): number | null {
  if (!sum.histogram) return null;
  const { recorded } = sum;
  // On ticks, a call that spanned none isn't in the histogram, and was shorter than all that are.
  const ended = sum.ticked ? Math.max(sum.row[OUTERMOST] + sum.row[NESTED] - sum.unfinished, recorded) : recorded;
  let rank = Math.ceil(share * ended) - (ended - recorded);
  if (rank <= 0) return null;
  for (const bucket of Int32Array.from(sum.histogram.keys()).sort()) {
    if ((rank -= sum.histogram.get(bucket)!) > 0) continue;
    const us = Math.min(bucketMiddleUs(bucket), sum.row[MAX]);
    const tooCoarse = us < (sum.ticked ? LEAST_TICKS : 1) * sum.resolutionUs;
    return tooCoarse || bucket === format.BUCKETS - 1 ? null : us / 1000;
  }
  return null;
}

/** The thread's calls that were on its stack or suspended when it was saved, by its function ids. */
function unfinishedCalls(names: ThreadNames): Map<number, number> {
  const unfinished = new Map<number, number>();
  const add = (id: number, calls: number): unknown => unfinished.set(id, (unfinished.get(id) ?? 0) + calls);
  const stack = rowsOf(names.journal, format.STACK_ROWS);
  for (let at = 0; at < stack.length; at += format.STACK_ROW) add(stack[at], 1);
  const waits = rowsOf(names.journal, format.WAIT_ROWS);
  for (let at = 0; at < waits.length; at += format.WAIT_ROW) add(names.site(waits[at])?.owner ?? -1, waits[at + 4]);
  return unfinished;
}

const keyOf = ({ file, name }: FunctionLocation): string => `${file}\0${name}`;

function addThread(names: ThreadNames, sums: Sum[], ids: Map<string, number>): void {
  const { journal } = names;
  const tickUs = tickIntervalUs(journal);
  const unfinished = unfinishedCalls(names);
  const sampling = usesSampleClock(journal);
  const recursive = sampling ? findRecursive(journal) : new Set();
  const throttled = new Set(rowsOf(journal, format.THROTTLED_ROWS));
  const rows = rowsOf(journal, format.FUNCTION_ROWS);
  for (let at = 0; at + format.FUNCTION_ROW <= rows.length; at += format.FUNCTION_ROW) {
    const record = names.recordOf(rows[at], "firstFunction");
    const location = record && locationOf(record, rows[at] - record.firstFunction);
    if (!record || !location) {
      names.hasGaps = true;
      continue;
    }
    const key = keyOf(location);
    const id = ids.get(key) ?? sums.length;
    ids.set(key, id);
    names.functionIds.set(rows[at], id);
    const row = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    sums[id] ??= {
      location,
      timed: true,
      row,
      unfinished: 0,
      resolutionUs: 0,
      histogram: undefined,
      recorded: 0,
      ticked: false,
      sampled: false,
      recursive: false,
    };
    const sum = sums[id];
    // After a hot reload, the lines are those of the latest version.
    sum.location = location;
    for (let column = 1; column < format.FUNCTION_ROW; column++) {
      const value = rows[at + column];
      sum.row[column] = column === MAX ? Math.max(sum.row[MAX], value) : sum.row[column] + value;
    }
    const open = unfinished.get(rows[at]) ?? 0;
    const ticked = tickUs > 0 && rows[at + EXACT_CALLS] < rows[at + OUTERMOST] + rows[at + NESTED] - open;
    const onlyCounted = record.table.functions[rows[at] - record.firstFunction][6] === 1 || throttled.has(rows[at]);
    const hasClock = isSampled(record) ? journal.snapshot?.summary.sampled === true : !sampling;
    sum.timed &&= record.settings.mode !== "count" && !onlyCounted && hasClock;
    sum.sampled ||= sampling;
    sum.recursive ||= recursive.has(rows[at]);
    sum.ticked ||= ticked;
    sum.unfinished += open;
    sum.resolutionUs = Math.max(
      sum.resolutionUs,
      sampling ? tickUs || SAMPLE_US : ticked ? tickUs : journal.thread.exactResolutionUs,
    );
  }
  const buckets = rowsOf(journal, format.HISTOGRAM_ROWS);
  for (let at = 0; at < buckets.length; at += format.HISTOGRAM_ROW) {
    const sum = sums[names.functionId(buckets[at])];
    if (!sum) continue;
    sum.recorded += buckets[at + 2];
    sum.histogram ??= new Map();
    sum.histogram.set(buckets[at + 1], (sum.histogram.get(buckets[at + 1]) ?? 0) + buckets[at + 2]);
  }
}

/** What was measured of a function before it was only counted goes where the rest of its time went: to its callers. */
function chargeUntimedToCallers(names: ThreadNames, sums: Sum[]): void {
  let hasTime = false;
  names.functionIds.forEach((id, ownId) => {
    if (sums[id].timed) return;
    names.untimed.add(ownId);
    hasTime ||= sums[id].row[SELF] > 0;
  });
  if (!hasTime) return;
  const rows = rowsOf(names.journal, format.PATH_ROWS);
  for (let at = format.PATH_ROW; at + format.PATH_ROW <= rows.length; at += format.PATH_ROW) {
    let caller = at;
    while (names.untimed.has(rows[caller + 1]) && rows[caller] * format.PATH_ROW < caller) {
      caller = rows[caller] * format.PATH_ROW;
    }
    const sum = caller === at ? undefined : sums[names.functionId(rows[caller + 1])];
    if (sum) sum.row[SELF] = Math.min(sum.row[SELF] + rows[at + 2], sum.row[TOTAL]);
  }
}

function describe(sum: Sum, id: number): FunctionProfile {
  const { row, timed, location } = sum;
  const byCall = timed && !sum.sampled;
  const meanUs = row[TOTAL] / Math.max(row[OUTERMOST], 1);
  return {
    id,
    file: location.file,
    name: location.name,
    line: location.line,
    column: location.column,
    endLine: location.endLine,
    kind: location.kind,
    calls: row[OUTERMOST] + row[NESTED],
    outermostCalls: row[OUTERMOST],
    resumes: row[RESUMES],
    selfMs: timed ? row[SELF] / 1000 : null,
    totalMs: timed ? row[TOTAL] / 1000 : null,
    meanMs: timed && !sum.recursive ? meanUs / 1000 : null,
    maxMs: byCall ? Math.min(Math.max(row[MAX], meanUs), row[TOTAL]) / 1000 : null,
    waitMs: byCall ? row[WAIT] / 1000 : null,
    p50Ms: byCall ? percentileMs(sum, 0.5) : null,
    p99Ms: byCall ? percentileMs(sum, 0.99) : null,
    overheadMs: byCall ? Math.min(row[OVERHEAD], row[TOTAL]) / 1000 : null,
    belowResolution: timed && row[TOTAL] < LEAST_TICKS * sum.resolutionUs,
  };
}

/** Also gives each thread its `functionIds`. */
export function sumFunctions(threads: ThreadNames[]): { functions: FunctionProfile[]; idle(): FunctionLocation[] } {
  const sums: Sum[] = [];
  const ids = new Map<string, number>();
  for (const names of threads) addThread(names, sums, ids);
  for (const names of threads) chargeUntimedToCallers(names, sums);
  function idle(): FunctionLocation[] {
    const records = new Map(threads.flatMap(({ journal }) => journal.names.map((record) => [record.key, record])));
    const found = new Map<string, FunctionLocation>();
    for (const record of records.values()) {
      for (let index = 0, location; (location = locationOf(record, index)); index++) {
        if (!ids.has(keyOf(location))) found.set(keyOf(location), location);
      }
    }
    return [...found.values()];
  }
  return { functions: sums.map(describe), idle };
}
