// The record of what a build wrote. It marks the folder as tickflame's, bounds what may be deleted, and is the cache.
import fs from "node:fs";
import path from "node:path";
import { replaceText } from "@tickflame/run";
import { RUNTIME_FOLDER } from "@tickflame/transform/selection";
import type { FileResult } from "./task.ts";

export const MANIFEST = `${RUNTIME_FOLDER}/manifest.json`;

export interface Entry {
  /** Absolute. Absent for what the build makes up. */
  source?: string;
  /** Changes with anything that the output was made from. Absent until the output is whole. */
  madeFrom?: string;
  /** The output's own stamp, to notice cheaply that it was touched. Absent until the output is whole. */
  written?: string;
  /** Of the output and of its map, to tell an edit from a copy. */
  digest?: string;
  mapDigest?: string;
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

/** What a build leaves beside the manifest if it is stopped while writing it. */
export function isManifestDraft(name: string): boolean {
  return /^manifest\.json\.(?:new|\w+\.tmp)$/.test(name);
}

export function writeManifest(out: string, manifest: Manifest): void {
  const file = path.join(out, MANIFEST);
  const text = JSON.stringify({ ...manifest, entries: [...manifest.entries], folders: [...manifest.folders] });
  fs.mkdirSync(path.dirname(file), { recursive: true });
  for (const name of fs.readdirSync(path.dirname(file)).filter(isManifestDraft)) fs.rmSync(path.join(file, "..", name));
  replaceText(file, text);
}
