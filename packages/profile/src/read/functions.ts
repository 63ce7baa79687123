// Sums each function's figures over all threads, and over all the builds of its file.
import { BUCKETS, LEAST_TICKED_CALL_US } from "../journal/format.ts";
import {
  BRIEF_ROWS,
  FUNCTION_ROWS,
  HISTOGRAM_ROWS,
  PATH_ROWS,
  type Row,
  STACK_ROWS,
  WAIT_ROWS,
} from "../journal/rows.ts";
import { isOnSampleClock } from "../model/names-table.ts";
import type { FunctionLocation, FunctionProfile } from "../model/profile.ts";
import { errorUs, isImprecise, warnOfMisses } from "../precision.ts";
import { bucketMiddleUs } from "../journal/buckets.ts";
import { LatencySum, readLatencies } from "./latencies.ts";
import { type Journal, rowsOf, tableOf } from "./read-journal.ts";
import { findRecursive, SAMPLE_US, usesSampleClock } from "./samples.ts";
import { locationOf, type ThreadNames } from "./thread-names.ts";

/** A time that rests on fewer ticks than this is mostly chance. */
const LEAST_TICKS = 10;

type FunctionRow = Row<typeof FUNCTION_ROWS>;

interface Sum {
  location: FunctionLocation;
  /** False if any of its calls was only counted. */
  timed: boolean;
  /** The sum of its function rows, except for the maximum. */
  row: FunctionRow;
  /** Calls that hadn't ended. */
  unfinished: number;
  /** The coarsest clock that timed any of its calls. */
  resolutionUs: number;
  /** Calls by bucket. */
  histogram: Map<number, number> | undefined;
  ticked: boolean;
  /** How far ticks may have put its total off. */
  errorUs: number;
  /** Samples show neither single calls nor waits, nor how many calls of a recursive function were outermost. */
  sampled: boolean;
  recursive: boolean;
  /** On the sample clock: false if any of its calls had no probes to measure its waits. */
  framed: boolean;
  latency: LatencySum;
}

/** The mean time between the thread's ticks, or 0 if it had none. */
export function tickIntervalUs({ summary }: Journal): number {
  return summary && summary.ticks > 0 ? summary.tickedUs / summary.ticks : 0;
}

function percentileMs(sum: Sum, share: number): number | null {
  if (!sum.histogram) return null;
  let recorded = 0;
  for (const calls of sum.histogram.values()) recorded += calls;
  // On ticks, a call that spanned none isn't in the histogram, and was shorter than all that are.
  const ended = sum.ticked
    ? Math.max(sum.row.outermostCalls + sum.row.nestedCalls - sum.unfinished, recorded)
    : recorded;
  let rank = Math.ceil(share * ended) - (ended - recorded);
  if (rank <= 0) return null;
  for (const bucket of Int32Array.from(sum.histogram.keys()).sort()) {
    if ((rank -= sum.histogram.get(bucket)!) > 0) continue;
    const us = Math.min(bucketMiddleUs(bucket), sum.row.maxUs);
    const tooCoarse = us < (sum.ticked ? LEAST_TICKS : 1) * sum.resolutionUs;
    return tooCoarse || bucket === BUCKETS - 1 ? null : us / 1000;
  }
  return null;
}

/** The thread's calls that were on its stack or suspended when it was saved, by its function ids. */
function unfinishedCalls(names: ThreadNames): Map<number, number> {
  const unfinished = new Map<number, number>();
  const add = (id: number, calls: number): unknown => unfinished.set(id, (unfinished.get(id) ?? 0) + calls);
  for (const { functionId } of rowsOf(names.journal, STACK_ROWS)) add(functionId, 1);
  for (const row of rowsOf(names.journal, WAIT_ROWS)) add(names.site(row.siteId)?.owner ?? -1, row.pendingWaits);
  return unfinished;
}

const keyOf = ({ file, name }: FunctionLocation): string => `${file}\0${name}`;

function addRow(sum: FunctionRow, row: FunctionRow): void {
  const maxUs = Math.max(sum.maxUs, row.maxUs);
  for (const field of Object.keys(row) as (keyof FunctionRow)[]) sum[field] += row[field];
  sum.maxUs = maxUs;
}

