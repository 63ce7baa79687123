// Which files make up a project, and with what compiler options. Paths are absolute and use `/`, as the compiler's do.
import fs from "node:fs";
import path from "node:path";
import { MANIFEST } from "@tickflame/build";
import { TickflameError } from "@tickflame/profile";
import { ts } from "../compiler.ts";
import { isCodeFile, isInside, toSlashes } from "./paths.ts";

export interface Config {
  folder: string;
  options: ts.CompilerOptions;
  fileNames: string[];
}

export interface Layout {
  folder: string;
  /** The project's own comes first. */
  configs: Config[];
  /** True if the configs belong to a larger project, of which only `folder` was asked for. */
  partial: boolean;
}

const CONFIG_NAMES = ["tsconfig.json", "jsconfig.json"];
const NOT_SOURCE = ["**/node_modules", "**/dist", "**/build", "**/out", "**/coverage"];
/** "No inputs were found" and "The 'files' list is empty", which are normal in a config that only has references. */
const EMPTY_CONFIG_CODES = new Set([18002, 18003]);

/** Leaves out the copies that `instrument` wrote into the project, unless the project is one itself. */
function withoutInstrumentedCopies(fileNames: string[], folder: string): string[] {
  const copies = new Set<string>();
  const seen = new Set([folder]);
  for (const file of fileNames) {
    for (let each = path.posix.dirname(file); !seen.has(each); each = path.posix.dirname(each)) {
      seen.add(each);
      if (ts.sys.fileExists(`${each}/${MANIFEST}`)) copies.add(each);
    }
  }
  return fileNames.filter((file) => ![...copies].some((copy) => isInside(file, copy)));
}

function configIn(folder: string): string | undefined {
  return CONFIG_NAMES.map((name) => path.posix.join(folder, name)).find((file) => ts.sys.fileExists(file));
}

function describe({ file, start, messageText }: ts.Diagnostic, configFile: string): string {
  const line = file && start !== undefined ? `:${file.getLineAndCharacterOfPosition(start).line + 1}` : "";
  return `${file?.fileName ?? configFile}${line}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
}

/** Reads config files and all that they refer to, each once. */
function readConfigs(files: string[], warn: (text: string) => void): Config[] {
  const configs: Config[] = [];
  const pending = new Set(files);
  for (const file of pending) {
    const { error } = ts.readConfigFile(file, ts.sys.readFile);
    if (error && file === files[0]) throw new TickflameError(`${describe(error, file)} Fix the file and try again.`);
    if (error) {
      warn(`${describe(error, file)} That project was left out.`);
      continue;
    }
    const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: () => {} };
    const parse = (extra: ts.CompilerOptions): ts.ParsedCommandLine =>
      ts.getParsedCommandLineOfConfigFile(file, extra, host)!;
    const asWritten = parse({});
    // A JavaScript project may have a config just to check its declaration files.
    const hasCode = asWritten.fileNames.some(isCodeFile) || asWritten.projectReferences !== undefined;
    const { options, fileNames, errors, projectReferences } = hasCode ? asWritten : parse({ allowJs: true });
    for (const problem of errors) if (!EMPTY_CONFIG_CODES.has(problem.code)) warn(describe(problem, file));
    const folder = path.posix.dirname(file);
    configs.push({ folder, options, fileNames: withoutInstrumentedCopies(fileNames, folder) });
    for (const reference of projectReferences ?? []) pending.add(ts.resolveProjectReferencePath(reference));
  }
  return configs;
}

function defaultConfig(folder: string, covered: string[]): Config {
  const json = { compilerOptions: { allowJs: true, jsx: "preserve" }, exclude: [...NOT_SOURCE, ...covered] };
  const { options, fileNames } = ts.parseJsonConfigFileContent(json, ts.sys, folder);
  return { folder, options, fileNames: withoutInstrumentedCopies(fileNames, folder) };
}

function nestedConfigFiles(folder: string): string[] {
  const patterns = CONFIG_NAMES.map((name) => `*/**/${name}`);
  const folders = ts.sys.readDirectory(folder, [".json"], NOT_SOURCE, patterns).map((file) => path.posix.dirname(file));
  return [...new Set(folders)].map((each) => configIn(each)!);
}

/** The config of a larger project, if the folder is a part of one, as `src` is. */
function outerConfigs(folder: string, warn: (text: string) => void): Config[] | undefined {
  for (let inner = folder; !ts.sys.fileExists(`${inner}/package.json`);) {
    const outer = path.posix.dirname(inner);
    if (outer === inner) break;
    const file = configIn((inner = outer));
    if (!file) continue;
    const configs = readConfigs([file], warn);
    return configs.some(({ fileNames }) => fileNames.some((name) => isInside(name, folder))) ? configs : undefined;
  }
  return undefined;
}

/** `project` is a folder or a config file. */
export function findLayout(project: string, warn: (text: string) => void): Layout {
  const stats = fs.statSync(project, { throwIfNoEntry: false });
  const advice = "Name a project's folder or its tsconfig.json";
  if (!stats) throw new TickflameError(`The project "${project}" does not exist. ${advice}.`);
  const given = toSlashes(fs.realpathSync(project));
  if (!stats.isDirectory()) {
    if (path.basename(given) === "package.json") return findLayout(path.dirname(given), warn);
    if (!given.endsWith(".json")) {
      throw new TickflameError(`"${project}" is not a project. ${advice}, and give a starting file with --entry.`);
    }
    return { folder: path.posix.dirname(given), configs: readConfigs([given], warn), partial: false };
  }
  const own = configIn(given);
  const outer = own ? undefined : outerConfigs(given, warn);
  if (outer) return { folder: given, configs: outer, partial: true };
  const nested = nestedConfigFiles(given);
  if (!own) {
    const configs = readConfigs(nested, warn);
    const covered = configs.map(({ folder }) => folder).filter((folder) => folder !== given);
    return { folder: given, configs: [defaultConfig(given, covered), ...configs], partial: false };
  }
  // A workspace's own config says how its imports resolve, even where the root config doesn't refer to it.
  const configs = readConfigs([own], warn);
  const listed = configs.flatMap(({ fileNames }) => fileNames);
  const workspaces = nested.filter((file) => {
    const folder = path.posix.dirname(file);
    if (configs.some((config) => config.folder === folder) || !ts.sys.fileExists(`${folder}/package.json`))
      return false;
    return listed.length === 0 || listed.some((name) => isInside(name, folder));
  });
  return { folder: given, configs: [...configs, ...readConfigs(workspaces, warn)], partial: false };
}
