// Chrome trace events, for Perfetto, DevTools and speedscope.
//
// Viewers lose slices that overlap by a rounding error, and guess wrongly about slices of no length. So times are whole
// eighths of a microsecond, which are exact in binary and in nanoseconds, and every slice lasts at least one.
import {
  type FunctionProfile,
  type Profile,
  SLICE_SAMPLED,
  SLICE_UNFINISHED,
  type ThreadProfile,
  type Timeline,
} from "../model/profile.ts";
import type { SampledFunction, Stall } from "../model/whole-run.ts";
import { ByteWriter } from "./byte-writer.ts";
import { nameForDevTools } from "./devtools-names.ts";
import { markLabelled } from "./labelled-names.ts";
import { markSampled } from "./sampled-names.ts";
import { type LaneSpan, layOutSpans } from "./span-lanes.ts";

/** Of a run's million trace events. The longest are kept. */
const MOST_STALLS = 10_000;
const MOST_LANE_SPANS = 5000;
const MOST_STALL_FRAMES = 30;

const toEighths = (us: number): number => Math.max(Math.round(us * 8), 0);
/** DevTools takes a file that has this word anywhere for another format. */
const json = (value: unknown): string => JSON.stringify(value).replaceAll("enhancedTraceV", "enhancedTrace\\u0056");

/** A thread's slices and copies as one tree, parents first. */
interface Nested {
  /** A slice's index, or the number of slices plus a copy's index. */
  items: Int32Array;
  starts: Float64Array;
  ends: Float64Array;
}

/** Times are moved on where rounding would break the nesting. */
function nest({ slices, copies }: Timeline): Nested {
  const length = slices.length + copies.length;
  const [items, open] = [new Int32Array(length), new Int32Array(length)];
  const [starts, ends] = [new Float64Array(length), new Float64Array(length)];
  // Until a row is closed, `ends` has its true end in microseconds.
  for (let row = 0, slice = 0, copy = 0, depth = 0, openSlices = 0, cursor = 0; row <= length; row++) {
    const isCopy = copy < copies.length && (slice === slices.length || comesFirst(copies[copy], slices, slice));
    const startUs = row === length ? Infinity : isCopy ? copies[copy].startUs : slices.startUs[slice];
    for (; depth > 0; depth--) {
      const top = open[depth - 1];
      const isSlice = items[top] < slices.length;
      const hasEnded = (isCopy || !isSlice) && ends[top] <= startUs;
      if (row < length && !hasEnded && (isCopy || openSlices <= slices.depth[slice])) break;
      if (isSlice) openSlices--;
      ends[top] = cursor = Math.max(cursor, toEighths(ends[top]), starts[top] + 1);
    }
    if (row === length) break;
    ends[row] = isCopy ? copies[copy].endUs : slices.endUs[slice];
    items[row] = isCopy ? slices.length + copy++ : slice++;
    if (!isCopy) openSlices++;
    starts[row] = cursor = Math.max(cursor, toEighths(startUs));
    open[depth++] = row;
  }
  return { items, starts, ends };
}

function comesFirst(copy: Timeline["copies"][number], slices: Timeline["slices"], slice: number): boolean {
  return (
    copy.startUs < slices.startUs[slice] || (copy.startUs === slices.startUs[slice] && copy.endUs > slices.endUs[slice])
  );
}

/** Each event starts by closing the one before it, so that all of its text up to its first number is one piece. */
const NEXT = "},\n{";

interface Track {
  out: ByteWriter;
  /** `"pid":1,"tid":2` */
  place: string;
  /** By frame id. */
  frames: Named[];
  hasSamples: boolean;
}

type Named = FunctionProfile | SampledFunction;

/** Gives a function's text, which is encoded once. */
function encodedOnce({ out, frames }: Track, text: (fn?: Named) => string): (id: number) => Uint8Array {
  const encoded = new Map<number, Uint8Array>();
  return (id) => encoded.get(id) ?? encoded.set(id, out.encode(text(frames[id]))).get(id)!;
}

function sliceStarts(track: Track): (functionId: number) => Uint8Array {
  return encodedOnce(track, (fn) => {
    const start = `${NEXT}"ph":"X",${track.place},"name":${json(nameForDevTools(fn!.name, "function"))}`;
    if (!fn || "calls" in fn) return `${start},"cat":${json(fn?.file)},"ts":`;
    const args = { sampled: true, package: fn.package, file: fn.file, line: fn.line ?? undefined };
    return `${start},"cat":"sampled","args":${json(args)},"ts":`;
  });
}

