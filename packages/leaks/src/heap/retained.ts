// What would be freed with a set of objects. It goes by the same edges as `reach`, so what only V8 holds is left out.
import type { HeapGraph } from "./graph.ts";
import { holdingTest, type Reach } from "./reach.ts";

/** The objects themselves and all that nothing else holds, each after its parent. */
export function retainedBy(graph: HeapGraph, paths: Reach, isHolder: (node: number) => boolean): Uint32Array {
  const { firstEdge, edgeTarget } = graph;
  const [KEPT, HOLDER, BELOW] = [0, 1, 2];
  const holds = holdingTest(graph);
  const state = new Uint8Array(graph.nodeCount);
  // An object whose shortest path avoids the holders is kept. It keeps whatever it holds in turn.
  const kept: number[] = [];
  for (const node of paths.order) {
    state[node] = isHolder(node) ? HOLDER : state[paths.parent[node]] === KEPT ? KEPT : BELOW;
  }
  function keepContents(from: number): void {
    for (let edge = firstEdge[from]; edge < firstEdge[from + 1]; edge++) {
      if (state[edgeTarget[edge]] !== BELOW || !holds(from, edge)) continue;
      state[edgeTarget[edge]] = KEPT;
      kept.push(edgeTarget[edge]);
    }
  }
  for (const node of paths.order) if (state[node] === KEPT && !paths.own[node]) keepContents(node);
  while (kept.length > 0) keepContents(kept.pop()!);
  return paths.order.filter((node) => state[node] !== KEPT && !paths.own[node]);
}
