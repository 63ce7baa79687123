import type { StallRecord } from "../journal/samples.ts";
import type { Stall } from "../model/whole-run.ts";
import type { StackTree } from "../model/stack-tree.ts";
import type { ThreadStacks } from "./thread-stacks.ts";

/** In a stall of many small things, the heaviest of them all says nothing. */
const LEAST_SHARE = 0.25;

/** Follows the heaviest callee for as long as that outweighs its caller's own time, and matters. Innermost first. */
function heaviestStack(tree: StackTree, selfUs: Map<number, number>): number[] {
  const totalsUs = new Map(selfUs);
  // A map's loop reaches the entries that are added on the way.
  totalsUs.forEach((_, stack) => stack > 0 && !totalsUs.has(tree.parent[stack]) && totalsUs.set(tree.parent[stack], 0));
  const stacks = new Int32Array(totalsUs.keys()).sort();
  const heaviestChild = new Map<number, number>();
  for (let at = stacks.length - 1; at > 0; at--) {
    const stack = stacks[at];
    const parent = tree.parent[stack];
    const us = totalsUs.get(stack)!;
    totalsUs.set(parent, totalsUs.get(parent)! + us);
    if (us > (totalsUs.get(heaviestChild.get(parent)!) ?? selfUs.get(parent) ?? 0)) heaviestChild.set(parent, stack);
  }
  const leastUs = LEAST_SHARE * (totalsUs.get(0) ?? 0);
  let stack = heaviestChild.get(0) ?? 0;
  while ((totalsUs.get(heaviestChild.get(stack)!) ?? -1) >= leastUs) stack = heaviestChild.get(stack)!;
  return tree.framesOf(stack).reverse();
}

/** `records` are in order of time. */
export function describeStalls(records: StallRecord[], stacks: ThreadStacks, thread: number, shiftUs: number): Stall[] {
  const { endUs: ends, stack, part } = stacks;
  // The sampler starts, and the first beat is due, as our own start-up ends.
  const firstUs = part[0] === "tickflameMs" ? ends[0] : stacks.startUs;
  let run = 0;
  return records.map((record) => {
    const [startUs, endUs] = [record.startUs + shiftUs, record.endUs + shiftUs];
    const selfUs = new Map<number, number>();
    while (ends[run] <= startUs) run++;
    for (let at = run, fromUs = startUs; fromUs < endUs && at < ends.length; fromUs = ends[at++]) {
      if (stack[at] > 0) selfUs.set(stack[at], (selfUs.get(stack[at]) ?? 0) + Math.min(ends[at], endUs) - fromUs);
    }
    const durationMs = record.busyUs / 1000;
    return {
      thread,
      startUs,
      endUs,
      durationMs,
      atStartUp: startUs <= firstUs,
      stack: heaviestStack(stacks.tree, selfUs),
    };
  });
}
