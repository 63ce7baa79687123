// Writes an output folder's top-level files from one of its runs.
import { existsSync, statSync } from "node:fs";
import path from "node:path";
import {
  type Candidate,
  chooseCandidates,
  countOf,
  describeBreakdown,
  describeFindings,
  describeHotPlace,
  describeShortfall,
  findingsOf,
  type DependencyCandidate,
  type FirstPass,
  formatCandidateDebug,
  formatCandidateList,
  type Profile,
  requestLines,
  streamChromeTrace,
  tableFor,
} from "@tickflame/profile";
import { readEnds, readJson, replaceFile, replaceText } from "./files.ts";
import { FINISHED_FILE, listJournals, outDirOf } from "./folder.ts";
import { updateManifest } from "./manifest.ts";
import { openProfile } from "./open.ts";
import { type EditedList, type Placement, placeTrace, writeLists } from "./top-level-files.ts";

export interface FinishedRun {
  profile: Profile;
  traceFile: string;
  /** Null after a `--count` run, or a program that failed to load. Both leave the lists alone. */
  candidatesFile: string | null;
  debugFile: string | null;
  candidates: Candidate[];
  /** The rest of the list. Only `narrow` looks for these. */
  dependencies: DependencyCandidate[];
  /** What was done about the user's own files. These are among the profile's warnings too. */
  notes: string[];
}

/** `finished.json`, which has neither member during an attempt. */
interface FinishedMark {
  saved?: string;
  /** Release 0.1.0 stored file times, which a copy loses. So they only tell that it finished the run. */
  state?: string;
}

/** A snapshot ends with its summary, which has the time of the checkpoint. */
const SUMMARY_BYTES = 1024;

/** Changes when any thread saves more, and not when the files are copied. */
function digestSaved(runPath: string): string {
  let hash = 0;
  const journals = listJournals(runPath).flat();
  for (const journal of journals) {
    const snapshot = journal.replace(/journal$/, "snapshot");
    const text = `${statSync(journal).size} ${existsSync(snapshot) ? readEnds(snapshot, SUMMARY_BYTES)[1] : ""}`;
    for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) >>> 0;
  }
  return `${journals.length}-${hash}`;
}

export function needsFinishing(runPath: string): boolean {
  const { saved, state } = readJson<FinishedMark>(path.join(runPath, FINISHED_FILE)) ?? {};
  return state === undefined && saved !== digestSaved(runPath);
}

/**
 * For a pass in which the program ran and had no function to record, so that an earlier list isn't taken for its own.
 * Returns notes on the user's own files.
 */
export function emptyCandidateList(outDir: string, mode: "survey" | "narrowed"): string[] {
  const notes: string[] = [];
  writeLists(mode, ["", ""], "set aside", { outDir, notes });
  return notes;
}

/** Such a run has only samples of Node on its way to the error, and a typing mistake must not cost the list. */
export function failedToLoad(profile: Profile): boolean {
  const { outcome, functions, sampled } = profile;
  const isOnlyNode = sampled?.every(({ origin }) => origin === "builtin") ?? false;
  return outcome?.kind === "crashed" && isOnlyNode && functions.length + profile.idleFunctions.length === 0;
}

export function writeTopLevelFiles(runPath: string, read: () => Profile, edited: EditedList): FinishedRun {
  const to: Placement = { outDir: outDirOf(runPath) ?? runPath, notes: [] };
  // From here on, a process that ends finishes the run again by itself.
  const finishedFile = path.join(runPath, FINISHED_FILE);
  replaceText(finishedFile, "{}\n");
  const mark: FinishedMark = { saved: digestSaved(runPath) };
  const profile = read();
  const candidates = profile.mode === "count" ? [] : chooseCandidates(profile);
  const [candidatesFile, debugFile] =
    profile.mode === "count" || failedToLoad(profile)
      ? [null, null]
      : writeLists(
          profile.mode,
          [formatCandidateList(candidates), formatCandidateDebug(profile, candidates)],
          edited,
          to,
        );
  const traceFile = placeTrace(to);
  replaceFile(traceFile, (write) => streamChromeTrace(profile, write));
  replaceText(finishedFile, `${JSON.stringify(mark)}\n`);
  profile.warnings.push(...to.notes);
  return { profile, traceFile, candidatesFile, debugFile, candidates, dependencies: [], notes: to.notes };
}

/**
 * Returns undefined, and writes nothing, if no thread recorded anything.
 *
 * @param edited Whoever makes a new run asks for a new list. Finishing a run again must not undo their editing of it.
 */
export function finishRun(
  runPath: string,
  edited: EditedList = existsSync(path.join(runPath, FINISHED_FILE)) ? "keep" : "set aside",
): FinishedRun | undefined {
  if (listJournals(runPath).length === 0) return undefined;
  return writeTopLevelFiles(runPath, () => openProfile(runPath), edited);
}

/** Adds to the lists that finishing the run has just written. */
export function addDependencyCandidates(finished: FinishedRun, dependencies: DependencyCandidate[]): void {
  const { profile, candidates, candidatesFile, debugFile } = finished;
  if (dependencies.length === 0 || !candidatesFile || !debugFile) return;
  finished.dependencies = dependencies;
  replaceText(candidatesFile, formatCandidateList(candidates, dependencies));
  replaceText(debugFile, formatCandidateDebug(profile, candidates, dependencies));
}

export function storeFirstPass({ profile }: FinishedRun, firstPass: FirstPass): void {
  profile.firstPass = firstPass;
  updateManifest(profile.path, { firstPass });
}

function describeTime(profile: Profile): string[] {
  const findings = findingsOf(profile);
  if (!profile.breakdown || !findings) {
    const shortfall = profile.mode === "survey" && describeShortfall(profile, "tickflame run -- COMMAND");
    return shortfall ? [shortfall] : [];
  }
  const found = describeFindings(profile, findings);
  const table = tableFor(findings);
  return [
    describeBreakdown(profile.breakdown),
    ...findings.hottest.map(describeHotPlace),
    ...found.flatMap(({ label, lines }) =>
      lines.map((line, index) => (index === 0 ? `${label}: ${line}` : `  ${line}`)),
    ),
    ...(table ? [`for more: tickflame report --${table}`] : []),
  ];
}

/** The line that tells a user what was written, with paths as seen from `folder`. */
export function describeWritten(
  { profile, traceFile, candidatesFile, candidates }: FinishedRun,
  folder: string,
): string {
  const show = (file: string): string => (file.startsWith(folder + path.sep) ? path.relative(folder, file) : file);
  const calls = profile.functions.reduce((sum, fn) => sum + fn.calls, 0);
  const counted = `${countOf(calls, "call")} of ${countOf(profile.functions.length, "function")}`;
  const recorded = profile.functions.length === 0 && profile.breakdown ? "only samples" : counted;
  const written = candidatesFile
    ? `trace in ${show(traceFile)}, ${countOf(candidates.length, "candidate")} in ${show(candidatesFile)}`
    : `${profile.mode === "count" ? "counts" : "recording"} in ${show(path.dirname(traceFile))}, for "tickflame report"`;
  return `${recorded}; ${written}`;
}

/** The summary of a run that has no wrapper. */
export function describeFinished(finished: FinishedRun, folder: string): string[] {
  return [
    ...finished.profile.warnings,
    ...describeTime(finished.profile),
    ...requestLines(finished.profile),
    describeWritten(finished, folder),
  ];
}
