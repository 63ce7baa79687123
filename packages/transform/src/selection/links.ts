// Node and bundlers know a file by its real path, and the user by the link that leads to it: a workspace's package is
// `node_modules/lib` to one and `packages/lib` to the other.
import fs from "node:fs";
import path from "node:path";
import { foldersAbove } from "@tickflame/run";

const WILDCARD = /[*?[\]{}()!]/;
const ALL_DEPENDENCIES = /(?:^|\/)node_modules(?:$|\/\*+(?:\/|$))/;
/** Of a workspace's packages below the root, as in `packages/app`. */
const PACKAGE_DEPTH = 2;

export interface Link {
  /** The start of the glob. */
  typed: string;
  /** Absolute. */
  real: string;
}

export function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function foldersBelow(folder: string, depth: number): string[] {
  const children = depth > 0 ? entriesOf(folder) : [];
  const own = children.filter((entry) => entry.isDirectory() && !/^(?:\.|node_modules$)/.test(entry.name));
  return [folder, ...own.flatMap(({ name }) => foldersBelow(path.join(folder, name), depth - 1))];
}

/** The names of a glob before its first wildcard. */
export function plainStartOf(glob: string): string[] {
  const names = glob.split("/");
  const end = names.findIndex((name) => WILDCARD.test(name));
  return end < 0 ? names : names.slice(0, end);
}

/** The folders that a glob may start from. pnpm links a package only into those that depend on it. */
export function basesOf(glob: string, root: string, cwd: string): string[] {
  if (!glob.startsWith("node_modules/")) return [root];
  return [...new Set([...foldersAbove(root), ...foldersAbove(cwd), ...foldersBelow(root, PACKAGE_DEPTH)])];
}

function realPathOf(file: string): string | undefined {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return undefined;
  }
}

/**
 * The links that a glob names. `node_modules` alone names none: it means dependencies, not the project's own packages.
 *
 * @param glob From the root, with `/`.
 */
export function linksOf(glob: string, root: string, cwd: string): Link[] {
  const whole = glob.replace(/^\*\*\/(?=node_modules\/)/, "");
  const start = plainStartOf(whole).join("/");
  if (start === "" || ALL_DEPENDENCIES.test(whole)) return [];
  return basesOf(whole, root, cwd).flatMap((base) => {
    // As in `node_modules/@acme/*` and `node_modules/{a,b}`.
    const holdsPackages = /(?:^|\/)node_modules(?:\/@[^/]+)?$/.test(start);
    const names = holdsPackages ? entriesOf(path.join(base, start)).map(({ name }) => `${start}/${name}`) : [start];
    return names.flatMap((typed) => {
      const real = realPathOf(path.join(base, typed));
      return real && real !== path.join(base, typed) ? [{ typed, real }] : [];
    });
  });
}
