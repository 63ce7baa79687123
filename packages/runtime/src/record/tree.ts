// The calling-context tree: one node for each call path, up to a fixed number.
import { CHAIN_ROWS, PATH_ROWS } from "@tickflame/profile/journal";
import { FRAME, MAX_NODES, NODE, NODES, OPENED, RESOLVED, RESUMED_CHAIN, START } from "../memory.ts";
import { frames, largeTable, memory, paths, stack, words } from "./state.ts";

const SLOTS = 2 * MAX_NODES;
const slots = largeTable(SLOTS);
const { width, at } = PATH_ROWS;
const { imul } = Math;

/** The last quarter of the tree is kept for allocation stacks. */
const TIMED_NODES = MAX_NODES * 0.75;

/** Finds or makes a node. Returns 0 if the tree already has `limit` nodes. */
function childOf(parent: number, id: number, limit: number): number {
  // Neighbouring parents get neighbouring slots, so that a small tree touches few pages and cache lines.
  for (let slot = (parent * 2 + (imul(id, 0x9e3779b1) >>> 18)) & (SLOTS - 1), step = 1; ; step++) {
    const node = slots[slot];
    if (node === 0) {
      const made = words[NODES];
      if (made >= limit) return 0;
      paths[made * width + at.parentNode] = parent;
      paths[made * width + at.functionId] = id;
      words[NODES] = made + 1;
      return (slots[slot] = made);
    }
    if (paths[node * width + at.parentNode] === parent && paths[node * width + at.functionId] === id) return node;
    slot = (slot + step) & (SLOTS - 1);
  }
}

/** Each chain has a node of its own under the root for what runs after an await, so that a reader can move it. */
function resumedNode(id: number, limit: number): number {
  const { chains } = memory;
  const row = words[RESUMED_CHAIN] * CHAIN_ROWS.width;
  if (chains[row + CHAIN_ROWS.at.functionId] !== id) return childOf(0, id, limit);
  const made = words[NODES];
  if (chains[row + CHAIN_ROWS.at.pathNode] === 0 && made < limit) {
    paths[made * width + at.functionId] = id;
    words[NODES] = made + 1;
    chains[row + CHAIN_ROWS.at.pathNode] = made;
  }
  return chains[row + CHAIN_ROWS.at.pathNode] || childOf(0, id, limit);
}

function resolveFrames(startedByUs: number, limit: number): void {
  for (let depth = words[RESOLVED] + 1; depth <= words[OPENED]; depth++) {
    if (frames[depth * FRAME + START] > startedByUs) return;
    const node =
      ON_NODE && depth === 1
        ? resumedNode(stack[1], limit)
        : childOf(frames[(depth - 1) * FRAME + NODE], stack[depth], limit);
    if (node === 0) return;
    frames[depth * FRAME + NODE] = node;
    words[RESOLVED] = depth;
  }
}

/**
 * Gives the open frames their nodes. The fuller the tree, the longer a call must have lasted to get one, so that a
 * flood of tiny calls early in a run can't take the room that a slow path needs later.
 */
export function resolveTimedFrames(nowUs: number): void {
  const nodes = words[NODES];
  const leastUs = nodes < TIMED_NODES / 4 ? 0 : nodes < TIMED_NODES * 0.75 ? 100 : 5000;
  resolveFrames(nowUs - leastUs, TIMED_NODES);
}

/** The node of the whole stack of open frames, or -1 if the tree has no room for it. */
export function resolveWholeStack(): number {
  resolveFrames(Infinity, MAX_NODES);
  return words[RESOLVED] === words[OPENED] ? frames[words[RESOLVED] * FRAME + NODE] : -1;
}
