// The output folder and its runs. A run's folder holds `run.json`, `ledger.log`, its threads' files, and
// `finished.json` once the top-level files have been written from it.
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import { readVariable } from "./environment.ts";
import { createText } from "./files.ts";
import { describeStoredRun } from "./manifest.ts";

export interface Run {
  id: string;
  path: string;
}

export const FINISHED_FILE = "finished.json";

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

const isUnused = (folder: string): boolean => !existsSync(folder) || readdirSync(folder).length === 0;

/** Where the run is, or would be. */
export function placeRun(outDir: string, givenId: string): Run {
  const id = givenId.replace(/[^\p{L}\p{N}_.-]|^\./gu, "_");
  return { id, path: path.join(path.resolve(outDir, "runs"), id) };
}

export function makeRunFolder(outDir: string, givenId: string): Run {
  const { id, path: runPath } = placeRun(outDir, givenId);
  const runs = path.dirname(runPath);
  // A folder that has the user's own files in it must not be hidden from git.
  const ours = [outDir, runs].find(isUnused);
  mkdirSync(runPath, { recursive: true });
  const ignoresAll = "*\n";
  const ignored = statSync(path.join(outDir, ".gitignore"), { throwIfNoEntry: false })?.size === ignoresAll.length;
  if (!ignored && !existsSync(path.join(runs, ".gitignore"))) {
    createText(path.join(ours ?? runPath, ".gitignore"), ignoresAll);
  }
  return { id, path: runPath };
}

export function outDirOf(runPath: string): string | undefined {
  const runs = path.dirname(runPath);
  return path.basename(runs) === "runs" ? path.dirname(runs) : undefined;
}

/** Where the manifest is lost, the id tells, so that the run before isn't taken for the latest. */
function startOf(runPath: string): number {
  const time = /^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)-(\d{3})-.*/;
  const fromId = (): number => Date.parse(path.basename(runPath).replace(time, "$1-$2-$3T$4:$5:$6.$7Z"));
  return Number(describeStoredRun(runPath).startedAtMs) || (time.test(path.basename(runPath)) && fromId()) || 0;
}

/** The folders of the runs, in the order that they started. */
export function listRuns(outDir: string): string[] {
  const runs = path.join(outDir, "runs");
  return Array.from(existsSync(runs) ? readdirSync(runs) : [])
    .sort()
    .map((name) => path.join(runs, name))
    .filter((runPath) => statSync(runPath, { throwIfNoEntry: false })?.isDirectory())
    .map((runPath) => ({ runPath, startedAtMs: startOf(runPath) }))
    .sort((a, b) => a.startedAtMs - b.startedAtMs)
    .map(({ runPath }) => runPath);
}

export function latestRun(outDir: string): string | undefined {
  return listRuns(outDir).at(-1);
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
