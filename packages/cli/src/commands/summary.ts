import fs from "node:fs";
import path from "node:path";
import { shellWords } from "@tickflame/hosts/shell-words";
import { briefReport, findingsOf, makeReport, printable, type Profile, tableFor } from "@tickflame/profile";
import { latestRun, outDirOf, readManifest, readProfile, type Told } from "@tickflame/run";
import type { Command } from "commander";
import { runArgument } from "../answers/flags.ts";
import { note, print, printJson } from "../text/print.ts";
import { terminalOf } from "../text/terminal.ts";
import { labelled } from "../text/whole-run.ts";
import { binWords, formatSummary, printWarnings } from "../wrap/summary.ts";

/** The first pass of `narrow`, if its folder is still beside this one. */
function surveyOf({ firstPass, path: runPath }: Profile): Profile | undefined {
  const folder = firstPass && path.join(path.dirname(runPath), path.basename(firstPass.id));
  return folder && fs.existsSync(folder) ? readProfile(folder) : undefined;
}

/** The stored lines name the output folder's files, from where the command ran. A later run replaces those. */
function endingOf(run: string | undefined, profile: Profile, told: Told | undefined): string[] {
  const outDir = outDirOf(profile.path);
  if (told?.runFrom === path.relative(".", profile.path) && outDir && latestRun(outDir) === profile.path) {
    return told.ending.map(printable);
  }
  const findings = findingsOf(profile);
  const table = profile.requests?.routes.length ? "requests" : findings && tableFor(findings);
  const from = run === undefined ? [] : [run];
  return [
    ["report", ...from, ...(table ? [`--${table}`] : [])],
    ...(profile.mode === "count" ? [] : [["view", ...from]]),
  ].map((words, index) => labelled(index === 0 ? "Next" : "or", shellWords([...binWords(), ...words])));
}

function summary(run: string | undefined, { json }: { json?: boolean }): void {
  const profile = readProfile(run);
  const { told } = readManifest(profile.path);
  const warnings = [...new Set([...(told?.warnings ?? []), ...profile.warnings])];
  printWarnings({ warnings });
  // As the run ended, the program's own output and exit status said so.
  const { kind, exitCode } = profile.outcome ?? {};
  if (kind === "crashed" && exitCode) note(`warning: the program exited with status ${exitCode}.`);
  if (json) return printJson(briefReport({ ...makeReport(profile, { by: "package" }), warnings }));
  const ended = { durationMs: told?.wallMs ?? profile.durationMs, signal: profile.outcome?.signal ?? null };
  const facts = { profile, survey: surveyOf(profile), ended, note: told?.note, ending: endingOf(run, profile, told) };
  const again = [...binWords(), "run", "--", ...(profile.command.length > 0 ? profile.command : ["COMMAND"])];
  print(formatSummary({ ...facts, again }, terminalOf(process.stdout)));
}

export function define(command: Command): void {
  command
    .description("Print a run's summary again, or as short JSON for a script")
    .addArgument(runArgument())
    .option("--json", "print one JSON value of under 20 kB, with the top of each table")
    .action(summary);
}
