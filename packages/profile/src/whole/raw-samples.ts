// One thread's samples as V8 gave them, with its frames matched to the functions that have probes.
import {
  type PlacesRecord,
  type SampledFrame,
  type SamplesRecord,
  type StallRecord,
  UNKNOWN,
} from "../journal/samples.ts";

export interface RawSamples {
  frames: SampledFrame[];
  /** By frame: the profile's id of its function, or -1. */
  functionIds: number[];
  /** By node. A node whose record was lost has no parent. */
  parents: (number | undefined)[];
  frameOf: number[];
  /** Runs of samples with one stack, as columns, with no gap between them. */
  runs: { node: number[]; endUs: number[] };
  stalls: StallRecord[];
  /** The mean time that a sample stands for, and the most that the samples were thinned. */
  intervalUs: number;
  stride: number;
}

interface Range {
  ownId: number;
  fromColumn: number;
  toColumn: number;
}

const RANGE_LENGTH = 5;

/** Adds the ranges of a record to those of each line that is wanted. Most functions of a large file have no sample. */
function addRanges({ firstFunction, ranges }: PlacesRecord, wanted: Map<number, Range[]>): void {
  for (let at = 0; at < ranges.length; at += RANGE_LENGTH) {
    const fromLine = ranges[at + 1];
    const toLine = ranges[at + 3];
    for (let line = fromLine; line <= toLine; line++) {
      wanted.get(line)?.push({
        ownId: firstFunction + ranges[at],
        fromColumn: line === fromLine ? ranges[at + 2] : -1,
        toColumn: line === toLine ? ranges[at + 4] : Infinity,
      });
    }
  }
}

/** `functionId` gives -1 for a function that never ran, which after a hot reload leaves the version that did. */
function matchFrames(frames: SampledFrame[], places: PlacesRecord[], functionId: (ownId: number) => number): number[] {
  const byScript = new Map(places.map(({ script }) => [script, new Map<number, Range[]>()]));
  frames.forEach(({ 1: script, 2: line }) => byScript.get(script)?.set(line, []));
  for (const record of places) addRanges(record, byScript.get(record.script)!);
  return Array.from(frames, (frame) => {
    const ranges = frame && byScript.get(frame[1])?.get(frame[2]);
    if (!ranges) return -1;
    let innermost: Range | undefined;
    for (const range of ranges) {
      const fits = range.fromColumn <= frame[3] && frame[3] <= range.toColumn && functionId(range.ownId) >= 0;
      if (fits && range.fromColumn >= (innermost?.fromColumn ?? -1)) innermost = range;
    }
    return innermost ? functionId(innermost.ownId) : -1;
  });
}

/** `[startUs, endUs]` is the thread's life, on its own clock. What the records don't cover of it is unknown. */
export function readRawSamples(
  { samples, places }: { samples: SamplesRecord[]; places: PlacesRecord[] },
  [startUs, endUs]: [number, number],
  functionId: (ownId: number) => number,
): RawSamples {
  const [frames, parents, frameOf]: [SampledFrame[], RawSamples["parents"], number[]] = [[], [-1], [-1]];
  const runs: RawSamples["runs"] = { node: [], endUs: [] };
  let [reachedUs, sampledUs, count, stride] = [startUs, 0, 0, 1];
  function reach(node: number, untilUs: number): void {
    if (untilUs <= reachedUs) return;
    runs.node.push(node);
    runs.endUs.push((reachedUs = untilUs));
  }
  for (const record of samples) {
    record.frames.forEach((frame, index) => (frames[record.firstFrame + index] = frame));
    for (let at = 0, node = record.firstNode; at < record.nodes.length; at += 2, node++) {
      const parent = record.nodes[at];
      const frame = record.nodes[at + 1];
      parents[node] = parents[parent] !== undefined && frames[frame] ? parent : undefined;
      frameOf[node] = frame;
    }
    // The first record starts within rounding of the thread.
    if (record.startUs > reachedUs + 1) reach(UNKNOWN, record.startUs);
    for (let at = 0, timeUs = record.startUs; at < record.runs.length; at += 2) {
      const node = record.runs[at];
      const us = record.runs[at + 1];
      reach(node >= 0 && parents[node] === undefined ? UNKNOWN : node, (timeUs += us));
      if (node >= 0) sampledUs += us;
    }
    count += record.count;
    stride = Math.max(stride, record.stride);
  }
  reach(UNKNOWN, endUs);
  const stalls = [...samples.flatMap((record) => record.stalls), samples.at(-1)?.openStall ?? []].flat();
  const functionIds = matchFrames(frames, places, functionId);
  return { frames, functionIds, parents, frameOf, runs, stalls, intervalUs: sampledUs / Math.max(count, 1), stride };
}

/** Adds to each function the time that it was on the stack. Recursion counts each time, so it is an upper bound. */
export function addTimeOnStack({ runs, parents, frameOf, functionIds }: RawSamples, totalsUs: Float64Array): void {
  const weights = new Float64Array(parents.length);
  runs.node.forEach((node, run) => node > 0 && run > 0 && (weights[node] += runs.endUs[run] - runs.endUs[run - 1]));
  for (let node = parents.length - 1; node > 0; node--) {
    if (weights[node] === 0) continue;
    weights[parents[node]!] += weights[node];
    if (functionIds[frameOf[node]] >= 0) totalsUs[functionIds[frameOf[node]]] += weights[node];
  }
}
