// The record of what a build wrote. It marks the folder as tickflame's, bounds what may be deleted, and is the cache.
import fs from "node:fs";
import path from "node:path";
import { RUNTIME_FOLDER } from "@tickflame/transform/selection";
import type { FileResult } from "./task.ts";

export const MANIFEST = `${RUNTIME_FOLDER}/manifest.json`;

export interface Entry {
  /** Absolute. Absent for what the build makes up. */
  source?: string;
  /** Changes with anything that the output was made from. Absent until the output is whole. */
  madeFrom?: string;
  /** The output's own stamp, to notice an edit. */
  written?: string;
  /** The output of its source map. */
  map?: string;
  /** It is here only because another file imports it. */
  carried?: true;
  result?: FileResult;
}

export interface Manifest {
  format: 1;
  /** By output. */
  entries: Map<string, Entry>;
  folders: Set<string>;
  /** The stamps of declarations and other files that the compiler read beside the sources. */
  typeStamps: Record<string, string>;
  /** The package.json outputs that name no type, and whose TypeScript became ES modules. */
  moduleScopes: string[];
}

/** Changes whenever a source does, even if its modification time is put back. */
export function sourceStamp(file: string): string {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats ? `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "missing";
  } catch {
    return "unreadable";
  }
}

export function outputStamp(file: string): string | undefined {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  return stats && `${stats.size}:${stats.mtimeMs}:${stats.mode}`;
}

export function stampsHold(stamps: Record<string, string> | undefined): boolean {
  return !stamps || Object.entries(stamps).every(([file, stamp]) => sourceStamp(file) === stamp);
}

export function emptyManifest(): Manifest {
  return { format: 1, entries: new Map(), folders: new Set(), typeStamps: {}, moduleScopes: [] };
}

/** Undefined if the file is damaged, or names anything outside its folder. */
export function parseManifest(text: string): Manifest | undefined {
  try {
    const { format, entries, folders, typeStamps = {}, moduleScopes = [] } = JSON.parse(text);
    const manifest: Manifest = {
      format,
      entries: new Map(entries),
      folders: new Set(folders),
      typeStamps,
      moduleScopes,
    };
    const escapes = (output = "file"): boolean => /^$|(?:^|[/\\])\.\.(?:[/\\]|$)/.test(output);
    for (const [output, { map }] of manifest.entries) if (escapes(output) || escapes(map)) return undefined;
    return format === 1 && !folders.some(escapes) ? manifest : undefined;
  } catch {
    return undefined;
  }
}

export function writeManifest(out: string, manifest: Manifest): void {
  const file = path.join(out, MANIFEST);
  const text = JSON.stringify({ ...manifest, entries: [...manifest.entries], folders: [...manifest.folders] });
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.new`, text);
  fs.renameSync(`${file}.new`, file);
}
