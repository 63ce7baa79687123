// Sums the joined trees by frame.
import { inclusiveTimes } from "../model/inclusive-times.ts";
import type { CallPaths } from "../model/profile.ts";
import type { ThreadStacks } from "./thread-stacks.ts";

export class FrameTotals {
  /** By frame id, in microseconds. */
  readonly exclusive: Float64Array;
  readonly total: Float64Array;
  readonly longestRun: Float64Array;
  /** With the callees that aren't functions with probes. */
  readonly self: Float64Array;
  /** By timed function: the part of its self time that samples put in functions that were only counted. */
  readonly inCounted: Float64Array;
  readonly recursive = new Set<number>();
  readonly #functionCount: number;

  constructor(frameCount: number, functionCount: number) {
    const column = (): Float64Array => new Float64Array(frameCount);
    [this.exclusive, this.total, this.longestRun, this.self, this.inCounted] = Array.from({ length: 5 }, column);
    this.#functionCount = functionCount;
  }

  addTree(paths: CallPaths, isTimed: (frameId: number) => boolean): void {
    const { length, parent, functionId: ids, selfUs } = paths;
    const inclusive = inclusiveTimes(paths);
    const [firstChild, nextSibling] = [new Int32Array(length), new Int32Array(length)];
    for (let node = length - 1; node > 0; node--) {
      nextSibling[node] = firstChild[parent[node]];
      firstChild[parent[node]] = node;
    }
    const [innermost, innermostTimed] = [new Int32Array(length).fill(-1), new Int32Array(length).fill(-1)];
    const onPath = new Int32Array(this.total.length);
    for (let node = firstChild[0]; node > 0;) {
      const id = ids[node];
      const fn = (innermost[node] = id < this.#functionCount ? id : innermost[parent[node]]);
      const timed = (innermostTimed[node] = isTimed(id) ? id : innermostTimed[parent[node]]);
      this.exclusive[id] += selfUs[node];
      if (fn >= 0) this.self[fn] += selfUs[node];
      if (timed >= 0 && timed !== fn) this.inCounted[timed] += selfUs[node];
      if (onPath[id]++ === 0) this.total[id] += inclusive[node];
      else this.recursive.add(id);
      if (firstChild[node] > 0) {
        node = firstChild[node];
        continue;
      }
      for (onPath[ids[node]]--; node > 0 && nextSibling[node] === 0; onPath[ids[node]]--) node = parent[node];
      node = nextSibling[node];
    }
  }

  addRuns({ tree, stack, part, lengthUs }: ThreadStacks): void {
    /** By depth. Our own work neither ends a run nor counts towards it. */
    const beganUs: number[] = [];
    let [current, clockUs] = [0, 0];
    const moveTo = (next: number): void => {
      const common = tree.common(current, next);
      for (; current !== common; current = tree.parent[current]) {
        const id = tree.frame[current];
        this.longestRun[id] = Math.max(this.longestRun[id], clockUs - beganUs[tree.depth[current]]);
      }
      for (let depth = tree.depth[common] + 1; depth <= tree.depth[next]; depth++) beganUs[depth] = clockUs;
      current = next;
    };
    for (let run = 0; run < stack.length; run++) {
      if (part[run] === "tickflameMs") continue;
      moveTo(stack[run]);
      clockUs += lengthUs[run];
    }
    moveTo(0);
  }
}
