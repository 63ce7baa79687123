// What `run` and `narrow` say at the end. It goes to stderr, because stdout is the program's.
import path from "node:path";
import type { Profile } from "@tickflame/profile/model";
import { printable } from "@tickflame/profile/printable";
import { countOf, formatMs } from "@tickflame/profile/quantities";
import { makeReport } from "@tickflame/profile/report";
import type { FinishedRun } from "@tickflame/profile/run/finish";
import type { SelectionOptions } from "@tickflame/transform/options";
import { formatHottest } from "../function-table.ts";
import { note } from "../print.ts";
import type { Pass, Request } from "./record.ts";
import { shellWords } from "./shell-words.ts";

const MOST_WARNINGS = 30;
const MODES = { survey: "survey", narrowed: "narrowed run", count: "count" };

function shown(file: string): string {
  const relative = path.relative(".", file);
  return relative.startsWith("..") ? file : relative || ".";
}

export function instrumentedCount({ functions, idleFunctions }: Profile): number {
  return functions.length + idleFunctions.length;
}

function headline({ ended }: Pass, profile: Profile): string {
  const { functions, threads, overheadMs } = profile;
  const calls = functions.reduce((sum, fn) => sum + fn.calls, 0);
  const processes = new Set(threads.map((thread) => thread.processKey)).size;
  const spread = [
    processes > 1 ? countOf(processes, "process", "processes") : [],
    threads.length > processes ? countOf(threads.length, "thread") : [],
  ].flat();
  const parts = [
    `${countOf(calls, "call")} of ${countOf(functions.length, "function")} in ${formatMs(ended.durationMs)}`,
  ];
  return `${MODES[profile.mode]}: ${[...parts, ...spread].join(", ")}; estimated overhead ${formatMs(overheadMs)}`;
}

function endingOf({ ended }: Pass, profile: Profile): string[] {
  const lines = ended.signal ? [`The program was ended by ${ended.signal}.`] : [];
  if (!profile.complete) lines.push("Some threads had no orderly end, and are recorded up to their last checkpoint.");
  for (const { openStack, complete } of profile.threads.filter((thread) => !thread.complete).slice(0, 3)) {
    const frames = openStack.toReversed().map((id) => profile.functions[id].name);
    const more = frames.length > 5 ? " < ..." : "";
    if (!complete && frames.length > 0) lines.push(`Last seen in ${frames.slice(0, 5).join(" < ")}${more}`);
  }
  return lines.length > 0 ? [lines.slice(0, 2).join(" "), ...lines.slice(2)] : [];
}

/** The flags that a later pass needs in order to see the same files under the same names. */
function scopeFlags({ include = [], exclude = [], root }: SelectionOptions): string[] {
  const each = (flag: string, values: string | string[]): string[] => [values].flat().flatMap((it) => [flag, it]);
  return [...each("--include", include), ...each("--exclude", exclude), ...each("--root", root ? shown(root) : [])];
}

function nextSteps(request: Request, { profile, candidates, candidatesFile }: FinishedRun): [string[], string][] {
  const out = shown(request.outDir);
  const from = out === ".tickflame" ? [] : [out];
  const steps: [string[], string][] = [];
  if (profile.mode === "survey" && candidatesFile && candidates.length > 0) {
    const flags = [...scopeFlags(request.options), ...from.flatMap((folder) => ["--out", folder])];
    const again = ["run", "--candidates", shown(candidatesFile), ...flags, "--", ...request.command];
    steps.push([again, "true times of the candidates"]);
  }
  if (profile.settings.allocations) steps.push([["allocations", ...from], "who allocated what"]);
  if (request.copies) steps.push([["report", ...from, "--copies"], "who copied what"]);
  steps.push(profile.mode === "count" ? [["report", ...from], "every function"] : [["view", ...from], "flame graph"]);
  return steps;
}

export function printWarnings({ warnings }: Pass): void {
  for (const warning of warnings.slice(0, MOST_WARNINGS)) note(warning.replace(/^(?!warning:)/i, "warning: "));
  if (warnings.length > MOST_WARNINGS) note(`${countOf(warnings.length - MOST_WARNINGS, "more warning")} not shown.`);
}

export function printSummary(request: Request, pass: Pass): void {
  const { finished } = pass;
  if (!finished) return note(`nothing was recorded. ${pass.reason}`);
  const { profile, traceFile, candidates, candidatesFile } = finished;
  // Under npm or npx, the command may not be on the user's own PATH.
  const bin = process.env.npm_execpath ? ["npx", "tickflame"] : ["tickflame"];
  const labelled = (label: string, text: string): string => label.padEnd(12) + printable(text);
  const lines = [
    `tickflame: ${headline(pass, profile)}`,
    ...endingOf(pass, profile).map(printable),
    "",
    profile.functions.length > 0
      ? formatHottest(profile)
      : `Nothing was recorded but the run itself: ${countOf(instrumentedCount(profile), "function")} instrumented, and none was called.`,
    "",
    ...(traceFile ? [labelled("Trace", shown(traceFile))] : []),
    ...(candidatesFile
      ? [labelled("Candidates", `${shown(candidatesFile)} (${countOf(candidates.length, "function")})`)]
      : []),
    ...nextSteps(request, finished).map(([words, purpose], index) =>
      labelled(index === 0 ? "Next" : "", `${shellWords([...bin, ...words])}  # ${purpose}`),
    ),
  ];
  process.stderr.write(`\n${lines.join("\n")}\n`);
}

/** What `--json` prints of a pass: the keys of `report --json`, and how the command ended. */
export function passAsJson({ ended, finished, reason, warnings }: Pass): object {
  return {
    ...(finished ? makeReport(finished.profile) : { format: 1, functions: [] }),
    warnings,
    recorded: finished !== undefined,
    reason: reason ?? null,
    exitCode: ended.status,
    signal: ended.signal,
    wallMs: ended.durationMs,
    instrumented: finished ? instrumentedCount(finished.profile) : 0,
    run: finished?.profile.path ?? null,
    traceFile: finished?.traceFile ?? null,
    candidatesFile: finished?.candidatesFile ?? null,
  };
}
