// Puts a thread's samples on its timeline, around and inside the slices of its probes, which stay as they are.
import { SLICE_SAMPLED, type Slices, type Timeline } from "../model/profile.ts";
import type { JoinedPaths } from "./join-paths.ts";
import type { ThreadStacks } from "./thread-stacks.ts";
import { allocateSlices, enlarged, filterSlices } from "../model/slices.ts";

/** So that a thread's rows don't outgrow memory, where deep stacks change at every sample for an hour. */
const MOST_SAMPLED_ROWS = 1_000_000;
/** Past that, only runs of two or more samples are kept. */
export const TWO_SAMPLES_US = 1500;
/** Shorter work of ours is mostly probes, and leaves the program where it was. */
const LONG_OWN_WORK_US = 5000;

export interface SliceContext {
  stacks: ThreadStacks;
  joined: JoinedPaths;
  isTimed(frameId: number): boolean;
  isTopLevel(frameId: number): boolean;
  /** How many sampled slices there may be. The shortest are left out. */
  mostSampled: number;
}

/** A sample's frames, outermost first, and the places among them of the timed ones. */
interface Layers {
  frames: number[];
  timedAt: number[];
}

const NO_FRAMES: number[] = [];

/** The frames without probes that have this many timed frames below them. */
function framesAbove({ frames, timedAt }: Layers, depth: number): number[] {
  const from = depth > 0 ? timedAt[depth - 1] + 1 : 0;
  const to = depth < timedAt.length ? timedAt[depth] : frames.length;
  return from === to ? NO_FRAMES : frames.slice(from, to);
}

class SliceWriter {
  rows: Slices;
  /** A sampled slice with no children is dropped at once unless it is longer. */
  leastUs = 0;
  readonly #mostRows: number;
  readonly #context: SliceContext;
  /** The rows that are open, and the places among them of the probes' own. */
  readonly #open: number[] = [];
  readonly #calls: number[] = [];
  /** Where the sampled rows start among the open ones, and the function of the call before them. */
  #firstSampled = 0;
  #caller = -1;
  #run = 0;
  #layers: Layers = { frames: [], timedAt: [] };
  #layersOf = 0;
  #reachedUs = -Infinity;
  /** When our own work began, if the samples have had nothing else since. */
  #ownSinceUs = Infinity;

  constructor(context: SliceContext, probedCount: number) {
    this.#mostRows = probedCount + MOST_SAMPLED_ROWS;
    this.rows = allocateSlices(probedCount + 2 * context.stacks.stack.length + 1);
    this.#context = context;
  }

