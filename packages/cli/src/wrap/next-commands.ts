// What to type after a run.
import path from "node:path";
import type { Pass, Request } from "@tickflame/hosts";
import { busyMsOf, type Findings } from "@tickflame/profile";
import { DEFAULT_OUT_DIR, type FinishedRun, readVariable } from "@tickflame/run";
import type { SelectionOptions } from "@tickflame/transform/selection";

/** Under this, a second run would find nothing worth its time. */
const LEAST_DEPENDENCIES_MS = 50;

export function shown(file: string): string {
  const relative = path.relative(".", file);
  return relative.startsWith("..") ? file : relative || ".";
}

function outFolder({ outDir }: Request): string[] {
  return shown(outDir) === DEFAULT_OUT_DIR && !readVariable("out") ? [] : [shown(outDir)];
}

/** The flags that a later pass needs in order to see the same files under the same names. */
function scopeFlags({ include = [], exclude = [], root }: SelectionOptions): string[] {
  const each = (flag: string, values: string | string[]): string[] => [values].flat().flatMap((it) => [flag, it]);
  return [...each("--include", include), ...each("--exclude", exclude), ...each("--root", root ? shown(root) : [])];
}

/** `words` are a command of tickflame's and its flags. */
export function recordAgain(request: Request, ...words: string[]): string[] {
  const out = outFolder(request).flatMap((folder) => ["--out", folder]);
  return [...words, ...scopeFlags(request.options), ...out, "--", ...request.command];
}

function secondPass(
  request: Request,
  { ended }: Pass,
  { profile, candidates, candidatesFile }: FinishedRun,
  findings: Findings | null,
): string[][] {
  if (profile.mode !== "survey" || !candidatesFile) return [];
  const { breakdown } = profile;
  const [heaviest] = findings?.packages ?? [];
  if (breakdown && heaviest && breakdown.dependenciesMs > Math.max(busyMsOf(breakdown) / 2, LEAST_DEPENDENCIES_MS)) {
    // `narrow` stops at a signal, so it is no use for a server that must be stopped.
    if (!ended.interruptedBy && !ended.signal) return [recordAgain(request, "narrow")];
  }
  return candidates.length > 0 ? [recordAgain(request, "run", "--candidates", shown(candidatesFile))] : [];
}

/** The most useful first, each without `tickflame`. */
export function nextCommands(
  request: Request,
  pass: Pass,
  finished: FinishedRun,
  findings: Findings | null,
): string[][] {
  const { profile } = finished;
  const from = outFolder(request);
  const table = (["stalls", "modules", "waits"] as const).find((name) => findings?.[name].length);
  return [
    ...(profile.settings.allocations ? [["allocations", ...from]] : []),
    ...(request.copies ? [["report", ...from, "--copies"]] : []),
    ...(table ? [["report", ...from, `--${table}`]] : []),
    ...secondPass(request, pass, finished, findings),
    [profile.mode === "count" ? "report" : "view", ...from],
  ];
}
