// A pprof sample lists its whole stack, so the samples of a deep path would take the square of its depth. But one
// location can hold many frames, as it does for inlined calls. So deep stacks share blocks of their outer frames.
import type { PathTable } from "../model/path-table.ts";

/** A stack up to this deep has a location for each frame. */
const PLAIN_DEPTH = 256;
/** A block has a power of this many frames, and ends at a depth that is a multiple of its size. */
const BASE = 8;

interface Block {
  locationId: number;
  /** The node just outside it. */
  above: number;
}

/** Gives a reader of each node's location ids, innermost first. `locate` makes the location of some frames. */
export function stackReader(paths: PathTable, locate: (frames: number[]) => number): (node: number) => number[] {
  const { parent, frame } = paths;
  const depths = new Int32Array(paths.length);
  for (let node = 1; node < paths.length; node++) depths[node] = depths[parent[node]] + 1;
  const plain = new Int32Array(paths.frames.length);
  const blocks = new Map<number, Block>();

  function blockOf(node: number, size: number): Block {
    const key = size * paths.length + node;
    let block = blocks.get(key);
    if (!block) {
      const frames: number[] = [];
      let above = node;
      for (; frames.length < size; above = parent[above]) frames.push(frame[above]);
      blocks.set(key, (block = { locationId: locate(frames), above }));
    }
    return block;
  }

  return (leaf) => {
    const ids: number[] = [];
    for (let node = leaf; node > 0;) {
      // A block is no longer than the path below it, so a bushy tree can't make many long ones.
      const most = depths[leaf] > PLAIN_DEPTH ? depths[leaf] - depths[node] : 0;
      let size = 1;
      while (size * BASE <= most && depths[node] % (size * BASE) === 0) size *= BASE;
      const block = size > 1 ? blockOf(node, size) : undefined;
      ids.push(block?.locationId ?? (plain[frame[node]] ||= locate([frame[node]])));
      node = block?.above ?? parent[node];
    }
    return ids;
  };
}
