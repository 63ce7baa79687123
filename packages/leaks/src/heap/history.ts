// Reduces each snapshot of one thread to a few numbers per class. Only the latest snapshot stays in memory.
import { TickflameError } from "@tickflame/profile";
import { ClassTable, type HeapClass } from "./classes.ts";
import { CollectionLog, LEAST_STORE_BYTES } from "./collections.ts";
import { EDGE_TYPES, type HeapGraph, nameOfEdge, NODE_TYPES, testOfString } from "./graph.ts";
import { type Local, type Reach, reach } from "./reach.ts";
import { readSnapshot } from "./read-snapshot.ts";
import { findScripts } from "./scripts.ts";
import { STORE_EDGE } from "./stores.ts";

export interface Tally {
  count: number;
  /** The objects' own size, and their stores'. */
  bytes: number;
  /** How many were first seen this many snapshots ago. */
  byAge: Map<number, number>;
}

/**
 * The instances of a class that are held through a variable or property of one name. Judged on its own, a small
 * leak stands out from the coming and going of the class's other instances.
 */
export interface Group {
  heapClass: HeapClass;
  /** One for each snapshot, with holes where the group was empty. */
  tallies: Tally[];
}

export interface Census {
  graph: HeapGraph;
  reach: Reach;
  /** An index into `HeapHistory.groups`, or -1 for a node that isn't counted. */
  groupOf: Int32Array;
}

/** An object with more edges than this is a dictionary whose keys are data, unless it is the global one. */
const MOST_NAMED_EDGES = 64;
const MOST_HOLDER_NAMES = 50_000;

export class HeapHistory {
  readonly groups: Group[] = [];
  readonly collections: CollectionLog = new CollectionLog();
  latest: Census | undefined;
  /** The highest object id in each snapshot. */
  readonly #lastIds: number[] = [];
  readonly #classes = new ClassTable();
  readonly #groupIndexes = new Map<HeapClass, Map<number, number>>();
  readonly #holderIds = new Map<string, number>();
  readonly #ownFolder: string;
  #markerId: number | undefined;

  /** @param ownFolder Holds tickflame's code, whose objects are never counted. */
  constructor(ownFolder: string) {
    this.#ownFolder = ownFolder;
  }

  get length(): number {
    return this.#lastIds.length;
  }

  /** The index of the first snapshot that had this object. */
  birthOf(id: number): number {
    let [low, high] = [0, this.#lastIds.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (id <= this.#lastIds[middle]) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  add(snapshotFile: string, locals: Local[] = []): void {
    this.latest = undefined;
    const graph = readSnapshot(snapshotFile);
    const scripts = findScripts(graph, this.#ownFolder);
    const census = { graph, reach: reach(graph, scripts, locals), groupOf: new Int32Array(graph.nodeCount).fill(-1) };
    this.#noteIds(graph);
    this.#assignGroups(census, this.#classes.classifier(graph, scripts));
    this.#tally(census);
    this.latest = census;
  }

  #noteIds(graph: HeapGraph): void {
    const isMarker = testOfString(graph, /^tickflameIdMarker$/);
    let lastId = this.#lastIds.at(-1) ?? 0;
    // Each copy of the checkpointer has a marker, and the order of nodes varies.
    let markerId = Infinity;
    for (let node = 0; node < graph.nodeCount; node++) {
      // Native nodes are numbered apart from the heap's.
      if (graph.nodeType[node] < NODE_TYPES.native) lastId = Math.max(lastId, graph.nodeId[node]);
      if (graph.nodeType[node] === NODE_TYPES.closure && isMarker(graph.nodeName[node])) {
        markerId = Math.min(markerId, graph.nodeId[node]);
      }
    }
    if (this.length > 0 && markerId !== this.#markerId) {
      throw new TickflameError(
        "V8 renumbered the heap's objects between two checkpoints, so survivors can't be told. It does that when " +
          "an inspector session disconnects: run the program without a debugger, profiler or coverage tool.",
      );
    }
    this.#markerId = markerId;
    this.#lastIds.push(lastId);
  }

  #assignGroups({ graph, reach: paths, groupOf }: Census, classOf: (node: number) => HeapClass | undefined): void {
    const { firstEdge, edgeType, edgeName } = graph;
    const isGlobal = testOfString(graph, /^global\b/);
    const holderOf = new Uint32Array(graph.nodeCount);
    const holderIdsByString = new Uint32Array(graph.strings.length);
    for (const [node, name] of paths.locals) holderOf[node] = this.#holderId(name);
    for (const node of paths.order) {
      const parent = paths.parent[node];
      const edge = paths.parentEdge[node];
      const isDictionary =
        firstEdge[parent + 1] - firstEdge[parent] > MOST_NAMED_EDGES && !isGlobal(graph.nodeName[parent]);
      const isNamed =
        edgeType[edge] === EDGE_TYPES.context || (edgeType[edge] === EDGE_TYPES.property && !isDictionary);
      if (isNamed) holderOf[node] = holderIdsByString[edgeName[edge]] ||= this.#holderId(nameOfEdge(graph, edge));
      holderOf[node] ||= holderOf[parent];
      const heapClass = paths.own[node] ? undefined : classOf(node);
      if (heapClass) groupOf[node] = this.#groupIndex(heapClass, holderOf[node]);
    }
  }

  #holderId(name: string): number {
    const ids = this.#holderIds;
    if (!ids.has(name) && ids.size < MOST_HOLDER_NAMES) ids.set(name, ids.size + 1);
    return ids.get(name) ?? 0;
  }

  #groupIndex(heapClass: HeapClass, holder: number): number {
    let byHolder = this.#groupIndexes.get(heapClass);
    if (!byHolder) this.#groupIndexes.set(heapClass, (byHolder = new Map()));
    let index = byHolder.get(holder);
    if (index === undefined) byHolder.set(holder, (index = this.groups.push({ heapClass, tallies: [] }) - 1));
    return index;
  }

  #tally({ graph, reach: paths, groupOf }: Census): void {
    const index = this.length - 1;
    const isStore = testOfString(graph, STORE_EDGE);
    // A WeakMap's table swells with keys that are already dead.
    const isWeak = testOfString(graph, /^(?:Safe)?Weak(?:Map|Set)$/);
    const storeBytes = new Map<number, number>();
    for (const node of paths.order) {
      const parent = paths.parent[node];
      const edge = paths.parentEdge[node];
      const bytes = graph.nodeBytes[node];
      if (groupOf[node] >= 0) {
        const tally = (this.groups[groupOf[node]].tallies[index] ??= { count: 0, bytes: 0, byAge: new Map() });
        const age = index - this.birthOf(graph.nodeId[node]);
        tally.count++;
        tally.bytes += bytes;
        tally.byAge.set(age, (tally.byAge.get(age) ?? 0) + 1);
      } else if (groupOf[parent] >= 0 && graph.edgeType[edge] === EDGE_TYPES.internal) {
        if (!isStore(graph.edgeName[edge]) || isWeak(graph.nodeName[parent])) continue;
        this.groups[groupOf[parent]].tallies[index].bytes += bytes;
        const isCollection = bytes >= LEAST_STORE_BYTES && graph.nodeType[node] !== NODE_TYPES.native;
        if (isCollection) storeBytes.set(parent, (storeBytes.get(parent) ?? 0) + bytes);
      }
    }
    this.collections.add(index, graph, storeBytes);
  }
}
