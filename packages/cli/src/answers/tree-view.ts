// What `tree` and `allocations` share: the flags that shape a tree, and its two printed forms.
import type { CallNode, Frame } from "@tickflame/profile/call-tree";
import { formatCount, formatPercent } from "@tickflame/profile/quantities";
import { type TreeRow, treeRows } from "@tickflame/profile/tree-rows";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Column, formatTable } from "../table.ts";
import type { Terminal } from "../terminal.ts";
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
  isSummary: boolean;
}

/** Without `--min`, a tree is shown whole if it has at most this many rows. */
const SMALL_TREE_ROWS = 100;
const DEFAULT_MIN_SHARE = 0.01;
const DEFAULT_BOTTOM_UP_TOP = 10;
/** What a line needs beside its indentation. */
const LINE_COLUMNS = 60;

function minOption({ weights, examples }: MinUnits): Option {
  const description = `hide nodes under this, as in ${examples} (default: 1%, and 0 for a small tree)`;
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
    .addOption(limitOption("--depth <levels>", "how many levels to show (default: all)"))
    .addOption(minOption(units))
    .addOption(limitOption("--top <n>", `how many branches (default: all, and ${DEFAULT_BOTTOM_UP_TOP} bottom-up)`))
    .addOption(threadOption())
    .option("--json", "print one JSON value");
}

function isSmall(root: CallNode, depth: number): boolean {
  const nodes = [root];
  for (const node of nodes) {
    if (node.depth >= depth) break;
    if (nodes.length + node.children.length > SMALL_TREE_ROWS + 1) return false;
    nodes.push(...node.children);
  }
  return true;
}

export function rowsFor(root: CallNode, flags: TreeFlags): TreeRow[] {
  const { bottomUp, focus, json, depth = Infinity } = flags;
  // A function that is asked for by name is wanted even if it has no weight of its own.
  const weight = bottomUp && !focus ? "exclusive" : "inclusive";
  const whole = (json && !bottomUp) || isSmall(root, depth);
  const min = flags.min?.(root[weight]) ?? (whole ? 0 : root[weight] * DEFAULT_MIN_SHARE);
  const top = flags.top ?? (bottomUp && !whole ? DEFAULT_BOTTOM_UP_TOP : Infinity);
  return treeRows(root, { depth, top, min, weight });
}

/** A flat list, because JSON readers give up on deep nesting. `weights` names and scales a node's two weights. */
export function treeJson(rows: TreeRow[], weights: (node: CallNode) => Record<string, number>): object[] {
  return rows.slice(1).map(({ node, parent, hidden }) => {
    const { name, file, line, kind } = node.frame;
    const place = { depth: node.depth, parent: parent ? parent - 1 : null };
    return { name, file, line, kind, ...place, ...weights(node), hiddenChildren: hidden.length };
  });
}

function labelOf({ name, file, line }: Frame): string {
  return file === null ? name : `${name}  ${file}${line === null ? "" : `:${line}`}`;
}

function linesOf(rows: TreeRow[], bottomUp: boolean, levelsPerLine: number): Line[] {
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
    lines.push({ label, ...weights, isSummary: true });
  }

  const open = [rows[0]];
  for (let index = 1; index < rows.length; index++) {
    const { node, parent, hidden } = rows[index];
    while (open.length > node.depth) summarize(open.pop()!);
    const isLast = lastChildOf.get(parent) === index && (bottomUp || rows[parent!].hidden.length === 0);
    const label = `${indent(node.depth, isLast)}${labelOf(node.frame)}${bottomUp && hidden.length > 0 ? " …" : ""}`;
    lines.push({ label, inclusive: node.inclusive, exclusive: node.exclusive, isSummary: false });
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
  const columns: Column<Line>[] = [
    ...weightColumns("inclusive", !bottomUp),
    ...weightColumns("exclusive", bottomUp),
    { title: bottomUp ? "function, then callers" : "function", kind: "text", cell: (line) => line.label, style },
  ];
  const levelsPerLine = Math.min(50, Math.max(4, (terminal.width - LINE_COLUMNS) >> 1));
  return formatTable(columns, linesOf(rows, bottomUp, terminal.width === Infinity ? 50 : levelsPerLine), terminal);
}
