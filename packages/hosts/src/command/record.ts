// One recorded run of a command: start the run, launch, finish.
import fs from "node:fs";
import path from "node:path";
import { messageOf, type Profile } from "@tickflame/profile";
import {
  emptyCandidateList,
  findRoot,
  type FinishedRun,
  finishRun,
  type LoadEvent,
  readLoadLog,
  type Run,
  startRun,
  toEnvironment,
  VARIABLES,
} from "@tickflame/run";
import type { ResolvedSelection, SelectionOptions } from "@tickflame/transform/selection";
import { instrumentOnLoad } from "./instrument-on-load.ts";
import { type Ended, launch, type LaunchOptions } from "./launch.ts";
import { whyNothingWasRecorded } from "./nothing-recorded.ts";

export interface Request extends Pick<LaunchOptions, "stdin" | "stdoutToStderr"> {
  command: string[];
  options: SelectionOptions;
  outDir: string;
  copies: boolean;
  onNote(text: string): void;
  /** For a caller that has more to do with the command than to wait for it. */
  launch?: typeof launch;
}

export interface Pass {
  ended: Ended;
  /** Undefined if nothing was recorded. */
  finished?: FinishedRun;
  /** Why nothing was. */
  reason?: string;
  warnings: string[];
}

/** In the output folder, which is known to be writable, but not in the run, which holds only journals. */
function logFileOf({ outDir }: Request, id: string): string {
  return path.join(outDir, `loading-${id}.log`);
}

async function launchLogged(request: Request, id: string): Promise<{ ended: Ended; events: LoadEvent[] }> {
  const logFile = logFileOf(request, id);
  const env = { ...instrumentOnLoad(request.options, { outDir: request.outDir, id }), [VARIABLES.loadLog]: logFile };
  if (request.copies) Object.assign(env, toEnvironment({ copies: "1" }));
  try {
    const ended = await (request.launch ?? launch)(request.command, { ...request, env });
    return { ended, events: readLoadLog(logFile) };
  } finally {
    fs.rmSync(logFile, { force: true });
  }
}

/** A file with no function registers too, if it may start children. */
function hasContent({ functions, idleFunctions, copies, allocations }: Profile): boolean {
  return [functions, idleFunctions, copies, allocations].some(({ length }) => length > 0);
}

/** An empty folder would count as the latest run. */
function removeIfEmpty(runPath: string): void {
  const isEmpty = fs.existsSync(runPath) && fs.readdirSync(runPath).every((name) => name === "run.json");
  if (isEmpty) fs.rmSync(runPath, { recursive: true });
}

/** With no options there is nothing to check, and start-up is spared the glob matcher. */
async function checkSelection({ options, onNote }: Request): Promise<ResolvedSelection | undefined> {
  if (Object.keys(options).length === 0) return undefined;
  return (await import("@tickflame/transform/selection")).resolveSelection(options, { onNote });
}

/** Throws for a bad option or a command that cannot start. If only recording fails, the command still runs. */
export async function record(request: Request): Promise<Pass> {
  const { command, outDir } = request;
  const selection = await checkSelection(request);
  let run: Run;
  try {
    run = startRun(outDir, { command, root: findRoot(request.options.root) });
    fs.writeFileSync(logFileOf(request, run.id), "");
  } catch (error) {
    const reason = `Cannot write to ${outDir} (${messageOf(error)}). Choose another folder with --out.`;
    return { ended: await (request.launch ?? launch)(command, request), reason, warnings: [] };
  }

  try {
    const { ended, events } = await launchLogged(request, run.id);
    const warnings = [...new Set(events.flatMap((event) => (event.kind === "warning" ? [event.text] : [])))];
    let finished: FinishedRun | undefined;
    try {
      finished = finishRun(run.path);
    } catch (error) {
      return { ended, reason: `Cannot finish the run in ${run.path}: ${messageOf(error)}`, warnings };
    }
    const { functions = [], idleFunctions = [] } = finished?.profile ?? {};
    const loadedProgram = events.some(({ kind }) => kind === "unchanged" || kind === "instrumented");
    if (selection?.patterns && loadedProgram) warnings.push(...selection.warnings([...functions, ...idleFunctions]));
    warnings.push(...(finished?.profile.warnings ?? []));
    if (finished && hasContent(finished.profile)) return { ended, finished, warnings };
    const mode = selection?.settings.mode ?? "survey";
    if (loadedProgram && !finished && mode !== "count") emptyCandidateList(outDir, mode);
    return { ended, reason: whyNothingWasRecorded(events, request, ended), warnings };
  } finally {
    removeIfEmpty(run.path);
  }
}
