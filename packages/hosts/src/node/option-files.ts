// Node takes NODE_OPTIONS from `--env-file`, and `nodeOptions` from a config file, only if that variable is unset. Where
// it holds nothing but our preloads, we add what Node would have.
import fs from "node:fs";
import path from "node:path";
import { toEnvironment } from "@tickflame/run";
import { quoteOption } from "../environment.ts";
import { isPlainFile } from "./command-words.ts";

const { readFileSync } = fs;

const ENV_FILE = /^--env-file(?:-if-exists)?(?:=(.*))?$/s;
const CONFIG_FILE = /^--(?:experimental-(?:default-)?)?config-file(?:=(.*))?$/s;
const DEFAULT_CONFIG = "node.config.json";
/** The usual ones. After any other with a space before its value, a config file is noticed only by the loader. */
const TAKES_A_VALUE = /^(?:-[rC]|--(?:require|import|(?:experimental-)?loader|conditions|env-file(?:-if-exists)?))$/;

interface Config {
  nodeOptions?: Record<string, unknown>;
  configs?: { nodeVersion?: number; config?: Config }[];
}

/** Node itself reports a file that is missing or malformed. */
function readOr<T>(fallback: T, file: string, parse: (text: string) => T): T {
  try {
    return isPlainFile(file) ? parse(readFileSync(file, "utf8")) : fallback;
  } catch {
    return fallback;
  }
}

/** Node looks for these even after the script's name. The last file wins. */
function optionsOfEnvFiles(args: string[], cwd: string): string | undefined {
  const parse = (text: string): string | undefined =>
    (process.getBuiltinModule("node:util").parseEnv(text) as NodeJS.ProcessEnv).NODE_OPTIONS;
  let options: string | undefined;
  for (let index = 0; index < args.length && args[index] !== "--"; index++) {
    const flag = ENV_FILE.exec(args[index]);
    if (flag) options = readOr(undefined, path.resolve(cwd, flag[1] ?? args[index + 1] ?? ""), parse) ?? options;
  }
  return options;
}

function flagsOfConfig(text: string): string[] {
  const whole: Config = JSON.parse(text);
  const major = parseInt(process.versions.node);
  const { nodeOptions = {} } = whole.configs?.find(({ nodeVersion }) => nodeVersion === major)?.config ?? whole;
  return Object.entries(nodeOptions).flatMap(([name, value]) => {
    if (value === true) return `--${name}`;
    // Node 22 passes over it.
    if (value === false) return major > 22 ? `--no-${name}` : [];
    return [value].flat().map((item) => `--${name}=${item}`);
  });
}

function optionsOfConfig(args: string[], cwd: string): string[] {
  for (let index = 0; args[index]?.startsWith("-") && args[index] !== "--"; index++) {
    const flag = CONFIG_FILE.exec(args[index]);
    const next = args[index + 1]?.endsWith(".json") ? args[index + 1] : DEFAULT_CONFIG;
    if (flag) return readOr([], path.resolve(cwd, flag[1] ?? next), flagsOfConfig);
    if (TAKES_A_VALUE.test(args[index])) index++;
  }
  return [];
}

/** In NODE_OPTIONS these would make the watched program a watcher too, without end. So the loader restarts Node with them. */
export const isWatchFlag = (flag: string): boolean => flag.startsWith("--watch");

export const watchFlagsOfConfig = (args: string[]): string[] => optionsOfConfig(args, ".").filter(isWatchFlag);

function hasOnlyOurPreloads(nodeOptions: string): boolean {
  const start = `--require ${quoteOption(__dirname + path.sep).slice(0, -1)}`;
  return /^\0[\w.-]+"(?: \0[\w.-]+")*$/.test(nodeOptions.replaceAll(start, "\0"));
}

/** The variables to change for a Node with these arguments. Undefined if it would lose no option. */
export function optionsFromFiles(nodeOptions: string, args: string[], cwd: string): NodeJS.ProcessEnv | undefined {
  if (!args.some((word) => ENV_FILE.test(word) || CONFIG_FILE.test(word))) return undefined;
  if (!hasOnlyOurPreloads(nodeOptions)) return undefined;
  const fromEnvFiles = optionsOfEnvFiles(args, cwd);
  const inherited = fromEnvFiles ? `${nodeOptions} ${fromEnvFiles}` : nodeOptions;
  const fromConfig = optionsOfConfig(args, cwd);
  if (fromConfig.length === 0) return fromEnvFiles ? { NODE_OPTIONS: inherited } : undefined;
  const options = fromConfig
    .filter((flag) => !isWatchFlag(flag))
    .map((flag) => flag.replace(/(?<==).*/s, (value) => quoteOption(value)));
  return { NODE_OPTIONS: [inherited, ...options].join(" "), ...toEnvironment({ nodeOptions: inherited }) };
}
