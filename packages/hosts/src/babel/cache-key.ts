// Jest keys its cache by the JSON of Babel's config, and doesn't call a plugin to learn what else that reads. A plugin
// has a `toJSON`, but isn't shown its options there. So each list that it is ever given is noted on disk, and the key
// covers them all: whatever is in the cache was made by a call that had noted its lists.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { createText, findRoot } from "@tickflame/run";
import { listMadeByThisRun } from "../test-run.ts";

const digest = (content: string | Buffer): string => createHash("sha256").update(content).digest("hex").slice(0, 32);

/** Found as the plugin loads, because tests change directory. */
const startFolder = process.cwd();
const root = findRoot();
const dependencies = path.join(root, "node_modules");
const notesFolder = path.join(dependencies, ".cache/tickflame/lists");
let ownDigest: string | undefined;
let hasUnnotedList = false;

export function noteLists(lists: string[]): void {
  try {
    // Where there is no node_modules, none is made.
    fs.statSync(dependencies);
    fs.mkdirSync(notesFolder, { recursive: true });
    // Keys from before the notes were deleted must never come back.
    createText(path.join(notesFolder, "generation"), randomUUID());
    for (const list of lists) createText(path.join(notesFolder, `${digest(list)}.list`), list);
  } catch {
    hasUnnotedList = true;
  }
}

function stateOf(note: string): string {
  const text = fs.readFileSync(path.join(notesFolder, note), "utf8");
  const isList = note.endsWith(".list") && fs.existsSync(text);
  return `${note} ${text} ${isList ? digest(fs.readFileSync(text)) : ""}`;
}

/** Changes with everything that the output depends on, other than the source and the config. */
export function cacheKey(): string {
  try {
    ownDigest ??= digest(fs.readFileSync(__filename));
    const states = fs.readdirSync(notesFolder).sort().map(stateOf);
    const inputs = [ownDigest, startFolder, root, listMadeByThisRun(), states];
    if (states.length > 0 && !hasUnnotedList) return digest(JSON.stringify(inputs));
  } catch {
    // Nothing has been noted yet.
  }
  return randomUUID();
}
