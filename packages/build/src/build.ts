// `instrument`: brings an output folder up to date with its sources.
import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import { findRoot } from "@tickflame/run";
import { resolveSelection, type SelectionOptions } from "@tickflame/transform/selection";
import { carriedItems } from "./carry.ts";
import { linkDependencies } from "./dependency-links.ts";
import { EditKeeper } from "./edits.ts";
import { type Item, ItemLister } from "./items.ts";
import type { Entry } from "./manifest.ts";
import { openOutputFolder } from "./output-folder.ts";
import { findSource, readSourceTree } from "./source-tree.ts";
import { forgetStale } from "./staleness.ts";
import { sourceStamp } from "./stamps.ts";
import { type BuildSummary, summarize } from "./summary.ts";
import { Updater } from "./updater.ts";

export interface BuildOptions {
  sources: string[];
  out: string;
  selection: SelectionOptions;
  /** tickflame's own `dist/`, which has the runtime and the worker. */
  distFolder: string;
  onNote(text: string): void;
  /** Called with none done only at the start of a build that is sure to be long. */
  onProgress(done: number, total: number): void;
}

/** The packages that name no type, but hold TypeScript that awaits at its top level, as only an ES module can. */
function findModuleScopes(items: Map<string, Item>, entries: Map<string, Entry>): Set<string> {
  const awaiting = [...items.values()].filter(({ output }) => entries.get(output)?.result?.needsModule);
  return new Set(awaiting.flatMap((item) => (item.kind === "code" && item.typelessScope ? [item.typelessScope] : [])));
}

/** Throws a `TickflameError` before writing anything if the sources, the output or the selection are refused. */
export async function buildInstrumented(options: BuildOptions): Promise<BuildSummary> {
  const sources = options.sources.map(findSource);
  const folder = openOutputFolder(options.out, sources);
  const named = sources.map(({ real }) => real);
  const selectionOptions = { ...options.selection, root: findRoot(options.selection.root) };
  const warnings: string[] = [];
  const selection = resolveSelection(selectionOptions, { sources: named, onNote: (text) => warnings.push(text) });
  const namesDependencies = [options.selection.include ?? []].flat().some((glob) => glob.includes("node_modules"));
  const tree = readSourceTree(sources, folder.path, namesDependencies);
  linkDependencies(tree, sources);
  tree.notes.forEach(options.onNote);

  const { manifest } = folder;
  const workerFile = path.join(options.distFolder, "instrument-worker.cjs");
  const lister = new ItemLister(tree, selection, sourceStamp(workerFile));
  const layout = { out: tree.out, base: tree.base, outputs: tree.outputs };
  const context = {
    layout,
    options: selectionOptions,
    entries: selection.patterns?.entries,
    sources: named,
    hasTypeScript: lister.hasTypeScript,
  };
  const editWarnings: string[] = [];
  const edits = new EditKeeper(folder, (text) => editWarnings.push(text));
  const updater = new Updater(folder, tree, edits, async (tasks) => {
    const { transformOnAllCores } = await import("./threads.ts");
    return transformOnAllCores(workerFile, context, tasks, (done) => options.onProgress(done, tasks.length));
  });
  async function pass(): Promise<Map<string, Item>> {
    lister.moduleScopes = new Set(manifest.moduleScopes);
    const items = lister.listSources(path.join(options.distFolder, "runtime"));
    forgetStale(layout, manifest, items);
    await updater.update(items, [...items.values()], false);
    for (const added of carriedItems(tree, lister, manifest.entries, items)) await updater.update(items, added, true);
    return items;
  }

  try {
    let items = await pass();
    // Which packages need ES modules shows only in compiling them, so a change in that takes a second pass.
    const moduleScopes = [...findModuleScopes(items, manifest.entries)].sort();
    if (moduleScopes.join() !== manifest.moduleScopes.join()) {
      manifest.moduleScopes = moduleScopes;
      items = await pass();
    }
    updater.finish(items);
    edits.settle();
    warnings.push(...editWarnings);
    return summarize({ tree, selection, items, entries: manifest.entries, transformed: updater.transformed, warnings });
  } catch (error) {
    edits.settle();
    editWarnings.forEach(options.onNote);
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new TickflameError(`Cannot write to --out "${options.out}": ${error.message}. Mend that, and build again.`);
  }
}
