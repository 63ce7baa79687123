// An include that matches no file is a mistake that would otherwise show only as missing functions.
import fs from "node:fs";
import path from "node:path";
import type { FunctionName } from "@tickflame/profile";
import { findRoot } from "@tickflame/run";
import { anyGlob, globFromRoot, relativePath } from "./file-filter.ts";
import { basesOf, entriesOf, plainStartOf } from "./links.ts";
import type { SelectionOptions } from "./options.ts";

/** A search that has looked at this many files and folders gives up, and says nothing. */
const MOST_ENTRIES = 20_000;

/** Where a dependency of a dependency is. */
function nestedBases(root: string): string[] {
  const below = (folder: string): string[] => entriesOf(folder).map(({ name }) => path.join(folder, name));
  const installed = below(path.join(root, "node_modules"));
  const holdsMore = (folder: string): boolean => /^(?:@|\.pnpm$)/.test(path.basename(folder));
  return [...installed, ...installed.filter(holdsMore).flatMap(below)];
}

function mayMatchFile(given: string, root: string, cwd: string): boolean {
  const glob = globFromRoot(given, root).replace(/^\*\*\/(?=node_modules\/)/, "");
  const isDependency = glob.includes("node_modules");
  // Yarn's Plug'n'Play keeps packages in archives.
  if (isDependency && fs.existsSync(path.join(root, ".pnp.cjs"))) return true;
  const bases = [...basesOf(glob, root, cwd), ...(glob.startsWith("node_modules/") ? nestedBases(root) : [])];
  if (bases.some((base) => fs.existsSync(path.join(base, glob)))) return true;
  const matches = anyGlob([given], root, cwd);
  const queue = bases.map((base) => path.join(base, ...plainStartOf(glob)));
  let seen = 0;
  for (const folder of queue) {
    for (const entry of entriesOf(folder)) {
      const file = path.join(folder, entry.name);
      if (++seen > MOST_ENTRIES || matches(relativePath(root, file))) return true;
      const isSearched = entry.name !== ".git" && (isDependency || entry.name !== "node_modules");
      if (isSearched && (entry.isDirectory() || (isDependency && entry.isSymbolicLink()))) queue.push(file);
    }
  }
  return false;
}

function adviceFor(glob: string, root: string, cwd: string): string {
  const fromHere = path.posix.join(relativePath(root, cwd), glob);
  if (cwd !== root && !path.isAbsolute(glob) && mayMatchFile(fromHere, root, cwd))
    return `Globs start at the root, ${root}: write "${fromHere}".`;
  if (glob.includes("node_modules")) return "Check the name, and that the package is installed.";
  if (mayMatchFile(`node_modules/${glob}`, root, cwd)) return `For the package, write "node_modules/${glob}".`;
  const parts = glob.split(",");
  if (parts.length > 1 && !glob.includes("{") && parts.some((part) => part && mayMatchFile(part, root, cwd)))
    return "Give each glob by itself, and not with commas between them.";
  return `Globs start at the root, ${root}.`;
}

/**
 * A warning for each include that matches no file on disk.
 *
 * @param instrumented Their files count even if they have since been deleted.
 */
export function idleIncludes(
  options: SelectionOptions,
  instrumented: FunctionName[],
  cwd: string = process.cwd(),
): string[] {
  const root = findRoot(options.root, cwd);
  const files = [...new Set(instrumented.map(({ file }) => file))];
  return [...new Set([options.include ?? []].flat())]
    .filter((glob) => !glob.startsWith("!"))
    .filter((glob) => !files.some(anyGlob([glob], root, cwd)) && !mayMatchFile(glob, root, cwd))
    .map((glob) => `warning: --include "${glob}" matches no file. ${adviceFor(glob, root, cwd)}`);
}
