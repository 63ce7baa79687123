// Starting a run, joining one, and knowing whose job it is to finish it.
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { readVariable } from "./environment.ts";
import { FINISHED_FILE, makeRunFolder, makeRunId, outDirOf, type Run } from "./folder.ts";
import { isAlive } from "./liveness.ts";
import {
  createAnnouncement,
  createManifest,
  readManifest,
  restoreManifest,
  type RunDescription,
  type RunManifest,
} from "./manifest.ts";

/** Makes the run's folder, for `ownerPid` to finish, if it isn't there. */
export function joinRun(outDir: string, id: string, description: RunDescription, ownerPid: number = process.pid): Run {
  const run = makeRunFolder(outDir, id);
  createManifest(run.path, description, ownerPid);
  return run;
}

/** Starts a run that this process owns. Others join it through `TICKFLAME_OUT` and `TICKFLAME_RUN`. */
export function startRun(outDir: string, description: RunDescription): Run {
  return joinRun(outDir, makeRunId(Date.now(), Math.random().toString(36).slice(2, 6)), description);
}

/** Makes a run the folder's latest before anything is recorded, in case nothing ever is. It gets no owner yet. */
export function announceRun(outDir: string, id: string, description: RunDescription): void {
  createAnnouncement(makeRunFolder(outDir, id).path, description);
}

/** Makes a run's folder again, after the program has deleted it. */
export function restoreRun(runPath: string, manifest: Partial<RunManifest>): void {
  makeRunFolder(path.dirname(path.dirname(runPath)), path.basename(runPath));
  restoreManifest(runPath, manifest);
}

/** Whether another process has yet to finish this run. */
export function isLeftToOwner(runPath: string): boolean {
  const manifest = readManifest(runPath);
  // The wrapper's manifest has been deleted, or this process may no longer read it.
  const isWrapped = path.dirname(readVariable("loadLog") ?? "") === outDirOf(runPath);
  if (isWrapped && !manifest.supervised) return true;
  return manifest.pid !== process.pid && isAlive(manifest) && !existsSync(path.join(runPath, FINISHED_FILE));
}

/** The id of the run that a living process started by itself in this folder, and has yet to finish. */
export function runStartedBy(outDir: string, pid: number): string | undefined {
  const runs = path.join(outDir, "runs");
  const ids = existsSync(runs) ? Array.from(readdirSync(runs)) : [];
  return ids.find((id) => id.endsWith(`-${pid}`) && isLeftToOwner(path.join(runs, id)));
}
