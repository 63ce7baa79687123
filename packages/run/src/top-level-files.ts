// Where an output folder's trace and lists go. Only a file that tickflame wrote, and nobody has changed, is replaced.
// That is told from the content alone, so it holds in a copied folder, and for the files of earlier releases.
import { existsSync, renameSync, statSync } from "node:fs";
import path from "node:path";
import { isChromeTrace, listOfCandidateDebug } from "@tickflame/profile";
import { readEnds, readText, replaceText } from "./files.ts";
import { DEFAULT_OUT_DIR } from "./folder.ts";

const SIGNATURE_BYTES = 512;

/** What to do with a list of ours that the user has edited. */
export type EditedList = "keep" | "set aside";

export interface Placement {
  outDir: string;
  /** Gets a line for each file that is not where the user would look for it. */
  notes: string[];
}

/** `stem.WORD`, `stem.WORD-2` and so on: the first that suits. */
function firstVariant(stem: string, word: string, suits: (stem: string) => boolean): string {
  for (let number = 1; ; number++) {
    const variant = `${stem}.${word}${number > 1 ? `-${number}` : ""}`;
    if (suits(variant)) return variant;
  }
}

/** Undefined for what can't be read as a file, such as a folder, or a pipe that would block. */
function tryReading<T>(file: string, read: (file: string) => T): T | undefined {
  try {
    return statSync(file).isFile() ? read(file) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * The path at which to write `name`: its own, unless somebody else's file is there.
 *
 * @param isOurs Is given the start and the end of a file.
 */
export function placeFile(name: string, isOurs: (start: string, end: string) => boolean, to: Placement): string {
  const isFree = (file: string): boolean =>
    !existsSync(file) || tryReading(file, () => isOurs(...readEnds(file, SIGNATURE_BYTES))) === true;
  const wanted = path.join(to.outDir, name);
  if (isFree(wanted)) return wanted;
  const extension = path.extname(name);
  const stem = wanted.slice(0, wanted.length - extension.length);
  const file = firstVariant(stem, "tickflame", (variant) => isFree(variant + extension)) + extension;
  to.notes.push(`${wanted} wasn't written by tickflame, and is left as it is. See ${path.basename(file)} instead.`);
  return file;
}

export function placeTrace(to: Placement): string {
  return placeFile("trace.json", isChromeTrace, to);
}

const pairOf = (stem: string): [list: string, debug: string] => [`${stem}.txt`, `${stem}_debug.txt`];

/** A list is as we wrote it if it has the functions of its debug file, and nothing else. */
function inspectPair(stem: string): { changed: string[]; wasOurs: boolean } {
  const files = pairOf(stem);
  const [list, debug] = files.map((file) => tryReading(file, readText));
  const written = debug === undefined ? undefined : listOfCandidateDebug(debug);
  const isIntact = [list !== undefined && list === written?.list, written?.isIntact];
  const changed = files.filter((file, index) => existsSync(file) && !isIntact[index]);
  return { changed, wasOurs: written !== undefined || path.basename(path.dirname(stem)) === DEFAULT_OUT_DIR };
}

function setAside(file: string, notes: string[]): void {
  const kept = `${firstVariant(file.slice(0, -".txt".length), "edited", (stem) => !existsSync(`${stem}.txt`))}.txt`;
  renameSync(file, kept);
  notes.push(`${file} had been edited. Your version is now ${path.basename(kept)}, and this run's takes its place.`);
}

/** Writes a pass's list and its debug file, and returns their paths. */
export function writeLists(
  mode: "survey" | "narrowed",
  texts: [list: string, debug: string],
  edited: EditedList,
  { outDir, notes }: Placement,
): [list: string, debug: string] {
  let stem = path.join(outDir, mode === "survey" ? "candidates" : "candidates_subsequent");
  const { changed, wasOurs } = inspectPair(stem);
  if (wasOurs && edited === "set aside") {
    for (const file of changed) setAside(file, notes);
  } else if (changed.length > 0) {
    stem = firstVariant(stem, "tickflame", (variant) => inspectPair(variant).changed.length === 0);
    const why = wasOurs ? "has been edited" : "wasn't written by tickflame";
    notes.push(`${changed[0]} ${why}, and is left as it is. This run's list is ${path.basename(stem)}.txt.`);
  }
  const files = pairOf(stem);
  files.forEach((file, index) => replaceText(file, texts[index]));
  return files;
}
