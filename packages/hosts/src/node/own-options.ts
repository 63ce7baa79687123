// The loader's side of option-files.ts, in the process that was given the file.
import { type LoadLog, readVariable, VARIABLES } from "@tickflame/run";
import { isWatchFlag, optionsFromFiles, watchFlagsOfConfig } from "./option-files.ts";

type Execve = (file: string, args: string[], env: NodeJS.ProcessEnv) => never;

/** Returns only if it can't. */
function startAfresh(flags: string[], variables: NodeJS.ProcessEnv, openLog: () => LoadLog): void {
  const { execve } = process as { execve?: Execve };
  // The channel to a parent wouldn't survive, and the permission model may refuse.
  if (execve && process.platform !== "win32" && !process.send && !process.permission) {
    const args = [process.argv0, ...flags, ...process.execArgv, ...process.argv.slice(1)];
    execve(process.execPath, args, { ...process.env, ...variables });
  }
  openLog().missedHook(
    `node ${process.execArgv.join(" ")} runs without ${flags.join(" ") || "the options"} in that file, because tickflame has set NODE_OPTIONS.`,
    flags.length > 0
      ? "Give that on the command line."
      : "Start it as plain `node` from the PATH, or put those options in NODE_OPTIONS yourself.",
  );
}

/** Call it in the main thread, before anything is recorded. It may start the process afresh. */
export function settleOwnOptions(openLog: () => LoadLog): void {
  const inherited = readVariable("nodeOptions");
  if (inherited === undefined) {
    const missed = optionsFromFiles(process.env.NODE_OPTIONS ?? "", process.execArgv, ".");
    if (missed) startAfresh([], missed, openLog);
    return;
  }
  // A config file's options are not passed on to children.
  process.env.NODE_OPTIONS = inherited;
  delete process.env[VARIABLES.nodeOptions];
  const isWatched = process.env.WATCH_REPORT_DEPENDENCIES || process.execArgv.some(isWatchFlag);
  const watchFlags = isWatched ? [] : watchFlagsOfConfig(process.execArgv);
  if (watchFlags.length > 0) startAfresh(watchFlags, {}, openLog);
}
