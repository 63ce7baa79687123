// What `tree` and `allocations` share: the flags that shape a tree, and its two printed forms.
import {
  type CallNode,
  fileAndLine,
  fitsIn,
  formatCount,
  formatPercent,
  type Frame,
  labelledName,
  NATIVE_FILE,
  printable,
  shortName,
  type TreeLimits,
  type TreeRow,
  treeRows,
} from "@tickflame/profile";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Column, formatTable } from "../text/table.ts";
import { prose, shorten, type Terminal, textWidth } from "../text/terminal.ts";
import { placeInPackage } from "../text/whole-run.ts";
import { limitOption, listOption, parseQuantity, threadOption } from "./flags.ts";

/** The least weight of a node, given the tree's total. */
type Threshold = (total: number) => number;

export interface TreeFlags {
  bottomUp?: boolean;
  focus?: string[];
  depth?: number;
  top?: number;
  min?: Threshold;
  thread?: string[];
  json?: boolean;
}

/** The units that `--min` takes besides percent, each with its weight. */
export interface MinUnits {
  weights: Record<string, number | "percent">;
  examples: string;
}

interface Line {
  label: string;
  inclusive: number | null;
  exclusive: number | null;
  calls: number | null;
  isSummary: boolean;
}

/** Without `--min`, a tree gets the least of these shares that leaves it no more rows than that. */
const DEFAULT_MIN_SHARES = [0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1];
const WANTED_ROWS = 100;
/** For a bottom-up tree that is too large to show whole. */
const BOTTOM_UP_LIMITS = { top: 10, depth: 5 };
/** What a line's numbers take, and what its name wants beside the indentation. */
const NUMBER_COLUMNS = 30;
const CALLS_COLUMNS = 11;
const NAME_COLUMNS = 30;
const LEAST_PLACE_COLUMNS = 12;
const MOST_LEVELS_PER_LINE = 50;

function minOption({ weights, examples }: MinUnits): Option {
  const description = `hide nodes under this, as in ${examples} (default: what leaves about ${WANTED_ROWS} rows)`;
  return new Option("--min <amount>", description).argParser((text): Threshold => {
    const { amount = NaN, unit = "" } = parseQuantity(text) ?? {};
    const weight = unit === "%" ? "percent" : Object.hasOwn(weights, unit) ? weights[unit] : undefined;
    if (weight === undefined || Number.isNaN(amount)) throw new InvalidArgumentError(`Write it as in ${examples}.`);
    return (total) => (weight === "percent" ? (total * amount) / 100 : amount * weight);
  });
}

export function addTreeFlags(command: Command, units: MinUnits): Command {
  return command
    .option("--bottom-up", "start at the heaviest functions, and show their callers")
    .addOption(listOption("--focus <file|name>", "start at these functions; * is a wildcard"))
    .addOption(
      limitOption(
        "--depth <levels>",
        `how many levels (default: all, and ${BOTTOM_UP_LIMITS.depth} for a large bottom-up tree)`,
      ),
    )
    .addOption(minOption(units))
    .addOption(
      limitOption(
        "--top <n>",
        `how many branches (default: all, and ${BOTTOM_UP_LIMITS.top} for a large bottom-up tree)`,
      ),
    )
    .addOption(threadOption())
    .option("--json", "print one JSON value");
}

export function rowsFor(root: CallNode, flags: TreeFlags): TreeRow[] {
  const { bottomUp, focus, json } = flags;
  // A function that is asked for by name is wanted even if it has no weight of its own.
  const weight = bottomUp && !focus ? "exclusive" : "inclusive";
  const min = flags.min?.(root[weight]);
  let limits: TreeLimits = { depth: flags.depth ?? Infinity, top: flags.top ?? Infinity, min: min ?? 0, weight };
  if (min !== undefined || (json && !bottomUp) || fitsIn(WANTED_ROWS, root, limits)) return treeRows(root, limits);
  if (bottomUp) {
    limits = { ...limits, depth: flags.depth ?? BOTTOM_UP_LIMITS.depth, top: flags.top ?? BOTTOM_UP_LIMITS.top };
  }
  const keepTop = flags.top !== undefined;
  const tries = DEFAULT_MIN_SHARES.map((share) => ({ ...limits, keepTop, min: share * root[weight] }));
  return treeRows(root, tries.find((each) => fitsIn(WANTED_ROWS, root, each)) ?? tries.at(-1)!);
}

/** A flat list, because JSON readers give up on deep nesting. `weights` names and scales a node's two weights. */
export function treeJson(rows: TreeRow[], weights: (node: CallNode) => Record<string, number | null>): object[] {
  return rows.slice(1).map(({ node, parent, hidden }) => {
    const { name, label = null, file, line, kind } = node.frame;
    const place = { depth: node.depth, parent: parent ? parent - 1 : null };
    const from = kind === "sampled" && { package: node.frame.package };
    return { name, label, file, line, kind, ...from, ...place, ...weights(node), hiddenChildren: hidden.length };
  });
}

