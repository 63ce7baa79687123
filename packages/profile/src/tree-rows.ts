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

/** The part of a tree that is within the limits, parents first. The first row is the root. */
export function treeRows(root: CallNode, { depth, top, min, weight }: TreeLimits): TreeRow[] {
  const rows: TreeRow[] = [];
  const pending: TreeRow[] = [{ node: root, parent: null, hidden: [] }];
  for (let row = pending.pop(); row; row = pending.pop()) {
    const parent = rows.push(row) - 1;
    if (parent > MAX_ROWS) {
      throw new TickflameError(`The tree has over ${formatCount(MAX_ROWS)} rows. Limit it with --min or --depth.`);
    }
    const children = row.node.children.toSorted((a, b) => b[weight] - a[weight]);
    const room = row.node.depth >= depth ? 0 : row.node === root ? top : Infinity;
    const shown = children.filter((child, index) => index < room && child[weight] >= min);
    row.hidden = children.slice(shown.length);
    for (const node of shown.reverse()) pending.push({ node, parent, hidden: [] });
  }
  return rows;
}
