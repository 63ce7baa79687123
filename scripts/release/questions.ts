// What is asked of a release when its fixtures are captured, and of this version by the tests.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

export const RECORDINGS = ["survey", "narrowed", "count", "sample"];

/** Each runs in a copy of the app that has the recordings, with `--json`. */
export const READINGS: string[] = [
  ...RECORDINGS.flatMap((name) => [`report recordings/${name}`, `report recordings/${name} --by file`]),
  ...["survey", "narrowed", "sample"].flatMap((name) => [
    `tree recordings/${name}`,
    `tree recordings/${name} --bottom-up`,
  ]),
  "report recordings/survey --by package",
  "report recordings/survey --focus *|sell --thread main",
  "allocations recordings/survey",
  "allocations recordings/survey --by site --bottom-up",
  "diff recordings/survey recordings/survey",
  "diff recordings/count recordings/survey --max-calls-increase 0",
];

/** Of these only the keys can be compared. */
const ACTIONS: string[] = [
  "run --out live --copies --allocations Ticket -- node src/main.js",
  "run --out fewer --count -- node leak.js",
  "diff fewer recordings/count --max-calls-increase 0",
  "narrow --out narrow -- node src/main.js",
  "instrument src --out live-build",
  "export recordings/survey --format speedscope --out exported.json",
  "view recordings/survey --no-open --out view.html",
  "merge recordings/survey live --out merged",
  "metrics --entry src/main.js",
  "metrics --entry src/main.js --profile recordings/survey --by function",
  "metrics --entry src/main.js --sites virtual",
  "leaks --iterations 8 --warmup 1 --allocations Receipt --out leaks -- node leak.js",
];

const INSTALLED = "node_modules/tickflame";

/** Gives stdout. Exit code 1 is a finding, and so an answer too. */
function node(folder: string, args: string[]): Promise<string> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TICKFLAME_|VITEST)/.test(name)));
  return new Promise((resolve, reject) => {
    execFile(process.execPath, args, { cwd: folder, env }, (error, stdout) =>
      error && (error.code !== 1 || !stdout) ? reject(error) : resolve(stdout),
    );
  });
}

export function tickflame(folder: string, line: string): Promise<string> {
  return node(folder, [`${INSTALLED}/dist/cli.cjs`, ...line.split(" ")]);
}

export async function askJson(folder: string, line: string): Promise<object> {
  return JSON.parse(await tickflame(folder, line.replace(" ", " --json ")));
}

export function keysOf(value: unknown, prefix: string = ""): string[] {
  if (typeof value !== "object" || value === null) return [];
  const keys = Array.isArray(value)
    ? value.flatMap((item) => keysOf(item, `${prefix}[]`))
    : Object.entries(value).flatMap(([key, item]) => [`${prefix}.${key}`, ...keysOf(item, `${prefix}.${key}`)]);
  return [...new Set(keys)].sort();
}

/** Each is a flag, a flag that takes a value, or a flag with one of its choices. */
function flagsIn(help: string): string[] {
  return help
    .split(/\n(?= {2}-)/)
    .slice(1)
    .flatMap((option) => {
      const [, names, value] = /^ {2}((?:-\w, )?--[\w-]+)( [<[])?/.exec(option)!;
      const choices = /\(choices:\s+((?:"[^"]+",?\s*)+)/.exec(option)?.[1].match(/"[^"]+"/g) ?? [];
      const forms = [value === " <" ? " VALUE" : "", ...choices.map((choice) => ` ${JSON.parse(choice)}`)];
      return names.split(", ").flatMap((name) => forms.map((form) => name + form));
    });
}

export async function askFlags(folder: string): Promise<Record<string, string[]>> {
  const help = await tickflame(folder, "--help");
  const flags: Record<string, string[]> = { tickflame: flagsIn(help) };
  for (const [, command] of help.matchAll(/^ {2}(\w+) \[options\]/gm)) {
    flags[command] = flagsIn(await tickflame(folder, `${command} --help`));
  }
  flags["the instrument bin"] = flagsIn(await node(folder, ["node_modules/.bin/instrument", "--help"]));
  return flags;
}

function declaredIn(folder: string, specifier: string): string[] {
  const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
  const { resolvedModule } = ts.resolveModuleName(specifier, path.join(folder, "index.cts"), options, ts.sys);
  const program = ts.createProgram([resolvedModule!.resolvedFileName], options);
  const checker = program.getTypeChecker();
  const symbol = checker.getSymbolAtLocation(program.getSourceFile(resolvedModule!.resolvedFileName)!)!;
  return [...checker.getExportsOfModule(symbol).map(({ name }) => name), ...symbol.exports!.keys()]
    .map(String)
    .filter((name) => name !== "__export");
}

export async function askExports(folder: string): Promise<Record<string, string[]>> {
  const manifest = JSON.parse(fs.readFileSync(path.join(folder, INSTALLED, "package.json"), "utf8"));
  const found: Record<string, string[]> = { bin: Object.keys(manifest.bin), entries: Object.keys(manifest.exports) };
  const describe =
    "(it) => console.log(JSON.stringify([typeof it, ...Object.keys(it).map((key) => `${key}: ${typeof it[key]}`)]))";
  for (const specifier of found.entries.filter((it) => !it.endsWith(".json")).map((it) => `tickflame${it.slice(1)}`)) {
    for (const verb of ["require", "import"]) {
      const script = `Promise.resolve(${verb}("${specifier}")).then(${describe})`;
      found[`${verb} ${specifier}`] = JSON.parse(await node(folder, ["-e", script]));
    }
    found[`types of ${specifier}`] = [...new Set(declaredIn(folder, specifier))];
  }
  const page = fs.readFileSync(path.join(folder, INSTALLED, manifest.exports["./runtime"].import.browser), "utf8");
  const { statements } = ts.createSourceFile("page.mjs", page, ts.ScriptTarget.Latest);
  found["tickflame/runtime in a browser"] = statements
    .filter(ts.isExportDeclaration)
    .flatMap(({ exportClause }) => (exportClause as ts.NamedExports).elements.map(({ name }) => name.text));
  return found;
}

export async function askActionKeys(folder: string): Promise<Record<string, string[]>> {
  const keys: Record<string, string[]> = {};
  for (const line of ACTIONS) keys[line] = keysOf(await askJson(folder, line));
  return keys;
}
