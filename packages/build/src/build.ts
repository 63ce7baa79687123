// `instrument`: brings an output folder up to date with its sources.
import fs from "node:fs";
import path from "node:path";
import { messageOf, TickflameError } from "@tickflame/profile";
import { findRoot } from "@tickflame/run";
import { resolveSelection, type SelectionOptions } from "@tickflame/transform/selection";
import { linkDependencies } from "./dependency-links.ts";
import { ItemLister } from "./items.ts";
import type { CodeItem, Item } from "./items.ts";
import { carriedOutput } from "./layout.ts";
import { outputStamp, sourceStamp, writeManifest } from "./manifest.ts";
import type { Entry } from "./manifest.ts";
import { checkFree, openOutputFolder, removeFolders, removeOutputs } from "./output-folder.ts";
import type { OutputFolder } from "./output-folder.ts";
import { findSource, readSourceTree } from "./source-tree.ts";
import type { SourceTree } from "./source-tree.ts";
import { forgetStale, isCurrent } from "./staleness.ts";
import { summarize } from "./summary.ts";
import type { BuildSummary } from "./summary.ts";
import type { BuildContext } from "./task.ts";
import { copyOutput, linkOutput, writeOutput } from "./write-output.ts";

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

function foldersOf(outputs: Iterable<string>, folders: string[]): Set<string> {
  const all = new Set<string>();
  const add = (folder: string): void => {
    if (folder === "" || all.has(folder)) return;
    // Parents come first, in the order that they can be made.
    add(folder.slice(0, Math.max(0, folder.lastIndexOf("/"))));
    all.add(folder);
  };
  folders.forEach(add);
  for (const output of outputs) add(output.slice(0, Math.max(0, output.lastIndexOf("/"))));
  return all;
}

class Build {
  /** The outputs that this run transformed. */
  readonly transformed = new Set<string>();
  readonly #options: BuildOptions;
  readonly #folder: OutputFolder;
  readonly #tree: SourceTree;
  readonly #context: BuildContext;
  readonly #entries: Map<string, Entry>;
  #hasChanged = false;

  constructor(options: BuildOptions, folder: OutputFolder, tree: SourceTree, context: BuildContext) {
    this.#options = options;
    this.#folder = folder;
    this.#tree = tree;
    this.#context = context;
    this.#entries = folder.manifest.entries;
  }

