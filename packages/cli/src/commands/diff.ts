import { diffProfiles } from "@tickflame/profile";
import { type Command, InvalidArgumentError, Option } from "commander";
import { formatDiff, formatDiffMarkdown } from "../answers/diff-text.ts";
import { limitOption, listOption, parseQuantity, threadOption } from "../answers/flags.ts";
import { openRun, patternsOf } from "../answers/open-run.ts";
import { note, print, printJson } from "../text/print.ts";
import { terminalOf } from "../text/terminal.ts";

interface Flags {
  maxCallsIncrease?: number;
  allowExit?: number[];
  ignore?: string[];
  thread?: string[];
  top?: number;
  markdown?: boolean;
  json?: boolean;
}

const DEFAULT_TOP = 15;

function parsePercent(text: string): number {
  const quantity = parseQuantity(text);
  if (quantity?.unit === "" || quantity?.unit === "%") return quantity.amount;
  throw new InvalidArgumentError("It takes a number of percent from 0, as in 5 or 2.5.");
}

function parseStatuses(text: string, earlier: number[] = []): number[] {
  if (!/^\d+(?:,\d+)*$/.test(text)) throw new InvalidArgumentError("It takes exit statuses, as in 1 or 1,124.");
  return [...earlier, ...text.split(",").map(Number)];
}

function diff(beforeRun: string, afterRun: string, flags: Flags): void {
  const [before, after] = [beforeRun, afterRun].map((run) => openRun(run, flags));
  if (flags.ignore)
    patternsOf(
      flags.ignore,
      "--ignore",
      [after, before].map(({ root, functions }) => ({ root, functions, sampled: null })),
    );
  const result = diffProfiles(before, after, { ...flags, allowExitCodes: flags.allowExit });
  for (const warning of result.warnings) note(`Warning: ${warning}`);
  if (result.regressions.length > 0) process.exitCode = 1;
  if (flags.json) printJson({ ...result, functions: result.functions.slice(0, flags.top) });
  else if (flags.markdown) print(formatDiffMarkdown(result, flags.top ?? DEFAULT_TOP));
  else print(formatDiff(result, flags.top ?? DEFAULT_TOP, terminalOf(process.stdout)));
}

export function define(command: Command): void {
  command
    .description("Compare two runs by function, or fail a build whose call counts grew")
    .argument("<before>", "an output folder, meaning its latest run, or one run's folder")
    .argument("<after>", "the run to compare with it")
    .option("--max-calls-increase <percent>", "exit 1 if a function's calls grew by more than this", parsePercent)
    .option("--allow-exit <status>", "an exit status that is normal for this program, and no crash", parseStatuses)
    .addOption(listOption("--ignore <file|name>", "leave these functions out; * is a wildcard"))
    .addOption(threadOption())
    .addOption(limitOption("--top <n>", `rows in a table, or all (default: ${DEFAULT_TOP}, and all with --json)`))
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"))
    .option("--json", "print one JSON value")
    .action(diff);
}
