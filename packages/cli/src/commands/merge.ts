import { countOf, TickflameError } from "@tickflame/profile";
import { describeWritten, mergeRuns } from "@tickflame/run";
import type { Command } from "commander";
import { note, printJson } from "../text/print.ts";

function merge(runs: string[], { out, json }: { out: string; json?: boolean }): void {
  if (out.trim() === "") throw new TickflameError("--out is empty. Name a folder for the merged run.");
  const merged = mergeRuns(runs, out);
  const { profile, parts, notesOnParts } = merged;
  for (const text of [...notesOnParts, `Merged ${countOf(parts.length, "run")} into ${out}.`]) note(text);
  for (const text of [...profile.warnings, describeWritten(merged, process.cwd())]) note(text);
  const { id, path, outcome, warnings } = profile;
  if (json) printJson({ format: 1, id, path, parts, outcome, warnings });
}

export function define(command: Command): void {
  command
    .description("Combine runs from test shards or several machines into one")
    .argument("<run...>", "output folders, meaning their latest runs, or runs' own folders")
    .requiredOption("--out <dir>", "the output folder that gets the merged run")
    .option("--json", "print one JSON value")
    .action(merge);
}
