// Writes an output folder's top-level files from one of its runs.
import { statSync } from "node:fs";
import path from "node:path";
import {
  type Candidate,
  chooseCandidates,
  formatCandidateDebug,
  formatCandidateList,
  type Profile,
  streamChromeTrace,
} from "@tickflame/profile";
import { readJson, replaceFile, replaceText } from "./files.ts";
import { FINISHED_FILE, listJournals, outDirOf } from "./folder.ts";
import { openProfile } from "./open.ts";

export interface FinishedRun {
  profile: Profile;
  traceFile: string;
  /** Null after a `--count` run, which leaves the lists alone. */
  candidatesFile: string | null;
  debugFile: string | null;
  candidates: Candidate[];
}

/** Changes when any thread saves more. */
function stateOf(runPath: string): string {
  const files = listJournals(runPath).flatMap((group) => group.map((file) => file.replace(/journal$/, "snapshot")));
  return files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs).join();
}

export function needsFinishing(runPath: string): boolean {
  return readJson<{ state: string }>(path.join(runPath, FINISHED_FILE))?.state !== stateOf(runPath);
}

function listFiles(outDir: string, mode: "survey" | "narrowed"): [list: string, debug: string] {
  const stem = path.join(outDir, mode === "survey" ? "candidates" : "candidates_subsequent");
  return [`${stem}.txt`, `${stem}_debug.txt`];
}

/** For a pass in which the program ran and had no function to record, so that an earlier list isn't taken for its own. */
export function emptyCandidateList(outDir: string, mode: "survey" | "narrowed"): void {
  for (const file of listFiles(outDir, mode)) replaceText(file, "");
}

export function writeTopLevelFiles(runPath: string, read: () => Profile): FinishedRun {
  const outDir = outDirOf(runPath) ?? runPath;
  // From here on, a process that ends finishes the run again by itself. A state that matches nothing says that this
  // attempt hasn't succeeded yet.
  const finishedFile = path.join(runPath, FINISHED_FILE);
  replaceText(finishedFile, "{}\n");
  const state = stateOf(runPath);
  const profile = read();
  const traceFile = path.join(outDir, "trace.json");
  const finished: FinishedRun = { profile, traceFile, candidatesFile: null, debugFile: null, candidates: [] };
  if (profile.mode !== "count") {
    const [listFile, debugFile] = listFiles(outDir, profile.mode);
    finished.candidates = chooseCandidates(profile);
    replaceText((finished.candidatesFile = listFile), formatCandidateList(finished.candidates));
    replaceText((finished.debugFile = debugFile), formatCandidateDebug(profile, finished.candidates));
  }
  replaceFile(traceFile, (write) => streamChromeTrace(profile, write));
  replaceText(finishedFile, `${JSON.stringify({ state })}\n`);
  return finished;
}

/** Returns undefined, and writes nothing, if no thread recorded anything. */
export function finishRun(runPath: string): FinishedRun | undefined {
  return listJournals(runPath).length === 0 ? undefined : writeTopLevelFiles(runPath, () => openProfile(runPath));
}

/** The lines that tell a user what was written, with paths as seen from `folder`. */
export function describeFinished(
  { profile, traceFile, candidatesFile, candidates }: FinishedRun,
  folder: string,
): string[] {
  const show = (file: string): string => (file.startsWith(folder + path.sep) ? path.relative(folder, file) : file);
  const counted = (count: number, noun: string): string =>
    `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
  const calls = profile.functions.reduce((sum, fn) => sum + fn.calls, 0);
  const recorded = `${counted(calls, "call")} of ${counted(profile.functions.length, "function")}`;
  const written = candidatesFile
    ? `trace in ${show(traceFile)}, ${counted(candidates.length, "candidate")} in ${show(candidatesFile)}`
    : `counts in ${show(path.dirname(traceFile))}, for "tickflame report"`;
  return [...profile.warnings, `${recorded}; ${written}`];
}
