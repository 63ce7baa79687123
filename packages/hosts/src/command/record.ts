// One recorded run of a command: start the run, launch, finish.
import fs from "node:fs";
import path from "node:path";
import { messageOf, TickflameError } from "@tickflame/profile";
import {
  bringHome,
  findRoot,
  latestRun,
  Ledger,
  outcomeWithoutExit,
  readLoadLog,
  readManifest,
  readVariable,
  restoreRun,
  type Run,
  type RunScope,
  sendAway,
  startRun,
  storeOutcome,
  toEnvironment,
  VARIABLES,
} from "@tickflame/run";
import type { ResolvedSelection, SelectionOptions } from "@tickflame/transform/selection";
import { mayStartWatcher } from "./foresee-watcher.ts";
import { instrumentOnLoad } from "./instrument-on-load.ts";
import { type Ended, launch } from "./launch.ts";
import type { Launched, Pass, Request } from "./pass.ts";

/** In the output folder, which is known to be writable, but not in the run, which holds only journals. */
function logFileOf(outDir: string, id: string): string {
  return path.join(outDir, `loading-${id}.log`);
}

async function launchAsAsked(request: Request, env?: NodeJS.ProcessEnv): Promise<Ended> {
  const { command, onPort, onNote } = request;
  if (request.launch || !onPort) return (request.launch ?? launch)(command, { ...request, env });
  return (await import("./launch-under-load.ts")).launchUnderLoad(command, { ...request, env }, onPort, onNote);
}

/** @param awayDir Takes the place of the output folder and the cache while the command runs. */
async function launchLogged(request: Request, id: string, log: number, awayDir?: string): Promise<Launched> {
  const outDir = awayDir ?? request.outDir;
  const logFile = logFileOf(outDir, id);
  const env = { ...instrumentOnLoad(request.options, { outDir, id }), [VARIABLES.loadLog]: logFile };
  if (awayDir) Object.assign(env, toEnvironment({ cache: readVariable("cache") ?? path.join(awayDir, "load-cache") }));
  if (request.sampler === false) Object.assign(env, toEnvironment({ sampler: "0" }));
  if (request.copies) Object.assign(env, toEnvironment({ copies: "1" }));
  try {
    const ended = await launchAsAsked(request, env);
    return { ended, events: readLoadLog(log), awayDir };
  } finally {
    fs.closeSync(log);
    if (fs.existsSync(logFile)) fs.rmSync(logFile, { force: true });
  }
}

/** With no options there is nothing to check, and start-up is spared the glob matcher. */
async function checkSelection({ options, sampler, onNote }: Request): Promise<ResolvedSelection | undefined> {
  if (options.clock === "sample" && (sampler === false || readVariable("sampler") === "0")) {
    const off = sampler === false ? "--no-sampler" : `${VARIABLES.sampler}=0`;
    throw new TickflameError(`--clock sample takes its times from the sampler, which ${off} turns off. Leave one out.`);
  }
  if (Object.keys(options).length === 0) return undefined;
  return (await import("@tickflame/transform/selection")).resolveSelection(options, { onNote });
}

/** With no options, start-up is spared `node:crypto` too. */
function scopeOf({ include = [], exclude = [] }: SelectionOptions, selection?: ResolvedSelection): RunScope {
  const digest = (...sets: string[][]): string =>
    process.getBuiltinModule("node:crypto").hash("sha256", JSON.stringify(sets.map((set) => [...new Set(set)].sort())));
  const entries = selection?.patterns?.entries.map(({ text }) => text);
  const globs = [include, exclude].map((given) => [given].flat());
  return { list: entries ? digest(entries) : null, files: globs.flat().length > 0 ? digest(...globs) : "" };
}

type Intent = Pick<Request, "command" | "options" | "outDir">;

function start({ outDir, command, options }: Intent, scope?: RunScope): Run {
  return startRun(outDir, { command, root: findRoot(options.root), supervised: true, scope });
}

function awayFromWatchers({ command, options, outDir }: Request, run: Run): string | undefined {
  if (!mayStartWatcher(command, outDir)) return undefined;
  const root = findRoot(options.root);
  return sendAway(run, { command, root, supervised: true }, [root, process.cwd()]);
}

/** Returns a function that puts back the run's own files, if the program has deleted them. */
function keepRun(run: Run): () => void {
  const [manifest, ledger] = [readManifest(run.path), new Ledger(run.path)];
  ledger.open();
  return () => {
    try {
      restoreRun(run.path, manifest);
      ledger.open();
    } catch {
      // Finishing the run fails too, and says why.
    }
    ledger.close();
  };
}

/** After a bad option, so that the run before isn't taken for this one. With no run before, nothing is written. */
export function storeRefusal(request: Intent, error: unknown): void {
  try {
    if (latestRun(request.outDir))
      storeOutcome(start(request).path, outcomeWithoutExit("never started", messageOf(error)));
  } catch {
    // The option is what the user must hear of.
  }
}

/**
 * Throws for a bad option or a command that cannot start. If only recording fails, the command still runs. Whatever
 * happens, the run stays as the folder's latest, and says what became of it.
 */
export async function record(request: Request): Promise<Pass> {
  const { outDir } = request;
  const selection = await checkSelection(request).catch((error: unknown) => {
    storeRefusal(request, error);
    throw error;
  });
  let run: Run;
  let log: number;
  let restore: () => void;
  let awayDir: string | undefined;
  try {
    run = start(request, scopeOf(request.options, selection));
    awayDir = awayFromWatchers(request, run);
    log = fs.openSync(logFileOf(awayDir ?? outDir, run.id), "w+");
    restore = keepRun(run);
  } catch (error) {
    const reason = `Cannot write to ${outDir} (${messageOf(error)}). Choose another folder with --out.`;
    const ended = await launchAsAsked(request);
    return {
      ended,
      outcome: { kind: "empty", exitCode: ended.status, signal: ended.signal, reason },
      reason,
      warnings: [],
    };
  }
  const launching = launchLogged(request, run.id, log, awayDir)
    .finally(restore)
    .catch((error: unknown) => {
      bringHome(run.path, awayDir);
      storeOutcome(run.path, outcomeWithoutExit("never started", messageOf(error)));
      throw error;
    });
  // Finishing is most of the code, and loads while the command starts.
  const [launched, { conclude }] = await Promise.all([launching, import("./conclude.ts")]);
  return conclude(request, run, selection, launched);
}
