// pm2 hands a program, with the environment of the command, to a daemon. Both outlive the wrapper, and `pm2 save` keeps
// that environment for good. So under a wrapper they get nothing of tickflame's, and the user is told what works.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import {
  identifyProcess,
  isAlive,
  isOn,
  type LoadLog,
  ownVariables,
  readJson,
  readVariable,
  VARIABLES,
} from "@tickflame/run";
import { preloadOption } from "../environment.ts";

const ENTRY = /[\\/]node_modules[\\/]pm2[\\/](?:bin[\\/](pm2[\w-]*)|lib[\\/](Daemon)\.js)$/;
const STARTS_PROGRAM = /^(?:start|restart|reload|resurrect|scale|startOr\w+)$/;
const RECIPE = "PM2_HOME=$(mktemp -d) tickflame run -- pm2-runtime";

/** `pm2`, `pm2-runtime` and the like, or `Daemon`. */
export function pm2ProgramOf(entry: string): string | undefined {
  if (!entry.includes("pm2") || !fs.existsSync(entry)) return undefined;
  const found = ENTRY.exec(fs.realpathSync(entry));
  return found?.[1] ?? found?.[2];
}

function hasDaemon(): boolean {
  const home = process.env.PM2_HOME || path.join(os.homedir(), ".pm2");
  const pid = Number(readJson(path.join(home, "pm2.pid")));
  return pid !== process.pid && isAlive(identifyProcess(pid));
}

function leaveRun(preload: string): void {
  const { env } = process;
  const shim = path.join(readVariable("out") ?? "", "node-shim");
  const folders = env.PATH?.split(path.delimiter).filter((folder) => !folder.startsWith(shim));
  if (folders) env.PATH = folders.join(path.delimiter);
  for (const name of Object.keys(ownVariables())) delete env[name];
  env.NODE_OPTIONS = env.NODE_OPTIONS?.replace(preloadOption(preload), "").trim() ?? "";
  if (env.NODE_OPTIONS === "") delete env.NODE_OPTIONS;
}

/**
 * For a process of pm2's under a wrapper. Returns false if it stays in the run, as when it runs the program itself.
 *
 * @param program From `pm2ProgramOf`.
 */
export function keepOutOfDaemon(program: string, preload: string, log: LoadLog): boolean {
  if (isOn("daemon")) return false;
  const args = process.argv.slice(2);
  const isForeground = program.startsWith("pm2-") || args.includes("--no-daemon");
  // pm2-dev has a home of its own.
  if (isForeground && (program === "pm2-dev" || !hasDaemon())) return false;
  if (isForeground || args.some((word) => STARTS_PROGRAM.test(word))) {
    log.lost({
      problem: "pm2 gave the program to its daemon, which is no part of this run, so the program runs unrecorded.",
      advice:
        `If the command ends with "pm2 kill", set ${VARIABLES.daemon}=1. ` +
        `Otherwise stop it there, and run it in the foreground with a pm2 of its own: ${RECIPE} SCRIPT_OR_CONFIG`,
    });
    log.first({ kind: "daemon" });
  }
  leaveRun(preload);
  return true;
}
