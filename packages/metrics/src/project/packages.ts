import path from "node:path";
import { messageOf } from "@tickflame/profile";
import { ts } from "../compiler.ts";

export interface Package {
  name: string;
  folder: string;
  /** package.json as it was written, so any member may have any type. */
  manifest: Record<string, unknown>;
}

/** Finds the package that a folder belongs to: the nearest that has a name, or else the project itself. */
export function packageFinder(projectFolder: string, warn: (text: string) => void): (folder: string) => Package {
  const known = new Map<string, Package>();

  function readManifest(folder: string): Package["manifest"] | undefined {
    const file = path.posix.join(folder, "package.json");
    const text = ts.sys.readFile(file);
    if (text === undefined) return undefined;
    try {
      return { ...JSON.parse(text) };
    } catch (error) {
      warn(`${file} is not valid JSON, so its name and entry points were not used: ${messageOf(error)}`);
      return {};
    }
  }

  function find(folder: string): Package {
    const manifest = readManifest(folder);
    const parent = path.posix.dirname(folder);
    if (typeof manifest?.name === "string" && manifest.name) return { name: manifest.name, folder, manifest };
    const own = { name: path.posix.basename(folder), folder, manifest: manifest ?? {} };
    // A package.json that only sets "type" is no package.
    if (manifest && (folder === projectFolder || manifest.main || manifest.bin || manifest.scripts)) return own;
    if (parent === folder) return own;
    const outer = packageOf(parent);
    return folder === projectFolder && Object.keys(outer.manifest).length === 0 ? own : outer;
  }

  function packageOf(folder: string): Package {
    if (!known.has(folder)) known.set(folder, find(folder));
    return known.get(folder)!;
  }
  return packageOf;
}

/** Every string in a member of package.json, however its conditions nest. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** What an `exports` or `imports` map gives for a key, under any condition. */
export function mapTargets(map: unknown, key: string): string[] {
  const entries = typeof map === "object" && map !== null ? Object.entries(map) : [];
  if (!entries.some(([pattern]) => /^[.#]/.test(pattern))) return key === "." ? stringsIn(map) : [];
  return entries
    .toSorted(([a], [b]) => Number(b === key) - Number(a === key) || b.length - a.length)
    .flatMap(([pattern, target]) => {
      const [before, after] = pattern.split("*");
      if (after === undefined) return pattern === key ? stringsIn(target) : [];
      if (!key.startsWith(before) || !key.endsWith(after)) return [];
      const middle = key.slice(before.length, key.length - after.length);
      return stringsIn(target).map((each) => each.split("*").join(middle));
    });
}
