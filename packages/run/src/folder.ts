// The output folder and its runs. A run's folder holds `run.json`, its threads' files, and `finished.json` once the
// top-level files have been written from it.
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import { readVariable } from "./environment.ts";
import { createText, readJson } from "./files.ts";
import { identifyProcess, isAlive, type ProcessIdentity } from "./liveness.ts";

export interface RunDescription {
  command: string[];
  root: string | null;
}

/** `run.json`. Whoever creates it owns the run, and finishes it. */
export interface RunManifest extends RunDescription, ProcessIdentity {
  format: 1;
  startedAtMs: number;
}

export interface Run {
  id: string;
  path: string;
}

export const FINISHED_FILE = "finished.json";
const MANIFEST_FILE = "run.json";

export const DEFAULT_OUT_DIR = ".tickflame";

/** The output folder as the user knows it, where no flag names one. */
export function givenOutDir(): string {
  return readVariable("out") ?? DEFAULT_OUT_DIR;
}

/** Ids sort by time. */
export function makeRunId(startedAtMs: number, suffix: string): string {
  const [day, time] = new Date(startedAtMs).toISOString().replace(/[-:Z]/g, "").split("T");
  return `${day}-${time.replace(".", "-")}-${suffix}`;
}

/** Makes the run's folder, for `ownerPid` to finish, if it isn't there. */
export function joinRun(
  outDir: string,
  givenId: string,
  description: RunDescription,
  ownerPid: number = process.pid,
): Run {
  const id = givenId.replace(/[^\p{L}\p{N}_.-]|^\./gu, "_");
  const runPath = path.resolve(outDir, "runs", id);
  // An output folder that has the user's own files in it must not be hidden from git as a whole.
  const ours = !existsSync(outDir) || readdirSync(outDir).length === 0;
  mkdirSync(runPath, { recursive: true });
  const ignoresAll = "*\n";
  const ignored = statSync(path.join(outDir, ".gitignore"), { throwIfNoEntry: false })?.size === ignoresAll.length;
  if (!ignored) createText(path.join(outDir, ours ? "" : "runs", ".gitignore"), ignoresAll);
  const manifest: RunManifest = {
    format: 1,
    ...description,
    startedAtMs: Date.now(),
    ...identifyProcess(ownerPid),
  };
  createText(path.join(runPath, MANIFEST_FILE), `${JSON.stringify(manifest)}\n`);
  return { id, path: runPath };
}

/** Starts a run that this process owns. Others join it through `TICKFLAME_OUT` and `TICKFLAME_RUN`. */
export function startRun(outDir: string, description: RunDescription): Run {
  return joinRun(outDir, makeRunId(Date.now(), Math.random().toString(36).slice(2, 6)), description);
}

export function readManifest(runPath: string): Partial<RunManifest> {
  return readJson<RunManifest>(path.join(runPath, MANIFEST_FILE)) ?? {};
}

/** Whether another process has yet to finish this run. */
export function isLeftToOwner(runPath: string): boolean {
  const manifest = readManifest(runPath);
  return manifest.pid !== process.pid && isAlive(manifest) && !existsSync(path.join(runPath, FINISHED_FILE));
}

/** The id of the run that a living process started by itself in this folder, and has yet to finish. */
export function runStartedBy(outDir: string, pid: number): string | undefined {
  const runs = path.join(outDir, "runs");
  const ids = existsSync(runs) ? Array.from(readdirSync(runs)) : [];
  return ids.find((id) => id.endsWith(`-${pid}`) && isLeftToOwner(path.join(runs, id)));
}

export function outDirOf(runPath: string): string | undefined {
  const runs = path.dirname(runPath);
  return path.basename(runs) === "runs" ? path.dirname(runs) : undefined;
}

export function latestRun(outDir: string): string | undefined {
  const runs = path.join(outDir, "runs");
  let latest: { runPath: string; startedAtMs: number } | undefined;
  for (const name of Array.from(readdirSync(runs)).sort()) {
    const runPath = path.join(runs, name);
    if (!statSync(runPath, { throwIfNoEntry: false })?.isDirectory()) continue;
    const startedAtMs = Number(readManifest(runPath).startedAtMs ?? 0);
    if (!latest || startedAtMs >= latest.startedAtMs) latest = { runPath, startedAtMs };
  }
  return latest?.runPath;
}

/** Resolves what a user calls RUN: an output folder, one run's folder, or a recording in one file. */
export function locateRun(given: string): string {
  const target = path.resolve(given);
  if (!existsSync(target)) {
    throw new TickflameError(`There is no recording at ${given}. Make one with: tickflame run -- node YOUR_SCRIPT`);
  }
  if (!existsSync(path.join(target, "runs"))) return target;
  const latest = latestRun(target);
  if (!latest) throw new TickflameError(`${given} holds no runs. Make one with: tickflame run -- node YOUR_SCRIPT`);
  return latest;
}

/** The journals of a run, in groups that share a time base: one, or one for each part of a merged run. */
export function listJournals(runPath: string): string[][] {
  if (!statSync(runPath).isDirectory()) return [[runPath]];
  const names = Array.from(readdirSync(runPath)).sort();
  const own = names.filter((name) => name.endsWith(".journal")).map((name) => path.join(runPath, name));
  const parts = names.filter((name) => /^part-\d+$/.test(name)).sort((a, b) => Number(a.slice(5)) - Number(b.slice(5)));
  return [own, ...parts.flatMap((name) => listJournals(path.join(runPath, name)))].filter((group) => group.length > 0);
}
