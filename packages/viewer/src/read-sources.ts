// A recording may come from anyone, and names its own root and files. So this reads source files only, and only from
// inside the root, with links resolved.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type FunctionLocation, NODE_PACKAGE, type Profile, TickflameError } from "@tickflame/profile";
import { findRoot } from "@tickflame/run";
import { type SourceChange, splitLines } from "./page-data.ts";

export interface Sources {
  root: string;
  found: { file: string; text: string; change?: SourceChange }[];
  absent: { file: string; absent: string }[];
}

const SOURCE_EXTENSION = /\.([cm]?[jt]sx?|es6?|vue|svelte|astro)$/i;
const NODE_SHEBANG = /^#!.*\b(node|tsx)\b/;
const MAX_FILE_MB = 64;
/** Over all files that ran without probes, so that a page doesn't hold all of node_modules. */
const MAX_SAMPLED_MB = 4;
const PLAIN_NAME = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
/** A few names in any large file are given away from the function's first line, as in `export default`. */
const MISPLACED_SHARE_OF_UNCHANGED_FILE = 0.02;

/** Reads the files that the profile's code and allocations are in, from `rootOption` or the recorded root. */
export function readSources(profile: Profile, rootOption?: string): Sources {
  if (rootOption !== undefined && !fs.statSync(rootOption, { throwIfNoEntry: false })?.isDirectory()) {
    throw new TickflameError(`--root ${rootOption} is not a folder. Give the folder of the project that was recorded.`);
  }
  const root = path.resolve(rootOption ?? profile.root ?? findRoot());
  const refusal = rootOption === undefined ? refuseRoot(root) : undefined;
  const sources: Sources = { root, found: [], absent: [] };
  const probed = functionsByFile(profile);
  const lastLines = rankSampledFiles(profile);
  let roomBytes = MAX_SAMPLED_MB * 2 ** 20;
  for (const file of new Set([...probed.keys(), ...lastLines.keys()])) {
    const functions = probed.get(file);
    const read = refusal ?? readInside(root, file, functions ? Infinity : roomBytes);
    if (typeof read === "string") {
      sources.absent.push({ file, absent: read });
    } else {
      if (!functions) roomBytes -= read.bytes;
      const [lines, newer] = [splitLines(read.text), read.savedAtMs > profile.startedAtMs + 1];
      const change = (lastLines.get(file) ?? 0) > lines.length ? "moved" : findChange(lines, functions ?? [], newer);
      sources.found.push({ file, text: read.text, change });
    }
  }
  return sources;
}

function functionsByFile(profile: Profile): Map<string, FunctionLocation[]> {
  const files = new Map<string, FunctionLocation[]>();
  for (const { file } of [...profile.functions, ...profile.topLevelWaits]) files.set(file, []);
  for (const { stacks } of profile.allocations) for (const { site } of stacks) files.set(site.file, []);
  for (const fn of [...profile.functions, ...profile.idleFunctions]) files.get(fn.file)?.push(fn);
  return files;
}

/** The files of sampled code, each with its last line that is named. The project's own come first, then the heaviest. */
function rankSampledFiles({ sampled, modules, firstPass }: Profile): Map<string, number> {
  const files = new Map<string, { isOwn: boolean; selfMs: number; totalMs: number; lastLine: number }>();
  function add(file: string, line: number, { selfMs, totalMs }: { selfMs: number; totalMs: number }): void {
    const known = files.get(file) ?? { isOwn: !/(^|\/)node_modules\//.test(file), selfMs: 0, totalMs: 0, lastLine: 0 };
    known.selfMs += selfMs;
    known.totalMs = Math.max(known.totalMs, known.selfMs, totalMs);
    known.lastLine = Math.max(known.lastLine, line);
    files.set(file, known);
  }
  for (const fn of sampled ?? []) if (fn.origin !== "builtin" && fn.line !== null) add(fn.file, fn.line, fn);
  for (const each of modules ?? []) if (each.package !== NODE_PACKAGE) add(each.file, 1, each);
  for (const fn of firstPass?.functions ?? [])
    if (fn.line !== null && !fn.file.startsWith("node:")) add(fn.file, fn.line, fn);
  const ranked = [...files].sort(([, a], [, b]) => Number(b.isOwn) - Number(a.isOwn) || b.totalMs - a.totalMs);
  return new Map(ranked.map(([file, { lastLine }]) => [file, lastLine]));
}

function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** A root as wide as `/` would confine nothing, so a recording's word isn't enough for it. */
function refuseRoot(root: string): string | undefined {
  if (!fs.existsSync(root)) return "the project isn't in the folder where it was recorded";
  const real = fs.realpathSync(root);
  const tooWide = isInside(real, os.homedir()) && real !== fs.realpathSync(findRoot());
  return tooWide ? "the recorded root holds the whole home folder" : undefined;
}

/** Gives the file, or the reason why not. */
function readInside(
  root: string,
  file: string,
  roomBytes: number,
): { text: string; bytes: number; savedAtMs: number } | string {
  const outside = "the file is outside the project root";
  const notSource = "the file isn't JavaScript or TypeScript";
  if (!isInside(root, path.resolve(root, file))) return outside;
  try {
    const real = fs.realpathSync(path.resolve(root, file));
    if (!isInside(fs.realpathSync(root), real)) return outside;
    const stats = fs.statSync(real);
    const named = SOURCE_EXTENSION.test(real);
    if (!stats.isFile() || (!named && path.extname(real) !== "")) return notSource;
    if (stats.size > MAX_FILE_MB * 2 ** 20) return `the file is over ${MAX_FILE_MB} MB`;
    if (stats.size > roomBytes) return `a page holds only the busiest ${MAX_SAMPLED_MB} MB of files without probes`;
    const text = new TextDecoder().decode(fs.readFileSync(real));
    return named || NODE_SHEBANG.test(text) ? { text, bytes: stats.size, savedAtMs: stats.mtimeMs } : notSource;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" ? "the file wasn't found" : `the file couldn't be read (${code})`;
  }
}

/** A recording holds no copy of its source, so a change is told from the file's date and from where its names are. */
function findChange(lines: string[], functions: FunctionLocation[], newer: boolean): SourceChange | undefined {
  if (functions.some((fn) => fn.endLine > lines.length)) return "moved";

  const named = functions.filter((fn) => PLAIN_NAME.test(fn.name) && fn.name !== "default");
  const misplaced = named.filter(({ name, line }) => {
    // In `const name =` and then a line break, the function begins below its name.
    const above = lines[line - 2] ?? "";
    return !lines[line - 1]?.includes(name) && !(above.includes(name) && /[=:(]\s*$/.test(above.slice(-80)));
  });
  if (newer) return misplaced.length > named.length * MISPLACED_SHARE_OF_UNCHANGED_FILE ? "moved" : "newer";
  // An older file can differ too, if the run was of a stale build. That takes more evidence.
  return misplaced.length > Math.max(2, named.length / 2) ? "moved" : undefined;
}
