// Chrome trace events, for Perfetto, DevTools and speedscope.
//
// Viewers lose slices that overlap by a rounding error, and guess wrongly about slices of no length. So times are whole
// eighths of a microsecond, which are exact in binary and in nanoseconds, and every slice lasts at least one.
import { type Profile, SLICE_UNFINISHED, type ThreadProfile, type Timeline } from "../model.ts";

const FRACTIONS = ["", ".125", ".25", ".375", ".5", ".625", ".75", ".875"];
const CHUNK_LENGTH = 1 << 16;

const toEighths = (us: number): number => Math.max(Math.round(us * 8), 0);
const text = (eighths: number): string => Math.floor(eighths / 8) + FRACTIONS[eighths & 7];
const json = JSON.stringify;

/**
 * Walks a thread's slices and copies as one tree, parents first. An item is a slice's index, or the number of slices
 * plus a copy's index. Times are moved on where rounding would break the nesting.
 */
function walk(
  { slices, copies }: Timeline,
  onOpen: (item: number, start: number) => void,
  onClose: (item: number, end: number) => void,
): void {
  const endUsOf = (item: number): number =>
    item < slices.length ? slices.endUs[item] : copies[item - slices.length].endUs;
  const open: number[] = [];
  const starts: number[] = [];
  let [cursor, openSlices] = [0, 0];
  function close(): void {
    const item = open.pop() as number;
    if (item < slices.length) openSlices--;
    cursor = Math.max(cursor, toEighths(endUsOf(item)), (starts.pop() as number) + 1);
    onClose(item, cursor);
  }
  for (let slice = 0, copy = 0; slice < slices.length || copy < copies.length;) {
    const isCopy = copy < copies.length && (slice === slices.length || comesFirst(copies[copy], slices, slice));
    const startUs = isCopy ? copies[copy].startUs : slices.startUs[slice];
    while (open.length > 0) {
      const top = open[open.length - 1];
      const byTime = isCopy || top >= slices.length;
      if (!((byTime && endUsOf(top) <= startUs) || (!isCopy && openSlices > slices.depth[slice]))) break;
      close();
    }
    const item = isCopy ? slices.length + copy++ : slice++;
    if (!isCopy) openSlices++;
    cursor = Math.max(cursor, toEighths(startUs));
    open.push(item);
    starts.push(cursor);
    onOpen(item, cursor);
  }
  while (open.length > 0) close();
}

function comesFirst(copy: Timeline["copies"][number], slices: Timeline["slices"], slice: number): boolean {
  return (
    copy.startUs < slices.startUs[slice] || (copy.startUs === slices.startUs[slice] && copy.endUs > slices.endUs[slice])
  );
}

interface Track {
  /** `"pid":1,"tid":2` */
  place: string;
  emit(event: string): void;
  /** `"name":"f","cat":"a.js"` */
  label(functionId: number): string;
}

function writeSlices(timeline: Timeline, { place, emit, label }: Track): void {
  const { slices, copies } = timeline;
  const ends = new Float64Array(slices.length + copies.length);
  const ignore = (): void => {};
  walk(timeline, ignore, (item, end) => (ends[item] = end));
  const onOpen = (item: number, start: number): void => {
    const common = `{"ph":"X",${place},"ts":${text(start)},"dur":${text(ends[item] - start)}`;
    if (item < slices.length) {
      const args = slices.flags[item] & SLICE_UNFINISHED ? ',"args":{"unfinished":true}' : "";
      return emit(`${common},${label(slices.functionId[item])}${args}}`);
    }
    const { kind, objects, bytes, transferredBytes, cpuUs, partial } = copies[item - slices.length];
    const args = { objects, bytes, transferredBytes, cpuUs: cpuUs ?? undefined, partial: partial || undefined };
    emit(`${common},"name":"${kind}","cat":"copy","args":${json(args)}}`);
  };
  walk(timeline, onOpen, ignore);
}

function writeSpans({ spans }: Timeline, profile: Profile, tid: number, { place, emit, label }: Track): void {
  for (let row = 0; row < spans.length; row++) {
    const common = `${place},${label(spans.functionId[row])},"id":"${tid}.${spans.id[row]}"`;
    const parent = profile.functions[spans.parentFunctionId[row]]?.name;
    const parentId = spans.parentId[row] > 0 ? `${tid}.${spans.parentId[row]}` : undefined;
    const args = json({ parent, parentId, runningMs: Math.round(spans.runningUs[row]) / 1000 });
    emit(`{"ph":"b",${common},"ts":${text(toEighths(spans.startUs[row]))},"args":${args}}`);
    emit(`{"ph":"e",${common},"ts":${text(toEighths(spans.endUs[row]))}}`);
  }
}

/** Collections get a track of their own, because their times are exact and would cut across slices timed by ticks. */
function writeCollections({ collections }: Timeline, place: string, emit: Track["emit"]): void {
  let cursor = 0;
  for (const { kind, startUs, endUs } of collections) {
    const start = Math.max(cursor, toEighths(startUs));
    cursor = Math.max(toEighths(endUs), start + 1);
    emit(`{"ph":"X",${place},"ts":${text(start)},"dur":${text(cursor - start)},"name":"GC (${kind})","cat":"gc"}`);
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
  const encoder = new TextEncoder();
  let [chunk, separator] = ['{"traceEvents":[\n', ""];
  function emit(event: string): void {
    chunk += separator + event;
    separator = ",\n";
    if (chunk.length < CHUNK_LENGTH) return;
    write(encoder.encode(chunk));
    chunk = "";
  }
  // speedscope takes a trace with a function named Profile for another format, unless its first event has no `cat`.
  const name = (place: string, what: string, value: string): void =>
    emit(
      `{"ph":"M",${place},"ts":0,"name":"${what}",${separator && '"cat":"__metadata",'}"args":{"name":${json(value)}}}`,
    );
  const labels: string[] = [];
  const label = (id: number): string =>
    (labels[id] ??= `"name":${json(profile.functions[id].name)},"cat":${json(profile.functions[id].file)}`);

  const pids = assignPids(profile.threads);
  const named = new Set<number>();
  let sliceThresholdUs = 0;
  for (const [index, thread] of profile.threads.entries()) {
    const placeOf = (tid: number): string => `"pid":${pids.get(thread.processKey)},"tid":${tid}`;
    const track: Track = { place: placeOf(2 * index + 1), emit, label };
    const timeline = thread.readTimeline();
    if (!named.has(thread.processKey)) name(track.place, "process_name", thread.processName);
    named.add(thread.processKey);
    name(track.place, "thread_name", thread.threadName);
    writeSlices(timeline, track);
    writeSpans(timeline, profile, 2 * index + 1, track);
    for (const mark of timeline.marks) {
      emit(
        `{"ph":"i",${track.place},"ts":${text(toEighths(mark.timeUs))},"s":"t","name":${json(mark.name)},"cat":"mark"}`,
      );
    }
    if (timeline.collections.length > 0) name(placeOf(2 * index + 2), "thread_name", `GC of ${thread.threadName}`);
    writeCollections(timeline, placeOf(2 * index + 2), emit);
    sliceThresholdUs = Math.max(sliceThresholdUs, timeline.sliceThresholdUs);
  }
  const { mode, clock, resolutionUs, complete } = profile;
  const otherData = json({ mode, clock, resolutionUs, complete, sliceThresholdUs });
  write(encoder.encode(`${chunk}\n],"displayTimeUnit":"ms","otherData":${otherData}}\n`));
}
