// A merged run holds copies of other runs' journals, in a folder `part-N` for each set that shares a time base.
import fs from "node:fs";
import path from "node:path";
import {
  endedWell,
  explainOutcome,
  messageOf,
  type Profile,
  readJournal,
  type ReadOptions,
  type RunOutcome,
  TickflameError,
} from "@tickflame/profile";
import { reachRun } from "./away.ts";
import { type FinishedRun, finishRun } from "./finish.ts";
import { listJournals } from "./folder.ts";
import { startRun } from "./join.ts";
import { addToLedger, readLosses } from "./ledger.ts";
import { readManifest } from "./manifest.ts";
import { doubtSums, type MergeSource, requireAddable } from "./merge-checks.ts";
import { openJournals, openProfile } from "./open.ts";
import { combineOutcomes, outcomeWithoutExit, storeOutcome } from "./outcome.ts";

export interface MergedRun extends FinishedRun {
  /** The ids of the runs that went in. */
  parts: string[];
  notesOnParts: string[];
}

/** Release 0.1.0 merged without a check, and stored no warnings. So the parts of its merges are checked when read. */
function doubtsOf(runPath: string): { doubts: string[]; areStored: boolean } {
  const { warnings } = readManifest(runPath);
  const parts = warnings ? [] : listJournals(runPath);
  if (parts.length < 2) return { doubts: warnings ?? [], areStored: true };
  const sources = parts.flatMap((journals, index): MergeSource[] => {
    try {
      return [{ given: `part ${index + 1}`, profile: openJournals(runPath, [journals]) }];
    } catch {
      // The run as a whole warns of a part that can't be read.
      return [];
    }
  });
  return { doubts: doubtSums(sources), areStored: false };
}

/** `openProfile`, with the warnings that a merged run should have stored. */
export function openWithDoubts(runPath: string, options?: ReadOptions): Profile {
  const profile = openProfile(runPath, options);
  const { doubts, areStored } = doubtsOf(runPath);
  if (!areStored) profile.warnings.unshift(...doubts);
  return profile;
}

/** The same in every copy of a journal. A damaged one is kept as it is, so that the merged run warns of it too. */
function identityOf(journal: string): string {
  try {
    return JSON.stringify(readJournal(journal, () => {}).thread);
  } catch {
    return journal;
  }
}

/** In `runs/*`, a shard that had nothing to do is no fault. Any other run without a recording is. */
function isIdleShard(given: string): boolean {
  const { outcome } = readManifest(given);
  return outcome?.exitCode === 0 && listJournals(given).length === 0;
}

/** A part that went wrong is named, because it makes the whole merge too low. */
function outcomeAsPart({ given, profile: { outcome, running } }: MergeSource): RunOutcome | null {
  if (!outcome) return running ? outcomeWithoutExit("unfinished", `Its part ${given} was still running.`) : null;
  // A part whose files have no function adds nothing, and takes nothing away.
  if (outcome.kind === "empty" && outcome.exitCode === 0) return { ...outcome, kind: "finished", reason: null };
  if (endedWell(outcome)) return outcome;
  const kind = outcome.kind === "empty" ? "crashed" : outcome.kind;
  return { ...outcome, kind, reason: `Its part ${given} ${explainOutcome(outcome)}` };
}

function notesOn({ given, profile }: MergeSource): string[] {
  const notes = profile.running ? [`${given} is still running, so it is merged up to its last checkpoint.`] : [];
  if (profile.outcome && !endedWell(profile.outcome)) notes.push(`${given} ${explainOutcome(profile.outcome)}`);
  const runs = path.join(given, "runs");
  const count = fs.existsSync(runs) ? fs.readdirSync(runs).filter((name) => !name.startsWith(".")).length : 1;
  if (count > 1) notes.push(`Only the latest of the ${count} runs in ${given} is merged. For all, give ${runs}/*`);
  return notes;
}

function copyPart(journals: string[], folder: string): void {
  fs.mkdirSync(folder);
  for (const journal of journals) {
    const stem = path.join(folder, path.basename(journal, ".journal"));
    // The snapshot first: a journal that is still growing then has every name that the snapshot needs.
    const snapshot = journal.replace(/\.journal$/, ".snapshot");
    if (snapshot !== journal && fs.existsSync(snapshot)) fs.copyFileSync(snapshot, `${stem}.snapshot`);
    fs.copyFileSync(journal, `${stem}.journal`);
  }
}

function writeRun(parts: string[][], sources: MergeSource[], outDir: string): FinishedRun {
  const roots = sources.map(({ profile }) => profile.root);
  const root = roots.find((each) => each !== null && fs.existsSync(each)) ?? roots[0];
  const command = ["tickflame", "merge", ...sources.map(({ given }) => given)];
  const inherited = sources.flatMap(({ profile }) => doubtsOf(profile.path).doubts);
  const warnings = [...new Set([...inherited, ...doubtSums(sources)])];
  const scopes = new Set(sources.map(({ scope }) => JSON.stringify(scope)));
  const scope = scopes.size === 1 ? sources[0].scope : undefined;
  const run = startRun(outDir, { command, root, supervised: true, scope, warnings });
  try {
    for (const [index, journals] of parts.entries()) copyPart(journals, path.join(run.path, `part-${index + 1}`));
    addToLedger(run.path, ...sources.flatMap(({ profile }) => readLosses(profile.path)));
    storeOutcome(run.path, combineOutcomes(sources.map(outcomeAsPart)));
    return finishRun(run.path)!;
  } catch (error) {
    // Half a merge would be read as the folder's latest run.
    fs.rmSync(run.path, { recursive: true, force: true });
    throw error;
  }
}

/** Makes a new run in `outDir`. Nothing is written unless all the runs can be read. */
export function mergeRuns(runs: string[], outDir: string): MergedRun {
  const idle = runs.every(isIdleShard) ? [] : runs.filter(isIdleShard);
  const sources = runs
    .filter((given) => !idle.includes(given))
    .map((given): MergeSource => {
      const runPath = reachRun(given);
      return { given, profile: openProfile(runPath), scope: readManifest(runPath).scope };
    });
  requireAddable(sources);
  const notes = [...idle.map((given) => `${given} recorded nothing, and is left out.`), ...sources.flatMap(notesOn)];
  const givenBy = new Map<string, string>();
  const parts = sources.flatMap(({ given, profile }) =>
    listJournals(profile.path).flatMap((journals) => {
      const fresh = journals.filter((journal) => {
        const identity = identityOf(journal);
        const earlier = givenBy.get(identity);
        if (earlier === undefined) givenBy.set(identity, given);
        else notes.push(`A recording is given twice, in ${earlier} and in ${given}. It is counted once.`);
        return earlier === undefined;
      });
      return fresh.length > 0 ? [fresh] : [];
    }),
  );
  try {
    const ids = new Set(sources.map(({ profile }) => profile.id));
    return { ...writeRun(parts, sources, outDir), parts: [...ids], notesOnParts: [...new Set(notes)] };
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new TickflameError(`Could not write to ${outDir} (${messageOf(error)}). Name a folder that can be written.`);
  }
}
