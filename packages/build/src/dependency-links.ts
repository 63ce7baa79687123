import fs from "node:fs";
import path from "node:path";
import { isInside, mirrorOf } from "./layout.ts";
import type { Source, SourceTree } from "./source-tree.ts";

function listPackages(modules: string): string[] {
  if (!fs.statSync(modules, { throwIfNoEntry: false })?.isDirectory()) return [];
  return fs
    .readdirSync(modules)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) =>
      name.startsWith("@") ? listPackages(path.join(modules, name)).map((inner) => `${name}/${inner}`) : [name],
    );
}

/**
 * Adds links to the packages that the sources can import but the output, where it stands, could not. Each package
 * has its own link, so that emptying the output's `node_modules` cannot empty the project's.
 */
export function linkDependencies(tree: SourceTree, sources: Source[]): void {
  const { base, out, links } = tree;
  const above = new Set<string>();
  for (const { real } of sources) {
    for (let folder = real; !isInside(folder, out) && folder !== path.dirname(folder); folder = path.dirname(folder)) {
      if (!isInside(path.dirname(folder), out)) above.add(path.dirname(folder));
    }
  }
  if (above.size === 0) return;
  const copied = new Set([...tree.folders, ...tree.outputs.values()].flatMap(ancestorsOf));
  // The nearest comes first, as it does for Node.
  for (const folder of [...above].sort((a, b) => b.length - a.length)) {
    const modules = path.join(folder, "node_modules");
    const mirror = path.posix.join(isInside(base, folder) ? mirrorOf(base, folder) : "", "node_modules");
    if (links.has(mirror)) continue;
    for (const name of listPackages(modules)) {
      const output = `${mirror}/${name}`;
      if (!links.has(output) && !copied.has(output)) links.set(output, path.join(modules, name));
    }
  }
}

function ancestorsOf(output: string): string[] {
  return output.includes("node_modules/") ? [output, ...ancestorsOf(path.posix.dirname(output))] : [];
}
