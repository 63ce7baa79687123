import type { CallNode } from "./call-tree.ts";
import { TickflameError } from "./error.ts";
import { formatCount } from "./quantities.ts";

export interface TreeLimits {
  /** Levels below the root. */
  depth: number;
  /** Children of the root. */
  top: number;
  /** The least weight of a node. */
  min: number;
  /** Spares the children of the root from `min`. */
  keepTop?: boolean;
  /** Which weight ranks the nodes. */
  weight: "inclusive" | "exclusive";
}

/** A node that is shown, with the children that aren't. */
export interface TreeRow {
  node: CallNode;
  /** An index into the rows, or null for the root. */
  parent: number | null;
  hidden: CallNode[];
}

const MAX_ROWS = 1_000_000;

function* rowsWithin(root: CallNode, { depth, top, min, keepTop, weight }: TreeLimits): Generator<TreeRow> {
  const pending: TreeRow[] = [{ node: root, parent: null, hidden: [] }];
  for (let index = 0, row = pending.pop(); row; index++, row = pending.pop()) {
    // Ranked by exclusive weight, a function that only called others has no branch: it shows among their callers.
    const ranked = row.node.children.filter((child) => weight === "inclusive" || child.exclusive > 0);
    const children = ranked.sort((a, b) => b[weight] - a[weight]);
    const room = row.node.depth >= depth ? 0 : row.node === root ? top : Infinity;
    const least = keepTop && row.node === root ? 0 : min;
    const shown = children.filter((child, rank) => rank < room && child[weight] >= least);
    row.hidden = children.slice(shown.length);
    yield row;
    for (const node of shown.reverse()) pending.push({ node, parent: index, hidden: [] });
  }
}

/** Whether the limits leave at most this many nodes below the root. */
export function fitsIn(count: number, root: CallNode, limits: TreeLimits): boolean {
  const rows = rowsWithin(root, limits);
  for (let seen = 0; seen <= count + 1; seen++) if (rows.next().done) return true;
  return false;
}

/** The part of a tree that is within the limits, parents first. The first row is the root. */
export function treeRows(root: CallNode, limits: TreeLimits): TreeRow[] {
  const rows: TreeRow[] = [];
  for (const row of rowsWithin(root, limits)) {
    if (rows.push(row) <= MAX_ROWS) continue;
    throw new TickflameError(`The tree has over ${formatCount(MAX_ROWS)} rows. Limit it with --min or --depth.`);
  }
  return rows;
}
