import path from "node:path";
import { fileURLToPath } from "node:url";
import { EDGE_TYPES, follower, type HeapGraph, nameOfNode, NODE_TYPES } from "./graph.ts";

export interface Script {
  id: number;
  /** An absolute path where the script has one, and otherwise the name that it was given, which may be empty. */
  file: string;
  author: "program" | "node" | "tickflame";
}

/** An instrumented build carries its own copy of the runtime, and a project may have its own tickflame. */
const RUNTIME_COPY = /[\\/](?:tickflame-runtime|node_modules[\\/]tickflame[\\/]dist)[\\/]/;

/** Drops a URL's query too, so that a module which is loaded again and again keeps its classes. */
export function toFilePath(name: string): string {
  if (!name.startsWith("file:")) return name;
  try {
    return fileURLToPath(name);
  } catch {
    return name;
  }
}

/** The scripts that have a live function, by id. `ownFolder` holds tickflame's code. */
export function findScripts(graph: HeapGraph, ownFolder: string): Map<number, Script> {
  const sharedOf = follower(graph, EDGE_TYPES.internal, /^shared$/);
  const scriptOf = follower(graph, EDGE_TYPES.internal, /^script(?:_or_debug_info)?$/);
  const nameOf = follower(graph, EDGE_TYPES.internal, /^name$/);
  const scripts = new Map<number, Script>();
  for (let node = 0; node < graph.nodeCount; node++) {
    const id = graph.scriptId[node];
    if (id === 0 || graph.nodeType[node] !== NODE_TYPES.closure || scripts.get(id)?.file) continue;
    // On Node 20, a function that the debugger has paused in names its script one step further on.
    const script = scriptOf(sharedOf(node));
    const name = Math.max(nameOf(script), nameOf(scriptOf(script)));
    const file = name >= 0 && graph.nodeType[name] === NODE_TYPES.string ? toFilePath(nameOfNode(graph, name)) : "";
    const isOwn = file.startsWith(ownFolder + path.sep) || RUNTIME_COPY.test(file);
    scripts.set(id, { id, file, author: isOwn ? "tickflame" : file.startsWith("node:") ? "node" : "program" });
  }
  return scripts;
}
