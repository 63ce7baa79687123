import fs from "node:fs";
import path from "node:path";
import { TickflameError } from "@tickflame/profile/error";
import picomatch from "picomatch";
import { ts } from "ts-morph";
import { type Package, stringsIn } from "./packages.ts";
import { isCodeFile, toSlashes } from "./paths.ts";
import type { Sources } from "./sources.ts";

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

/** The files that a package's `main`, `module`, `browser`, `bin`, `exports` and `scripts` name. */
export function packageEntries({ folder, manifest }: Package, sources: Sources): string[] {
  const isCode = (target: string): boolean => !/\.(?:json|css|node|wasm|d\.[cm]?ts)$/.test(target);
  const declared = stringsIn([manifest.main, manifest.module, manifest.browser, manifest.bin, manifest.exports]);
  const named = declared.filter(isCode).flatMap((target) => {
    const file = path.posix.join(folder, target);
    if (target.includes("*")) return sources.sourcesOfPattern(file);
    // Output that can't be traced to a source would count the same code a second time.
    const entry = entryAt(file, sources);
    const isTypeScript = [...sources.files].some((source) => /\.[cm]?tsx?$/.test(source));
    return !entry || (isTypeScript && !sources.files.has(entry) && /^(?:\.\/)?(?:dist|build|out)\//.test(target))
      ? []
      : [entry];
  });
  const words = stringsIn(manifest.scripts).flatMap((script) => script.split(/[\s"'=;&|]+/));
  const scripts = words.filter(isCodeFile).flatMap((word) => sources.sourceOf(path.posix.join(folder, word)) ?? []);
  const isPackage = Object.keys(manifest).length > 0;
  const index = isPackage && declared.length === 0 ? sources.sourceOf(path.posix.join(folder, "index.js")) : undefined;
  return [...named, ...scripts, ...(index ? [index] : [])];
}
