// Puts what an async call runs after an await under the calls that started it. The stack had it under nothing.
//
// The probes know, for each path of functions, how its time divides among the chains of callers. That is applied to a
// tree which may have sampled code too, so each function and each sampled frame keeps its own time.
import { addToAncestors, inclusiveTimes } from "./model/inclusive-times.ts";
import type { AsyncChains, CallPaths, Profile } from "./model/profile.ts";
import { StackTree } from "./model/stack-tree.ts";

/** What is above a function that the probes had under nothing, from the likeliest to have resumed it to what can't have. */
const [MICROTASKS, NODE, OTHER_CODE, FUNCTION] = [0, 1, 2, 3];
const RUNS_MICROTASKS = /^(?:runMicrotasks|processTicksAndRejections|runNextTicks)$/;
/** Past this many, the lightest pieces of a node's time go to its next chain. */
const MOST_PIECES = 300_000;

/** The nodes that have one path of functions with frames. */
interface Group {
  /** By what is above them. */
  us: number[];
  movedShares: number[];
  /** Each chain, with its part of what moves. */
  parts: [chain: number, share: number][];
}

/** Nodes with some of their time, for one chain. */
type Pieces = [node: number, share: number][];

class Regrouping {
  readonly #paths: CallPaths;
  readonly #chains: AsyncChains;
  readonly #aboveOf: (frameId: number) => number;
  /** By node: its outermost function with a frame, or 0. */
  readonly #base: Int32Array;
  readonly #tree = new StackTree();
  readonly #selfUs: number[] = [];
  readonly #cutUs: number[] = [];
  /** By new node: the nearest that is a function, itself included. */
  readonly #functionNodes = [0];
  /** Numbers each pair of a function's new node and a callee, and has the heaviest new node for that call. */
  readonly #callees = new StackTree();
  readonly #heaviest: { node: number; us: number }[] = [];

  constructor(paths: CallPaths, chains: AsyncChains, aboveOf: (frameId: number) => number) {
    this.#paths = paths;
    this.#chains = chains;
    this.#aboveOf = aboveOf;
    this.#base = new Int32Array(paths.length);
  }

  /** By node: its group if some of that moves, and what is above its base. */
  #findGroups(): { groups: (Group | undefined)[]; above: Uint8Array } {
    const { length, parent, functionId, selfUs, cutUs } = this.#paths;
    const { probed, chainOfNode } = this.#chains;
    const keys = new StackTree(probed.length);
    const [keyOfProbed, probedByKey] = [new Int32Array(probed.length), [[]] as number[][]];
    for (let node = 1; node < probed.length; node++) {
      keyOfProbed[node] = keys.push(keyOfProbed[probed.parent[node]], probed.functionId[node]);
      (probedByKey[keyOfProbed[node]] ??= []).push(node);
    }
    const ownUs = probed.selfUs.map((us, node) => us + probed.cutUs[node]);
    const withCalleesUs = inclusiveTimes(probed);
    function makeGroup(key: number, isBelow: boolean): Group | undefined {
      const nodes = probedByKey[key];
      const weights = isBelow || nodes.every((node) => ownUs[node] === 0) ? withCalleesUs : ownUs;
      const sum = nodes.reduce((total, node) => total + weights[node], 0);
      const moved = nodes.filter((node) => chainOfNode[node] > 0 && weights[node] > 0);
      const parts = moved.map((node): [number, number] => [chainOfNode[node], weights[node] / sum]);
      return parts.length > 0 ? { us: [0, 0, 0, 0], movedShares: [], parts } : undefined;
    }

