// Joins a thread's samples to the tree of its probes.
//
// The probes say how long each timed path ran, and the samples only divide that time among the code without probes. So
// leaving the sampled frames out of the joined tree gives back the probes' own tree, and no time is in it twice.
import type { CallPaths } from "../model/profile.ts";
import { StackTree } from "../model/stack-tree.ts";
import type { ThreadStacks } from "./thread-stacks.ts";
import { addToAncestors, inclusiveTimes } from "../model/inclusive-times.ts";

export interface JoinedPaths extends Pick<CallPaths, "readChains"> {
  /** By stack of the thread's tree, which has grown by the timed paths that no sample met. */
  selfUs: Float64Array;
  cutUs: Float64Array;
  /** Both together, with those of the stacks above. */
  weights: Float64Array;
  /** The frames that samples most often had between a timed function, or -1 for none, and its timed callee. */
  framesBetween(caller: number, callee: number): number[] | undefined;
}

const NO_PATH = -1;
const NO_FRAMES: number[] = [];

class Join {
  readonly #tree: StackTree;
  readonly #probed: CallPaths;
  readonly #sampledUs: Float64Array;
  /** By sampled stack: the part of it that ends in its innermost timed frame, and that path among the probes'. */
  readonly #timedBase: Int32Array;
  readonly #path: Int32Array;
  /** Numbers each pair of a timed caller and callee, and has the heaviest sampled stack that ends in that call. */
  readonly #calls = new StackTree();
  readonly #heaviestCalls = [0];
  /** By path of the probes: its heaviest stack, and its self time that isn't given out yet. */
  readonly #home: Int32Array;
  readonly #roomUs: Float64Array;
  readonly #selfUs = new Map<number, number>();