  /** Moves on to the run of samples that covers a time. Undefined where the samples say nothing of the program. */
  #layersAt(timeUs: number): Layers | undefined {
    const { stacks, isTimed } = this.#context;
    while (stacks.endUs[this.#run] <= timeUs) this.#run++;
    if (stacks.part[this.#run] === "tickflameMs") return undefined;
    const stack = stacks.stack[this.#run] ?? 0;
    if (stack !== this.#layersOf) {
      const { frames, timedAt } = this.#layers;
      const common = stacks.tree.common(stack, this.#layersOf);
      frames.length = stacks.tree.depth[common];
      while (timedAt.length > 0 && timedAt[timedAt.length - 1] >= frames.length) timedAt.pop();
      for (const id of stacks.tree.framesOf((this.#layersOf = stack), common)) {
        if (isTimed(id)) timedAt.push(frames.length);
        frames.push(id);
      }
    }
    return this.#layers;
  }

  #noteInnermostCall(): void {
    const depth = this.#calls.length;
    this.#firstSampled = depth > 0 ? this.#calls[depth - 1] + 1 : 0;
    this.#caller = depth > 0 ? this.rows.functionId[this.#open[this.#firstSampled - 1]] : -1;
  }

  #begin(id: number, flags: number, startUs: number, endUs: number): void {
    if (this.rows.length === this.rows.flags.length) this.rows = enlarged(this.rows);
    const { rows } = this;
    if (rows.length > this.#mostRows) this.leastUs = TWO_SAMPLES_US;
    const row = rows.length++;
    rows.depth[row] = Math.min(this.#open.length, 0xffff);
    rows.functionId[row] = id;
    rows.startUs[row] = startUs;
    rows.endUs[row] = endUs;
    rows.flags[row] = flags;
    this.#open.push(row);
  }

  /** Makes these the sampled frames that are open inside the innermost call. */
  #moveTo(frames: number[], timeUs: number): void {
    const open = this.#open;
    const first = this.#firstSampled;
    // A frame that is gone after long work of ours was last seen before it.
    const endUs = timeUs - this.#ownSinceUs > LONG_OWN_WORK_US ? this.#ownSinceUs : timeUs;
    this.#ownSinceUs = Infinity;
    if (frames.length === 0 && open.length === first) return;
    const { rows } = this;
    let kept = 0;
    while (kept < frames.length && first + kept < open.length && rows.functionId[open[first + kept]] === frames[kept])
      kept++;
    while (open.length > first + kept) {
      const row = open.pop()!;
      rows.endUs[row] = endUs;
      if (row === rows.length - 1 && endUs - rows.startUs[row] <= this.leastUs) rows.length--;
    }
    for (; kept < frames.length; kept++) this.#begin(frames[kept], SLICE_SAMPLED, timeUs, timeUs);
  }

  /** Follows the samples through a time in which the innermost call made no timed call. */
  #fillUntil(untilUs: number): void {
    if (untilUs === this.#reachedUs) return;
    const { endUs, startUs } = this.#context.stacks;
    const depth = this.#calls.length;
    for (let timeUs = Math.max(this.#reachedUs, startUs); timeUs < untilUs; timeUs = endUs[this.#run] ?? Infinity) {
      const layers = this.#layersAt(timeUs);
      if (!layers) {
        this.#ownSinceUs = Math.min(this.#ownSinceUs, timeUs);
        continue;
      }
      const isInCall =
        depth === 0 || (depth <= layers.timedAt.length && layers.frames[layers.timedAt[depth - 1]] === this.#caller);
      this.#moveTo(isInCall ? framesAbove(layers, depth) : NO_FRAMES, timeUs);
    }
    this.#reachedUs = untilUs;
  }

  closeCalls(depth: number): void {
    while (this.#calls.length > depth) {
      const endUs = this.rows.endUs[this.#open[this.#firstSampled - 1]];
      this.#fillUntil(endUs);
      this.#moveTo(NO_FRAMES, endUs);
      this.#open.pop();
      this.#calls.pop();
      this.#noteInnermostCall();
    }
  }

  openCall(id: number, flags: number, startUs: number, endUs: number): void {
    this.#fillUntil(startUs);
    const layers = this.#layersAt(startUs);
    const depth = this.#calls.length;
    let between =
      layers && depth < layers.timedAt.length && layers.frames[layers.timedAt[depth]] === id
        ? framesAbove(layers, depth)
        : this.#context.joined.framesBetween(this.#caller, id);
    if (!between && this.#open.length > this.#firstSampled) {
      // No sample ever met this call, so all that is known is which file was running.
      const open = this.#open.slice(this.#firstSampled).map((row) => this.rows.functionId[row]);
      between = open.slice(0, open.findLastIndex(this.#context.isTopLevel) + 1);
    }
    this.#moveTo(between ?? NO_FRAMES, startUs);
    this.#calls.push(this.#open.length);
    this.#begin(id, flags, startUs, endUs);
    this.#noteInnermostCall();
  }

  finish(): void {
    this.closeCalls(0);
    const endUs = Math.max(this.#context.stacks.endUs.at(-1) ?? 0, this.#reachedUs);
    this.#fillUntil(endUs);
    this.#moveTo(NO_FRAMES, endUs);
  }
}

/** The pauses, and the long stretches of our own work. */
export function unrecordedStretches({ startUs, endUs, part }: ThreadStacks): NonNullable<Timeline["unrecorded"]> {
  const found: NonNullable<Timeline["unrecorded"]> = [];
  for (let run = 0, fromUs = startUs; run <= part.length; run++) {
    if (run < part.length && (part[run] === "tickflameMs" || part[run] === undefined)) continue;
    if (endUs[run - 1] - fromUs > LONG_OWN_WORK_US) found.push({ startUs: fromUs, endUs: endUs[run - 1] });
    fromUs = endUs[run];
  }
  return found;
}

/** Also gives the length under which sampled slices are missing. */
export function joinSlices(probed: Slices | undefined, context: SliceContext): { slices: Slices; thresholdUs: number } {
  const writer = new SliceWriter(context, probed?.length ?? 0);
  for (let row = 0; probed && row < probed.length; row++) {
    writer.closeCalls(probed.depth[row]);
    writer.openCall(probed.functionId[row], probed.flags[row], probed.startUs[row], probed.endUs[row]);
  }
  writer.finish();
  const { rows } = writer;
  const lengthOf = (row: number): number => rows.endUs[row] - rows.startUs[row];
  let thresholdUs = writer.leastUs;
  if (rows.length - (probed?.length ?? 0) > context.mostSampled) {
    const lengths = Float64Array.from(rows.flags.subarray(0, rows.length), (flags, row) =>
      flags & SLICE_SAMPLED ? lengthOf(row) : 0,
    ).sort();
    thresholdUs = Math.max(lengths.at(-context.mostSampled)!, thresholdUs);
  }
  const slices = filterSlices(rows, (row) => !(rows.flags[row] & SLICE_SAMPLED) || lengthOf(row) > thresholdUs);
  return { slices, thresholdUs };
}
