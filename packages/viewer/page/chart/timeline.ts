import {
  formatBytes,
  formatCount,
  formatMs,
  printable,
  SLICE_RESUMED,
  SLICE_SAMPLED,
  SLICE_UNFINISHED,
  type Stall,
} from "@tickflame/profile/model";
import { asideOf, isSampled, nameOf } from "../code.ts";
import { COLLECTION, COPY, NEUTRAL, STALL } from "../palette.ts";
import { placeOf, type Recording, type Thread } from "../recording.ts";
import { holderOf, outlineStack, placeOfStall } from "../stalls.ts";
import { type Boxes, rowOfBox, toBoxes } from "./boxes.ts";
import {
  type Band,
  type BoxAt,
  type ChartContent,
  type Description,
  formatTimePosition,
  type Range,
  type Track,
} from "./content.ts";
import { stackOverlaps } from "./stack-overlaps.ts";

/** Rows that a band shows at first, where more would push other bands out of sight. */
const ROW_LIMIT = 9;
const CALL_ROW_LIMIT = 16;

const formatUs = (us: number): string => formatMs(us / 1000);
const startFact = (startUs: number): Description["facts"][number] => ["Start", formatTimePosition(startUs, 1)];

function callBand({ code, resolutionUs, clock }: Recording, { slices }: Thread): Band {
  const { length, startUs, endUs, depth, functionId, flags } = slices;
  const label = (slice: number): string => nameOf(code[functionId[slice]]);
  const isOpenEnded = (slice: number): boolean => (flags[slice] & SLICE_UNFINISHED) !== 0;
  function describe(slice: number): Description {
    const durationUs = endUs[slice] - startUs[slice];
    const fn = code[functionId[slice]];
    const isRun = clock === "sample" || (flags[slice] & SLICE_SAMPLED) !== 0;
    const remarks = [
      isSampled(fn) ? `Sampled, in ${printable(fn.package)}.` : "",
      flags[slice] & SLICE_RESUMED ? "Resumed after an await or a yield." : "",
      isOpenEnded(slice) ? "Its end wasn't recorded." : "",
      clock === "tick" && !isRun && durationUs < 10 * resolutionUs!
        ? `A tick of the clock is ${formatUs(resolutionUs!)}.`
        : "",
      isRun ? "This is a run of samples, and may be several calls, or one that was far shorter." : "",
    ];
    return {
      title: label(slice),
      place: placeOf(fn),
      facts: [["Ran", `${isOpenEnded(slice) ? "≥ " : ""}${formatUs(durationUs)}`], startFact(startUs[slice])],
      remark: remarks.filter(Boolean).join(" "),
    };
  }
  const boxes = toBoxes({ length, start: startUs, end: endUs, row: depth, functionId });
  return {
    name: "Calls",
    boxes,
    look: "solid",
    colour: NEUTRAL,
    rowLimit: CALL_ROW_LIMIT,
    label,
    aside: (slice) => asideOf(code[functionId[slice]]),
    describe,
    isOpenEnded,
  };
}

function asyncBand({ functions }: Recording, { spans }: Thread, stalls: Stall[]): Band {
  const { length, startUs, endUs, runningUs, functionId } = spans;
  const indexOfId = new Map<number, number>();
  spans.id.forEach((id, span) => indexOfId.set(id, span));
  const parent = spans.parentId.map((id) => indexOfId.get(id) ?? -1);
  const label = (span: number): string => nameOf(functions[functionId[span]]);
  function describe(span: number): Description {
    const tookUs = endUs[span] - startUs[span];
    const overlapUs = (stall: Stall): number =>
      Math.min(stall.endUs, endUs[span]) - Math.max(stall.startUs, startUs[span]);
    const stalledUs = stalls.reduce((sum, stall) => sum + Math.max(overlapUs(stall), 0), 0);
    const stalled: Description["facts"] = stalledUs > 0 ? [["During stalls", formatUs(stalledUs)]] : [];
    const caller = functions[spans.parentFunctionId[span]];
    return {
      title: label(span),
      place: placeOf(functions[functionId[span]]),
      facts: [
        ["Took", formatUs(tookUs)],
        ["Ran", formatUs(runningUs[span])],
        ["Waited", formatUs(Math.max(0, tookUs - runningUs[span]))],
        ...stalled,
        startFact(startUs[span]),
      ],
      remark: caller && `Called by ${nameOf(caller)}.`,
    };
  }
  const boxes = stackOverlaps({ length, start: startUs, end: endUs, functionId }, parent);
  return { name: "Async", boxes, look: "pale", colour: NEUTRAL, label, describe };
}

function stackEvents(events: { startUs: number; endUs: number }[]): Boxes {
  const [start, end] = [events.map((event) => event.startUs), events.map((event) => event.endUs)];
  return stackOverlaps({ length: events.length, start, end });
}

function copyBand({ functions }: Recording, { copies }: Thread): Band {
  function describe(index: number): Description {
    const { kind, functionId, startUs, endUs, objects, bytes, transferredBytes, partial } = copies[index];
    const atLeast = partial ? "≥ " : "";
    const facts: Description["facts"] = [
      ["Took", formatUs(endUs - startUs)],
      ["Objects", atLeast + formatCount(objects)],
      ["Copied", atLeast + formatBytes(bytes)],
    ];
    if (transferredBytes > 0) facts.push(["Transferred", formatBytes(transferredBytes)]);
    const place = functionId === null ? undefined : placeOf(functions[functionId]);
    return { title: kind, place, facts: [...facts, startFact(startUs)] };
  }
  const label = (index: number): string => copies[index].kind;
  return { name: "Copies", boxes: stackEvents(copies), look: "solid", colour: COPY, label, describe };
}

