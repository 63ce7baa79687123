// Starts a wrapped COMMAND as the shell would have, with tickflame's loader in every Node process under it.
import { type ChildProcess, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import { openLoadLog, toEnvironment, VARIABLES } from "@tickflame/run";
import { NEEDS_COMPILING, withPreload } from "../environment.ts";
import { fitEnvironment } from "../node/command-environment.ts";
import { textOf } from "../node/command-words.ts";
import { watchForStrays } from "../node/strays.ts";
import { dieBy, relaySignals } from "./signals.ts";

const SCRIPT = /\.(?:[cm]?[jt]s|[jt]sx)$/;

export interface LaunchOptions {
  /** Absolute paths of CommonJS files that every Node process and worker requires before its program starts. */
  preloads?: string[];
  /**
   * Added to this process's environment. The loader instruments only if this holds `instrumentOnLoad(...)`. It always
   * compiles a lone TypeScript file, and resolves `tickflame/runtime` and `tickflame/leaks`.
   */
  env?: NodeJS.ProcessEnv;
  /** For `--json`, which keeps stdout to itself. */
  stdoutToStderr?: boolean;
  /** A file descriptor in place of this process's stdin. */
  stdin?: number;
  /** Makes the command lead a process group of its own, and is given its pid. Signals are then the caller's job. */
  onGroupStart?(pid: number): void;
}

export interface Ended {
  status: number | null;
  signal: NodeJS.Signals | null;
  /** The first signal that has asked the wrapper to stop by now, even if the command exited normally. */
  readonly interruptedBy: NodeJS.Signals | null;
  durationMs: number;
  /** The words of each Node process that was seen to start without the loader, by pid. */
  strays?: Map<number, string[]>;
  /** Under `--on-port`. `failure` is whole sentences, and `crashed` says that the status is the program's own. */
  load?: { port: number | null; failure: string | null; crashed: boolean; warnings: string[] };
}

function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

function startFailure(program: string, error: NodeJS.ErrnoException): TickflameError {
  const shown = JSON.stringify(program);
  if (error.code === "EACCES") {
    return new TickflameError(`Cannot run ${shown}: it is not executable. For a script, type "node" before it.`);
  }
  if (error.code !== "ENOENT") return new TickflameError(`Cannot run ${shown}: ${error.message}`);
  if (SCRIPT.test(program) && !program.includes(" ")) {
    return new TickflameError(`The script ${shown} was not found in ${process.cwd()}. Check the path.`);
  }
  let advice = "Check the spelling, and that it is on the PATH.";
  if (/^\w+=/.test(program)) advice = `Set variables before the word "tickflame".`;
  else if (program.includes(" ")) advice = "Give the command and its arguments without quotes around them all.";
  else if (isFile(program)) advice = `For the file of that name, type "node ${program}".`;
  else if (isFile(path.join("node_modules/.bin", program))) advice = `For the project's own, type "npx ${program}".`;
  return new TickflameError(`The command ${shown} was not found. ${advice}`);
}

/** Runs a command, or a lone script, to its end. Throws a `TickflameError` if it cannot start. */
export async function launch(command: string[], options: LaunchOptions = {}): Promise<Ended> {
  if (!command[0]) throw new TickflameError("There is no command to run. Give one after --, as in: -- node app.js");
  const isScript = SCRIPT.test(command[0]) && isFile(command[0]);
  const [program, ...args] = isScript ? [process.execPath, ...command] : command;
  const loader = path.join(__dirname, "register.cjs");
  const given = { ...process.env, ...toEnvironment({ loader: "1", instrument: "0" }), ...options.env };
  if (isScript && NEEDS_COMPILING.test(command[0])) given[VARIABLES.typescript] = "1";
  given.NODE_OPTIONS = [loader, ...(options.preloads ?? [])].reduceRight(withPreload, given.NODE_OPTIONS);
  const planned = { words: [program, ...args], env: given, cwd: "." };
  const env = fitEnvironment(planned, textOf(planned), loader, openLoadLog());

  // Only Windows needs help to find and start a command, npm's `.cmd` above all.
  const start = process.platform === "win32" ? (await import("cross-spawn")).default : spawn;
  const startedNs = process.hrtime.bigint();
  const detached = options.onGroupStart !== undefined && process.platform !== "win32";
  const child = start(program, args, { env, detached, stdio: [options.stdin ?? 0, options.stdoutToStderr ? 2 : 1, 2] });
  if (child.pid !== undefined) options.onGroupStart?.(child.pid);
  const relays = child.pid !== undefined && !options.onGroupStart;
  const relay = relays ? relaySignals(child as ChildProcess & { pid: number }) : undefined;
  const isRecorded = child.pid !== undefined && given[VARIABLES.run] !== undefined;
  const stopWatching = isRecorded ? watchForStrays(child.pid!, VARIABLES.run) : undefined;
  return new Promise((resolve, reject) => {
    child.on("error", (error) => reject(startFailure(program, error)));
    child.on("exit", (status, signal) => {
      resolve({
        status,
        signal,
        strays: stopWatching?.(),
        durationMs: Number(process.hrtime.bigint() - startedNs) / 1e6,
        get interruptedBy() {
          return relay?.received.find((name) => /^SIG(?:INT|TERM|HUP|QUIT|BREAK)$/.test(name)) ?? null;
        },
      });
    });
  });
}

/** Makes this process end as the command did, once its own output is written. */
export function exitAs({ status, signal }: Pick<Ended, "status" | "signal">): void {
  process.exitCode = signal ? 128 + os.constants.signals[signal] : (status ?? 0);
  if (signal) process.once("exit", () => dieBy(signal));
}
