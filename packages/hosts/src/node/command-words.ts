// What can be told of a command before it starts, without running any of it.
import fs from "node:fs";
import path from "node:path";

const { closeSync, openSync, readSync, statSync } = fs;

export interface Command {
  /** The program, and then its arguments. */
  words: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
}

const NODE = /(?:^|[\\/])node(?:js)?(?:\.exe)?$/i;
const SHELL = /(?:^|[\\/])(?:(?:a|ba|da|k|z)?sh|fish|cmd|pwsh|powershell)(?:\.exe)?$/i;
/** These run their arguments. */
const PREFIX = /(?:^|[\\/])(?:env|nice|nohup|setsid|stdbuf|taskset|time|timeout|xargs)$/;
const NAMES_NODE = /(?:^|[\s"'`=(;&|\\/])(?:node(?:js)?|p?np[mx]|yarn|corepack|tsx|turbo)(?:\.exe|\.cmd)?(?![\w./\\-])/;
const SHELL_SYNTAX = /[;&|<>()$`*?%\n]/;
const MOST_LOOKED_UP = 12;
const MOST_SCRIPT_BYTES = 16_384;

export const isNode = (file: string): boolean => file === process.execPath || NODE.test(file);

/** By Node's permission model. */
export const isConfined = (words: string[]): boolean =>
  words.some((word) => /^--(?:experimental-)?permission$/.test(word));

/** Never throws. Reading a pipe or a device would take the program's input. */
export function isPlainFile(file: string): boolean {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() === true;
  } catch {
    return false;
  }
}

export function readStart(file: string, mostBytes: number): string {
  try {
    const bytes = Buffer.alloc(mostBytes);
    const descriptor = openSync(file, "r");
    try {
      return bytes.toString("utf8", 0, readSync(descriptor, bytes, 0, mostBytes, 0));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return "";
  }
}

function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"';&|<>()`])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** Node's arguments, if the command is Node, or a shell that is given nothing else to do. */
export function nodeArgumentsOf({ words }: Command): string[] | undefined {
  const line = words.at(-1) ?? "";
  const isOneLine = SHELL.test(words[0]) && /^[-/]c$/.test(words.at(-2) ?? "") && !SHELL_SYNTAX.test(line);
  const [program = "", ...args] = isOneLine ? splitWords(words[1] === "/d" ? line.slice(1, -1) : line) : words;
  return isNode(program) ? args : undefined;
}

/** All of a shell script, and the first line of any other. */
function scriptText(word: string, { env, cwd }: Command): string {
  const folders = /[\\/]/.test(word) ? [""] : ["", ...(env.PATH ?? "").split(path.delimiter)];
  const file = folders.map((folder) => path.resolve(cwd, folder, word)).find(isPlainFile);
  if (!file) return "";
  const shebang = /^#!.*/.exec(readStart(file, 256))?.[0] ?? "";
  const isShellScript = /sh\b/.test(shebang) || /\.(?:sh|cmd|bat)$/i.test(file);
  return isShellScript ? readStart(file, MOST_SCRIPT_BYTES) : shebang;
}

/** The command's words with their variables filled in, and the scripts that they name. */
export function textOf(command: Command): string {
  const { words, env } = command;
  const line = words.join(" ");
  if (isNode(words[0])) return line;
  if (!SHELL.test(words[0]) && !PREFIX.test(words[0])) return `${line}\n${scriptText(words[0], command)}`;
  const filled = line.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => env[name] ?? whole);
  const names = new Set(splitWords(filled).slice(1));
  const scripts = [...names].filter((word) => /^[^-][^=]*$/.test(word)).slice(0, MOST_LOOKED_UP);
  return [filled, ...scripts.map((word) => scriptText(word, command))].join("\n");
}

/** @param text From `textOf`. */
export const namesNode = (text: string): boolean => NAMES_NODE.test(text) || text.includes(process.execPath);
