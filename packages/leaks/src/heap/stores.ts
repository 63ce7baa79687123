import { EDGE_TYPES, type HeapGraph, NODE_TYPES, testOfString } from "./graph.ts";

/** What V8 keeps beside an object: its elements, its properties, a Map's table or an ArrayBuffer's memory. */
export const STORE_EDGE = /^(?:elements|properties|table|backing_store)$/;

/** The values that an object holds, whether directly or in its stores. */
export function* contentsOf(graph: HeapGraph, node: number): Generator<number> {
  const isStore = testOfString(graph, STORE_EDGE);
  for (let edge = graph.firstEdge[node]; edge < graph.firstEdge[node + 1]; edge++) {
    const target = graph.edgeTarget[edge];
    if (graph.edgeType[edge] !== EDGE_TYPES.internal || !isStore(graph.edgeName[edge])) yield target;
    else yield* graph.edgeTarget.subarray(graph.firstEdge[target], graph.firstEdge[target + 1]);
  }
}

/** How many values a store points at. Small whole numbers, and an array's floats, are stored in place and aren't seen. */
export function countReferences(graph: HeapGraph, store: number): number {
  let count = 0;
  for (let edge = graph.firstEdge[store]; edge < graph.firstEdge[store + 1]; edge++) {
    const target = graph.edgeTarget[edge];
    const type = graph.nodeType[target];
    // Leaves out the store's own hidden class, and the markers of holes and deleted entries.
    const isValue = type !== NODE_TYPES.hidden && type !== NODE_TYPES.code;
    if (isValue && graph.edgeType[edge] !== EDGE_TYPES.weak) count++;
  }
  return count;
}
