import { buildInstrumented, type BuildSummary } from "@tickflame/build";
import { printable } from "@tickflame/profile";
import type { Command } from "commander";
import { note, print, printJson } from "../text/print.ts";
import { startProgress } from "../text/progress.ts";
import { addSelectionFlags, selectionOptions } from "../wrap/selection-flags.ts";
import type { SelectionFlags } from "../wrap/selection-flags.ts";

interface Flags extends SelectionFlags {
  out: string;
  verbose?: boolean;
  json?: boolean;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function printSummary({ files, cached, copied, functions, skipped, errors }: BuildSummary, flags: Flags): void {
  if (flags.verbose) {
    for (const { file, line, name, reason } of skipped) print(printable(`skipped ${file}:${line} ${name}: ${reason}`));
  }
  const asides = [
    cached > 0 && `${cached} cached`,
    copied > 0 && `${counted(copied, "other file")} copied`,
    errors.length > 0 && counted(errors.length, "error"),
    skipped.length > 0 && !flags.verbose && "--verbose says why functions are skipped",
  ].filter(Boolean);
  const totals = `${counted(files, "file")}, ${counted(functions, "function")} instrumented, ${skipped.length} skipped`;
  print(printable(`${flags.out}: ${totals}${asides.length > 0 ? ` (${asides.join("; ")})` : ""}`));
}

async function instrument(sources: string[], flags: Flags): Promise<void> {
  const progress = startProgress();
  const summary = await buildInstrumented({
    sources,
    out: flags.out,
    selection: selectionOptions(flags),
    distFolder: __dirname,
    onNote(text) {
      progress.clear();
      note(text);
    },
    onProgress(done, total) {
      if (done < total) progress.show(`instrumenting, ${done} of ${counted(total, "file")} done`, done === 0);
    },
  }).finally(progress.clear);

  for (const line of [...summary.errors, ...summary.warnings]) note(line);
  const failure = summary.errors.length > 0 && { error: { message: summary.errors.join("\n") } };
  if (flags.json) printJson({ format: 1, out: flags.out, ...summary, ...failure });
  else printSummary(summary, flags);
  if (summary.errors.length > 0) process.exitCode = 2;
}

export function define(command: Command): void {
  command
    .description("write an instrumented copy of a program, which runs with plain node")
    .argument("<sources...>", "files and folders")
    .requiredOption("-o, --out <dir>", "a new or empty folder, or one that this command wrote")
    .option("--verbose", "list each skipped function, with the reason")
    .option("--json", "print the summary as JSON");
  addSelectionFlags(command).action(instrument);
}
