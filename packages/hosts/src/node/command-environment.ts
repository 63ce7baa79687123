// Fits the environment of a command that is to join the run, whether the wrapper starts it or the program does.
import path from "node:path";
import type { LoadLog } from "@tickflame/run";
import { preloadOption } from "../environment.ts";
import { variablesForTurbo } from "../turbo/environment.ts";
import { type Command, isConfined, nodeArgumentsOf } from "./command-words.ts";
import { withNodeShim } from "./node-shim.ts";
import { optionsFromFiles } from "./option-files.ts";

/** A preload that Node may not read stops the program. What the user allows is never widened. */
function mayRead(file: string, flags: string[], cwd: string): boolean {
  if (!isConfined(flags)) return true;
  const allowed = flags.flatMap((flag, index) => {
    const given = flag === "--allow-fs-read" ? flags[index + 1] : /^--allow-fs-read=(.*)/s.exec(flag)?.[1];
    return given?.split(",") ?? [];
  });
  return allowed.some((one) => one === "*" || file.startsWith(path.resolve(cwd, one.replace(/\*.*/s, ""))));
}

/** Those before the script's name. A word after a flag may be its value, unless it looks like a script. */
function nodeFlagsIn(args: string[]): string[] {
  const isValue = (index: number): boolean =>
    /^(?:-r|--require|--import)$/.test(args[index - 1]) ||
    (/^-[^=]*$/.test(args[index - 1] ?? "") && !/\.[cm]?[jt]s$/.test(args[index]));
  const end = args.findIndex((word, index) => word === "--" || (!word.startsWith("-") && !isValue(index)));
  return end < 0 ? args : args.slice(0, end);
}

/** The variable to change for a Node with these arguments. Undefined if it may read the loader. */
export function withoutForbidden(
  preload: string,
  nodeOptions: string,
  args: string[],
  cwd: string,
): NodeJS.ProcessEnv | undefined {
  if (mayRead(preload, [...nodeOptions.replaceAll('"', "").split(" "), ...nodeFlagsIn(args)], cwd)) return undefined;
  return { NODE_OPTIONS: nodeOptions.replace(preloadOption(preload), "").trim() || undefined };
}

/**
 * @param command Its `env` has the run's variables, and the loader in `NODE_OPTIONS`.
 * @param text From `textOf`.
 */
export function fitEnvironment(command: Command, text: string, preload: string, log?: LoadLog): NodeJS.ProcessEnv {
  const { env, cwd } = command;
  const nodeOptions = env.NODE_OPTIONS ?? "";
  const args = nodeArgumentsOf(command);
  const confined = args && withoutForbidden(preload, nodeOptions, args, cwd);
  if (confined) return { ...env, ...confined };
  // `node --run` starts its script before any loader.
  const mayLoseOptions = args
    ? args.some((word) => /^--run(?:=|$)/.test(word))
    : /--env-file|-config-file|--(?:experimental-)?permission\b/.test(text);
  // A pnpm that is no script has no loader to see its scripts set the variable.
  const isNativePnpm = /(?:^|[\\/])pnpm$/.test(command.words[0]) && !text.includes("\n#!");
  const needsShim = mayLoseOptions || isNativePnpm || /NODE_OPTIONS=|(?:unset|-u) +NODE_OPTIONS/.test(text);
  const fitted = { ...env, ...(args && optionsFromFiles(nodeOptions, args, cwd)) };
  Object.assign(fitted, variablesForTurbo({ ...command, env: fitted }, text, log));
  return needsShim ? withNodeShim(fitted, preload) : fitted;
}
