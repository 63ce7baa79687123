// Lints the layout of the workspaces: scripts/check-imports.ts [FOLDER]. docs/architecture.md gives the rules.
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

/** A package may import only from the rows below its own. */
const ORDER = [
  ["cli"],
  ["viewer", "leaks", "metrics"],
  ["hosts"],
  ["build"],
  ["transform"],
  ["runtime"],
  ["run"],
  ["profile"],
];
const VARIABLES_FILE = "packages/run/src/environment.ts";
const OWN_VARIABLE = /\.TICKFLAME_[A-Z]|["']TICKFLAME_[A-Z_]*["']|[{,]\s*TICKFLAME_[A-Z_]+\s*[:,}]/;

const repo = path.resolve(process.argv[2] ?? path.join(import.meta.dirname, ".."));
const rankOf = (name: string): number => ORDER.findIndex((row) => row.includes(name));
const packageOf = (file: string): string | undefined => /^packages\/([^/]+)\//.exec(file)?.[1];
const isShipped = (file: string): boolean => /^packages\/[^/]+\/(?:src|page)\//.test(file);

/** By folder: the folders that it imports, each with one import that shows it. */
const folderImports = new Map<string, Map<string, string>>();

function sourcesIn(folder: string): string[] {
  if (!fs.existsSync(path.join(repo, folder))) return [];
  const entries = fs.readdirSync(path.join(repo, folder), { recursive: true, encoding: "utf8" });
  return entries
    .filter((entry) => /\.tsx?$/.test(entry))
    .map((entry) => `${folder}/${entry.replaceAll(path.sep, "/")}`);
}

function entriesOf(name: string): Record<string, string> {
  return JSON.parse(fs.readFileSync(path.join(repo, "packages", name, "package.json"), "utf8")).exports ?? {};
}

/** A package's index stands above all of its folders. */
function folderOf(file: string): string {
  return file.endsWith("/src/index.ts") ? file : path.posix.dirname(file);
}

function checkWorkspaceImport(file: string, specifier: string): string | undefined {
  const [, name, ...subpath] = specifier.split("/");
  if (rankOf(name) < 0) return `${name} is not in the order of packages`;
  if (isShipped(file) && rankOf(name) <= rankOf(packageOf(file)!)) return `${packageOf(file)} is not above ${name}`;
  const listed = Object.keys(entriesOf(name));
  return listed.includes([".", ...subpath].join("/")) ? undefined : `${name} exports only ${listed.join(", ")}`;
}

function checkRelativeImport(file: string, specifier: string): string | undefined {
  const target = path.posix.join(path.posix.dirname(file), specifier);
  const owner = packageOf(target);
  if (owner && owner !== packageOf(file)) return `it reaches into ${owner}; import @tickflame/${owner}`;
  const [from, to] = [folderOf(file), folderOf(target)];
  if (isShipped(file) && owner && from !== to) {
    folderImports.set(from, (folderImports.get(from) ?? new Map()).set(to, `${file} imports ${specifier}`));
  }
  return undefined;
}

function* checkFile(file: string): Generator<string> {
  const text = fs.readFileSync(path.join(repo, file), "utf8");
  for (const { fileName } of ts.preProcessFile(text).importedFiles) {
    const problem = fileName.startsWith("@tickflame/")
      ? checkWorkspaceImport(file, fileName)
      : fileName.startsWith(".") && checkRelativeImport(file, fileName);
    if (problem) yield `${file} imports ${fileName}, but ${problem}`;
  }
  if (!isShipped(file)) return;
  if (rankOf(packageOf(file)!) < 0) yield `${file} is in a package that has no place in the order`;
  if (file !== VARIABLES_FILE && OWN_VARIABLE.test(text)) yield `${file} names a variable past ${VARIABLES_FILE}`;
  if (packageOf(file) === "profile" && /\bprocess\.\w/.test(text)) yield `${file} uses process, but profile only reads`;
}

function* findCycles(folder: string, trail: string[], cleared: Set<string>): Generator<string> {
  if (trail.includes(folder)) {
    const cycle = [...trail.slice(trail.indexOf(folder)), folder];
    const steps = cycle.slice(1).map((to, index) => folderImports.get(cycle[index])!.get(to));
    yield `Folders import each other: ${steps.join(", and ")}`;
  } else if (!cleared.has(folder)) {
    cleared.add(folder);
    for (const next of folderImports.get(folder)?.keys() ?? []) yield* findCycles(next, [...trail, folder], cleared);
  }
}

const problems = ["packages", "test", "bench", "scripts"].flatMap(sourcesIn).flatMap((file) => [...checkFile(file)]);
const cleared = new Set<string>();
for (const folder of folderImports.keys()) problems.push(...findCycles(folder, [], cleared));
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
