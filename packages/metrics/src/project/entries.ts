import fs from "node:fs";
import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import picomatch from "picomatch";
import { ts } from "../compiler.ts";
import { type Package, stringsIn } from "./packages.ts";
import { isCodeFile, isInside, toSlashes } from "./paths.ts";
import type { Sources } from "./sources.ts";

const RUNNERS = new Set(["node", "tsx", "ts-node", "nodemon"]);

/** A launcher such as `bin/cli.js` is often outside the tsconfig, and is code of the project all the same. */
function entryAt(file: string, sources: Sources): string | undefined {
  const exists = isCodeFile(file) && ts.sys.fileExists(file);
  if (exists && sources.files.has(file)) return file;
  const isLauncher = exists && /\/bin\/[^/]+$/.test(file) && !/\/(?:dist|build|out)\/bin\/[^/]+$/.test(file);
  if (isLauncher) return file;
  return sources.sourceOf(file) ?? (exists ? file : undefined);
}

/** The files that `--entry` names, from the working folder or else from the project's. */
export function givenEntries(entries: string[], projectFolder: string, sources: Sources): string[] {
  return entries.flatMap((entry) => {
    for (const base of entry.trim() === "" ? [] : [process.cwd(), projectFolder]) {
      const resolved = path.resolve(base, entry);
      const file = entryAt(toSlashes(fs.existsSync(resolved) ? fs.realpathSync(resolved) : resolved), sources);
      if (file) return [file];
      const matches = picomatch(toSlashes(entry));
      const found = [...sources.files].filter((each) => matches(each) || matches(toSlashes(path.relative(base, each))));
      if (found.length > 0) return found;
    }
    throw new TickflameError(
      `The entry "${entry}" (--entry) matches no JavaScript or TypeScript file of ${projectFolder}. ` +
        "Name a file or a glob, from the working folder or from the project's.",
    );
  });
}

/** A `bin` without an extension is no file to the compiler, so what it imports stands in for it. */
function importsOfScript(file: string, sources: Sources): string[] {
  const text = path.extname(file) === "" && ts.sys.fileExists(file) ? ts.sys.readFile(file) : undefined;
  const specifiers = ts.preProcessFile(text ?? "", true, true).importedFiles.map(({ fileName }) => fileName);
  return specifiers
    .filter((specifier) => specifier.startsWith("."))
    .flatMap((specifier) => entryAt(path.posix.join(path.posix.dirname(file), specifier), sources) ?? []);
}

/** The sources that shell commands name. */
function scriptEntries(commands: unknown, folder: string, sources: Sources): string[] {
  const words = stringsIn(commands).flatMap((command) => command.split(/[\s"'=;&|]+/));
  return words
    .filter((word, index) => isCodeFile(word) || (RUNNERS.has(words[index - 1]) && !word.startsWith("-")))
    .flatMap((word) => sources.sourceOf(path.posix.join(folder, word)) ?? []);
}

/** The files that a package's `main`, `module`, `browser`, `bin`, `exports` and `start` script name. */
function packageEntries({ folder, manifest }: Package, projectFolder: string, sources: Sources): string[] {
  const declared = stringsIn([manifest.main, manifest.module, manifest.browser, manifest.bin, manifest.exports]);
  const isSource = (file: string): boolean => /\.[cm]?tsx?$/.test(file) || isInside(file, `${folder}/src`);
  const hasBuildStep = isInside(projectFolder, folder) || [...sources.files].some(isSource);
  const named = declared.flatMap((target) => {
    if (/\.(?:json|css|node|wasm|d\.[cm]?ts)$/.test(target)) return [];
    const file = path.posix.join(folder, target);
    if (target.includes("*")) return sources.sourcesOfPattern(file);
    const entry = entryAt(file, sources);
    if (!entry) return importsOfScript(file, sources);
    // Output that can't be traced to its source would count the same code a second time.
    const isOutput = hasBuildStep && !sources.files.has(entry) && /^(?:\.\/)?(?:dist|build|out)\//.test(target);
    return isOutput ? [] : [entry];
  });
  const isImplicit = Object.keys(manifest).length > 0 && declared.length === 0;
  const index = isImplicit ? sources.sourceOf(path.posix.join(folder, "index.js")) : undefined;
  const start = scriptEntries(Object(manifest.scripts).start, folder, sources);
  return [...named, ...start, ...(index ? [index] : [])];
}

/** Empty if no package says where it starts: a build or test script alone doesn't. */
export function declaredEntries(packages: Package[], projectFolder: string, sources: Sources): string[] {
  const entries = packages.flatMap((each) => packageEntries(each, projectFolder, sources));
  const scripts = packages.flatMap(({ folder, manifest }) => scriptEntries(manifest.scripts, folder, sources));
  return entries.length > 0 ? [...entries, ...scripts] : [];
}
