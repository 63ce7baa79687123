import fs from "node:fs";
import path from "node:path";
import type Picomatch from "picomatch";
import { type Link, linksOf } from "./links.ts";

/** Where `instrument` puts its copy of the runtime, inside the output folder. */
export const RUNTIME_FOLDER = "tickflame-runtime";

const IN_DEPENDENCY = /(?:^|\/)node_modules\//;
/** A path with `.`, `..` or an empty name in it. */
const UNTIDY = /[\\/]\.{0,2}(?:[\\/]|$)/;

export interface FileFilterOptions {
  root: string;
  /** Where else to look for a linked package. */
  cwd: string;
  include: string[];
  exclude: string[];
  /** Absolute paths that the user named outright. Only a `node_modules` below one of them is left alone. */
  named: string[];
}

/** A path from a folder, with `/`. */
export function relativePath(folder: string, file: string): string {
  // `path.relative` is slow, and every file that a program loads comes here.
  const isBelow =
    file.startsWith(folder) && file[folder.length] === path.sep && path.isAbsolute(folder) && !UNTIDY.test(file);
  const relative = isBelow ? file.slice(folder.length + 1) : path.relative(folder, file);
  return path.sep === "/" ? relative : relative.replaceAll(path.sep, "/");
}

/** One like `*.test.js`, with no slash, applies at any depth. */
export function globFromRoot(glob: string, root: string): string {
  const given = path.isAbsolute(glob) ? relativePath(root, glob) : glob.replaceAll(path.sep, "/");
  const fromRoot = path.posix.normalize(given).replace(/\/$/, "");
  return !given.includes("/") && given.includes("*") && given !== "**" ? `**/${fromRoot}` : fromRoot;
}

/** A glob matches a file, or a folder and all below it. */
function compileGlob(pattern: string): (file: string) => boolean {
  if (pattern === ".") return (file) => !file.startsWith("../");
  // Most runs have no glob, and loading is a part of every run.
  const picomatch: typeof Picomatch = require("picomatch");
  const matches = picomatch([pattern, `${pattern}/**`], { dot: true });
  return (file) =>
    // Frameworks name folders `[id]` and `(group)`, so a glob is also tried as a plain path.
    `${file}/`.startsWith(`${pattern}/`) ||
    // `**` doesn't match `..`, but a glob that starts with it means anywhere.
    matches(pattern.startsWith("**") ? file.replace(/^(?:\.\.\/)+/, "") : file);
}

/** The same, also for a file that the glob reaches through a link. A linked package's dependencies are not a part of it. */
function compileWithLinks(pattern: string, root: string, cwd: string): (file: string) => boolean {
  const matches = compileGlob(pattern);
  const links = linksOf(pattern, root, cwd);
  if (links.length === 0) return matches;
  return (file) => {
    const absolute = path.resolve(root, file);
    // Under pnpm every package is a link, so the quick test comes first.
    const isThrough = ({ typed, real }: Link): boolean => {
      if (!absolute.startsWith(real)) return false;
      const below = relativePath(real, absolute);
      return !`${below}/`.startsWith("../") && !IN_DEPENDENCY.test(below) && matches(path.posix.join(typed, below));
    };
    return matches(file) || links.some(isThrough);
  };
}

/** Files are given from the root. */
export function anyGlob(globs: string[], root: string, cwd: string): (file: string) => boolean {
  if (globs.length === 0) return () => false;
  const compiled = globs.map((glob) => compileWithLinks(globFromRoot(glob, root), root, cwd));
  return (file) => {
    // `node_modules/acorn` means that package wherever it is installed: hoisted, nested, or in pnpm's store.
    const inPackage = file.slice(Math.max(0, file.lastIndexOf("/node_modules/") + 1));
    const forms = inPackage === file ? [file] : [file, inPackage];
    return compiled.some((matches) => forms.some((form) => matches(form)));
  };
}

const ownPackages = new Map<string, boolean>();

function isOwnPackage(folder: string): boolean {
  let own = ownPackages.get(folder);
  if (own === undefined) {
    try {
      own = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8")).name === "tickflame";
    } catch {
      own = false;
    }
    ownPackages.set(folder, own);
  }
  return own;
}

/** Judged by the path and not by this module's own, since a process may load several copies of tickflame. */
function isOwnFile(absolutePath: string): boolean {
  const dist = absolutePath.lastIndexOf(`${path.sep}dist${path.sep}`);
  return (
    absolutePath.includes(path.sep + RUNTIME_FOLDER + path.sep) ||
    (dist >= 0 && isOwnPackage(absolutePath.slice(0, dist)))
  );
}

/** A `dependency` is neither included nor excluded, so a list may still select it. */
export type FileVerdict = "included" | "dependency" | "left out";

export function createFileFilter(options: FileFilterOptions): (absolutePath: string) => FileVerdict {
  const { root, cwd, named } = options;
  const include = options.include.filter((glob) => !glob.startsWith("!"));
  const negated = options.include.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const isExcluded = anyGlob([...options.exclude, ...negated], root, cwd);
  const isIncluded = anyGlob(include, root, cwd);
  const isIncludedDependency = anyGlob(
    include.filter((glob) => glob.includes("node_modules")),
    root,
    cwd,
  );
  const isNamed = (absolutePath: string): boolean =>
    named.some((source) => {
      const below = relativePath(source, absolutePath);
      return !below.startsWith("../") && !IN_DEPENDENCY.test(below);
    });

  return (absolutePath) => {
    const file = relativePath(root, absolutePath);
    if (isExcluded(file) || isOwnFile(absolutePath)) return "left out";
    if (IN_DEPENDENCY.test(file) && !isNamed(absolutePath))
      return isIncludedDependency(file) ? "included" : "dependency";
    return include.length === 0 || isIncluded(file) ? "included" : "left out";
  };
}
