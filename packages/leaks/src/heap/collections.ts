// An array or Map of numbers leaves no objects to count, and its store grows in rare, large steps. So its entries are
// followed instead: from the snapshot where they are references, and by asking the program where they are not.
import { type HeapGraph, nameOfNode } from "./graph.ts";
import { contentsLister } from "./stores.ts";

export interface Collection {
  /** The object's id in snapshots. */
  id: number;
  /** In the latest snapshot. */
  node: number;
  /** The series below have a member for each snapshot, and holes where it wasn't seen or measured. */
  storeBytes: number[];
  references: number[];
  lengths: number[];
  /** The last snapshot that found it new and worth a look, or longer, or with a larger store. */
  lastStirred: number;
  /** Which are asked about first: 2 if it was seen to grow, 1 if it looks as if it has, 0 for what may be a table. */
  priority: number;
}

/** What an array gets on its first `push`, and what an empty Map has. */
export const LEAST_STORE_BYTES = 152;
const MOST_FOLLOWED = 20_000;
/** Each question makes V8 walk the whole heap, so few are asked, and only about collections that stirred lately. */
const MOST_MEASURED = 8;
const QUIET_SNAPSHOTS = 3;
/** A store with fewer references than one in this many bytes holds mostly numbers. */
const BYTES_PER_REFERENCE = 256;

function stir(collection: Collection, index: number): void {
  collection.lastStirred = index;
  collection.priority = 2;
}

/** Whether pushing onto an empty array leads to a store of this size. V8 adds half, and 16 more, each time. */
function isSizeAfterPushes(bytes: number): boolean {
  let capacity = 0;
  while (16 + 8 * capacity < bytes) capacity += 1 + ((capacity + 1) >> 1) + 16;
  return 16 + 8 * capacity === bytes;
}

export class CollectionLog {
  #byId = new Map<number, Collection>();

  values(): Iterable<Collection> {
    return this.#byId.values();
  }

  /** Follows the largest collections of snapshot `index`, given by node, and forgets those that are gone. */
  add(index: number, graph: HeapGraph, storeBytes: Map<number, number>): void {
    const contentsOf = contentsLister(graph);
    const byId = new Map<number, Collection>();
    const leastBytes = Float64Array.from(storeBytes.values()).sort().at(-MOST_FOLLOWED) ?? 0;
    // They stay in the order in which they were reached, which puts the program's own variables first.
    for (const [node, bytes] of storeBytes) {
      if (bytes < leastBytes || (bytes === leastBytes && byId.size >= MOST_FOLLOWED)) continue;
      const id = graph.nodeId[node];
      let collection = this.#byId.get(id);
      if (!collection) {
        // One that is filling now may not outgrow its store for a long time.
        const name = nameOfNode(graph, node);
        const isTable = /^(?:Map|Set)$/.test(name) && bytes > LEAST_STORE_BYTES;
        const lastStirred = name === "Array" || isTable ? index : -Infinity;
        const priority = Number(isTable || isSizeAfterPushes(bytes));
        collection = { id, node, storeBytes: [], references: [], lengths: [], lastStirred, priority };
      }
      if (bytes > collection.storeBytes[index - 1]) stir(collection, index);
      collection.node = node;
      collection.storeBytes[index] = bytes;
      collection.references[index] = contentsOf(node).length;
      byId.set(id, collection);
    }
    this.#byId = byId;
  }

  /** The ids of the collections whose length the program should be asked for. */
  chooseToMeasure(index: number): number[] {
    const isWorthAsking = ({ references, storeBytes, lastStirred }: Collection): boolean =>
      storeBytes[index - 1] !== undefined &&
      index - lastStirred <= QUIET_SNAPSHOTS &&
      references[index] < storeBytes[index] / BYTES_PER_REFERENCE;
    return [...this.#byId.values()]
      .filter(isWorthAsking)
      .sort((a, b) => b.priority - a.priority)
      .slice(0, MOST_MEASURED)
      .map(({ id }) => id);
  }

  setLength(index: number, id: number, length: number): void {
    const collection = this.#byId.get(id);
    if (!collection) return;
    if (length > collection.lengths[index - 1]) stir(collection, index);
    collection.lengths[index] = length;
  }
}
