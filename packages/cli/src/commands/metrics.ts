import { collectMetrics, type Metric, METRICS } from "@tickflame/metrics";
import { TickflameError } from "@tickflame/profile";
import { type Command, InvalidArgumentError, Option } from "commander";
import { formatBreakdown, formatMetrics, formatSites, importNotes, type Level } from "../answers/metrics-text.ts";
import { note, print, printJson } from "../text/print.ts";

interface Flags {
  entry?: string[];
  profile?: string;
  root?: string;
  by?: Level;
  sites?: Metric;
  top?: number;
  json?: boolean;
}

/** Hyphens spare the quotes around a name of several words. */
function parseMetric(text: string): Metric {
  const metric = METRICS.find((each) => each === text.toLowerCase().replace(/[-_]/g, " "));
  if (!metric) throw new InvalidArgumentError(`The metrics are: ${METRICS.join(", ")}.`);
  return metric;
}

function parseTop(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It takes a whole number, from 1.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .description("classify every call and property access by how many targets it has")
    .argument("[project]", "a folder or a tsconfig.json", ".")
    .option(
      "--entry <file>",
      "a file or glob that the program starts from; repeatable (default: from package.json)",
      (value, earlier: string[] = []) => [...earlier, value],
    )
    .option("--profile <run>", "rank the polymorphic sites by a recording, and check reachability against it")
    .addOption(
      new Option("--by <level>", "a row for each package, file or function").choices(["package", "file", "function"]),
    )
    .addOption(
      new Option("--sites <metric>", "list a metric's sites as file:line:column")
        .argParser(parseMetric)
        .conflicts("by"),
    )
    .option("--top <n>", "the most rows in a list (default: all, and 20 under the tree)", parseTop)
    .option("--root <dir>", "the folder that file names are relative to")
    .option("--json", "print everything as JSON")
    .action(async (project: string, flags: Flags) => {
      if (flags.profile === "") throw new TickflameError("--profile is empty. Name a recording, such as .tickflame.");
      const metrics = await collectMetrics(project, flags);
      if (flags.json) printJson(metrics);
      else if (flags.sites) {
        const sites = formatSites(metrics, flags.sites, flags.top);
        if (sites) print(sites);
        else note(`There are no "${flags.sites}" sites.`);
      } else print(flags.by ? formatBreakdown(metrics, flags.by, flags.top) : formatMetrics(metrics, flags.top));
      const showsTree = !flags.json && !flags.sites && !flags.by;
      for (const text of [...metrics.warnings, ...(showsTree ? [] : importNotes(metrics))]) note(text);
    });
}
