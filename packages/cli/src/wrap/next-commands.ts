// What to type after a run.
import path from "node:path";
import type { Pass, Request } from "@tickflame/hosts";
import { busyMsOf, type Findings, type Profile, tableFor } from "@tickflame/profile";
import { DEFAULT_OUT_DIR, type FinishedRun, readVariable } from "@tickflame/run";
import type { SelectionOptions } from "@tickflame/transform/selection";
import { portWords, SAMPLE_LOAD } from "./port-flags.ts";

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
  const serving = [...(request.options.requests ? ["--requests"] : []), ...portWords(request.onPort)];
  const out = outFolder(request).flatMap((folder) => ["--out", folder]);
  return [...words, ...scopeFlags(request.options), ...serving, ...out, "--", ...request.command];
}

type FinishedPass = Pass & { finished: FinishedRun };

const servedHttp = ({ requests, sampled }: Profile): boolean =>
  Boolean(requests?.routes.length || sampled?.some(({ file }) => file === "node:_http_server"));

function secondPass(request: Request, { ended, finished }: FinishedPass, findings: Findings | null): string[][] {
  const { profile, candidates, dependencies, candidatesFile } = finished;
  const { mode, breakdown } = profile;
  if (mode !== "survey" || !candidatesFile || ended.load?.failure) return [];
  // `narrow` stops at a signal, so a server that must be stopped needs a load.
  const isStopped = !request.onPort && (ended.interruptedBy ?? ended.signal);
  const suitsLoad = isStopped && servedHttp(profile) && !request.options.allocations;
  const underLoad = suitsLoad ? [recordAgain(request, "narrow", "--on-port", SAMPLE_LOAD)] : [];
  const [heaviest] = findings?.packages ?? [];
  const isInDependencies =
    breakdown && heaviest && breakdown.dependenciesMs > Math.max(busyMsOf(breakdown) / 2, LEAST_DEPENDENCIES_MS);
  if (isInDependencies && dependencies.length === 0 && !request.options.allocations) {
    return [
      ...underLoad,
      isStopped
        ? recordAgain(request, "run", "--include", `node_modules/${heaviest.package}`)
        : recordAgain(request, "narrow"),
    ];
  }
  return candidates.length + dependencies.length > 0
    ? [recordAgain(request, "run", "--candidates", shown(candidatesFile)), ...underLoad]
    : [];
}

/** The most useful first, each without `tickflame`. `sampled` is the run that the findings are of. */
export function nextCommands(
  request: Request,
  pass: FinishedPass,
  sampled: Profile,
  findings: Findings | null,
): string[][] {
  const { profile } = pass.finished;
  const from = outFolder(request);
  const table = sampled.requests?.routes.length ? "requests" : findings && tableFor(findings);
  return [
    ...(profile.settings.allocations ? [["allocations", ...from]] : []),
    ...(request.copies ? [["report", ...from, "--copies"]] : []),
    ...(table ? [["report", ...(sampled === profile ? from : [shown(sampled.path)]), `--${table}`]] : []),
    ...secondPass(request, pass, findings),
    [profile.mode === "count" ? "report" : "view", ...from],
  ];
}
