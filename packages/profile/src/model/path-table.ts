// Weighted call paths, merged over threads. Call trees and the aggregate exports read these.
// Nothing here recurses, because a path can be 10,000 frames deep, and nothing needs Node, because the viewer bundles it.
import type { AllocatedClass, CallPaths, Profile } from "./profile.ts";
import { addToAncestors } from "./inclusive-times.ts";

/** What a node of a call tree stands for. */
export interface Frame {
  /**
   * `sampled` is code without probes. `cut` stands for frames that the recording had no room for, `top level` for a
   * file's code outside any function, and `site` for one `new` expression.
   */
  kind: "root" | "function" | "sampled" | "cut" | "top level" | "site";
  name: string;
  file: string | null;
  /** From 1. */
  line: number | null;
  /** An index into `Profile.functions`, for the kind `function`. */
  functionId: number | null;
  /** Only for the kind `sampled`. */
  package?: string;
  /** Only for a function that has one. */
  label?: string;
}

/** A tree as columns, in preorder: node 0 is the root, and the nodes below `n` are `n + 1` up to `end[n]`. */
export interface PathTable {
  /** Functions come first, and in a tree of time the sampled ones next, so that a frame id is its index here. */
  frames: Frame[];
  length: number;
  parent: Int32Array;
  end: Int32Array;
  /** An index into `frames`. */
  frame: Int32Array;
  /** Microseconds, or allocations. */
  exclusive: Float64Array;
  inclusive: Float64Array;
  /** As in `CallPaths`, or all 0. */
  calls: Float64Array;
}

type NamedFunctions = readonly { name: string; file: string; line: number; label?: string | null }[];

type SampledFunctions = Profile["sampled"];

export const TIME_CUT_NAME = "(paths not kept)";
export const STACK_CUT_NAME = "(outer frames cut)";
export const TOP_LEVEL_NAME = "(top level)";

/** Collects paths, and stores a shared prefix once. */
class PathBuilder {
  private readonly frames: Frame[];
  private readonly parent = [-1];
  private readonly frame: number[];
  private readonly weight = [0];
  private readonly calls = [0];
  private readonly nodes = new Map<number, number>();
  private readonly frameLimit: number;

  /** `frames` holds the root's frame, and may grow by `spare` while paths are added. */
  constructor(frames: Frame[], spare = 0) {
    this.frames = frames;
    this.frameLimit = frames.length + spare;
    this.frame = [frames.findIndex(({ kind }) => kind === "root")];
  }

  /** Finds or makes the node for `frame` below `parent`, and adds to its exclusive weight. */
  add(parent: number, frame: number, weight: number, calls: number = 0): number {
    const key = parent * this.frameLimit + frame;
    let node = this.nodes.get(key);
    if (node === undefined) {
      node = this.parent.push(parent) - 1;
      this.frame.push(frame);
      this.weight.push(0);
      this.calls.push(0);
      this.nodes.set(key, node);
    }
    this.weight[node] += weight;
    this.calls[node] += calls;
    return node;
  }

  finish(): PathTable {
    const { length } = this.parent;
    const size = new Int32Array(length).fill(1);
    for (let node = length - 1; node > 0; node--) size[this.parent[node]] += size[node];

    const parent = new Int32Array(length).fill(-1);
    const end = new Int32Array(length).fill(length);
    const frame = new Int32Array(length).fill(this.frame[0]);
    const exclusive = new Float64Array(length);
    const calls = new Float64Array(length);
    const place = new Int32Array(length);
    const nextChildPlace = new Int32Array(length).fill(1);
    for (let node = 1; node < length; node++) {
      const above = this.parent[node];
      const at = (place[node] = nextChildPlace[above]);
      nextChildPlace[above] += size[node];
      nextChildPlace[node] = at + 1;
      parent[at] = place[above];
      end[at] = at + size[node];
      frame[at] = this.frame[node];
      exclusive[at] = this.weight[node];
      calls[at] = this.calls[node];
    }
    const inclusive = addToAncestors(exclusive.slice(), parent);
    return { frames: this.frames, length, parent, end, frame, exclusive, inclusive, calls };
  }
}

/** The functions, then the sampled ones, then the frame for what was cut, then the root. */
function listFrames(functions: NamedFunctions, cutName: string, sampled?: SampledFunctions): Frame[] {
  const nowhere = { file: null, line: null, functionId: null };
  return [
    ...functions.map(({ name, file, line, label }, functionId): Frame => ({
      kind: "function",
      name,
      file,
      line,
      functionId,
      ...(label && { label }),
    })),
    ...(sampled ?? []).map(({ name, file, line, package: from }): Frame => ({
      kind: "sampled",
      name,
      file,
      line,
      functionId: null,
      package: from,
    })),
    { kind: "cut", name: cutName, ...nowhere },
    { kind: "root", name: "(all)", ...nowhere },
  ];
}

/**
 * Running time in microseconds. Time in callees whose paths weren't kept is a `cut` node below their caller.
 * Given `sampled`, it has the code without probes too.
 */
