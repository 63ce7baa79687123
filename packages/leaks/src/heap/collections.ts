// An array or Map of numbers leaves no objects to count, and its store grows in rare, large steps. So its entries are
// followed instead: from the snapshot where they are references, and by asking the program where they are not.

export interface Collection {
  /** The object's id in snapshots. */
  id: number;
  /** In the latest snapshot. */
  node: number;
  /** The series below have a member for each snapshot, and holes where it wasn't seen or measured. */
  storeBytes: number[];
  references: number[];
  lengths: number[];
  hasGrown: boolean;
}

/** What an array gets on its first `push`. */
export const LEAST_STORE_BYTES = 152;
const MOST_FOLLOWED = 20_000;
/** Each question makes V8 walk the whole heap. */
const MOST_MEASURED = 12;
const STEADY_MEASUREMENTS = 4;

export interface SeenCollection {
  id: number;
  node: number;
  storeBytes: number;
  references: number;
}

export class CollectionLog {
  #byId = new Map<number, Collection>();

  values(): Iterable<Collection> {
    return this.#byId.values();
  }

  /** Follows the largest collections of snapshot `index`, and forgets those that are gone. */
  add(index: number, seen: SeenCollection[]): void {
    const followed = seen.sort((a, b) => b.storeBytes - a.storeBytes).slice(0, MOST_FOLLOWED);
    const byId = new Map<number, Collection>();
    for (const { id, node, storeBytes, references } of followed) {
      const collection = this.#byId.get(id) ?? {
        id,
        node,
        storeBytes: [],
        references: [],
        lengths: [],
        hasGrown: false,
      };
      collection.node = node;
      collection.hasGrown ||= storeBytes > collection.storeBytes[index - 1];
      collection.storeBytes[index] = storeBytes;
      collection.references[index] = references;
      byId.set(id, collection);
    }
    this.#byId = byId;
  }

  /** The ids of the collections whose length the program should be asked for. */
  chooseToMeasure(index: number): number[] {
    const isSteady = ({ lengths }: Collection): boolean => {
      const measured = lengths.filter(() => true).slice(-STEADY_MEASUREMENTS);
      return measured.length === STEADY_MEASUREMENTS && new Set(measured).size === 1;
    };
    return [...this.#byId.values()]
      .filter((collection) => isMostlyNumbers(collection, index) && (collection.hasGrown || !isSteady(collection)))
      .sort((a, b) => Number(b.hasGrown) - Number(a.hasGrown))
      .slice(0, MOST_MEASURED)
      .map(({ id }) => id);
  }

  setLength(index: number, id: number, length: number): void {
    const collection = this.#byId.get(id);
    if (collection) collection.lengths[index] = length;
  }
}

function isMostlyNumbers({ references, storeBytes, hasGrown }: Collection, index: number): boolean {
  return references[index] === 0 || (hasGrown && references[index] < storeBytes[index] / 256);
}