  constructor({ tree, stack, lengthUs }: ThreadStacks, probed: CallPaths, isTimed: (frameId: number) => boolean) {
    this.#tree = tree;
    this.#probed = probed;
    this.#sampledUs = new Float64Array(tree.length);
    stack.forEach((each, run) => (this.#sampledUs[each] += lengthUs[run]));
    this.#sampledUs[0] = 0;
    this.#timedBase = new Int32Array(tree.length);
    this.#path = new Int32Array(tree.length);
    this.#home = new Int32Array(probed.length);
    this.#roomUs = probed.selfUs.slice();
    this.#matchPaths(isTimed);
    for (let path = 1; path < probed.length; path++) {
      if (this.#home[path] !== 0) continue;
      const parent = probed.parent[path];
      const callee = probed.functionId[path];
      const between = this.framesBetween(probed.functionId[parent], callee) ?? NO_FRAMES;
      this.#home[path] = tree.push(tree.pushAll(this.#home[parent], between), callee);
    }
  }

  #matchPaths(isTimed: (frameId: number) => boolean): void {
    const [tree, probed] = [this.#tree, this.#probed];
    // Where a brief function was left out, the probes' tree can have one path twice.
    const index = new StackTree(probed.length);
    const [indexed, firstPath] = [new Int32Array(probed.length), [0]];
    for (let path = 1; path < probed.length; path++) {
      indexed[path] = index.push(indexed[probed.parent[path]], probed.functionId[path]);
      firstPath[indexed[path]] ??= path;
    }
    const weights = addToAncestors(this.#sampledUs.slice(), tree.parent);
    for (let stack = 1; stack < weights.length; stack++) {
      const parent = tree.parent[stack];
      const frame = tree.frame[stack];
      const above = (this.#path[stack] = this.#path[parent]);
      this.#timedBase[stack] = isTimed(frame) ? stack : this.#timedBase[parent];
      if (this.#timedBase[stack] !== stack) continue;
      const path = (this.#path[stack] =
        above === NO_PATH ? NO_PATH : firstPath[index.find(indexed[above], frame)] || NO_PATH);
      if (path > 0 && (this.#home[path] === 0 || weights[stack] > weights[this.#home[path]])) this.#home[path] = stack;
      const call = this.#calls.push(this.#calls.push(0, tree.frame[this.#timedBase[parent]]), frame);
      while (this.#heaviestCalls.length <= call) this.#heaviestCalls.push(0);
      const heaviest = this.#heaviestCalls[call];
      if (heaviest === 0 || weights[stack] > weights[heaviest]) this.#heaviestCalls[call] = stack;
    }
  }

  framesBetween(caller: number, callee: number): number[] | undefined {
    const from = this.#calls.find(0, caller);
    const call = from && this.#heaviestCalls[this.#calls.find(from, callee)];
    if (call === 0) return undefined;
    const parent = this.#tree.parent[call];
    return parent === this.#timedBase[parent] ? NO_FRAMES : this.#tree.framesOf(parent, this.#timedBase[parent]);
  }

  #give(stack: number, us: number): void {
    this.#selfUs.set(stack, (this.#selfUs.get(stack) ?? 0) + us);
  }

  /** Returns what the path had no room for. */
  #giveWithin(path: number, stack: () => number, us: number): number {
    const givenUs = path === NO_PATH ? 0 : Math.min(us, this.#roomUs[path]);
    if (givenUs <= 0) return us;
    this.#roomUs[path] -= givenUs;
    this.#give(stack(), givenUs);
    return us - givenUs;
  }

  /** `stacks` are the samples whose innermost timed frame is one function's, and `paths` that function's. */
  #divide(stacks: number[], paths: number[]): void {
    const sum = (rows: number[], us: ArrayLike<number>): number => rows.reduce((total, row) => total + us[row], 0);
    const inCallees = stacks.filter((stack) => this.#timedBase[stack] !== stack);
    // Callees come first. V8 often misses a sample's innermost frame, so a caller's own samples are the least sure.
    const scale = Math.min(sum(paths, this.#roomUs) / sum(inCallees, this.#sampledUs), 1);
    const leftUs = inCallees.map((stack) =>
      this.#giveWithin(this.#path[stack], () => stack, this.#sampledUs[stack] * scale),
    );
    // Ticks and samples fall at different moments, so in a large tree they meet different paths of a function.
    let next = 0;
    inCallees.forEach((stack, index) => {
      const callees = leftUs[index] > 0 ? this.#tree.framesOf(stack, this.#timedBase[stack]) : [];
      for (let us = leftUs[index]; us > 0 && next < paths.length;) {
        us = this.#giveWithin(paths[next], () => this.#tree.pushAll(this.#home[paths[next]], callees), us);
        if (us > 0) next++;
      }
    });
    for (const stack of stacks) {
      if (this.#timedBase[stack] === stack) this.#giveWithin(this.#path[stack], () => stack, this.#sampledUs[stack]);
    }
  }

  run(): JoinedPaths {
    const probed = this.#probed;
    const byFunction = new Map<number, { stacks: number[]; paths: number[] }>();
    this.#sampledUs.forEach((us, stack) => {
      if (us === 0) return;
      const id = this.#tree.frame[this.#timedBase[stack]];
      if (id < 0) this.#give(stack, us);
      else if (!byFunction.get(id)?.stacks.push(stack)) byFunction.set(id, { stacks: [stack], paths: [] });
    });
    for (let path = 1; path < probed.length; path++) byFunction.get(probed.functionId[path])?.paths.push(path);
    for (const { stacks, paths } of byFunction.values()) this.#divide(stacks, paths);

    const selfUs = new Float64Array(this.#tree.length);
    for (const [stack, us] of this.#selfUs) selfUs[stack] = us;
    const cutUs = new Float64Array(this.#tree.length);
    for (let path = 0; path < probed.length; path++) {
      selfUs[this.#home[path]] += this.#roomUs[path];
      cutUs[this.#home[path]] += probed.cutUs[path];
    }
    const weights = inclusiveTimes({ parent: this.#tree.parent, selfUs, cutUs });
    const { readChains } = probed;
    return {
      selfUs,
      cutUs,
      weights,
      readChains,
      framesBetween: (caller, callee) => this.framesBetween(caller, callee),
    };
  }
}

export function joinPaths(stacks: ThreadStacks, probed: CallPaths, isTimed: (frameId: number) => boolean): JoinedPaths {
  return new Join(stacks, probed, isTimed).run();
}

/** The joined tree with only some of its frames. The time of another goes to its caller, or with none, nowhere. */
export function projectPaths(tree: StackTree, joined: JoinedPaths, keeps: (frameId: number) => boolean): CallPaths {
  const { weights } = joined;
  const kept = new StackTree(joined.selfUs.length);
  const nodes = new Int32Array(joined.selfUs.length);
  for (let stack = 1; stack < nodes.length; stack++) {
    const above = nodes[tree.parent[stack]];
    nodes[stack] = weights[stack] > 0 && keeps(tree.frame[stack]) ? kept.push(above, tree.frame[stack]) : above;
  }
  const [selfUs, cutUs] = [new Float64Array(kept.length), new Float64Array(kept.length)];
  nodes.forEach((node, stack) => {
    if (node > 0) selfUs[node] += joined.selfUs[stack];
    cutUs[node] += joined.cutUs[stack];
  });
  return {
    length: kept.length,
    parent: new Int32Array(kept.parent),
    functionId: new Int32Array(kept.frame),
    selfUs,
    cutUs,
    ...(joined.readChains && { readChains: joined.readChains }),
  };
}
