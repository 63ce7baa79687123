// Turns each of V8's profiles into a record that says only what is new, in bounded memory and bounded bytes.
import type { Profiler } from "node:inspector";
import { OWN_WORK, PAUSED, type SampledFrame, type SamplesRecord, UNKNOWN } from "@tickflame/profile/journal";
import type { Origins } from "./origins.ts";

/** Past this many, known nodes are forgotten, and written again as they are met. */
const MOST_KEPT_NODES = 150_000;
const MOST_NAME_LENGTH = 200;
/** Every sample is kept up to here. After that, half as many are at each further step. */
const UNTHINNED_BYTES = 8 * 2 ** 20;
const THINNING_STEP_BYTES = 2 * 2 ** 20;
const MOST_BYTES = 32 * 2 ** 20;

/** When one profile ran, on the thread's clock. */
export interface Stretch {
  startUs: number;
  stopUs: number;
  /** What to add to V8's times. */
  shiftUs: number;
  /** The times at which pauses began and ended, in turn. */
  pauseEdges: number[];
}

export class SampleEncoder {
  readonly #origins: Origins;
  readonly #frames = new Map<string, number>();
  readonly #nodes = new Map<number, number>();
  #frameCount = 0;
  /** Node 0 is the root. */
  #nodeCount = 1;
  #bytes = 0;
  #skipped = 0;
  /** Where the last record ended. */
  #reachedUs: number;

  constructor(origins: Origins, startUs: number) {
    this.#origins = origins;
    this.#reachedUs = Math.round(startUs);
  }

  get isFull(): boolean {
    return this.#bytes >= MOST_BYTES;
  }

  get isThinning(): boolean {
    return this.#bytes > UNTHINNED_BYTES;
  }

  #frameOf(
    { scriptId, url, functionName, lineNumber, columnNumber }: Profiler.ProfileNode["callFrame"],
    added: SampledFrame[],
  ): number {
    const key = `${scriptId} ${lineNumber} ${columnNumber} ${functionName}`;
    let frame = this.#frames.get(key);
    if (frame === undefined) {
      this.#frames.set(key, (frame = this.#frameCount++));
      added.push(this.#origins.frameOf(functionName.slice(0, MOST_NAME_LENGTH), url, lineNumber, columnNumber));
    }
    return frame;
  }

  /** Gives our node for one of V8's, and adds to the record those on the way that are new. */
  #nodeFinder(nodes: Profiler.ProfileNode[], record: SamplesRecord): (id: number) => number {
    const byId: Profiler.ProfileNode[] = [];
    const parents: number[] = [];
    for (let index = 0; index < nodes.length; index++) {
      const { id, children } = (byId[nodes[index].id] = nodes[index]);
      for (let child = 0; children && child < children.length; child++) parents[children[child]] = id;
    }
    const found = new Int32Array(byId.length).fill(-1);
    found[nodes[0].id] = 0;
    return (id) => {
      const missing: number[] = [];
      for (let above = id; found[above] < 0; above = parents[above]) missing.push(above);
      for (let next = missing.pop(); next !== undefined; next = missing.pop()) {
        const [parent, frame] = [found[parents[next]], this.#frameOf(byId[next].callFrame, record.frames)];
        const key = parent * 2 ** 24 + frame;
        let node = this.#nodes.get(key);
        if (node === undefined) {
          this.#nodes.set(key, (node = this.#nodeCount++));
          record.nodes.push(parent, frame);
        }
        found[next] = node;
      }
      return found[id];
    };
  }

  /** The record's JSON. It starts where the one before ended, and the time between the two profiles was ours. */
  encode(
    profile: Profiler.Profile,
    stretch: Stretch,
    more: Pick<SamplesRecord, "stalls" | "openStall" | "check">,
  ): string {
    const { samples = [], timeDeltas = [] } = profile;
    if (this.#nodes.size > MOST_KEPT_NODES) [this.#nodes, this.#frames].forEach((known) => known.clear());
    const stride = 2 ** Math.max(Math.ceil((this.#bytes - UNTHINNED_BYTES) / THINNING_STEP_BYTES), 0);
    const firsts = { firstFrame: this.#frameCount, firstNode: this.#nodeCount, startUs: this.#reachedUs };
    const record: SamplesRecord = { ...firsts, frames: [], nodes: [], runs: [], count: 0, stride, ...more };
    const nodeOf = this.#nodeFinder(profile.nodes, record);
    const { runs } = record;
    const extend = (node: number, untilUs: number): void => {
      const us = Math.round(Math.min(untilUs, stretch.stopUs)) - this.#reachedUs;
      if (us <= 0) return;
      this.#reachedUs += us;
      if (runs.at(-2) === node) runs[runs.length - 1] += us;
      else runs.push(node, us);
    };
    let edges = 0;
    const reach = (node: number, untilUs: number): void => {
      for (; stretch.pauseEdges[edges] < untilUs; edges++) extend(edges % 2 ? PAUSED : node, stretch.pauseEdges[edges]);
      extend(edges % 2 ? PAUSED : node, untilUs);
    };

    reach(OWN_WORK, stretch.startUs);
    // A sample stands for the time since the one before, and the last also for the time up to the stop.
    let node = UNKNOWN;
    for (let index = 0, timeUs = profile.startTime + stretch.shiftUs; index < samples.length; index++) {
      timeUs += timeDeltas[index];
      if (++this.#skipped < stride && (record.count > 0 || index < samples.length - 1)) continue;
      this.#skipped = 0;
      record.count++;
      reach((node = nodeOf(samples[index])), timeUs);
    }
    reach(node, stretch.stopUs);
    const json = JSON.stringify(record);
    this.#bytes += json.length;
    return json;
  }
}
