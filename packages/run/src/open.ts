import path from "node:path";
import {
  buildProfile,
  explainOutcome,
  printable,
  type Profile,
  type ReadOptions,
  TickflameError,
} from "@tickflame/profile";
import { listJournals, listRuns, outDirOf } from "./folder.ts";
import { describeLosses, readLosses } from "./ledger.ts";
import { isAlive } from "./liveness.ts";
import { describeStoredRun, type RunManifest } from "./manifest.ts";
import { isAwaited, outcomeWithoutExit, readOutcome } from "./outcome.ts";

const NOTHING_RAN = "The program ended before any instrumented code ran: it failed to load, or has no chosen function.";

/** Says why a run has no journal, and where the last one is that has. */
function explainEmptiness(runPath: string, manifest: Partial<RunManifest>): string {
  const stored = readOutcome(runPath, manifest);
  const isExplained = stored?.kind === "empty" || stored?.kind === "never started";
  const reason = stored?.reason ?? NOTHING_RAN;
  const outcome = isExplained ? stored : { ...outcomeWithoutExit("empty", reason), exitCode: stored?.exitCode ?? null };
  const state = !stored && isAlive(manifest) ? "is still running, and is empty so far." : explainOutcome(outcome);
  const outDir = outDirOf(runPath);
  const runs = outDir ? listRuns(outDir) : [];
  const earlier = runs.slice(0, runs.indexOf(runPath)).findLast((run) => listJournals(run).length > 0);
  const hint = earlier ? `\nThe last run before it that has a recording is ${earlier}` : "";
  const lost = describeLosses(readLosses(runPath))
    .map((text) => `\n${printable(text)}`)
    .join("");
  return `Run ${runPath} (${printable(manifest.command?.join(" ") ?? "")}) ${state}${lost}${hint}`;
}

/** The model of some journals alone, in groups that share a time base. */
export function openJournals(runPath: string, journals: string[][]): Profile {
  return buildProfile({ path: runPath, root: null, command: [], outcome: null, warnings: [], journals, isAlive });
}

/** The model of one run as it is on disk. It writes nothing. Throws, with the reason, if the run has no recording. */
export function openProfile(runPath: string, options?: ReadOptions): Profile {
  const manifest = describeStoredRun(runPath);
  const { root = null, command = [] } = manifest;
  const journals = listJournals(runPath);
  if (journals.length === 0 && manifest.format) throw new TickflameError(explainEmptiness(runPath, manifest));
  const outcome = readOutcome(runPath, manifest);
  const losses = readLosses(runPath);
  const warnings = [...(manifest.warnings ?? []), ...describeLosses(losses)];
  if (outcome?.kind === "empty" || outcome?.kind === "unfinished" || outcome?.kind === "failed") {
    warnings.push(`run ${path.basename(runPath)} ${explainOutcome(outcome)}`);
  }
  const profile = buildProfile({ path: runPath, root, command, outcome, warnings, journals, isAlive }, options);
  if (losses.length > 0) profile.complete = false;
  // Its figures are those of all threads.
  if (manifest.firstPass && !options?.thread) profile.firstPass = manifest.firstPass;
  if (manifest.scope) profile.filesDigest = manifest.scope.files;
  if (isAwaited(manifest)) Object.assign(profile, { running: true, complete: false });
  return profile;
}
