// Keeps apart the files that have one name and are not one file, such as the `src/index.js` of two projects' builds.
import path from "node:path";
import type { NamesTable } from "../model/names-table.ts";
import { projectNameOf } from "../package-of.ts";
import type { Journal } from "./read-journal.ts";

/** What a table knows of where one of its files is from. */
interface Provenance {
  project: string;
  root?: string;
  madeIn?: string;
  digest?: string;
}

interface Claimant extends Provenance {
  uses: [table: NamesTable, file: number][];
}

const agree = (a: string | undefined, b: string | undefined): boolean => a === undefined || b === undefined || a === b;

/** Two texts that were made in one place are the versions of a file that was edited during the run. */
function isSameFile(a: Provenance, b: Provenance): boolean {
  return a.project === b.project && agree(a.root, b.root) && (agree(a.digest, b.digest) || a.madeIn === b.madeIn);
}

/** A name for each claimant: by the first of folder, package and output that tells them apart. */
function namesFor(file: string, claimants: Claimant[], own: Provenance): string[] {
  const differ = (key: "root" | "project", { [key]: value }: Claimant): boolean =>
    claimants.some((other) => other[key] !== value);
  const folders = claimants.map((one) => {
    const fromRoot = one.root && own.root && path.relative(own.root, one.root).replaceAll(path.sep, "/");
    if (fromRoot && differ("root", one)) return fromRoot;
    return one.project !== own.project && differ("project", one) ? one.project : "";
  });
  const names = claimants.map(({ madeIn = "" }, index) => {
    const isAlone = folders.indexOf(folders[index]) === folders.lastIndexOf(folders[index]);
    return isAlone
      ? path.posix.join(folders[index], file)
      : path.posix.join(folders[index], madeIn, file.replace(/^(?:\.\.\/)+/, ""));
  });
  return names.map((name, index) => (names.indexOf(name) === index ? name : `${name}?${index + 1}`));
}

function rename(table: NamesTable, file: number, name: string): void {
  if (table.files[file] === name) return;
  for (const [id, [fileId, functionName]] of table.functions.entries()) {
    if (fileId === file) (table.listedAs ??= {})[id] ??= [table.files[file], functionName];
  }
  table.files[file] = name;
}

/** Changes the tables of journals that were recorded together. `root` is the run's. */
export function separateBuilds(journals: Journal[], root: string | null): void {
  const tables = journals.flatMap(({ names }) => names.map(({ table }) => table));
  if (!tables.some(({ project, versions }) => project ?? versions)) return;
  const own: Provenance = root === null ? { project: "" } : { project: projectNameOf(root), root };
  const byFile = new Map<string, Claimant[]>();
  for (const table of tables) {
    for (const [index, file] of table.files.entries()) {
      const [digest, madeIn] = table.versions?.[index] ?? [];
      const from = { ...(table.project ? { project: table.project, root: table.root } : own), digest, madeIn };
      const claimants = byFile.get(file) ?? [];
      byFile.set(file, claimants);
      const same = claimants.find((one) => isSameFile(one, from));
      if (!same) claimants.push({ ...from, uses: [[table, index]] });
      else Object.assign(same, { root: same.root ?? from.root }).uses.push([table, index]);
    }
  }
  for (const [file, claimants] of byFile) {
    if (claimants.length === 1) continue;
    const names = namesFor(file, claimants, own);
    claimants.forEach(({ uses }, index) => uses.forEach(([table, id]) => rename(table, id, names[index])));
  }
}
