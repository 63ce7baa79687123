// The loader's side of option-files.ts, in the process that was given the file.
import { type LoadLog, readVariable, VARIABLES } from "@tickflame/run";
import { optionsFromFiles } from "./option-files.ts";

type Execve = (file: string, args: string[], env: NodeJS.ProcessEnv) => never;

/** Call it in the main thread, before anything is recorded. It may start the process afresh. */
export function settleOwnOptions(openLog: () => LoadLog): void {
  const inherited = readVariable("nodeOptions");
  if (inherited !== undefined) {
    // A config file's options are not passed on to children.
    process.env.NODE_OPTIONS = inherited;
    delete process.env[VARIABLES.nodeOptions];
    return;
  }
  const missed = optionsFromFiles(process.env.NODE_OPTIONS ?? "", process.execArgv, ".");
  if (!missed) return;
  const { execve } = process as { execve?: Execve };
  // The channel to a parent wouldn't survive, and the permission model may refuse.
  if (execve && process.platform !== "win32" && !process.send && !process.permission) {
    const args = [process.argv0, ...process.execArgv, ...process.argv.slice(1)];
    execve(process.execPath, args, { ...process.env, ...missed });
  }
  openLog().missedHook(
    `node ${process.execArgv.join(" ")} runs without the options in that file, because tickflame has set NODE_OPTIONS.`,
    "Start it as plain `node` from the PATH, or put those options in NODE_OPTIONS yourself.",
  );
}
