import { existsSync } from "node:fs";
import path from "node:path";
import { readVariable } from "./environment.ts";

const ROOT_MARKERS = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "yarn.lock",
  "pnpm-lock.yaml",
  "bun.lock",
  "bun.lockb",
  ".git",
];

/** The folder itself comes first. */
export function foldersAbove(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersAbove(parent)];
}

/** The folder that function names are relative to: `option`, `TICKFLAME_ROOT`, the nearest project, or `start`. */
export function findRoot(option?: string, start: string = process.cwd()): string {
  const given = option || readVariable("root");
  if (given) return path.resolve(start, given);
  for (let folder = path.resolve(start); ; folder = path.dirname(folder)) {
    if (ROOT_MARKERS.some((marker) => existsSync(path.join(folder, marker)))) return folder;
    if (folder === path.dirname(folder)) return path.resolve(start);
  }
}