/** A long path loses its start, so that the file's own name and the line stay. */
function labelOf(indent: string, { name, label, file, line, package: from }: Frame, width: number): string {
  const named =
    indent +
    printable(
      from === undefined
        ? labelledName({ name, label })
        : `${shortName({ name })} [${from.replace(/^\((.*)\)$/, "$1")}]`,
    );
  if (file === null || file === NATIVE_FILE) return named;
  const place = printable(
    from === undefined ? fileAndLine({ name, file, line }) : placeInPackage({ name, file, line, package: from }),
  );
  const room = width - textWidth(named) - 2;
  return room < LEAST_PLACE_COLUMNS ? named : `${named}  ${shorten(place, room, "start")}`;
}

function linesOf(rows: TreeRow[], bottomUp: boolean, labelWidth: number): Line[] {
  const levelsPerLine = Math.min(MOST_LEVELS_PER_LINE, Math.max(4, Math.floor((labelWidth - NAME_COLUMNS) / 2)));
  const lines: Line[] = [];
  const lastChildOf = new Map(rows.map(({ parent }, index) => [parent, index]));
  /** For each level above the current line, whether its branch goes on below. */
  const guides: string[] = [];
  function indent(depth: number, isLast: boolean): string {
    if (depth === 1) return "";
    guides[depth - 2] = isLast ? "  " : "│ ";
    // A deep branch starts again at the left, behind the number of levels that are left out.
    const skipped = depth - 2 - ((depth - 2) % levelsPerLine);
    return `${skipped > 0 ? `+${skipped} ` : ""}${guides.slice(skipped, depth - 2).join("")}${isLast ? "└ " : "├ "}`;
  }
  function summarize({ node, hidden }: TreeRow): void {
    // Every branch of a bottom-up tree would end in such a line.
    if (hidden.length === 0 || (bottomUp && node.depth > 0)) return;
    const sum = (weight: "inclusive" | "exclusive"): number => hidden.reduce((total, each) => total + each[weight], 0);
    const label = `${indent(node.depth + 1, true)}… ${formatCount(hidden.length)} more`;
    const weights = { inclusive: bottomUp ? null : sum("inclusive"), exclusive: bottomUp ? sum("exclusive") : null };
    lines.push({ label, ...weights, calls: null, isSummary: true });
  }

  const open = [rows[0]];
  for (let index = 1; index < rows.length; index++) {
    const { node, parent, hidden } = rows[index];
    while (open.length > node.depth) summarize(open.pop()!);
    const isLast = lastChildOf.get(parent) === index && (bottomUp || rows[parent!].hidden.length === 0);
    const more = bottomUp && hidden.length > 0 ? " …" : "";
    const label = labelOf(indent(node.depth, isLast), node.frame, labelWidth - more.length) + more;
    lines.push({ label, inclusive: node.inclusive, exclusive: node.exclusive, calls: node.calls, isSummary: false });
    open.push(rows[index]);
  }
  while (open.length > 0) summarize(open.pop()!);
  return lines;
}

export function formatTree(
  rows: TreeRow[],
  { bottomUp = false }: TreeFlags,
  formatWeight: (weight: number) => string,
  terminal: Terminal,
): string {
  const total = rows[0].node.inclusive;
  const style = (line: Line): "dim" | undefined => (line.isSummary ? "dim" : undefined);
  const weightColumns = (title: "inclusive" | "exclusive", leads: boolean): Column<Line>[] => {
    const cell = (format: (weight: number) => string) => (line: Line) =>
      line[title] === null ? "" : format(line[title]);
    const share = { title: "", cell: cell((weight) => formatPercent(weight, total)), style, dropOrder: 1 };
    return [{ title, cell: cell(formatWeight), style }, ...(leads ? [share] : [])];
  };
  const hasCalls = rows.some(({ node }) => node.calls !== null);
  const calls: Column<Line> = { title: "calls", cell: (line) => (line.calls === null ? "" : formatCount(line.calls)) };
  const labelWidth = terminal.width - NUMBER_COLUMNS - (hasCalls ? CALLS_COLUMNS : 0);
  const columns: Column<Line>[] = [
    ...weightColumns("inclusive", !bottomUp),
    ...weightColumns("exclusive", bottomUp),
    ...(hasCalls ? [calls] : []),
    { title: bottomUp ? "function, then callers" : "function", kind: "text", cell: (line) => line.label, style },
  ];
  const table = formatTable(columns, linesOf(rows, bottomUp, labelWidth), terminal);
  const legend = [
    hasCalls && "Async calls are counted, and stay under their callers after an await",
    rows.some(({ node }) => node.frame.kind === "sampled") && "[package] marks sampled code, which has no probes",
    rows.some(({ hidden }) => hidden.length > 0) && "… stands for hidden rows: see --min, --depth, --top and --focus",
  ];
  return [table, ...legend.flatMap((line) => (line ? prose(line, terminal, "dim") : []))].join("\n");
}
