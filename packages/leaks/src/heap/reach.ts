// Finds what the program holds, and the shortest path to each object. Whatever only V8 holds (compiled code, hidden
// classes, caches) is never reached, so it is never counted.
import { EDGE_TYPES, follower, type HeapGraph, nameOfEdge, nameOfNode } from "./graph.ts";
import { NODE_TYPES, SCOPE_NAME, testOfString } from "./graph.ts";
import type { Script } from "./scripts.ts";

export interface Reach {
  /** The nodes that were reached, each after its parent. */
  order: Uint32Array;
  /** The node before this one on its shortest path. A path starts at a node whose parent is synthetic. */
  parent: Uint32Array;
  parentEdge: Uint32Array;
  /** 1 for a node that is tickflame's, or that only tickflame holds. */
  own: Uint8Array;
  /** The names of the local variables at which paths start, by node. Such a node's parent is the root. */
  locals: Map<number, string>;
}

/** A variable of a function that is running. A snapshot has its value as a root, but not its name. */
export type Local = [objectId: number, name: string, scriptId: number];

type Link = [parent: number, edge: number];

const HANDLE_ROOTS = /^\((?:Global|Traced|Eternal) handles\)$/;
const STACK_ROOTS = /^\((?:Stack roots|Handle scope|Micro tasks)\)$/;
/** Its named entries are V8's caches. On Node 20 the numbered ones include the queue of microtasks. */
const STRONG_ROOTS = /^\(Strong roots\)$/;
export const WEAK_MAP_EDGE = /part of key .* pair in WeakMap/s;

/** Sorts the roots by how much a path from them tells. The stack's registers, for one, have no names. */
function findRoots(graph: HeapGraph): Link[][] {
  const telling: Link[] = [];
  const others: Link[] = [];
  const linksOf = (node: number): Link[] =>
    Array.from({ length: graph.firstEdge[node + 1] - graph.firstEdge[node] }, (_, index) => [
      node,
      graph.firstEdge[node] + index,
    ]);
  for (const link of linksOf(0)) {
    const top = graph.edgeTarget[link[1]];
    if (graph.nodeType[top] !== NODE_TYPES.synthetic) telling.unshift(link);
    else if (nameOfNode(graph, top) !== "(GC roots)") others.push(link);
    else {
      for (const [, edge] of linksOf(top)) {
        const name = nameOfNode(graph, graph.edgeTarget[edge]);
        if (![HANDLE_ROOTS, STACK_ROOTS, STRONG_ROOTS].some((roots) => roots.test(name))) continue;
        for (const inner of linksOf(graph.edgeTarget[edge])) {
          if (STRONG_ROOTS.test(name) && !/^\d/.test(nameOfEdge(graph, inner[1]))) continue;
          // The inspector's own handles, as on the scopes of a paused function.
          if (nameOfEdge(graph, inner[1]).endsWith("DevTools console")) continue;
          const isScope = SCOPE_NAME.test(nameOfNode(graph, graph.edgeTarget[inner[1]]));
          (isScope || HANDLE_ROOTS.test(name) ? telling : others).push(inner);
        }
      }
    }
  }
  return [telling, others];
}

/** Marks tickflame's functions, the instances of its classes, and its scopes. */
function markOwn(graph: HeapGraph, scripts: Map<number, Script>): Uint8Array {
  const own = new Uint8Array(graph.nodeCount);
  const ownIds = new Set([...scripts.values()].filter(({ author }) => author === "tickflame").map(({ id }) => id));
  const scopeOf = follower(graph, EDGE_TYPES.internal, /^(?:context|previous)$/);
  const isScope = testOfString(graph, SCOPE_NAME);
  for (let node = 0; node < graph.nodeCount; node++) {
    if (graph.scriptId[node] === 0 || !ownIds.has(graph.scriptId[node])) continue;
    own[node] = 1;
    for (let scope = scopeOf(node); scope >= 0 && !own[scope] && isScope(graph.nodeName[scope]);) {
      own[scope] = 1;
      scope = scopeOf(scope);
    }
  }
  return own;
}

function findLocals(graph: HeapGraph, scripts: Map<number, Script>, locals: Local[]): Map<number, string> {
  const ofProgram = locals.filter(([, , scriptId]) => scripts.get(scriptId)?.author === "program");
  const names = new Map(ofProgram.map(([id, name]) => [id, name]));
  const byNode = new Map<number, string>();
  for (let node = 0; node < graph.nodeCount && byNode.size < names.size; node++) {
    const name = names.get(graph.nodeId[node]);
    if (name !== undefined) byNode.set(node, name);
  }
  return byNode;
}

/** Makes a test of whether an edge keeps one of the program's objects alive. */
export function holdingTest(graph: HeapGraph): (from: number, edge: number) => boolean {
  const { nodeType, edgeType, edgeName, edgeTarget } = graph;
  const isWeakMapEdge = testOfString(graph, WEAK_MAP_EDGE);
  return (from, edge) => {
    if (edgeType[edge] === EDGE_TYPES.weak || nodeType[edgeTarget[edge]] === NODE_TYPES.code) return false;
    // A WeakMap's value has an edge from the table and one from its key, and it is the key that keeps it alive.
    const fromTable = nodeType[from] === NODE_TYPES.array && edgeType[edge] === EDGE_TYPES.internal;
    return !(fromTable && isWeakMapEdge(edgeName[edge]));
  };
}

export function reach(graph: HeapGraph, scripts: Map<number, Script>, variables: Local[]): Reach {
  const { firstEdge, edgeType, edgeName, edgeTarget } = graph;
  const order = new Uint32Array(graph.nodeCount);
  const parent = new Uint32Array(graph.nodeCount);
  const parentEdge = new Uint32Array(graph.nodeCount);
  const seen = new Uint8Array(graph.nodeCount);
  const own = markOwn(graph, scripts);
  const isOwnKey = testOfString(graph, /^<symbol tickflame\b/);
  const holds = holdingTest(graph);
  let length = 0;
  let next = 0;
  // tickflame's objects come last, so that whatever the program holds as well counts as the program's.
  const putOff: Link[] = [];
  let lastRound = false;

  function visit(from: number, edge: number): void {
    const node = edgeTarget[edge];
    if (seen[node] || !holds(from, edge)) return;
    const isOwn = own[node] === 1 || (edgeType[edge] === EDGE_TYPES.property && isOwnKey(edgeName[edge]));
    if (!lastRound) {
      if (isOwn) return void putOff.push([from, edge]);
    } else if (isOwn || own[from]) {
      // The function that was given to findLeaks may be held by nothing else.
      own[node] = scripts.get(graph.scriptId[node])?.author === "program" ? 0 : 1;
    }
    seen[node] = 1;
    parent[node] = from;
    parentEdge[node] = edge;
    order[length++] = node;
  }

  function spread(links: Link[]): void {
    for (const [from, edge] of links) visit(from, edge);
    for (; next < length; next++) {
      const from = order[next];
      for (let edge = firstEdge[from]; edge < firstEdge[from + 1]; edge++) visit(from, edge);
    }
  }

  const locals = findLocals(graph, scripts, variables);
  for (const node of locals.keys()) {
    if (own[node]) continue;
    seen[node] = 1;
    order[length++] = node;
  }
  for (const links of findRoots(graph)) spread(links);
  lastRound = true;
  spread(putOff);
  return { order: order.subarray(0, length), parent, parentEdge, own, locals };
}
