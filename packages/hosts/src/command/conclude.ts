// Finishes the run of a command that has ended, and says what became of it.
import { messageOf, type Profile, type RunOutcome } from "@tickflame/profile";
import {
  addToLedger,
  describeLosses,
  readLosses,
  emptyCandidateList,
  type FinishedRun,
  finishRun,
  outcomeOfExit,
  type Run,
  storeOutcome,
} from "@tickflame/run";
import type { ResolvedSelection } from "@tickflame/transform/selection";
import { lossesOf } from "../node/strays.ts";
import { whyNothingWasRecorded, whyOnlySamples } from "./nothing-recorded.ts";
import type { Launched, Pass, Request } from "./pass.ts";

/** A file with no function registers too, if it may start children. */
function hasProbes({ functions, idleFunctions, topLevelWaits, copies, allocations }: Profile): boolean {
  return [functions, idleFunctions, topLevelWaits, copies, allocations].some(({ length }) => length > 0);
}

export function conclude(
  request: Request,
  run: Run,
  selection: ResolvedSelection | undefined,
  { ended, events }: Launched,
): Pass {
  const outcome = outcomeOfExit({ exitCode: ended.status, signal: ended.signal }, ended.interruptedBy !== null);
  storeOutcome(run.path, outcome);
  const warnings = [...new Set(events.flatMap((event) => (event.kind === "warning" ? [event.text] : [])))];
  let finished: FinishedRun | undefined;
  try {
    if (ended.strays?.size) addToLedger(run.path, ...lossesOf(ended.strays, run.path));
    finished = finishRun(run.path);
  } catch (error) {
    return { ended, outcome, reason: `Cannot finish the run in ${run.path}: ${messageOf(error)}`, warnings };
  }
  const { functions = [], idleFunctions = [] } = finished?.profile ?? {};
  const loadedProgram = events.some(({ kind }) => kind === "unchanged" || kind === "instrumented");
  const listed = [...functions, ...idleFunctions].map((fn) => fn.listedAs ?? fn);
  if (selection?.patterns && loadedProgram) warnings.push(...selection.warnings(listed));
  warnings.push(...(finished?.profile.warnings ?? describeLosses(readLosses(run.path))));
  if (finished && hasProbes(finished.profile)) return { ended, outcome, finished, warnings };
  if (finished?.profile.breakdown) {
    const note = whyOnlySamples(events, request, ended);
    const noted = { ...outcome, reason: note ?? outcome.reason };
    if (note) storeOutcome(run.path, noted);
    return { ended, outcome: noted, finished, note, warnings };
  }

  const reason = whyNothingWasRecorded(events, request, ended);
  const empty: RunOutcome = { ...outcome, kind: "empty", reason };
  storeOutcome(run.path, empty);
  const mode = selection?.settings.mode ?? "survey";
  if (loadedProgram && !finished && mode !== "count") warnings.push(...emptyCandidateList(request.outDir, mode));
  return { ended, outcome: empty, reason, warnings };
}
