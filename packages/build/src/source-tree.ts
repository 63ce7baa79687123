import fs from "node:fs";
import path from "node:path";
import { messageOf, TickflameError } from "@tickflame/profile";
import { DEFAULT_OUT_DIR } from "@tickflame/run";
import { relativePath, RUNTIME_FOLDER } from "@tickflame/transform/selection";
import { compiledName, isDependency, isInside, withJavaScriptExtension } from "./layout.ts";
import type { Layout } from "./layout.ts";
import { MANIFEST } from "./manifest.ts";

export interface SourceTree extends Layout {
  /** Outputs, so that empty ones are mirrored too. */
  folders: string[];
  /** For each symbolic link's output, what the link holds. */
  links: Map<string, string>;
  notes: string[];
  problems: string[];
}

export interface Source {
  /** As the user wrote it. */
  given: string;
  real: string;
  isFolder: boolean;
}

const NEVER_COPIED = new Set([".git", ".hg", ".svn", DEFAULT_OUT_DIR, RUNTIME_FOLDER]);

export function findSource(given: string): Source {
  if (given === "" || !fs.existsSync(given)) {
    throw new TickflameError(`The source "${given}" doesn't exist. Name a file or a folder to instrument.`);
  }
  return { given, real: fs.realpathSync(given), isFolder: fs.statSync(given).isDirectory() };
}

function commonFolder(sources: Source[]): string {
  const folders = sources.map(({ real, isFolder }) => (isFolder ? real : path.dirname(real)));
  let base = folders[0];
  while (!folders.every((folder) => isInside(base, folder))) {
    if (base === path.dirname(base)) throw new TickflameError("The sources are on different drives. Build each alone.");
    base = path.dirname(base);
  }
  return base;
}

/** @param copiesDependencies Whether to read a `node_modules` that the output could reach where it stands. */
export function readSourceTree(sources: Source[], out: string, copiesDependencies: boolean): SourceTree {
  const base = commonFolder(sources);
  const tree: SourceTree = { out, base, outputs: new Map(), folders: [], links: new Map(), notes: [], problems: [] };
  const folderOutputs = new Map<string, string>();
  const links: { link: string; output: string }[] = [];
  const leaveOut = (file: string, reason: string): void => {
    tree.notes.push(`left out ${path.relative(".", file)}: ${reason}.`);
  };

  function readFolder(folder: string, output: string): void {
    if (folder === out || folderOutputs.has(folder)) return;
    let entries: fs.Dirent[];
    try {
      entries = fs.readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      tree.problems.push(`${path.relative(".", folder)}: ${messageOf(error)}`);
      return;
    }
    const isOtherBuild = entries.some(({ name }) => name === RUNTIME_FOLDER) && fs.existsSync(`${folder}/${MANIFEST}`);
    if (isOtherBuild && !sources.some(({ real }) => real === folder)) return;
    folderOutputs.set(folder, output);
    if (output !== "") tree.folders.push(output);
    for (const entry of entries) {
      const { name } = entry;
      if (NEVER_COPIED.has(name) || (name === "node_modules" && !copiesDependencies && isInside(folder, out))) continue;
      const file = folder.endsWith(path.sep) ? folder + name : folder + path.sep + name;
      const inner = output === "" ? name : `${output}/${name}`;
      if (entry.isFile()) tree.outputs.set(file, inner);
      else if (entry.isDirectory()) readFolder(file, inner);
      else if (entry.isSymbolicLink()) links.push({ link: file, output: inner });
      else leaveOut(file, "it is neither a file nor a folder");
    }
  }

  for (const { real, isFolder } of sources) {
    if (isFolder) readFolder(real, relativePath(base, real));
    else tree.outputs.set(real, relativePath(base, real));
  }

  // Links come last, so that each file is written once, under its real name, and stays one module.
  const innerLinks: { output: string; target: string }[] = [];
  for (const { link, output } of links) {
    if (!fs.existsSync(link)) {
      leaveOut(link, "the link leads nowhere");
      continue;
    }
    const target = fs.realpathSync(link);
    const stats = fs.statSync(target);
    if (isInside(out, target)) continue;
    const isPackage = isDependency(`${output}/`);
    if (isInside(target, link) && !isPackage) leaveOut(link, "the link leads to a folder that holds it");
    else if (tree.outputs.has(target) || folderOutputs.has(target)) innerLinks.push({ output, target });
    else if (isPackage) tree.links.set(output, target);
    else if (stats.isDirectory()) readFolder(target, output);
    else if (stats.isFile()) tree.outputs.set(target, output);
    else leaveOut(link, "it is neither a file nor a folder");
  }

  const names = new Set(tree.outputs.values());
  const isTaken = (output: string): boolean => names.has(output);
  for (const [file, output] of tree.outputs) {
    // Packages ship TypeScript beside their JavaScript, and never run it.
    const compiled = isDependency(output) ? output : compiledName(output, isTaken);
    if (compiled === output) continue;
    tree.outputs.set(file, compiled);
    const usual = withJavaScriptExtension(output);
    if (compiled !== usual) tree.notes.push(`${output} becomes ${compiled}, because another source becomes ${usual}.`);
  }
  for (const { output, target } of innerLinks) {
    const targetOutput = tree.outputs.get(target) ?? (folderOutputs.get(target) as string);
    const name = tree.outputs.has(target) ? compiledName(output, isTaken) : output;
    tree.links.set(name, path.relative(path.join(out, output, ".."), path.join(out, targetOutput)) || ".");
  }
  return tree;
}