function tickedStretches({ outermostCalls, nestedCalls, resumes, exactCalls }: FunctionRow): number {
  const calls = outermostCalls + nestedCalls;
  return (outermostCalls + resumes) * (1 - exactCalls / calls);
}

function addThread(names: ThreadNames, sums: Sum[], ids: Map<string, number>): void {
  const { journal } = names;
  const tickUs = tickIntervalUs(journal);
  const tickErrors = journal.summary?.tickErrors ?? { gapUs: tickUs, longestGapUs: tickUs, missedUs: 0 };
  const unfinished = unfinishedCalls(names);
  const sampling = usesSampleClock(journal);
  const recursive = journal.summary?.sampled ? findRecursive(journal) : new Set();
  const brief = new Set(rowsOf(journal, BRIEF_ROWS).map((row) => row.functionId));
  const latencies = readLatencies(journal);
  for (const row of rowsOf(journal, FUNCTION_ROWS)) {
    const record = names.recordOf(row.functionId, "firstFunction");
    const location = record && locationOf(record, row.functionId - record.firstFunction);
    if (!record || !location) {
      names.hasGaps = true;
      continue;
    }
    const key = keyOf(location);
    const id = ids.get(key) ?? sums.length;
    ids.set(key, id);
    names.functionIds.set(row.functionId, id);
    sums[id] ??= {
      location,
      timed: true,
      row,
      unfinished: 0,
      resolutionUs: 0,
      histogram: undefined,
      ticked: false,
      errorUs: 0,
      sampled: false,
      recursive: false,
      framed: true,
      latency: new LatencySum(),
    };
    const sum = sums[id];
    // After a hot reload, the lines are those of the latest version.
    sum.location = location;
    const open = unfinished.get(row.functionId) ?? 0;
    const ticked = tickUs > 0 && row.exactCalls < row.outermostCalls + row.nestedCalls - open;
    const isCounted =
      record.table.functions[row.functionId - record.firstFunction][6] === 1 || brief.has(row.functionId);
    const hasClock = isOnSampleClock(record.settings)
      ? journal.summary?.sampled === true
      : journal.summary !== undefined && !sampling;
    sum.timed &&= record.settings.mode !== "count" && !isCounted && hasClock;
    const { asyncFrames, requests } = record.settings;
    sum.framed &&= asyncFrames === true && (!isCounted || (requests === true && location.kind === "sync"));
    const latency = latencies.ofFunction(row.functionId);
    if (latency) sum.latency.add(latency);
    const isUnmeasured = !latency && location.kind === "async" && row.outermostCalls + row.nestedCalls > open;
    if (isUnmeasured || brief.has(row.functionId)) sum.latency.addUnknown();
    sum.sampled ||= sampling;
    sum.recursive ||= recursive.has(row.functionId);
    sum.ticked ||= ticked;
    if (ticked) sum.errorUs += errorUs(row.totalUs, tickedStretches(row), tickErrors);
    if (sum.row !== row) addRow(sum.row, row);
    sum.unfinished += open;
    sum.resolutionUs = Math.max(
      sum.resolutionUs,
      sampling ? tickUs || SAMPLE_US : ticked ? tickUs : journal.thread.exactResolutionUs,
    );
  }
  for (const { functionId, bucket, calls } of rowsOf(journal, HISTOGRAM_ROWS)) {
    const sum = sums[names.functionId(functionId)];
    if (!sum) continue;
    sum.histogram ??= new Map();
    sum.histogram.set(bucket, (sum.histogram.get(bucket) ?? 0) + calls);
  }
}

/** What was measured of a function before it was only counted goes where the rest of its time went: to its callers. */
function chargeBriefOnesToCallers(names: ThreadNames, sums: Sum[]): void {
  let hasTime = false;
  names.functionIds.forEach((id, ownId) => {
    if (sums[id].timed) return;
    names.withoutTimes.add(ownId);
    hasTime ||= sums[id].row.selfUs > 0;
  });
  if (!hasTime) return;
  const { width, at } = PATH_ROWS;
  const rows = tableOf(names.journal, PATH_ROWS);
  /** By node: the nearest one, itself included, whose function has times. */
  const timedNodes = new Int32Array(rows.length / width);
  for (let node = 1; node < timedNodes.length; node++) {
    const isTimed = !names.withoutTimes.has(rows[node * width + at.functionId]);
    timedNodes[node] = isTimed ? node : timedNodes[rows[node * width + at.parentNode]];
    const row = isTimed ? undefined : sums[names.functionId(rows[timedNodes[node] * width + at.functionId])]?.row;
    if (row) row.selfUs = Math.min(row.selfUs + rows[node * width + at.selfUs], row.totalUs);
  }
}

