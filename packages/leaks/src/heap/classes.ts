import { EDGE_TYPES, follower, type HeapGraph, nameOfNode, NODE_TYPES, testOfString } from "./graph.ts";
import type { Script } from "./scripts.ts";

/** What objects are counted by: their constructor, or for closures the function that they were made from. */
export interface HeapClass {
  name: string;
  kind: "object" | "closure";
  /** Where V8 says that the function starts, from 0. Absent for V8's own classes. */
  start?: { script: Script; line: number; column: number };
}

const PRIMITIVES: Record<number, string> = {
  [NODE_TYPES.string]: "String",
  [NODE_TYPES.regexp]: "RegExp",
  [NODE_TYPES.symbol]: "Symbol",
  [NODE_TYPES.bigint]: "BigInt",
};

/** V8 names a prototype after the class that it inherits from, so it would pass for one of that class's instances. */
function markPrototypes(graph: HeapGraph): Uint8Array {
  const prototypes = new Uint8Array(graph.nodeCount);
  const prototypeOf = follower(graph, EDGE_TYPES.property, /^prototype$/);
  for (let node = 0; node < graph.nodeCount; node++) {
    const prototype = graph.nodeType[node] === NODE_TYPES.closure ? prototypeOf(node) : -1;
    if (prototype >= 0 && graph.nodeType[prototype] === NODE_TYPES.object) prototypes[prototype] = 1;
  }
  return prototypes;
}

/** Gives a class the same `HeapClass` in every snapshot of a thread. */
export class ClassTable {
  readonly #classes = new Map<string, HeapClass>();

  /** Makes the function that gives a node's class, or undefined for a node that is no value of the program's. */
  classifier(graph: HeapGraph, scripts: Map<number, Script>): (node: number) => HeapClass | undefined {
    const { nodeType, nodeName, scriptId, line, column } = graph;
    const prototypes = markPrototypes(graph);
    const isInternal = testOfString(graph, /^system \/ /);
    const primitives = Object.entries(PRIMITIVES).reduce<HeapClass[]>((all, [type, name]) => {
      all[Number(type)] = this.#intern({ name, kind: "object" });
      return all;
    }, []);
    // Spares millions of nodes the building of a key. A node whose hash collides only takes the slow way.
    const recent = new Map<number, { node: number; heapClass: HeapClass }>();

    return (node) => {
      const type = nodeType[node];
      if (type !== NODE_TYPES.object && type !== NODE_TYPES.closure) return primitives[type];
      if (prototypes[node] || isInternal(nodeName[node])) return undefined;
      const hash = (Math.imul(nodeName[node], 8191) + Math.imul(scriptId[node], 524_287) + line[node]) >> 0;
      const slot = (Math.imul(hash, 127) + column[node] * 2 + (type & 4)) & 0x3fff_ffff;
      const known = recent.get(slot);
      if (known && isAlike(graph, node, known.node)) return known.heapClass;
      const script = scripts.get(scriptId[node]);
      const kind = type === NODE_TYPES.closure ? "closure" : "object";
      const heapClass = this.#intern({
        name: nameOfNode(graph, node) || (kind === "closure" ? "(closure)" : "(anonymous)"),
        kind,
        start: script && { script, line: line[node], column: column[node] },
      });
      recent.set(slot, { node, heapClass });
      return heapClass;
    };
  }

  #intern(heapClass: HeapClass): HeapClass {
    const { name, kind, start } = heapClass;
    const key = JSON.stringify([name, kind, start?.script.file, start?.line, start?.column]);
    if (!this.#classes.has(key)) this.#classes.set(key, heapClass);
    return this.#classes.get(key) as HeapClass;
  }
}

function isAlike({ nodeType, nodeName, scriptId, line, column }: HeapGraph, a: number, b: number): boolean {
  return (
    nodeType[a] === nodeType[b] &&
    nodeName[a] === nodeName[b] &&
    scriptId[a] === scriptId[b] &&
    line[a] === line[b] &&
    column[a] === column[b]
  );
}

/** Whether the class is written in the program or its packages, and not in V8 or Node. */
export function isProgramClass({ start }: HeapClass): boolean {
  return start?.script.author === "program";
}
