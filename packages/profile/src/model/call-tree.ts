// Top-down and bottom-up call trees, for time and for allocations: `topDown(timePaths(profile))`.
// Children are made when first asked for, because a whole bottom-up tree can have billions of nodes.
import type { Frame, PathTable } from "./path-table.ts";

export { allocationPaths, focusPaths, timePaths } from "./path-table.ts";
export type { Frame, PathTable } from "./path-table.ts";

/**
 * Weights are microseconds in a tree of time, and counts in a tree of allocations.
 *
 * Top-down, a node is a call path and its children are its callees. `inclusive` is `exclusive` plus the children's
 * `inclusive`.
 *
 * Bottom-up, the root's children are all the functions, and a node's children are its callers. Every node of a branch
 * gives the weights of the function at the top of that branch, when it was called through this chain of callers.
 * Recursion counts once in `inclusive`, so only `exclusive` adds up over siblings.
 */
export interface CallNode {
  readonly frame: Frame;
  /** 0 for the root. */
  readonly depth: number;
  readonly inclusive: number;
  readonly exclusive: number;
  /** The exact number of an async function's calls, in a tree that goes across awaits. Otherwise null. */
  readonly calls: number | null;
  readonly parent: CallNode | null;
  /** Heaviest first: by `inclusive` top-down, and by `exclusive` bottom-up. */
  readonly children: readonly CallNode[];
  readonly nextSibling: CallNode | null;
  readonly previousSibling: CallNode | null;
}

/** A node before it has a place in a tree. */
interface Branch {
  frame: Frame;
  inclusive: number;
  exclusive: number;
  calls: number;
  expand(): Branch[];
}

class LazyNode implements CallNode {
  readonly frame: Frame;
  readonly depth: number;
  readonly inclusive: number;
  readonly exclusive: number;
  readonly calls: number | null;
  readonly parent: CallNode | null;
  readonly #index: number;
  #children: CallNode[] | Branch["expand"];

  constructor(branch: Branch, parent: CallNode | null, index: number) {
    this.frame = branch.frame;
    this.depth = parent ? parent.depth + 1 : 0;
    this.inclusive = branch.inclusive;
    this.exclusive = branch.exclusive;
    this.calls = (parent && branch.calls) || null;
    this.parent = parent;
    this.#index = index;
    this.#children = branch.expand;
  }

  get children(): readonly CallNode[] {
    if (typeof this.#children === "function") {
      this.#children = this.#children().map((branch, index) => new LazyNode(branch, this, index));
    }
    return this.#children;
  }

  get nextSibling(): CallNode | null {
    return this.parent?.children[this.#index + 1] ?? null;
  }

  get previousSibling(): CallNode | null {
    return this.parent?.children[this.#index - 1] ?? null;
  }
}

function calleeBranch(table: PathTable, node: number): Branch {
  return {
    frame: table.frames[table.frame[node]],
    inclusive: table.inclusive[node],
    exclusive: table.exclusive[node],
    calls: table.calls[node],
    expand() {
      const callees: Branch[] = [];
      for (let child = node + 1; child < table.end[node]; child = table.end[child]) {
        callees.push(calleeBranch(table, child));
      }
      return callees.sort((a, b) => b.inclusive - a.inclusive);
    },
  };
}

export function topDown(table: PathTable): CallNode {
  return new LazyNode(calleeBranch(table, 0), null, 0);
}

/** `pairs` alternates a path's own node, in preorder, with the ancestor that the walk up from it has reached. */
function callerBranch(table: PathTable, frame: number, pairs: number[]): Branch {
  let inclusive = 0;
  let exclusive = 0;
  let calls = 0;
  for (let at = 0, countedUpTo = 0; at < pairs.length; at += 2) {
    const node = pairs[at];
    exclusive += table.exclusive[node];
    calls += table.calls[node];
    if (node < countedUpTo) continue;
    inclusive += table.inclusive[node];
    countedUpTo = table.end[node];
  }
  const expand = (): Branch[] => {
    const callers = pairs.map((node, at) => (at % 2 === 0 ? node : table.parent[node]));
    return groupByFrame(table, callers);
  };
  return { frame: table.frames[frame], inclusive, exclusive, calls, expand };
}

function groupByFrame(table: PathTable, pairs: number[]): Branch[] {
  const groups = new Map<number, number[]>();
  for (let at = 0; at < pairs.length; at += 2) {
    const reached = pairs[at + 1];
    if (reached === 0) continue;
    const group = groups.get(table.frame[reached]);
    if (group) group.push(pairs[at], reached);
    else groups.set(table.frame[reached], [pairs[at], reached]);
  }
  return Array.from(groups, ([frame, group]) => callerBranch(table, frame, group)).sort(
    (a, b) => b.exclusive - a.exclusive || b.inclusive - a.inclusive,
  );
}

/** With `chosen`, only those frames get a branch. The root has the weights of all its branches together. */
export function bottomUp(table: PathTable, chosen: (frame: Frame) => boolean = () => true): CallNode {
  const isChosen = table.frames.map(chosen);
  const pairs: number[] = [];
  for (let node = 1; node < table.length; node++) if (isChosen[table.frame[node]]) pairs.push(node, node);
  const root = callerBranch(table, table.frame[0], pairs);
  return new LazyNode({ ...root, expand: () => groupByFrame(table, pairs) }, null, 0);
}

/** Yields `root` and the nodes below it, parents first. It goes below a node only if `descend` allows. */
export function* walkTree(root: CallNode, descend: (node: CallNode) => boolean = () => true): Generator<CallNode> {
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    yield node;
    if (!descend(node)) continue;
    for (let index = node.children.length - 1; index >= 0; index--) pending.push(node.children[index]);
  }
}