function writeSlices(timeline: Timeline, track: Track): void {
  const { slices, copies } = timeline;
  const { out, place, frames, hasSamples } = track;
  const { items, starts, ends } = nest(timeline);
  const sliceStart = sliceStarts(track);
  const [duration, sampled] = [',"dur":', ',"args":{"sampled":true}'].map((text) => out.encode(text));
  for (let row = 0; row < items.length; row++) {
    const item = items[row];
    if (item < slices.length) {
      out.thousandths(sliceStart(slices.functionId[item]), 125 * starts[row]);
      out.thousandths(duration, 125 * (ends[row] - starts[row]));
      if (slices.flags[item] & SLICE_UNFINISHED) out.text(',"args":{"unfinished":true}');
      else if (hasSamples && slices.flags[item] & SLICE_SAMPLED && "calls" in frames[slices.functionId[item]]) {
        out.bytes(sampled);
      }
      continue;
    }
    const { kind, objects, bytes, transferredBytes, cpuUs, partial } = copies[item - slices.length];
    const args = { objects, bytes, transferredBytes, cpuUs: cpuUs ?? undefined, partial: partial || undefined };
    const times = `"ts":${starts[row] / 8},"dur":${(ends[row] - starts[row]) / 8}`;
    out.text(`${NEXT}"ph":"X",${place},"name":"${kind}","cat":"copy",${times},"args":${json(args)}`);
  }
}

function writeSpans({ spans }: Timeline, tid: number, track: Track): void {
  const { out } = track;
  // DevTools' importer pairs async events of no other category.
  const [begin, end] = ["b", "e"].map((phase) =>
    encodedOnce(track, (fn) => {
      const name = json(nameForDevTools(fn!.name, "async"));
      return `${NEXT}"ph":"${phase}",${track.place},"name":${name},"cat":"blink.user_timing","id":"${tid}.`;
    }),
  );
  const file = encodedOnce(track, (fn) => `,"args":{"file":${json(fn!.file)},`);
  const args = encodedOnce(track, (parent) => `${parent ? `"parent":${json(parent.name)},` : ""}"runningMs":`);
  const [time, parentId, quotedEnd, plainEnd] = ['","ts":', `,"parentId":"${tid}.`, '"}', "}"].map((text) =>
    out.encode(text),
  );
  for (let row = 0; row < spans.length; row++) {
    out.integer(begin(spans.functionId[row]), spans.id[row]);
    out.thousandths(time, 125 * toEighths(spans.startUs[row]));
    out.bytes(file(spans.functionId[row]));
    out.thousandths(args(spans.parentFunctionId[row]), Math.round(spans.runningUs[row]));
    if (spans.parentId[row] > 0) out.integer(parentId, spans.parentId[row]);
    out.bytes(spans.parentId[row] > 0 ? quotedEnd : plainEnd);
    out.integer(end(spans.functionId[row]), spans.id[row]);
    out.thousandths(time, 125 * toEighths(spans.endUs[row]));
  }
}

/** Instants with a duration: DevTools draws them as bars, and readers that add up slices don't count the calls twice. */
function writeLane({ spans }: Timeline, lane: LaneSpan[], track: Track): void {
  const { out, place } = track;
  const begin = encodedOnce(
    track,
    (fn) => `${NEXT}"ph":"I",${place},"name":${json(`${fn!.name} (async)`)},"cat":"async","s":"t","ts":`,
  );
  const args = encodedOnce(track, (fn) => `,"args":{"file":${json(fn!.file)},"runningMs":`);
  const [duration, close] = [',"dur":', "}"].map((text) => out.encode(text));
  for (const { row, start, end } of lane) {
    out.thousandths(begin(spans.functionId[row]), 125 * start);
    out.thousandths(duration, 125 * (end - start));
    out.thousandths(args(spans.functionId[row]), Math.round(spans.runningUs[row]));
    out.bytes(close);
  }
}

/** Collections get a track of their own, because their times are exact and would cut across slices timed by ticks. */
function writeCollections({ collections }: Timeline, place: string, out: ByteWriter): void {
  let cursor = 0;
  for (const { kind, startUs, endUs } of collections) {
    const start = Math.max(cursor, toEighths(startUs));
    cursor = Math.max(toEighths(endUs), start + 1);
    out.text(
      `${NEXT}"ph":"X",${place},"name":"GC (${kind})","cat":"gc","ts":${start / 8},"dur":${(cursor - start) / 8}`,
    );
  }
}

