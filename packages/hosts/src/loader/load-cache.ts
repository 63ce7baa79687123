// Rewritten files on disk, shared by every process. A slot holds one version of one file, so the cache doesn't grow as
// files are edited. It is only ever a shortcut: any failure reads as a miss.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { findMapComment, mapFileOf } from "@tickflame/profile/map-comment";
import { readText, readVariable, replaceText } from "@tickflame/run";

// Programs mock `fs`.
const { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } = fs;

export interface Rewritten {
  /** Undefined if the source stays as it is, or could not be compiled. */
  code?: string;
  /** Why the file could not be instrumented. */
  problem?: string;
  instrumented?: boolean;
  /** As in `ScriptNote`. */
  shifts?: string;
  /** `code` ends with a map that accounts for the shifts. */
  hasOwnMap?: boolean;
  /** A file that was compiled to CommonJS awaits at its top level, and so cannot run. */
  needsModule?: boolean;
}

export interface LoadCache {
  /** What `slot` holds, if it was made from the same `inputs`. Otherwise what `make` gives, which is stored. */
  get(slot: unknown[], inputs: string[], make: () => Rewritten): Rewritten;
}

export const compilerFile = (): string => path.join(__dirname, "register-compiler.cjs");

export function stampOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.mtimeMs}`;
}

/** Names come through a file's source map, which may change while the file doesn't. */
export function mapFileStamp(source: string, filename: string): string {
  const file = mapFileOf(findMapComment(source.slice(-2000)), filename);
  try {
    return file ? stampOf(file) : "";
  } catch {
    return "";
  }
}

function cacheFolder(root: string, outDir: string): string {
  const given = readVariable("cache");
  if (given) return path.resolve(given);
  const dependencies = path.join(root, "node_modules");
  return existsSync(dependencies) ? path.join(dependencies, ".cache/tickflame/load") : path.join(outDir, "load-cache");
}

function digest(parts: string[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest("hex").slice(0, 32);
}

/** An entry is a line of JSON, then the code. */
function read(file: string, key: string): Rewritten | undefined {
  try {
    const text = readText(file);
    const headerEnd = text.indexOf("\n");
    const { key: storedKey, length, ...rest } = JSON.parse(text.slice(0, headerEnd));
    const code = length === undefined ? undefined : text.slice(headerEnd + 1);
    return storedKey === key && code?.length === length ? { ...rest, code } : undefined;
  } catch {
    return undefined;
  }
}

export function openLoadCache(root: string, outDir: string): LoadCache {
  const folder = cacheFolder(root, outDir);

  function makeFolder(): void {
    if (!mkdirSync(folder, { recursive: true })) return;
    // Whatever is first in the output folder hides it from git.
    const isFirst = path.dirname(folder) === outDir && readdirSync(outDir).length === 1;
    writeFileSync(path.join(isFirst ? outDir : folder, ".gitignore"), "*\n");
  }

  function write(file: string, key: string, { code, ...rest }: Rewritten): void {
    try {
      makeFolder();
      replaceText(file, `${JSON.stringify({ key, length: code?.length, ...rest })}\n${code ?? ""}`);
    } catch {
      // The next process makes it again.
    }
  }

  return {
    get(slot, inputs, make) {
      const file = path.join(folder, digest([JSON.stringify(slot)]));
      const key = digest(inputs);
      const stored = read(file, key);
      if (stored) return stored;
      const made = make();
      write(file, key, made);
      return made;
    },
  };
}
