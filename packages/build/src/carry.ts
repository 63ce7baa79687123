// Brings in the files that the sources import from elsewhere, and those that they import in turn.
import path from "node:path";
import type { Item, ItemLister } from "./items.ts";
import { carriedOutput } from "./layout.ts";
import type { Entry } from "./manifest.ts";
import type { SourceTree } from "./source-tree.ts";
import { isCurrent } from "./staleness.ts";
import { sourceStamp } from "./stamps.ts";

/** Adds to `items`, and yields each round's additions. They must be built before the next, which reads their imports. */
export function* carriedItems(
  tree: SourceTree,
  lister: ItemLister,
  entries: Map<string, Entry>,
  items: Map<string, Item>,
): Generator<Item[]> {
  for (let importers = [...items.keys()]; importers.length > 0;) {
    const found = new Map<string, Item>();
    for (const file of importers.flatMap((output) => entries.get(output)?.result?.carries ?? [])) {
      const output = carriedOutput(tree.base, file);
      if (!items.has(output) && !found.has(output)) lister.addFile(found, file, output);
    }
    for (const { source, result } of importers.map((output) => entries.get(output) ?? {})) {
      if (!source || !result?.keepsItsName) continue;
      const compiled = tree.outputs.get(source) ?? carriedOutput(tree.base, source);
      const output = path.posix.join(compiled, "..", path.basename(source));
      found.set(output, { kind: "copy", source, output, madeFrom: sourceStamp(source) });
    }
    const added = [...found.values()].filter(({ output }) => !items.has(output));
    for (const item of added) {
      items.set(item.output, item);
      const entry = entries.get(item.output);
      if (entry && !isCurrent(item, entry, tree.out)) entry.madeFrom = undefined;
    }
    if (added.length > 0) yield added;
    importers = added.map(({ output }) => output);
  }
}