function collectionBand({ collections }: Thread): Band {
  function describe(index: number): Description {
    const { kind, startUs, endUs } = collections[index];
    return { title: `Garbage collection (${kind})`, facts: [["Took", formatUs(endUs - startUs)], startFact(startUs)] };
  }
  const label = (index: number): string => collections[index].kind;
  return { name: "GC", boxes: stackEvents(collections), look: "solid", colour: COLLECTION, label, describe };
}

const stallsOf = ({ stalls }: Recording, thread: number): Stall[] =>
  stalls?.filter((each) => each.thread === thread) ?? [];

function stallBand(recording: Recording, stalls: Stall[]): Band {
  function describe(index: number): Description {
    const stall = stalls[index];
    return {
      title: stall.atStartUp ? "Stall at start-up" : "Stall",
      place: placeOfStall(recording, stall),
      facts: [["Lasted", formatMs(stall.durationMs)], startFact(stall.startUs)],
      remark: "The event loop didn't turn.",
      stack: outlineStack(recording, stall),
    };
  }
  const label = (index: number): string => formatMs(stalls[index].durationMs);
  function aside(index: number): string {
    const holder = holderOf(recording, stalls[index]);
    return holder ? `${nameOf(holder)} · ${printable(recording.packages[holder.id])}` : "";
  }
  const [start, end] = [stalls.map((stall) => stall.startUs), stalls.map((stall) => stall.endUs)];
  const order = [...stalls.keys()].sort((a, b) => start[a] - start[b]);
  const boxes = toBoxes({ length: stalls.length, start, end, row: new Uint8Array(stalls.length), order });
  return { name: "Stalls", boxes, look: "solid", colour: STALL, label, aside, describe };
}

function markBand(thread: Thread): Band {
  const marks = thread.marks.toSorted((a, b) => a.timeUs - b.timeUs);
  const times = marks.map((mark) => mark.timeUs);
  const boxes = toBoxes({ length: marks.length, start: times, end: times, row: new Uint8Array(marks.length) });
  const label = (index: number): string => printable(marks[index].name);
  const describe = (index: number): Description => ({
    title: label(index),
    facts: [["Mark at", formatTimePosition(times[index], 1)]],
  });
  return { name: "Marks", boxes, look: "flag", colour: NEUTRAL, label, describe };
}

function threadTrack(recording: Recording, thread: Thread, index: number): Track {
  const stalls = stallsOf(recording, index);
  const bands = [
    markBand(thread),
    stallBand(recording, stalls),
    collectionBand(thread),
    copyBand(recording, thread),
    asyncBand(recording, thread, stalls),
    callBand(recording, thread),
  ].filter((band) => band.boxes.rowCount > 0);
  const remarks = [
    thread.sliceThresholdUs > 0 && `calls under ${formatUs(thread.sliceThresholdUs)} may be missing`,
    thread.spanThresholdUs > thread.sliceThresholdUs &&
      `async calls under ${formatUs(thread.spanThresholdUs)} may be missing`,
    !thread.complete && (recording.running ? "still running" : "ended without its last checkpoint"),
    bands.length === 0 && "nothing to draw",
  ];
  return { title: thread.title, remark: remarks.filter(Boolean).join(" · "), bands };
}

function rangeOf(bands: Band[]): Range {
  const range = { from: Infinity, to: 0 };
  for (const { boxes } of bands) {
    for (let row = 0; row < boxes.rowCount; row++) {
      const [first, past] = [boxes.rowStart[row], boxes.rowStart[row + 1]];
      if (first === past) continue;
      range.from = Math.min(range.from, boxes.start[first]);
      range.to = Math.max(range.to, boxes.end[past - 1]);
    }
  }
  return range;
}

/** Undefined if no thread has anything to draw, or for a `--count` run, whose collections alone would tell nothing. */
export function timelineContent(recording: Recording): ChartContent | undefined {
  const tracks = recording.threads.map((thread, index) => threadTrack(recording, thread, index));
  const bands = tracks.flatMap((track) => track.bands);
  if (bands.length === 0 || recording.clock === null) return undefined;
  for (const band of bands.slice(0, -1)) band.rowLimit ??= ROW_LIMIT;
  bands.at(-1)!.rowLimit = undefined;
  const extent = Math.max(1, recording.durationMs * 1000, rangeOf(bands).to);
  // Loading can take most of a short run, so the view starts on the program's own activity.
  const active = rangeOf(bands.filter((band) => band.colour !== COLLECTION));
  return {
    extent,
    opening: active.to > active.from ? active : undefined,
    leastStep: 0.01,
    formatPosition: formatTimePosition,
    tracks,
  };
}

export function findStall({ tracks }: ChartContent, recording: Recording, stall: Stall): BoxAt {
  const band = tracks[stall.thread].bands.find(({ colour }) => colour === STALL)!;
  return { band, row: 0, box: band.boxes.item.indexOf(stallsOf(recording, stall.thread).indexOf(stall)) };
}

/**
 * The function's call that took longest from start to end. That is a span for an async call, and its longest stretch
 * only if the trace has no span that long.
 */
export function findSlowestCall({ tracks }: ChartContent, id: number): BoxAt | undefined {
  let slowest: { band: Band; box: number } | undefined;
  let longestUs = -1;
  for (const band of tracks.flatMap((track) => track.bands)) {
    const { functionId, start, end } = band.boxes;
    for (let box = functionId.indexOf(id); box >= 0; box = functionId.indexOf(id, box + 1)) {
      if (end[box] - start[box] <= longestUs) continue;
      longestUs = end[box] - start[box];
      slowest = { band, box };
    }
  }
  return slowest && { ...slowest, row: rowOfBox(slowest.band.boxes, slowest.box) };
}
