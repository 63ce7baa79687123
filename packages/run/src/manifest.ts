// `run.json`: what a run is, who owns it, and how it ended.
import { existsSync } from "node:fs";
import path from "node:path";
import type { FirstPass, RunOutcome } from "@tickflame/profile";
import { createText, readJson, replaceText } from "./files.ts";
import { identifyProcess, type ProcessIdentity } from "./liveness.ts";

/** Digests of what chose the functions to record. They are only compared. */
export interface RunScope {
  /** Of the entries of the lists, or null if nothing narrowed the run. */
  list: string | null;
  /** Of `include` and `exclude`. */
  files: string;
}

export interface RunDescription {
  command: string[];
  root: string | null;
  /** The owner outlives the command and stores its outcome, so a run that has none was cut off. */
  supervised?: true;
  scope?: RunScope;
  /** What every reader of the run must be told. */
  warnings?: string[];
}

/** What a wrapper's summary said that the recording doesn't hold. */
export interface Told {
  wallMs: number;
  warnings: string[];
  /** Why only samples were recorded. */
  note?: string | undefined;
  /** The last lines, which name files and commands. */
  ending: string[];
  /** The path to the run from where those lines hold. */
  runFrom: string;
}

/** Whoever creates it owns the run, and finishes it. Only the owner changes it. */
export interface RunManifest extends RunDescription, ProcessIdentity {
  format: 1;
  startedAtMs: number;
  /** The owner's parent, whose other children may share the run. */
  parentPid?: number;
  /** Null in a merge of runs whose ends nobody saw. */
  outcome?: RunOutcome | null;
  firstPass?: FirstPass;
  told?: Told;
}

export const MANIFEST_FILE = "run.json";
/** Stands in for the manifest until a process records something, and so becomes the owner. */
const ANNOUNCEMENT_FILE = "announced.json";

export function makeManifest(description: RunDescription, pid: number = process.pid): RunManifest {
  const parentPid = pid === process.pid ? process.ppid : undefined;
  return { format: 1, ...description, startedAtMs: Date.now(), ...identifyProcess(pid), parentPid };
}

function create(file: string, description: RunDescription, pid: number): void {
  createText(file, `${JSON.stringify(makeManifest(description, pid))}\n`);
}

/** A process that started after the folder was deleted has taken the run for its own. The earlier owner keeps it. */
export function restoreManifest(runPath: string, manifest: Partial<RunManifest>): void {
  if (manifest.startedAtMs === undefined || (readManifest(runPath).startedAtMs ?? Infinity) <= manifest.startedAtMs)
    return;
  replaceText(path.join(runPath, MANIFEST_FILE), `${JSON.stringify(manifest)}\n`);
}

/** Does nothing if the run has an owner. */
export function createManifest(runPath: string, description: RunDescription, ownerPid: number): void {
  create(path.join(runPath, MANIFEST_FILE), description, ownerPid);
}

export function createAnnouncement(runPath: string, description: RunDescription): void {
  create(path.join(runPath, ANNOUNCEMENT_FILE), description, process.pid);
}

/** Empty if the run has no owner, or the file is damaged. */
export function readManifest(runPath: string): Partial<RunManifest> {
  return readJson<RunManifest>(path.join(runPath, MANIFEST_FILE)) ?? {};
}

/** The manifest, or else the announcement. */
export function describeStoredRun(runPath: string): Partial<RunManifest> {
  const manifest = readManifest(runPath);
  return manifest.format ? manifest : (readJson<RunManifest>(path.join(runPath, ANNOUNCEMENT_FILE)) ?? {});
}

export function hasDamagedManifest(runPath: string): boolean {
  return existsSync(path.join(runPath, MANIFEST_FILE)) && readManifest(runPath).format === undefined;
}

export function updateManifest(runPath: string, changes: Partial<RunManifest>): void {
  const manifest = readManifest(runPath);
  // The program may have deleted the folder.
  if (!manifest.format) return;
  const text = JSON.stringify({ ...manifest, ...changes });
  if (text !== JSON.stringify(manifest)) replaceText(path.join(runPath, MANIFEST_FILE), `${text}\n`);
}
