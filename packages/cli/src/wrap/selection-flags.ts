import fs from "node:fs";
import path from "node:path";
import { CLOCK_CHOICES, TickflameError } from "@tickflame/profile";
import { readVariable, VARIABLES } from "@tickflame/run";
import { OPTION_CHECKS } from "@tickflame/transform/options";
import type { SelectionOptions } from "@tickflame/transform/selection";
import { InvalidArgumentError, Option } from "commander";
import type { Command } from "commander";

/** What commander makes of the flags that `addSelectionFlags` declares. */
export interface SelectionFlags extends Omit<SelectionOptions, "candidates" | "budgetPercent"> {
  candidates?: string[];
  budget?: number;
}

/** An empty value is refused because it is usually a shell variable that wasn't set. */
function nonEmpty(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

function numberFor(option: keyof SelectionOptions): (text: string) => number {
  const check = OPTION_CHECKS[option];
  return (text) => {
    const value = Number(nonEmpty(option === "budgetPercent" ? text.replace(/%$/, "") : text));
    if (!check.accepts(value)) throw new InvalidArgumentError(`It takes ${check.expected}.`);
    return value;
  };
}

export function addSelectionFlags(command: Command): Command {
  const selection = [
    new Option("--include <glob>", "instrument only these files; repeatable").argParser(repeatable),
    new Option("--exclude <glob>", "leave these files alone; repeatable").argParser(repeatable),
    new Option("--candidates <file>", "instrument only the functions in this list; repeatable").argParser(repeatable),
    new Option("--only <file|name,...>", "instrument only these functions; * is a wildcard").argParser(repeatable),
    new Option("--count", "count calls, and time nothing"),
    new Option("--clock <clock>", "default: auto in a survey, exact when narrowed").choices(CLOCK_CHOICES),
    new Option("--requests", "follow each HTTP request that the program serves"),
    new Option("--allocations <A,B>", "trace where these classes are allocated; * for all").argParser(repeatable),
    new Option("--max-depth <frames>", "frames kept of an allocation's stack (default: 256)").argParser(
      numberFor("maxDepth"),
    ),
    new Option("--root <dir>", "the folder that globs and function names start from").argParser(nonEmpty),
  ];
  const rule = [
    new Option("--rule <rule>", "how candidates are chosen; default: budget").choices(["budget", "mean"]),
    new Option("--threshold-us <us>", "a candidate's least mean time (default: 500, or 50 when narrowed)").argParser(
      numberFor("thresholdUs"),
    ),
    new Option(
      "--budget <percent>",
      "the share of the run that the next pass may add (default: 2, or up to 12 to time six heavy functions)",
    ).argParser(numberFor("budgetPercent")),
  ];
  for (const option of selection) command.addOption(option.helpGroup("Selection:"));
  for (const option of rule) command.addOption(option.helpGroup("Choosing candidates:"));
  return command;
}

/** Node reports real paths, so a root that is reached through a link must be made real to match them. */
function realRoot(given: string, origin: string): string {
  if (!fs.statSync(given, { throwIfNoEntry: false })?.isDirectory()) {
    throw new TickflameError(`${origin} names ${given}, which is not a folder. Give the project's top folder.`);
  }
  return fs.realpathSync(given);
}

/** Picks the selection out of a command's flags. Its paths are absolute, so it means the same in any process. */
export function selectionOptions(flags: SelectionFlags): SelectionOptions {
  const { include, exclude, only, count, clock, requests, allocations, maxDepth, rule, thresholdUs } = flags;
  const root = flags.root ?? readVariable("root");
  const options: SelectionOptions = {
    include,
    exclude,
    candidates: flags.candidates?.map((file) => path.resolve(file)),
    only,
    count,
    clock,
    requests,
    allocations,
    maxDepth,
    root: root ? realRoot(root, flags.root ? "--root" : VARIABLES.root) : undefined,
    rule,
    thresholdUs,
    budgetPercent: flags.budget,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
