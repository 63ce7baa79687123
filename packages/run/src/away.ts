// A run that is recorded in a temporary folder, where a file watcher of the project doesn't see it grow. Its own folder
// has a pointer, so the recording is found while it runs and after the wrapper has been killed.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { printable, TickflameError } from "@tickflame/profile";
import { createText, readJson, replaceFile } from "./files.ts";
import { FINISHED_FILE, listJournals, locateRun, placeRun, type Run } from "./folder.ts";
import { joinRun } from "./join.ts";
import { LEDGER_FILE } from "./ledger.ts";
import { identifyProcess, isAlive } from "./liveness.ts";
import { MANIFEST_FILE, readManifest, type RunDescription } from "./manifest.ts";
import { isAwaited } from "./outcome.ts";

const POINTER_FILE = "away.json";
const PREFIX = "tickflame-away-";

export const isInside = (folder: string, file: string): boolean =>
  path.join(file, path.sep).startsWith(path.join(folder, path.sep));

/** A new folder, outside the watched ones if the system has such a place. */
export function makeAwayFolder(watched: string[]): string {
  const places = [os.tmpdir(), "/tmp", "/var/tmp"].filter(fs.existsSync).map((place) => fs.realpathSync(place));
  const unseen = places.find((place) => !watched.some((folder) => isInside(folder, place)));
  return fs.mkdtempSync(path.join(unseen ?? os.tmpdir(), PREFIX));
}

/** Returns the output folder that the command is to be given, or undefined if no temporary one can be made. */
export function sendAway(run: Run, description: RunDescription, watched: string[]): string | undefined {
  let outDir: string;
  try {
    outDir = makeAwayFolder(watched);
    joinRun(outDir, run.id, description);
  } catch {
    // A container may have only its volumes to write to.
    return undefined;
  }
  createText(path.join(run.path, POINTER_FILE), `${JSON.stringify({ outDir })}\n`);
  return outDir;
}

/** A recording may come from anywhere, and what this names gets deleted. */
function readPointer(runPath: string): string | undefined {
  const outDir = readJson<{ outDir?: unknown }>(path.join(runPath, POINTER_FILE))?.outDir;
  return typeof outDir === "string" && path.basename(outDir).startsWith(PREFIX) ? outDir : undefined;
}

/** Does nothing for a run that was never away. A process that is still writing keeps its folder, for a later call. */
export function bringHome(runPath: string, outDir: string | undefined = readPointer(runPath)): void {
  const from = outDir && placeRun(outDir, path.basename(runPath)).path;
  if (!outDir || !from || !fs.existsSync(from)) return;
  // A snapshot before its journal, which must have all that the snapshot speaks of.
  const names = fs.readdirSync(from).sort().reverse();
  const isInUse = names.some((name) => name.endsWith(".journal") && isAlive(identifyProcess(parseInt(name))));
  for (const name of names.filter((one) => ![MANIFEST_FILE, FINISHED_FILE].includes(one) && !one.endsWith(".tmp"))) {
    const [source, target] = [path.join(from, name), path.join(runPath, name)];
    if (name === LEDGER_FILE) fs.appendFileSync(target, fs.readFileSync(source));
    else replaceFile(target, (write) => write(fs.readFileSync(source)));
  }
  if (isInUse) return;
  // The watcher of a wrapper that was killed may start the program again, which makes the folder anew.
  if (readManifest(runPath).outcome !== undefined) fs.rmSync(path.join(runPath, POINTER_FILE), { force: true });
  fs.rmSync(outDir, { recursive: true, force: true });
}

/** `locateRun` for a reader. While the command runs, nothing is written where its watcher looks. */
export function reachRun(given: string): string {
  const runPath = locateRun(given);
  const outDir = readPointer(runPath);
  if (outDir && isAwaited(readManifest(runPath))) return placeRun(outDir, path.basename(runPath)).path;
  const isGone = outDir !== undefined && !fs.existsSync(outDir);
  if (isGone && listJournals(runPath).length === 0) {
    throw new TickflameError(
      `Run ${runPath} was kept from a file watcher in ${printable(outDir)}, which isn't there. tickflame was killed ` +
        `before it moved the recording. Where that can happen, as in a container, set TMPDIR to a folder that lasts.`,
    );
  }
  bringHome(runPath);
  return runPath;
}
