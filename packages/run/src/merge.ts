// A merged run holds copies of other runs' journals, in a folder `part-N` for each set that shares a time base.
import fs from "node:fs";
import path from "node:path";
import { messageOf, MODE_NAMES, type Profile, readJournal, TickflameError } from "@tickflame/profile";
import { type FinishedRun, finishRun } from "./finish.ts";
import { listJournals, locateRun, startRun } from "./folder.ts";
import { openProfile } from "./open.ts";

export interface MergedRun extends FinishedRun {
  /** The ids of the runs that went in. */
  parts: string[];
  notes: string[];
}

interface Source {
  given: string;
  profile: Profile;
}

/** The same in every copy of a journal. A damaged one is kept as it is, so that the merged run warns of it too. */
function identityOf(journal: string): string {
  try {
    return JSON.stringify(readJournal(journal, () => {}).thread);
  } catch {
    return journal;
  }
}

function requireOneMode([first, ...others]: Source[]): void {
  const other = others.find(({ profile }) => profile.mode !== first.profile.mode);
  if (!other) return;
  const [one, another] = [first, other].map(({ given, profile }) => `${given} is ${MODE_NAMES[profile.mode]}`);
  throw new TickflameError(`${one} and ${another}, so their figures don't add up. Record them in the same way.`);
}

function notesOn({ given, profile }: Source): string[] {
  const notes = profile.running ? [`${given} is still running, so it is merged up to its last checkpoint.`] : [];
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

function writeRun(parts: string[][], sources: Source[], outDir: string): FinishedRun {
  const roots = sources.map(({ profile }) => profile.root);
  const root = roots.find((each) => each !== null && fs.existsSync(each)) ?? roots[0];
  const run = startRun(outDir, { command: ["tickflame", "merge", ...sources.map(({ given }) => given)], root });
  try {
    for (const [index, journals] of parts.entries()) copyPart(journals, path.join(run.path, `part-${index + 1}`));
    return finishRun(run.path)!;
  } catch (error) {
    // Half a merge would be read as the folder's latest run.
    fs.rmSync(run.path, { recursive: true, force: true });
    throw error;
  }
}

/** Makes a new run in `outDir`. Nothing is written unless all the runs can be read. */
export function mergeRuns(runs: string[], outDir: string): MergedRun {
  const sources = runs.map((given): Source => ({ given, profile: openProfile(locateRun(given)) }));
  requireOneMode(sources);
  const notes = sources.flatMap(notesOn);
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
    return { ...writeRun(parts, sources, outDir), parts: [...ids], notes: [...new Set(notes)] };
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new TickflameError(`Could not write to ${outDir} (${messageOf(error)}). Name a folder that can be written.`);
  }
}