export function timePaths(profile: {
  functions: NamedFunctions;
  sampled?: SampledFunctions;
  threads: readonly { paths: CallPaths; wholePaths?: CallPaths }[];
}): PathTable {
  const { functions, sampled } = profile;
  const builder = new PathBuilder(listFrames(functions, TIME_CUT_NAME, sampled));
  const cutFrame = functions.length + (sampled?.length ?? 0);
  for (const thread of profile.threads) {
    const paths = (sampled && thread.wholePaths) || thread.paths;
    const merged = new Int32Array(paths.length);
    for (let node = 0; node < paths.length; node++) {
      const frame = paths.functionId[node] < 0 ? cutFrame : paths.functionId[node];
      if (node > 0)
        merged[node] = builder.add(merged[paths.parent[node]], frame, paths.selfUs[node], paths.calls?.[node]);
      if (paths.cutUs[node] > 0) builder.add(merged[node], cutFrame, paths.cutUs[node]);
    }
  }
  return builder.finish();
}

/** Allocation counts. By `site`, each path ends in a node for its `new` expression. */
export function allocationPaths(
  profile: { functions: NamedFunctions; allocations: readonly AllocatedClass[] },
  by: "function" | "site" = "function",
): PathTable {
  const frames = listFrames(profile.functions, STACK_CUT_NAME);
  const stackCount = profile.allocations.reduce((sum, { stacks }) => sum + stacks.length, 0);
  const builder = new PathBuilder(frames, 2 * stackCount);
  const added = new Map<string, number>();
  function frameOf(kind: Frame["kind"], name: string, file: string, line: number | null): number {
    const key = JSON.stringify([name, file, line]);
    if (!added.has(key)) added.set(key, frames.push({ kind, name, file, line, functionId: null }) - 1);
    return added.get(key)!;
  }

  for (const { name, stacks } of profile.allocations) {
    for (const { count, frames: functionIds, cut, site } of stacks) {
      const path = functionIds.toReversed();
      if (cut) path.unshift(profile.functions.length);
      if (path.length === 0) path.push(frameOf("top level", TOP_LEVEL_NAME, site.file, null));
      if (by === "site") path.push(frameOf("site", `new ${name}`, site.file, site.line));
      path.reduce((parent, frame, index) => builder.add(parent, frame, index === path.length - 1 ? count : 0), 0);
    }
  }
  return builder.finish();
}

/** Keeps what ran while a matching frame was on the stack. Each path starts at its outermost match. */
export function focusPaths(table: PathTable, matches: (frame: Frame) => boolean): PathTable {
  const matching = table.frames.map(matches);
  const builder = new PathBuilder(table.frames);
  const kept = new Int32Array(table.length);
  for (let node = 1; node < table.length; node++) {
    const above = kept[table.parent[node]];
    if (above > 0 || matching[table.frame[node]]) {
      kept[node] = builder.add(above, table.frame[node], table.exclusive[node], table.calls[node]);
    }
  }
  return builder.finish();
}

/** For each group, the weight during which any of its frames was on the stack. A frame in no group has -1. */
export function inclusiveByGroup(table: PathTable, groupOfFrame: ArrayLike<number>, groupCount: number): Float64Array {
  const totals = new Float64Array(groupCount);
  const countedUpTo = new Int32Array(groupCount);
  for (let node = 1; node < table.length; node++) {
    const group = groupOfFrame[table.frame[node]];
    if (group < 0 || node < countedUpTo[group]) continue;
    totals[group] += table.inclusive[node];
    countedUpTo[group] = table.end[node];
  }
  return totals;
}

/** Past `depth`, a frame that is on its path already stays only as a leaf. Each frame keeps both its weights. */
export function foldRecursion(table: PathTable, depth: number): PathTable {
  const builder = new PathBuilder(table.frames);
  const onPath = new Int32Array(table.frames.length);
  /** By node: the new node that its callees go under. */
  const holder = new Int32Array(table.length);
  const open: number[] = [];
  for (let node = 1; node < table.length; node++) {
    while (open.length > 0 && open.at(-1) !== table.parent[node]) onPath[table.frame[open.pop()!]]--;
    const above = holder[table.parent[node]];
    const added = builder.add(above, table.frame[node], table.exclusive[node]);
    holder[node] = onPath[table.frame[node]]++ > 0 && open.length >= depth ? above : added;
    open.push(node);
  }
  return builder.finish();
}

/**
 * Each node's exclusive weight as a whole number of `unit`s. Remainders are carried, so that every frame's sum and the
 * sum of all stay within one unit of the truth, however many light nodes there are.
 */
export function wholeWeights(table: PathTable, unit: number): Float64Array {
  const reached = new Float64Array(table.frames.length + 1);
  for (let node = 1; node < table.length; node++) reached[table.frame[node] + 1] += table.exclusive[node] / unit;
  for (let frame = 1; frame < reached.length; frame++) reached[frame] += reached[frame - 1];
  return table.exclusive.map((weight, node) => {
    const before = Math.round(reached[table.frame[node]]);
    return Math.round((reached[table.frame[node]] += weight / unit)) - before;
  });
}

/** Call counts, for a run without times. They are known per function and not per path, so each path is one frame. */
export function callCountPaths({ functions }: Pick<Profile, "functions">): PathTable {
  const builder = new PathBuilder(listFrames(functions, TIME_CUT_NAME));
  for (const { id, calls } of functions) builder.add(0, id, calls);
  return builder.finish();
}
