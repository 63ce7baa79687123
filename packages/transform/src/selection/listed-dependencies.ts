// An entry of a list that names a file in node_modules selects that file, with no `--include`.
import fs from "node:fs";
import path from "node:path";
import { compilePatterns, type FunctionPatterns, type PatternEntry } from "@tickflame/profile";
import { readBytes } from "@tickflame/run";
import { relativePath } from "./file-filter.ts";
import { linksOf } from "./links.ts";

const PACKAGE_FOLDER = /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+\//s;

export interface ListedDependencies {
  /** Only the entries that say `node_modules`. Any other, such as `*|parse`, is about included files. */
  patterns: FunctionPatterns;
  /** Whether a file on disk is named, or may have been compiled from one that is. */
  admits(absolutePath: string): boolean;
}

/** The folder of the installed package that holds a file, with a slash at its end. */
export function packageFolderOf(file: string): string | undefined {
  return PACKAGE_FOLDER.exec(file)?.[0];
}

const fileSideOf = ({ text }: PatternEntry): string => text.split("|")[0].trim();

function namesSourceMap(absolutePath: string): boolean {
  try {
    const { buffer, byteOffset, length } = readBytes(absolutePath);
    return Buffer.from(buffer, byteOffset, length).lastIndexOf("sourceMappingURL=") >= 0;
  } catch {
    // Whoever goes on to load it has the better message.
    return false;
  }
}

/** Functions are named by their real paths, so an entry that goes through a link to a package gets that path. */
export function throughLinks(entry: PatternEntry, root: string, cwd: string): PatternEntry {
  const folder = /^node_modules\/(?:@[^/*]+\/)?[^/*@|]+(?=\/)/.exec(entry.text)?.[0];
  if (!folder || fs.lstatSync(path.join(root, folder), { throwIfNoEntry: false })?.isDirectory()) return entry;
  const [real, ...others] = new Set(linksOf(folder, root, cwd).map((link) => relativePath(root, link.real)));
  if (!real || others.length > 0) return entry;
  const escaped = real.replace(/[%|*,]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  return { ...entry, text: escaped + entry.text.slice(folder.length) };
}

/** Undefined if no entry names a dependency. */
export function listDependencies(entries: PatternEntry[], root: string): ListedDependencies | undefined {
  const naming = entries.filter((entry) => fileSideOf(entry).includes("node_modules"));
  if (naming.length === 0) return undefined;
  const patterns = compilePatterns(naming, root);
  const wholePackages = naming.flatMap((entry) => {
    const folder = packageFolderOf(fileSideOf(entry).replaceAll("\\", "/"));
    return folder ? [{ ...entry, text: `${folder}*|*` }] : [];
  });
  const packages = compilePatterns(wholePackages, root);
  const mapped = new Map<string, boolean>();
  function admits(absolutePath: string): boolean {
    const file = relativePath(root, absolutePath);
    if (patterns.matchesFile(file)) return true;
    if (!packages.matchesFile(file) || path.extname(file) === ".map") return false;
    if (!mapped.has(file)) mapped.set(file, namesSourceMap(absolutePath));
    return mapped.get(file)!;
  }
  return { patterns, admits };
}