function writeStalls(stalls: Stall[], { out, place, frames }: Track): void {
  let cursor = 0;
  for (const { startUs, endUs, durationMs, atStartUp, stack } of stalls.toSorted((a, b) => a.startUs - b.startUs)) {
    const start = Math.max(cursor, toEighths(startUs));
    cursor = Math.max(toEighths(endUs), start + 1);
    const names = stack.slice(0, MOST_STALL_FRAMES).map((id) => frames[id].name);
    if (stack.length > names.length) names.push(`(${stack.length - names.length} more)`);
    const times = `"ts":${start / 8},"dur":${(cursor - start) / 8}`;
    const name = atStartUp ? "Stall at start-up" : "Stall";
    out.text(
      `${NEXT}"ph":"X",${place},"name":"${name}","cat":"stall",${times},"args":${json({ durationMs, stack: names })}`,
    );
  }
}

/** A process keeps its real pid, unless a merged run has that pid twice. */
function assignPids(threads: ThreadProfile[]): Map<number, number> {
  const pids = new Map<number, number>();
  const taken = new Set<number>();
  for (const { processKey, pid } of threads) {
    if (pids.has(processKey)) continue;
    const free = taken.has(pid) ? 5_000_000 + processKey : pid;
    taken.add(free);
    pids.set(processKey, free);
  }
  return pids;
}

/** Streams the trace to `write`, which may keep the chunks. */
export function writeChromeTrace(profile: Profile, write: (chunk: Uint8Array) => void): void {
  streamChromeTrace(profile, (chunk) => write(chunk.slice()));
}

/** The same in constant memory: a chunk is valid only until `write` returns. */
export function streamChromeTrace(profile: Profile, write: (chunk: Uint8Array) => void): void {
  const out = new ByteWriter(write);
  let isEmpty = true;
  function name(place: string, what: string, value: string): void {
    // speedscope takes a trace with a function named Profile for another format, unless its first event has no `cat`.
    const [start, category] = isEmpty ? ["{", ""] : [NEXT, '"cat":"__metadata",'];
    out.text(`${start}"ph":"M",${place},"ts":0,"name":"${what}",${category}"args":{"name":${json(value)}}`);
    isEmpty = false;
  }

  out.text('{"traceEvents":[\n');
  const pids = assignPids(profile.threads);
  const named = new Set<number>();
  const frames = [...markLabelled(profile), ...(markSampled(profile) ?? [])];
  const longestStalls = profile.stalls?.slice(0, MOST_STALLS) ?? [];
  let sliceThresholdUs = 0;
  let lastLaneTid = 3 * profile.threads.length;
  for (const [index, thread] of profile.threads.entries()) {
    const placeOf = (tid: number): string => `"pid":${pids.get(thread.processKey)},"tid":${tid}`;
    const track: Track = { out, place: placeOf(2 * index + 1), frames, hasSamples: profile.sampled !== null };
    const timeline = thread.readWholeTimeline();
    if (!named.has(thread.processKey)) name(track.place, "process_name", thread.processName);
    named.add(thread.processKey);
    name(track.place, "thread_name", thread.threadName);
    writeSlices(timeline, track);
    writeSpans(timeline, 2 * index + 1, track);
    for (const mark of timeline.marks) {
      const time = toEighths(mark.timeUs) / 8;
      const title = json(nameForDevTools(mark.name, "mark"));
      out.text(`${NEXT}"ph":"I",${track.place},"name":${title},"cat":"mark","s":"t","ts":${time}`);
    }
    if (timeline.collections.length > 0) name(placeOf(2 * index + 2), "thread_name", `GC of ${thread.threadName}`);
    writeCollections(timeline, placeOf(2 * index + 2), out);
    const stalls = longestStalls.filter((stall) => stall.thread === index);
    const stallPlace = placeOf(2 * profile.threads.length + index + 1);
    if (stalls.length > 0) name(stallPlace, "thread_name", `Stalls of ${thread.threadName}`);
    writeStalls(stalls, { ...track, place: stallPlace });
    const lanes = layOutSpans(timeline.spans, Math.ceil(MOST_LANE_SPANS / profile.threads.length), toEighths);
    for (const lane of lanes) {
      const place = placeOf(++lastLaneTid);
      name(place, "thread_name", `Async calls of ${thread.threadName}`);
      writeLane(timeline, lane, { ...track, place });
    }
    sliceThresholdUs = Math.max(sliceThresholdUs, timeline.sliceThresholdUs);
  }
  const { mode, clock, resolutionUs, complete } = profile;
  const otherData = json({ mode, clock, resolutionUs, complete, sliceThresholdUs });
  out.text(`${isEmpty ? "" : "}"}\n],"displayTimeUnit":"ms","otherData":${otherData}}\n`);
  out.flush();
}

/** Whether a file that starts and ends so was written by `streamChromeTrace`, of this release or an earlier one. */
export function isChromeTrace(start: string, end: string): boolean {
  return start.startsWith('{"traceEvents":[\n') && /"otherData":\{"mode":.*"sliceThresholdUs":.*\}\}\n$/.test(end);
}