  #remove(isUnwanted: (output: string, entry: Entry) => boolean, neededFolders: Set<string>): void {
    const { manifest, given } = this.#folder;
    const unwanted = [...this.#entries]
      .filter(([output, entry]) => isUnwanted(output, entry))
      .map(([output]) => output);
    const folderCount = manifest.folders.size;
    for (const kept of removeOutputs(this.#folder, unwanted)) {
      this.#options.onNote(`${path.join(given, kept)} has no source any more, but was edited, so it is kept.`);
    }
    removeFolders(this.#folder, neededFolders);
    this.#hasChanged ||= unwanted.length > 0 || manifest.folders.size !== folderCount;
  }

  #writePlain(item: Exclude<Item, CodeItem>): void {
    const file = path.join(this.#tree.out, item.output);
    if (item.kind === "link") linkOutput(file, item.target);
    else if (item.kind === "text") writeOutput(file, Buffer.from(item.text));
    else {
      try {
        fs.accessSync(item.source, fs.constants.R_OK);
      } catch (error) {
        this.#tree.problems.push(`${path.relative(".", item.source)}: ${messageOf(error)}`);
        return;
      }
      copyOutput(file, item.source);
    }
    Object.assign(this.#entries.get(item.output) as Entry, { madeFrom: item.madeFrom, written: outputStamp(file) });
  }

  async #writeCode(items: Map<string, Item>, code: CodeItem[], maps: Map<string, string>): Promise<void> {
    const { transformOnAllCores } = await import("./threads.ts");
    const tasks = code.map(({ source, output, format, bytes }) => ({
      source,
      output,
      format,
      bytes,
      map: maps.get(output) as string,
    }));
    const onProgress = (done: number): void => this.#options.onProgress(done, tasks.length);
    for (const batch of await transformOnAllCores(workerFile(this.#options), this.#context, tasks, onProgress)) {
      Object.assign(this.#folder.manifest.typeStamps, batch.typeStamps);
      for (const { output, written, hasMap, result } of batch.done) {
        const entry = this.#entries.get(output) as Entry;
        if (!hasMap) fs.rmSync(path.join(this.#tree.out, entry.map as string), { force: true });
        // A file with a fault is tried again each time, since the fault may lie elsewhere, in a tsconfig say.
        const madeFrom = result.problem ? undefined : items.get(output)?.madeFrom;
        Object.assign(entry, { madeFrom, written, result, map: hasMap ? entry.map : undefined });
        this.transformed.add(output);
      }
    }
  }

  /** Writes those of `wanted` that aren't current. `items` is all that the output is known to need. */
  async update(items: Map<string, Item>, wanted: Item[], areCarried: boolean): Promise<void> {
    const { manifest, path: out } = this.#folder;
    const stale = wanted.filter(({ output, madeFrom }) => this.#entries.get(output)?.madeFrom !== madeFrom);
    const folders = foldersOf(items.keys(), this.#tree.folders);
    const newFolders = [...folders].filter((folder) => !manifest.folders.has(folder));
    if (stale.length + newFolders.length === 0) return;

    const code = stale.filter((item) => item.kind === "code");
    const isTaken = (output: string): boolean => items.has(output) || folders.has(output);
    const maps = new Map(
      code.map(({ output }) => [output, isTaken(`${output}.map`) ? `${output}.tickflame.map` : `${output}.map`]),
    );
    checkFree(this.#folder, [...stale.map(({ output }) => output), ...maps.values()], newFolders);
    const carried = [...this.#entries].filter(([, entry]) => entry.carried).map(([output]) => output);
    this.#remove((output, entry) => !items.has(output) && !entry.carried, foldersOf(carried, [...folders]));

    // Everything is claimed before it is written, so that a build that is interrupted can be taken up again.
    for (const { output, source } of stale) {
      const old = this.#entries.get(output);
      const map = maps.get(output);
      if (old?.map && old.map !== map) fs.rmSync(path.join(out, old.map), { force: true });
      this.#entries.set(output, { source, map, carried: areCarried || undefined });
    }
    for (const folder of newFolders) manifest.folders.add(folder);
    writeManifest(out, manifest);
    this.#hasChanged = true;

    for (const folder of newFolders) fs.mkdirSync(path.join(out, folder), { recursive: true });
    for (const item of stale) if (item.kind !== "code") this.#writePlain(item);
    if (code.length > 0) await this.#writeCode(items, code, maps);
  }

  /** Brings in the files that the sources import from elsewhere, and those that they import in turn. */
  async carry(items: Map<string, Item>, lister: ItemLister): Promise<void> {
    for (let importers = [...items.keys()]; importers.length > 0;) {
      const found = new Map<string, Item>();
      for (const file of importers.flatMap((output) => this.#entries.get(output)?.result?.carries ?? [])) {
        const output = carriedOutput(this.#tree.base, file);
        if (!items.has(output) && !found.has(output)) lister.addFile(found, file, output);
      }
      for (const { source, result } of importers.map((output) => this.#entries.get(output) ?? {})) {
        if (!source || !result?.keepsItsName) continue;
        const compiled = this.#tree.outputs.get(source) ?? carriedOutput(this.#tree.base, source);
        const output = path.posix.join(compiled, "..", path.basename(source));
        found.set(output, { kind: "copy", source, output, madeFrom: sourceStamp(source) });
      }
      const added = [...found.values()].filter(({ output }) => !items.has(output));
      for (const item of added) items.set(item.output, item);
      for (const item of added) {
        const entry = this.#entries.get(item.output);
        if (entry && !isCurrent(item, entry, this.#tree.out)) entry.madeFrom = undefined;
      }
      if (added.length > 0) await this.update(items, added, true);
      importers = added.map(({ output }) => output);
    }
  }

  finish(items: Map<string, Item>): void {
    this.#remove((output) => !items.has(output), foldersOf(items.keys(), this.#tree.folders));
    if (this.#hasChanged) writeManifest(this.#tree.out, this.#folder.manifest);
  }
}

function workerFile({ distFolder }: BuildOptions): string {
  return path.join(distFolder, "instrument-worker.cjs");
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
  const lister = new ItemLister(tree, selection, sourceStamp(workerFile(options)));
  const layout = { out: tree.out, base: tree.base, outputs: tree.outputs };
  const context = {
    layout,
    options: selectionOptions,
    entries: selection.patterns?.entries,
    sources: named,
    hasTypeScript: lister.hasTypeScript,
  };
  const build = new Build(options, folder, tree, context);
  async function pass(): Promise<Map<string, Item>> {
    lister.moduleScopes = new Set(manifest.moduleScopes);
    const items = lister.listSources(path.join(options.distFolder, "runtime"));
    forgetStale(layout, manifest, items);
    await build.update(items, [...items.values()], false);
    await build.carry(items, lister);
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
    build.finish(items);
    return summarize({ tree, selection, items, entries: manifest.entries, transformed: build.transformed, warnings });
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new TickflameError(`Cannot write to --out "${options.out}": ${error.message}`);
  }
}
