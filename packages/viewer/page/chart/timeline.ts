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
import { SPAN_FOLLOWS, SPAN_OPEN } from "../../src/page-data.ts";
import { asideOf, isSampled, longestMsOf, nameOf } from "../code.ts";
import { placeOfCopy } from "../copies.ts";
import { COLLECTION, COPY, NEUTRAL, STALL, WAIT } from "../palette.ts";
import { placeOf, type Recording, type Thread } from "../recording.ts";
import { holderOf, outlineStack, placeOfStall } from "../stalls.ts";
import { type Boxes, NO_BOXES, toBoxes } from "./boxes.ts";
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
      durationUs - 1000 * (longestMsOf(fn) ?? Infinity) > Math.max(durationUs / 200, resolutionUs ?? 0)
        ? "The tables leave out tickflame's own work and pauses."
        : "",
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
  const { length, startUs, endUs, runningUs, functionId, flags } = spans;
  const isOpenEnded = (span: number): boolean => (flags[span] & SPAN_OPEN) !== 0;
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
    const [fn, caller] = [functions[functionId[span]], functions[spans.parentFunctionId[span]]];
    const atLeast = isOpenEnded(span) ? "≥ " : "";
    const beyondUs = isOpenEnded(span) ? 0 : tookUs - 1000 * (fn.latencyMaxMs ?? Infinity);
    const remarks = [
      isOpenEnded(span) && "It hadn't ended when the recording did.",
      caller && `Called by ${nameOf(caller)}.`,
      flags[span] & SPAN_FOLLOWS &&
        parent[span] >= 0 &&
        `From a promise's callback, and by the times ${label(parent[span])} led to it.`,
      beyondUs > tookUs / 200 && "Its latency leaves out tickflame's own work and pauses.",
    ];
    return {
      title: label(span),
      place: placeOf(fn),
      facts: [
        ["Took", atLeast + formatUs(tookUs)],
        ["Ran", atLeast + formatUs(runningUs[span])],
        ["Waited", atLeast + formatUs(Math.max(0, tookUs - runningUs[span]))],
        ...stalled,
        startFact(startUs[span]),
      ],
      remark: remarks.filter(Boolean).join(" "),
    };
  }
  const boxes = stackOverlaps({ length, start: startUs, end: endUs, functionId }, parent);
  return { name: "Async", boxes, look: "pale", colour: NEUTRAL, label, describe, isOpenEnded };
}

/** A recording has only the longest wait of each site, so this is empty until one is asked for, and then has that one. */
function waitBand({ functions }: Recording, { longestWaits }: Thread): Band {
  const label = (index: number): string => {
    const { kind, functionId } = longestWaits[index];
    return `${kind} in ${functionId < 0 ? "(top level)" : nameOf(functions[functionId])}`;
  };
  const isOpenEnded = (index: number): boolean => longestWaits[index].pending;
  function describe(index: number): Description {
    const { file, line, functionId, startUs, endUs, pending } = longestWaits[index];
    return {
      title: label(index),
      place: { file, line, functionId },
      facts: [["Waited", `${pending ? "≥ " : ""}${formatUs(endUs - startUs)}`], startFact(startUs)],
      remark: pending ? "The longest of those that hadn't ended." : "The longest wait here.",
    };
  }
  function find(key: string): BoxAt | undefined {
    if (!/^\d+$/.test(key) || !(key in longestWaits)) return undefined;
    const { startUs, endUs } = longestWaits[Number(key)];
    band.boxes = toBoxes({ length: 1, start: [startUs], end: [endUs], row: [0] });
    band.boxes.item[0] = Number(key);
    return { band, row: 0, box: 0 };
  }
  const band: Band = { name: "Wait", boxes: NO_BOXES, look: "solid", colour: WAIT, label, describe, isOpenEnded, find };
  return band;
}

function stackEvents(events: { startUs: number; endUs: number }[]): Boxes {
  const [start, end] = [events.map((event) => event.startUs), events.map((event) => event.endUs)];
  return stackOverlaps({ length: events.length, start, end });
}

function copyBand(recording: Recording, { copies }: Thread): Band {
  function describe(index: number): Description {
    const { kind, startUs, endUs, objects, bytes, transferredBytes, partial } = copies[index];
    const atLeast = partial ? "≥ " : "";
    const facts: Description["facts"] = [
      ["Took", formatUs(endUs - startUs)],
      ["Objects", atLeast + formatCount(objects)],
      ["Copied", atLeast + formatBytes(bytes)],
    ];
    if (transferredBytes > 0) facts.push(["Transferred", formatBytes(transferredBytes)]);
    return { title: kind, place: placeOfCopy(recording, copies[index]), facts: [...facts, startFact(startUs)] };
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

export const stallsOf = ({ stalls }: Recording, thread: number): Stall[] =>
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
    waitBand(recording, thread),
    asyncBand(recording, thread, stalls),
    callBand(recording, thread),
  ].filter((band) => (band.colour === WAIT ? thread.longestWaits : band.boxes.item).length > 0);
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
