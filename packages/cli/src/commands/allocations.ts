import {
  type AllocatedClass,
  allocationTree,
  countOf,
  formatCount,
  namedStacks,
  parsePatterns,
  type Profile,
  TickflameError,
  type TreeRow,
} from "@tickflame/profile";
import { type Command, Option } from "commander";
import { listOption, runArgument } from "../answers/flags.ts";
import { describeIncomplete, openRun, patternsOf } from "../answers/open-run.ts";
import { addTreeFlags, formatTree, rowsFor, type TreeFlags, treeJson } from "../answers/tree-view.ts";
import { note, print, printJson } from "../text/print.ts";
import { type Column, formatTable } from "../text/table.ts";
import { prose, terminalOf } from "../text/terminal.ts";

interface Flags extends TreeFlags {
  class?: string[];
  by: "function" | "site";
}

/** Without `--class`, no further class gets a tree after this many rows. */
const MOST_ROWS = 150;

const declaredAt = ({ file, line }: AllocatedClass): string => (file === null ? "" : `${file}:${line}`);

const CLASS_COLUMNS: Column<AllocatedClass>[] = [
  { title: "objects", cell: ({ count }) => formatCount(count) },
  { title: "class", kind: "text", cell: ({ name }) => name },
  { title: "file", kind: "path", cell: declaredAt, style: "dim" },
];

/** A choice is a class's name or `file|name`. A built-in has no file, and only `*` matches that. */
function chosenClasses({ allocations, root }: Profile, choices: string[] = ["*"]): AllocatedClass[] {
  const texts = choices.flatMap((choice) => choice.split(",")).filter((text) => text.trim() !== "");
  const withFiles = texts.map((text) => (text.includes("|") ? text : `*|${text}`));
  const patterns = parsePatterns(withFiles, { origin: "--class", root: root ?? undefined });
  const names = allocations.map(({ file, name }) => ({ file: file ?? "", name }));
  for (const { text } of names.length > 0 ? patterns.unmatched(names) : []) {
    note(`--class ${text.replace(/^\*\|/, "")} matches no class that was allocated.`);
  }
  return allocations.filter(({ file, name }) => patterns.matches(file ?? "", name)).sort((a, b) => b.count - a.count);
}

function formatClasses(classes: AllocatedClass[], rowsOf: (each: AllocatedClass) => TreeRow[], flags: Flags): string {
  const terminal = terminalOf(process.stdout);
  if (classes.length === 0) return prose("No allocation was recorded.", terminal);
  const sections: string[] = [];
  let rest = classes.length;
  let rowCount = 0;
  for (const each of classes) {
    if (!flags.class && rowCount > MOST_ROWS) break;
    const rows = rowsOf(each);
    rest--;
    rowCount += rows.length - 1;
    if (rows[0].node.children.length === 0) continue;
    const title = `${each.name}${each.file === null ? "" : ` (${declaredAt(each)})`}: ${countOf(each.count, "object")}`;
    sections.push(`${prose(title, terminal, "bold")}\n${formatTree(rows, flags, formatCount, terminal)}`);
  }
  if (sections.length === 0) sections.push(prose("No allocation was recorded in the functions in focus.", terminal));
  if (classes.length > 1) sections.unshift(formatTable(CLASS_COLUMNS, classes, terminal));
  if (rest > 0) sections.push(prose(`… ${countOf(rest, "more tree")} (--class NAME, or --class '*')`, terminal, "dim"));
  return sections.join("\n\n");
}

function allocations(run: string | undefined, flags: Flags): void {
  const profile = openRun(run, flags);
  if (profile.settings.allocations === undefined && profile.allocations.length === 0) {
    throw new TickflameError(
      `Run ${profile.id} didn't trace allocations. To trace them: tickflame run --allocations A,B -- COMMAND ('*' for all classes)`,
    );
  }
  if (!profile.complete) note(describeIncomplete(profile));
  if (flags.focus) patternsOf(flags.focus, "--focus", [profile]);
  const classes = chosenClasses(profile, flags.class);
  const rowsOf = (each: AllocatedClass): TreeRow[] =>
    rowsFor(allocationTree({ ...profile, allocations: [each] }, flags), flags);
  if (!flags.json) return print(formatClasses(classes, rowsOf, flags));
  const described = classes.map((each) => {
    const { name, file, line, count } = each;
    const nodes = treeJson(rowsOf(each), ({ inclusive, exclusive }) => ({ inclusive, exclusive }));
    return { name, file, line, count, stacks: namedStacks(profile, each, flags.by), nodes };
  });
  printJson({ format: 1, complete: profile.complete, classes: described });
}

export function define(command: Command): void {
  command
    .description("Print where each class was allocated, in a run recorded with --allocations")
    .addArgument(runArgument())
    .addOption(listOption("--class <A,B>", "only these classes, each a name or file|name; * is a wildcard"))
    .addOption(
      new Option("--by <unit>", "site shows the line of each `new`").choices(["function", "site"]).default("function"),
    );
  addTreeFlags(command, { weights: { "": 1 }, examples: "2% or 100" }).action(allocations);
}
