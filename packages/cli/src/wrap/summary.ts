// What `run` and `narrow` say at the end. It goes to stderr, because stdout is the program's.
import path from "node:path";
import { type Pass, type Request, shellWords } from "@tickflame/hosts";
import { countOf, formatMs, makeReport, printable, type Profile } from "@tickflame/profile";
import { DEFAULT_OUT_DIR, type FinishedRun, readVariable } from "@tickflame/run";
import type { SelectionOptions } from "@tickflame/transform/selection";
import { formatFirstPass } from "../text/first-pass-table.ts";
import { formatHottest } from "../text/function-table.ts";
import { note } from "../text/print.ts";

const MOST_WARNINGS = 30;
const MOST_STACKS = 3;
const MOST_FRAMES = 5;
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
  const work = `${countOf(calls, "call")} of ${countOf(functions.length, "function")} in ${formatMs(ended.durationMs)}`;
  const threadMs = threads.reduce((sum, { startUs, endUs }) => sum + (endUs - startUs) / 1000, 0);
  const percent = (100 * overheadMs) / Math.max(threadMs, ended.durationMs);
  const overhead = `${formatMs(overheadMs)} (${percent < 1 ? "under 1" : percent.toFixed(0)}%)`;
  return `${MODES[profile.mode]}: ${[work, ...spread].join(", ")}; estimated overhead ${overhead} or more`;
}

function endingOf({ ended }: Pass, { complete, threads, functions }: Profile): string[] {
  const lines = ended.signal ? [`The program was ended by ${ended.signal}.`] : [];
  if (!complete) lines.push("A thread that was cut short is recorded up to its last checkpoint.");
  const stuck = threads.filter((thread) => !thread.complete && thread.openStack.length > 0);
  for (const { openStack } of stuck.slice(0, MOST_STACKS)) {
    const frames = openStack.toReversed().map((id) => functions[id].name);
    lines.push(
      `Last seen in ${frames.slice(0, MOST_FRAMES).join(" < ")}${frames.length > MOST_FRAMES ? " < ..." : ""}`,
    );
  }
  return lines;
}

/** The flags that a later pass needs in order to see the same files under the same names. */
function scopeFlags({ include = [], exclude = [], root }: SelectionOptions): string[] {
  const each = (flag: string, values: string | string[]): string[] => [values].flat().flatMap((it) => [flag, it]);
  return [...each("--include", include), ...each("--exclude", exclude), ...each("--root", root ? shown(root) : [])];
}

function nextCommands(request: Request, { profile, candidates, candidatesFile }: FinishedRun): string[][] {
  const out = shown(request.outDir);
  const from = out === DEFAULT_OUT_DIR && !readVariable("out") ? [] : [out];
  const commands: string[][] = [];
  if (profile.settings.allocations) commands.push(["allocations", ...from]);
  if (request.copies) commands.push(["report", ...from, "--copies"]);
  if (profile.mode === "survey" && candidatesFile && candidates.length > 0) {
    const flags = [...scopeFlags(request.options), ...from.flatMap((folder) => ["--out", folder])];
    commands.push(["run", "--candidates", shown(candidatesFile), ...flags, "--", ...request.command]);
  }
  return [...commands, [profile.mode === "count" ? "report" : "view", ...from]];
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
  const none = profile.complete ? "Nothing was called" : "No call was saved";
  const idle = `${none}, of ${countOf(instrumentedCount(profile), "instrumented function")}.`;
  const listed =
    candidatesFile &&
    `${shown(candidatesFile)} (${countOf(candidates.length + finished.dependencies.length, "function")})`;
  const lines = [
    `tickflame: ${headline(pass, profile)}`,
    ...endingOf(pass, profile).map(printable),
    "",
    profile.functions.length > 0 ? formatHottest(profile) : idle,
    ...formatFirstPass(profile.firstPass).flatMap((section) => ["", section]),
    "",
    labelled("Trace", shown(traceFile)),
    ...(listed ? [labelled("Candidates", listed)] : []),
    ...nextCommands(request, finished).map((words, index) =>
      labelled(index === 0 ? "Next" : "or", shellWords([...bin, ...words])),
    ),
  ];
  process.stderr.write(`\n${lines.join("\n")}\n`);
}

/** What `--json` prints of a pass: the keys of `report --json`, and how the command ended. */
export function passAsJson({ ended, outcome, finished, reason, warnings }: Pass): object {
  return {
    ...(finished ? makeReport(finished.profile) : { format: 1, functions: [] }),
    warnings,
    outcome,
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
