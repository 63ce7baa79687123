// Writes and deletes outputs, and keeps the manifest in step.
import fs from "node:fs";
import path from "node:path";
import { messageOf } from "@tickflame/profile";
import type { EditKeeper } from "./edits.ts";
import type { CodeItem, Item } from "./items.ts";
import { type Entry, writeManifest } from "./manifest.ts";
import { checkFree, type OutputFolder, removeFolders } from "./output-folder.ts";
import type { SourceTree } from "./source-tree.ts";
import { outputDigest, outputStamp } from "./stamps.ts";
import type { BatchResult, Task } from "./task.ts";
import { copyOutput, linkOutput, writeOutput } from "./write-output.ts";

type Transform = (tasks: Task[]) => Promise<BatchResult[]>;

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

export class Updater {
  /** The outputs that this run transformed. */
  readonly transformed = new Set<string>();
  readonly #folder: OutputFolder;
  readonly #tree: SourceTree;
  readonly #edits: EditKeeper;
  readonly #transform: Transform;
  readonly #entries: Map<string, Entry>;
  #hasChanged = false;

  constructor(folder: OutputFolder, tree: SourceTree, edits: EditKeeper, transform: Transform) {
    this.#folder = folder;
    this.#tree = tree;
    this.#edits = edits;
    this.#transform = transform;
    this.#entries = folder.manifest.entries;
  }

  #remove(isUnwanted: (output: string, entry: Entry) => boolean, neededFolders: Set<string>): void {
    const { manifest } = this.#folder;
    const unwanted = [...this.#entries].filter(([output, entry]) => isUnwanted(output, entry));
    const folderCount = manifest.folders.size;
    for (const [output, entry] of unwanted) {
      if (entry.map) this.#edits.remove(entry.map, entry);
      this.#edits.remove(output, entry);
      this.#entries.delete(output);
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
    const made = { madeFrom: item.madeFrom, written: outputStamp(file), digest: outputDigest(file) };
    Object.assign(this.#entries.get(item.output) as Entry, made);
  }

  async #writeCode(items: Map<string, Item>, code: CodeItem[], maps: Map<string, string>): Promise<void> {
    const tasks = code.map(({ source, output, format, bytes }) => ({
      source,
      output,
      format,
      bytes,
      map: maps.get(output) as string,
    }));
    for (const batch of await this.#transform(tasks)) {
      Object.assign(this.#folder.manifest.typeStamps, batch.typeStamps);
      for (const { output, written, digest, mapDigest, result } of batch.done) {
        const entry = this.#entries.get(output) as Entry;
        if (!mapDigest) fs.rmSync(path.join(this.#tree.out, entry.map as string), { force: true });
        // A file with a fault is tried again each time, since the fault may lie elsewhere, in a tsconfig say.
        const madeFrom = result.problem ? undefined : items.get(output)?.madeFrom;
        Object.assign(entry, { madeFrom, written, digest, result, map: mapDigest && entry.map, mapDigest });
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

    for (const { output } of stale) {
      const old = this.#entries.get(output);
      if (old?.map && old.map !== maps.get(output)) this.#edits.remove(old.map, old);
    }
    // Everything is claimed before it is written, so that a build that is interrupted can be taken up again.
    for (const { output, source } of stale) {
      const [old, map] = [this.#entries.get(output), maps.get(output)];
      for (const file of map ? [output, map] : [output]) this.#edits.beforeReplacing(file, old);
      // Until the new ones are known, these tell the files that the build didn't get to.
      const { digest, mapDigest } = old ?? {};
      this.#entries.set(output, { source, map, digest, mapDigest, carried: areCarried || undefined });
    }
    for (const folder of newFolders) manifest.folders.add(folder);
    writeManifest(out, manifest);
    this.#hasChanged = true;

    for (const folder of newFolders) fs.mkdirSync(path.join(out, folder), { recursive: true });
    for (const item of stale) if (item.kind !== "code") this.#writePlain(item);
    if (code.length > 0) await this.#writeCode(items, code, maps);
  }

  finish(items: Map<string, Item>): void {
    this.#remove((output) => !items.has(output), foldersOf(items.keys(), this.#tree.folders));
    if (this.#hasChanged) writeManifest(this.#tree.out, this.#folder.manifest);
  }
}