    const hasFrames = new Set(probed.functionId.subarray(1));
    const byKey = new Map<number, Group | undefined>();
    const groups: (Group | undefined)[] = [undefined];
    // Samples meet paths that the ticks didn't. Such a node is `below` the last one that they did.
    const [key, below, above] = [new Int32Array(length), new Uint8Array(length), new Uint8Array(length)];
    for (let node = 1; node < length; node++) {
      const [up, id] = [parent[node], functionId[node]];
      const found = hasFrames.has(id) && !below[up] ? keys.find(key[up], id) : 0;
      key[node] = found || key[up];
      below[node] = below[up] | Number(hasFrames.has(id) && !found);
      this.#base[node] = this.#base[up] || (found && node);
      above[node] = this.#base[node] ? above[up] : Math.max(above[up], this.#aboveOf(id));
      const index = 2 * key[node] + below[node];
      if (!byKey.has(index)) byKey.set(index, makeGroup(key[node], below[node] === 1));
      const group = (groups[node] = byKey.get(index));
      if (group) group.us[above[node]] += selfUs[node] + cutUs[node];
    }
    for (const group of byKey.values()) if (group) chooseWhatMoves(group);
    return { groups, above };
  }

  /** By chain. Chain 0 has what stays. */
  #cutIntoPieces(): Pieces[] {
    const { length, selfUs, cutUs } = this.#paths;
    const { groups, above } = this.#findGroups();
    const count = groups.reduce((sum, group) => sum + (group?.parts.length ?? 0), 0);
    const leastUs = count > MOST_PIECES ? inclusiveTimes(this.#paths)[0] / MOST_PIECES : 0;
    const pieces: Pieces[] = [[]];
    for (let node = 0; node < length; node++) {
      const us = selfUs[node] + cutUs[node];
      const moved = groups[node]?.movedShares[above[node]] ?? 0;
      if (us > 0 && moved < 1) pieces[0].push([node, 1 - moved]);
      if (us === 0 || moved === 0) continue;
      let share = 0;
      groups[node]!.parts.forEach(([chain, part], index, { length: parts }) => {
        share += part * moved;
        if (share * us < leastUs && index < parts - 1) return;
        (pieces[chain] ??= []).push([node, share]);
        share = 0;
      });
    }
    return pieces;
  }

  #push(parent: number, frameId: number, us: number): number {
    const node = this.#tree.push(parent, frameId);
    const isFunction = frameId < 0 || this.#aboveOf(frameId) === FUNCTION;
    this.#functionNodes[node] = isFunction ? node : this.#functionNodes[parent];
    const call = isFunction && this.#callees.push(this.#callees.push(0, this.#functionNodes[parent]), frameId);
    if (call && us > (this.#heaviest[call]?.us ?? -1)) this.#heaviest[call] = { node, us };
    return node;
  }

  /** The new node where a function mostly calls another, through whatever sampled code. */
  #findCall(caller: number, frameId: number): number {
    const call = this.#callees.push(this.#callees.push(0, caller), frameId);
    return this.#heaviest[call]?.node ?? this.#push(caller, frameId, 0);
  }

  /** `home` takes the place of each piece's base. If it is 0, the pieces keep their whole paths. */
  #place(pieces: Pieces, home: number, weights: Float64Array): void {
    const { parent, functionId, selfUs, cutUs } = this.#paths;
    const placed = new Map([[0, 0]]);
    for (const [node, share] of pieces) {
      if (home > 0) placed.set(this.#base[node], home);
      const missing: number[] = [];
      for (let at = node; !placed.has(at); at = parent[at]) missing.push(at);
      for (const at of missing.reverse())
        placed.set(at, this.#push(placed.get(parent[at])!, functionId[at], weights[at]));
      const target = placed.get(node)!;
      this.#selfUs[target] = (this.#selfUs[target] ?? 0) + share * selfUs[node];
      this.#cutUs[target] = (this.#cutUs[target] ?? 0) + share * cutUs[node];
    }
  }

  run(): CallPaths {
    const [paths, chains] = [this.#paths, this.#chains];
    const pieces = this.#cutIntoPieces();
    const stayingUs = new Float64Array(paths.length);
    for (const [node, share] of pieces[0]) stayingUs[node] = share * paths.selfUs[node];
    this.#place(pieces[0], 0, addToAncestors(stayingUs, paths.parent));
    const weights = inclusiveTimes(paths);
    const homes = [0];
    // A call began inside its callers, so their pieces have made its node by now.
    for (let chain = 1; chain < chains.parent.length; chain++) {
      homes[chain] = this.#findCall(homes[chains.parent[chain]], chains.functionId[chain]);
      this.#place(pieces[chain] ?? [], homes[chain], weights);
    }
    const { length, parent, frame } = this.#tree;
    const column = (values: number[]): Float64Array => Float64Array.from({ length }, (_, node) => values[node] ?? 0);
    const calls = new Float64Array(length);
    homes.forEach((home, chain) => (calls[home] += chains.calls[chain]));
    const times = { selfUs: column(this.#selfUs), cutUs: column(this.#cutUs) };
    return { length, parent: Int32Array.from(parent), functionId: Int32Array.from(frame), ...times, calls };
  }
}

/** Takes the chains' share of a group's time from the nodes that are likeliest to have been resumed. */
function chooseWhatMoves(group: Group): void {
  const share = group.parts.reduce((sum, [, part]) => sum + part, 0);
  let leftUs = share * group.us.reduce((sum, us) => sum + us);
  for (const part of group.parts) part[1] /= share;
  for (const above of [MICROTASKS, NODE, OTHER_CODE]) {
    const us = group.us[above];
    // Rounding must not leave a sliver behind, or take one.
    group.movedShares[above] = leftUs >= us * (1 - 1e-9) ? 1 : leftUs > us * 1e-9 ? leftUs / us : 0;
    leftUs -= us;
  }
}

/**
 * For a call tree: a profile whose `paths` and `wholePaths` have each resumed call under its callers, and the number of
 * async calls on each path. There a function's inclusive time can be more than its `totalMs`.
 */
export function withAsyncCallers(profile: Profile): Profile {
  const { functions, sampled } = profile;
  function aboveOf(frameId: number): number {
    const frame = sampled?.[frameId - functions.length];
    if (!frame) return FUNCTION;
    return frame.origin !== "builtin" ? OTHER_CODE : RUNS_MICROTASKS.test(frame.name) ? MICROTASKS : NODE;
  }
  const threads = profile.threads.map((thread) => {
    const chains = thread.paths.readChains?.();
    if (!chains) return thread;
    let paths: CallPaths | undefined;
    let wholePaths: CallPaths | undefined;
    return {
      ...thread,
      get paths() {
        return (paths ??= new Regrouping(thread.paths, chains, aboveOf).run());
      },
      get wholePaths() {
        return (wholePaths ??= new Regrouping(thread.wholePaths, chains, aboveOf).run());
      },
    };
  });
  return { ...profile, threads };
}
