import { countOf, diffProfiles, type Profile, TickflameError } from "@tickflame/profile";
import { listRuns } from "@tickflame/run";
import { type Command, InvalidArgumentError, Option } from "commander";
import { formatDiff, formatDiffMarkdown } from "../answers/diff-text.ts";
import { limitOption, listOption, parseQuantity, threadOption } from "../answers/flags.ts";
import { openRun, patternsOf } from "../answers/open-run.ts";
import { note, print, printJson } from "../text/print.ts";
import { terminalOf } from "../text/terminal.ts";

interface Flags {
  maxCallsIncrease?: number;
  maxTimeIncrease?: number;
  runs?: number;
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

/** The runs of an output folder that came before its latest, as many as `--runs` asks for. */
function openRepeats(outDir: string, flags: Flags): Profile[] {
  const { runs: wanted = 1 } = flags;
  if (wanted === 1) return [];
  const all = listRuns(outDir);
  if (all.length === 0) throw new TickflameError(`With --runs, each side is an output folder, which ${outDir} is not.`);
  if (all.length < wanted && wanted !== Infinity) {
    throw new TickflameError(`--runs asks for ${wanted} runs, and ${outDir} holds ${countOf(all.length, "run")}.`);
  }
  return all.slice(-wanted, -1).map((run) => openRun(run, flags));
}

function diff(beforeRun: string, afterRun: string, flags: Flags): void {
  if (flags.runs !== undefined && flags.maxTimeIncrease === undefined) {
    throw new TickflameError("--runs is for the gate on time. Add --max-time-increase, or leave it out.");
  }
  const [before, after] = [beforeRun, afterRun].map((run) => openRun(run, flags));
  if (flags.ignore)
    patternsOf(
      flags.ignore,
      "--ignore",
      [after, before].map((run) => (flags.maxTimeIncrease === undefined ? { ...run, sampled: null } : run)),
    );
  const repeats = { before: openRepeats(beforeRun, flags), after: openRepeats(afterRun, flags) };
  const result = diffProfiles(before, after, { ...flags, repeats, allowExitCodes: flags.allowExit });
  for (const warning of result.warnings) note(`Warning: ${warning}`);
  if (result.regressions.length > 0 || result.timeGate?.regressions.length) process.exitCode = 1;
  if (flags.json) printJson({ ...result, functions: result.functions.slice(0, flags.top) });
  else if (flags.markdown) print(formatDiffMarkdown(result, flags.top ?? DEFAULT_TOP));
  else print(formatDiff(result, flags.top ?? DEFAULT_TOP, terminalOf(process.stdout)));
}

export function define(command: Command): void {
  command
    .description("Compare two runs by function, or fail a build whose calls or times grew")
    .argument("<before>", "an output folder, meaning its latest run, or one run's folder")
    .argument("<after>", "the run to compare with it")
    .option("--max-calls-increase <percent>", "exit 1 if a function's calls grew by more than this", parsePercent)
    .option("--max-time-increase <percent>", "exit 1 if a function's time grew by more than this", parsePercent)
    .addOption(limitOption("--runs <n>", "judge times by each output folder's latest n runs, or all (default: 1)"))
    .option("--allow-exit <status>", "an exit status that is normal for this program, and no crash", parseStatuses)
    .addOption(listOption("--ignore <file|name>", "leave these functions out; * is a wildcard"))
    .addOption(threadOption())
    .addOption(limitOption("--top <n>", `rows in a table, or all (default: ${DEFAULT_TOP}, and all with --json)`))
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"))
    .option("--json", "print one JSON value")
    .action(diff);
}
