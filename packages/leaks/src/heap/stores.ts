import { EDGE_TYPES, type HeapGraph, NODE_TYPES, testOfString } from "./graph.ts";

/** What V8 keeps beside an object: its elements, its properties, a Map's table or an ArrayBuffer's memory. */
export const STORE_EDGE = /^(?:elements|properties|table|backing_store)$/;

/**
 * Makes a function that lists the values which an object points at. Small whole numbers, an array's floats and
 * `undefined` are stored in place, and aren't among them.
 */
export function contentsLister(graph: HeapGraph): (node: number) => number[] {
  const { firstEdge, edgeType, edgeName, edgeTarget, nodeType } = graph;
  // Elements and properties have edges from the object itself, but a Map's or Set's entries only from its table.
  const isTable = testOfString(graph, /^table$/);
  const isPrototype = testOfString(graph, /^__proto__$/);
  return (node) => {
    const contents: number[] = [];
    for (let edge = firstEdge[node]; edge < firstEdge[node + 1]; edge++) {
      const [type, target] = [edgeType[edge], edgeTarget[edge]];
      if (type === EDGE_TYPES.element || (type === EDGE_TYPES.property && !isPrototype(edgeName[edge]))) {
        contents.push(target);
      } else if (type === EDGE_TYPES.internal && isTable(edgeName[edge])) {
        for (const entry of edgeTarget.subarray(firstEdge[target], firstEdge[target + 1])) {
          // Leaves out the table's own hidden class, and the markers of deleted entries.
          if (nodeType[entry] !== NODE_TYPES.hidden && nodeType[entry] !== NODE_TYPES.code) contents.push(entry);
        }
      }
    }
    return contents;
  };
}
