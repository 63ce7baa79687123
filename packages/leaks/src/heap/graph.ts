/** The node types that the analysis tells apart, by V8's names. Any other is read as `hidden`. */
export const NODE_TYPES = {
  hidden: 0,
  array: 1,
  string: 2,
  "concatenated string": 2,
  "sliced string": 2,
  object: 3,
  regexp: 4,
  closure: 5,
  symbol: 6,
  bigint: 7,
  code: 8,
  "object shape": 8,
  native: 9,
  synthetic: 10,
} as const;

/** Any other edge type is read as `internal`. Only `element` and `hidden` edges have a number in place of a name. */
export const EDGE_TYPES = {
  internal: 0,
  context: 1,
  property: 2,
  shortcut: 3,
  weak: 4,
  element: 5,
  hidden: 6,
} as const;

/** The snapshot's strings, decoded one by one, because most are the program's data and are never looked at. */
export interface StringTable {
  length: number;
  at(index: number): string;
}

/** A heap snapshot as columns. Node 0 is the root. */
export interface HeapGraph {
  nodeCount: number;
  nodeType: Uint8Array;
  nodeName: Uint32Array;
  /** The same for one object in every snapshot of a thread, and higher for an object that was first seen later. */
  nodeId: Uint32Array;
  nodeBytes: Float64Array;
  /** A node's edges run from its own entry to the next node's. */
  firstEdge: Uint32Array;
  edgeType: Uint8Array;
  edgeName: Uint32Array;
  edgeTarget: Uint32Array;
  /** Where a function, or an object's constructor, starts in its script. A script id of 0 means nowhere. */
  scriptId: Uint32Array;
  /** From 0. */
  line: Uint32Array;
  /** From 0. */
  column: Uint32Array;
  strings: StringTable;
}

export function nameOfNode(graph: HeapGraph, node: number): string {
  return graph.strings.at(graph.nodeName[node]);
}

export function nameOfEdge(graph: HeapGraph, edge: number): string {
  const name = graph.edgeName[edge];
  return graph.edgeType[edge] >= EDGE_TYPES.element ? String(name) : graph.strings.at(name);
}

/** Makes a test of a string that is asked once for each string, and not for each of millions of nodes or edges. */
export function testOfString(graph: HeapGraph, pattern: RegExp): (index: number) => boolean {
  const results = new Uint8Array(graph.strings.length);
  return (index) => (results[index] ||= pattern.test(graph.strings.at(index)) ? 1 : 2) === 1;
}

/** Makes a function that follows a node's first edge of this type and name, and gives -1 if it has none. */
export function follower(graph: HeapGraph, type: number, name: RegExp): (node: number) => number {
  const isNamed = testOfString(graph, name);
  return (node) => {
    if (node < 0) return -1;
    for (let edge = graph.firstEdge[node]; edge < graph.firstEdge[node + 1]; edge++) {
      if (graph.edgeType[edge] === type && isNamed(graph.edgeName[edge])) return graph.edgeTarget[edge];
    }
    return -1;
  };
}

/** The name that V8 gives a scope: the variables that closures share. Some versions add the function's name. */
export const SCOPE_NAME = /^system \/ Context\b/;
