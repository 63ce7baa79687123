// Guards the output folder: nothing is replaced or deleted there unless the manifest says that tickflame wrote it.
import fs from "node:fs";
import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import { DEFAULT_OUT_DIR } from "@tickflame/run";
import { RUNTIME_FOLDER } from "@tickflame/transform/selection";
import { isInside } from "./layout.ts";
import { emptyManifest, isManifestDraft, MANIFEST, parseManifest } from "./manifest.ts";
import type { Manifest } from "./manifest.ts";
import type { Source } from "./source-tree.ts";

export interface OutputFolder {
  /** Real and absolute. */
  path: string;
  given: string;
  manifest: Manifest;
  wasEmpty: boolean;
}

/** The real path of something that may not exist yet. */
function realPathAhead(file: string): string {
  if (fs.existsSync(file) || file === path.dirname(file)) return fs.realpathSync.native(file);
  return path.join(realPathAhead(path.dirname(file)), path.basename(file));
}

function refusal(given: string, problem: string): Error {
  return new TickflameError(`Refusing --out "${given}": ${problem}`);
}

function holdsNothing(out: string): boolean {
  return fs.readdirSync(out, { withFileTypes: true }).every(
    (entry) =>
      // A recording made from inside the folder outlives `rm -r build/*`.
      entry.name === DEFAULT_OUT_DIR ||
      // The first build got no further, as on a full disk.
      (entry.name === RUNTIME_FOLDER &&
        entry.isDirectory() &&
        fs.readdirSync(path.join(out, entry.name)).every(isManifestDraft)),
  );
}

/** Checks `--out`, and writes nothing. */
export function openOutputFolder(given: string, sources: Source[]): OutputFolder {
  const advice = "Choose a new or empty folder.";
  if (given.trim() === "") throw refusal(given, `it has no name. ${advice}`);
  const out = realPathAhead(path.resolve(given));
  for (const source of sources) {
    const relation = out === source.real ? "is" : "contains";
    if (isInside(out, source.real)) throw refusal(given, `it ${relation} the source ${source.given}. ${advice}`);
  }
  const exists = fs.existsSync(out);
  if (exists && !fs.statSync(out).isDirectory()) throw refusal(given, `it is a file, not a folder. ${advice}`);
  if (!exists || holdsNothing(out)) return { path: out, given, manifest: emptyManifest(), wasEmpty: true };

  const file = path.join(out, MANIFEST);
  if (!fs.existsSync(file)) throw refusal(given, `it is not empty, and tickflame didn't make it. ${advice}`);
  const manifest = parseManifest(fs.readFileSync(file, "utf8"));
  if (!manifest) throw refusal(given, `its ${MANIFEST} is damaged. Delete the folder, or choose another.`);
  const folder = { path: out, given, manifest, wasEmpty: false };
  for (const output of manifest.folders) {
    const stats = fs.lstatSync(path.join(out, output), { throwIfNoEntry: false });
    // Through a link, a write or a deletion would land somewhere else.
    if (stats && !stats.isDirectory()) throw inTheWay(folder, output);
    if (!stats) manifest.folders.delete(output);
  }
  return folder;
}

function inTheWay(folder: OutputFolder, output: string): Error {
  return refusal(folder.given, `tickflame didn't write its ${output}, which is in the way. Move that elsewhere.`);
}

/** Throws if something that tickflame didn't write stands where one of these files or folders must go. */
export function checkFree(folder: OutputFolder, files: string[], folders: string[]): void {
  if (folder.wasEmpty) return;
  const { entries } = folder.manifest;
  const owned = new Set([...entries].flatMap(([output, { map }]) => (map ? [output, map] : [output])));
  const statsOf = (output: string): fs.Stats | undefined => {
    const parent = path.posix.dirname(output);
    // Below a file or a link that is about to become a folder there is nothing yet.
    if (parent !== "." && !statsOf(parent)?.isDirectory()) return undefined;
    return fs.lstatSync(path.join(folder.path, output), { throwIfNoEntry: false });
  };
  const isOwn = (output: string): boolean =>
    owned.has(output) ||
    (folder.manifest.folders.has(output) &&
      fs.readdirSync(path.join(folder.path, output)).every((name) => isOwn(`${output}/${name}`)));
  const blocked =
    folders.find((output) => !owned.has(output) && statsOf(output)?.isDirectory() === false) ??
    files.find((output) => !isOwn(output) && statsOf(output));
  if (blocked) throw inTheWay(folder, blocked);
}

/** Deletes the folders that tickflame made and no longer needs, if they are empty. */
export function removeFolders({ path: out, manifest }: OutputFolder, needed: Set<string>): void {
  const unneeded = [...manifest.folders].filter((output) => !needed.has(output));
  for (const output of unneeded.sort((a, b) => b.length - a.length)) {
    if (fs.readdirSync(path.join(out, output)).length > 0) continue;
    fs.rmdirSync(path.join(out, output));
    manifest.folders.delete(output);
  }
}