/** Null if the longest call may be one that ticks could only guess at. The histogram has those, and `maxUs` doesn't. */
function longestMs({ row, ticked, histogram }: Sum, meanUs: number): number | null {
  if (!ticked) return Math.min(Math.max(row.maxUs, meanUs), row.totalUs) / 1000;
  if (row.maxUs < LEAST_TICKED_CALL_US) {
    if (!histogram || row.exactCalls === 0 || meanUs > row.maxUs) return null;
    if (bucketMiddleUs(Math.max(...histogram.keys()) - 1) > row.maxUs) return null;
  }
  return Math.min(Math.max(row.maxUs, meanUs), row.totalUs) / 1000;
}

function describe(sum: Sum, id: number): FunctionProfile {
  const { row, timed, location } = sum;
  const byCall = timed && !sum.sampled;
  const meanUs = row.totalUs / Math.max(row.outermostCalls, 1);
  const hasYields = sum.sampled && location.kind === "generator" && row.resumes > 0;
  return {
    id,
    file: location.file,
    name: location.name,
    line: location.line,
    column: location.column,
    endLine: location.endLine,
    kind: location.kind,
    calls: row.outermostCalls + row.nestedCalls,
    outermostCalls: row.outermostCalls,
    resumes: hasYields ? 0 : row.resumes,
    selfMs: timed ? row.selfUs / 1000 : null,
    exclusiveMs: null,
    totalMs: timed ? row.totalUs / 1000 : null,
    meanMs: timed && !sum.recursive ? meanUs / 1000 : null,
    maxMs: byCall ? longestMs(sum, meanUs) : null,
    waitMs: (byCall || sum.framed) && !location.hidesAwaits ? row.waitUs / 1000 : null,
    label: sum.location.label ?? null,
    latencyP50Ms: sum.latency.percentileMs(0.5),
    latencyP99Ms: sum.latency.percentileMs(0.99),
    latencyMaxMs: sum.latency.maxMs,
    p50Ms: byCall ? percentileMs(sum, 0.5) : null,
    p99Ms: byCall ? percentileMs(sum, 0.99) : null,
    overheadMs: byCall ? Math.min(row.innerOverheadUs, row.totalUs) / 1000 : null,
    longestRunMs: null,
    fromSamples: timed && sum.sampled,
    belowResolution: timed && row.totalUs < LEAST_TICKS * sum.resolutionUs,
    imprecise: timed && isImprecise(row.totalUs, sum.errorUs),
    ...(hasYields && { yields: row.resumes }),
    ...(location.listedAs && { listedAs: location.listedAs }),
    ...(location.hidesAwaits && { hidesAwaits: true }),
  };
}

export function warnOfMissedTicks(journals: Journal[]): string[] {
  const threads = journals
    .filter((journal) => journal.summary?.tickErrors && !usesSampleClock(journal))
    .map((journal) => ({
      missedUs: journal.summary!.tickErrors!.missedUs,
      seenUs: rowsOf(journal, FUNCTION_ROWS).reduce((sum, row) => sum + row.selfUs, 0),
    }));
  return warnOfMisses("the ticks", threads, "Times marked ? may be far off: narrow and --clock exact have true ones");
}

/** Also gives each thread its `functionIds`. */
export function sumFunctions(threads: ThreadNames[]): { functions: FunctionProfile[]; idle(): FunctionLocation[] } {
  const sums: Sum[] = [];
  const ids = new Map<string, number>();
  for (const names of threads) addThread(names, sums, ids);
  for (const names of threads) chargeBriefOnesToCallers(names, sums);
  function idle(): FunctionLocation[] {
    const records = new Map(threads.flatMap(({ journal }) => journal.names.map((record) => [record.key, record])));
    const found = new Map<string, FunctionLocation>();
    for (const record of records.values()) {
      for (let index = 0, location; (location = locationOf(record, index)); index++) {
        const key = keyOf(location);
        if (!ids.has(key)) found.set(key, location);
      }
    }
    return [...found.values()];
  }
  return { functions: sums.map(describe), idle };
}
