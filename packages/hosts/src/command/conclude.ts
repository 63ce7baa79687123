// Finishes the run of a command that has ended, and says what became of it.
import { type FunctionName, messageOf, type Profile, type RunOutcome } from "@tickflame/profile";
import {
  addToLedger,
  bringHome,
  describeLosses,
  readLosses,
  emptyCandidateList,
  type FinishedRun,
  finishRun,
  outcomeOfExit,
  outcomeWithoutExit,
  type Run,
  storeOutcome,
} from "@tickflame/run";
import { idleIncludes, type ResolvedSelection } from "@tickflame/transform/selection";
import { lossesOf } from "../node/strays.ts";
import { whyNothingWasRecorded, whyOnlySamples } from "./nothing-recorded.ts";
import { warnOfSlowedFailure } from "./slowed-failure.ts";
import type { Ended } from "./launch.ts";
import type { Launched, Pass, Request } from "./pass.ts";

/** A file with no function registers too, if it may start children. */
function hasProbes(profile: Profile): boolean {
  const { functions, topLevelWaits, copies, allocations, requests } = profile;
  const tables = [functions, topLevelWaits, copies, allocations, requests?.routes ?? []];
  return tables.some(({ length }) => length > 0) || profile.idleFunctions.length > 0;
}

/** Listing the functions that never ran takes a while in a large program. */
function listedIn(profile: Profile | undefined): FunctionName[] {
  return profile ? [...profile.functions, ...profile.idleFunctions].map((fn) => fn.listedAs ?? fn) : [];
}

function outcomeOf({ status, signal, interruptedBy, load }: Ended): RunOutcome {
  if (!load?.failure) return outcomeOfExit({ exitCode: status, signal }, interruptedBy !== null && !load);
  // Not "crashed", which a gate can be told to allow by its status: the load is cut short in any case.
  const failed = outcomeWithoutExit("failed", load.failure);
  return load.crashed ? { ...failed, exitCode: status, signal } : failed;
}

export function conclude(
  request: Request,
  run: Run,
  selection: ResolvedSelection | undefined,
  { ended, events, awayDir }: Launched,
): Pass {
  const outcome = outcomeOf(ended);
  storeOutcome(run.path, outcome);
  const warnings = [...new Set(events.flatMap((event) => ("text" in event ? [event.text] : [])))];
  warnings.push(...(ended.load?.warnings ?? []));
  let finished: FinishedRun | undefined;
  try {
    bringHome(run.path, awayDir);
    // What a daemon starts has been told of, with better advice.
    if (events.some(({ kind }) => kind === "daemon")) ended.strays?.clear();
    if (ended.strays?.size) addToLedger(run.path, ...lossesOf(ended.strays, run.path));
    finished = finishRun(run.path);
  } catch (error) {
    return { ended, outcome, reason: `Cannot finish the run in ${run.path}: ${messageOf(error)}`, warnings };
  }
  const loadedProgram = events.some(({ kind }) => kind === "unchanged" || kind === "instrumented");
  if (selection?.patterns && loadedProgram) warnings.push(...selection.warnings(listedIn(finished?.profile)));
  else if (request.options.include) warnings.push(...idleIncludes(request.options, listedIn(finished?.profile)));
  // A failed load is told as an error.
  const isNews = (text: string): boolean => !ended.load?.failure || !text.endsWith(ended.load.failure);
  warnings.push(...(finished?.profile.warnings.filter(isNews) ?? describeLosses(readLosses(run.path))));
  if (finished && !ended.load?.failure) warnings.push(...warnOfSlowedFailure(outcome, finished.profile));
  if (finished && hasProbes(finished.profile)) return { ended, outcome, finished, warnings };
  const evidence = { command: request.command, options: request.options, runId: run.id, events, ended };
  if (finished?.profile.breakdown) {
    const note = whyOnlySamples(evidence);
    const noted = { ...outcome, reason: outcome.reason ?? note ?? null };
    if (note) storeOutcome(run.path, noted);
    return { ended, outcome: noted, finished, note, warnings };
  }

  const reason = whyNothingWasRecorded(evidence);
  const empty: RunOutcome = {
    ...outcome,
    kind: "empty",
    reason: outcome.reason ? `${outcome.reason} ${reason}` : reason,
  };
  storeOutcome(run.path, empty);
  const mode = selection?.settings.mode ?? "survey";
  if (loadedProgram && !finished && mode !== "count") warnings.push(...emptyCandidateList(request.outDir, mode));
  return { ended, outcome: empty, reason, warnings };
}
