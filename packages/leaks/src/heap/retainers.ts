import { EDGE_TYPES, type HeapGraph, nameOfEdge, nameOfNode, NODE_TYPES } from "./graph.ts";
import type { Census } from "./history.ts";
import { WEAK_MAP_EDGE } from "./reach.ts";
import { STORE_EDGE } from "./stores.ts";

const MOST_STEPS = 30;
const MOST_KEY_LENGTH = 80;
const ROOT_NAMES: Record<string, string> = {
  "": "(global)",
  "(Stack roots)": "(stack)",
  "(Handle scope)": "(stack)",
  "(Micro tasks)": "(microtask)",
  "(Strong roots)": "(microtask)",
};

/** The nodes on the shortest path to `node`, from its root to itself. */
export function pathTo({ graph, reach }: Census, node: number): number[] {
  const path = [node];
  while (graph.nodeType[node] !== NODE_TYPES.synthetic) path.push((node = reach.parent[node]));
  return path.reverse();
}

function describeEdge(graph: HeapGraph, edge: number): string | undefined {
  const name = nameOfEdge(graph, edge);
  const short = name.length > MOST_KEY_LENGTH ? `${name.slice(0, MOST_KEY_LENGTH)}...` : name;
  switch (graph.edgeType[edge]) {
    case EDGE_TYPES.context:
      return `variable ${short}`;
    case EDGE_TYPES.element:
      return `[${name}]`;
    case EDGE_TYPES.property:
    case EDGE_TYPES.shortcut:
      return `.${short}`;
    default:
      if (WEAK_MAP_EDGE.test(name)) return "value in a WeakMap";
      if (name === "parameters_and_registers") return "local variable";
      if (name === "reactions_or_result") return "reaction or result";
      return STORE_EDGE.test(name) ? "entry" : undefined;
  }
}

/** Counts a linked list's steps instead of repeating them, and leaves out the middle of what is still too long. */
function shorten(steps: string[]): string[] {
  const runs: { step: string; times: number }[] = [];
  for (const step of steps) {
    const last = runs.at(-1);
    if (last?.step === step) last.times++;
    else runs.push({ step, times: 1 });
  }
  const short = runs.map(({ step, times }) => (times > 1 ? `${step} (${times} times)` : step));
  const extra = short.length - MOST_STEPS;
  return extra > 1 ? short.toSpliced(MOST_STEPS / 2, extra, `(${extra} more steps)`) : short;
}

/** The path as a programmer would read it: a root, then `how it is held: what it is`, without V8's own steps. */
export function describeRetainers(census: Census, node: number, nameOf: (node: number) => string): string[] {
  const { graph, reach, groupOf } = census;
  const [root, ...path] = pathTo(census, node);
  const local = reach.locals.get(path[0]);
  const steps = [local === undefined ? (ROOT_NAMES[nameOfNode(graph, root)] ?? "(Node.js)") : "(stack)"];
  let held = local && `variable ${local}`;
  for (const step of path) {
    if (reach.own[step]) {
      steps.splice(0, steps.length, "(the function under test)");
      held = undefined;
      continue;
    }
    if (reach.parent[step] !== root) held = describeEdge(graph, reach.parentEdge[step]) ?? held;
    if (groupOf[step] < 0) continue;
    // The root says it all.
    if (!held && steps[0] === "(global)" && /^global\b/.test(nameOfNode(graph, step))) continue;
    steps.push(held ? `${held}: ${nameOf(step)}` : nameOf(step));
    held = undefined;
  }
  return shorten(steps);
}
