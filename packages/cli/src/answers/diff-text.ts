import {
  countOf,
  formatCount,
  formatMs,
  type FunctionDiff,
  labelledName,
  NOT_MEASURED,
  printable,
  type ProfileDiff,
  type TimeRegression,
} from "@tickflame/profile";
import { type Column, formatTable, formatTop } from "../text/table.ts";
import { prose, type Style, type Terminal } from "../text/terminal.ts";

interface Section<Row> {
  title: string;
  style?: Style;
  columns: Column<Row>[];
  rows: Row[];
  /** Failures are never cut short. */
  whole?: boolean;
  footnote?: string;
}

const signed = (change: number, text: string): string => (change > 0 ? `+${text}` : text);

function formatGrowth(percent: number | null): string {
  if (percent === null) return NOT_MEASURED;
  if (percent >= 900) return `×${formatCount(1 + percent / 100)}`;
  if (percent > -100 && percent < -99.9) return `÷${formatCount(100 / (100 + percent))}`;
  return signed(percent, `${Math.abs(percent) < 0.1 && percent !== 0 ? percent.toPrecision(1) : percent.toFixed(1)}%`);
}

function formatMsChange(ms: number | null): string {
  return signed(ms ?? 0, formatMs(ms));
}

const PLACE_COLUMNS: Column<FunctionDiff>[] = [
  { title: "function", kind: "name", cell: labelledName },
  { title: "file", kind: "path", cell: (fn) => `${fn.file}:${fn.line}`, style: "dim", dropOrder: 1 },
];

const CALL_COLUMNS: Column<FunctionDiff>[] = [
  { title: "before", cell: (fn) => formatCount(fn.before?.calls ?? 0) },
  { title: "after", cell: (fn) => formatCount(fn.after?.calls ?? 0) },
  {
    title: "change",
    cell: (fn) => (fn.status === "changed" ? formatGrowth(fn.callsChangePercent) : fn.status),
    style: (fn) => (fn.callsChange > 0 ? "red" : "green"),
  },
];

const TIME_COLUMNS: Column<FunctionDiff>[] = [
  { title: "before", cell: (fn) => formatMs(fn.before?.selfMs ?? null) },
  { title: "after", cell: (fn) => formatMs(fn.after?.selfMs ?? null) },
  { title: "change", cell: (fn) => formatMsChange(fn.selfMsChange) },
  { title: "in total time", cell: (fn) => formatMsChange(fn.totalMsChange), dropOrder: 2 },
];

const SLOWER_COLUMNS: Column<TimeRegression>[] = [
  { title: "before", cell: (row) => formatMs(row.beforeMs) },
  { title: "after", cell: (row) => formatMs(row.afterMs) },
  {
    title: "change",
    cell: (row) => formatGrowth(row.changePercent),
    style: "red",
  },
  { title: "time", cell: (row) => (row.sampled ? `${row.measure}, sampled` : row.measure) },
  { title: "function", kind: "name", cell: labelledName },
  {
    title: "file",
    kind: "path",
    cell: ({ file, line }) => (line === null ? (file ?? NOT_MEASURED) : `${file}:${line}`),
    style: "dim",
    dropOrder: 1,
  },
];

function timeGateSections({ timeGate, maxTimeIncrease }: ProfileDiff): Section<TimeRegression>[] {
  if (!timeGate) return [];
  const { regressions: rows, floorMs, runs } = timeGate;
  const basis = runs.some((count) => count > 1) ? `, by the medians of ${runs.join(" and ")} runs` : "";
  const title =
    rows.length > 0
      ? `Failed: time grew by more than ${maxTimeIncrease}%${basis}`
      : `Passed: the gate on time found no slowdown of over ${maxTimeIncrease}% and ${formatMs(floorMs)}${basis}.`;
  const footnote = "These figures leave out time spent waiting for a core, where it is known, and ignored functions.";
  return [{ title, style: rows.length > 0 ? "red" : "green", columns: SLOWER_COLUMNS, rows, whole: true, footnote }];
}

function summaryOf({ before, after, timesComparable }: ProfileDiff): string {
  const growth = before.calls > 0 ? ` (${formatGrowth((100 * (after.calls - before.calls)) / before.calls)})` : "";
  const calls = `Calls: ${formatCount(before.calls)} → ${formatCount(after.calls)}${growth}.`;
  return timesComparable ? `${calls} Duration: ${formatMs(before.durationMs)} → ${formatMs(after.durationMs)}.` : calls;
}

function sectionsOf(diff: ProfileDiff): Section<FunctionDiff>[] {
  const { before, after, functions, regressions, maxCallsIncrease, timesComparable } = diff;
  const columns = [...CALL_COLUMNS, ...PLACE_COLUMNS];
  const failing = new Set(regressions);
  const changed = functions.filter((fn) => fn.status !== "same" && !failing.has(fn));
  const sections: Section<FunctionDiff>[] = [];
  if (changed.length > 0) sections.push({ title: failing.size > 0 ? "Other calls" : "Calls", columns, rows: changed });
  else if (failing.size === 0) sections.push({ title: "No call count changed.", columns, rows: [] });

  const timed = functions.filter((fn) => fn.selfMsChange);
  timed.sort((a, b) => Math.abs(b.selfMsChange!) - Math.abs(a.selfMsChange!));
  if (timesComparable && timed.length > 0) {
    // On the auto clock, only one of two runs may have grown hot enough to tick.
    const clocks = before.clock === after.clock ? "" : `; ${before.clock} clock before, ${after.clock} clock after`;
    const title = `Self time (varies from run to run${clocks})`;
    sections.push({ title, columns: [...TIME_COLUMNS, ...PLACE_COLUMNS], rows: timed });
  }

  if (failing.size > 0) {
    const title = `Failed: calls grew by more than ${maxCallsIncrease}% in ${countOf(failing.size, "function")}`;
    sections.unshift({ title, style: "red", columns, rows: regressions, whole: true });
  } else if (maxCallsIncrease !== null) {
    sections.unshift({
      title: `Passed: calls are within the limit of +${maxCallsIncrease}%.`,
      style: "green",
      columns,
      rows: [],
    });
  }
  return sections;
}

export function formatDiff(diff: ProfileDiff, top: number, terminal: Terminal): string {
  function format<Row>({ title, style = "bold", columns, rows, whole, footnote }: Section<Row>): string {
    const heading = prose(title, terminal, style);
    if (rows.length === 0) return heading;
    const limit = { top: whole ? Infinity : top, noun: "function", terminal };
    const table = formatTop(rows, limit, (shown) => formatTable(columns, shown, terminal));
    return [heading, table, ...(footnote ? [prose(footnote, terminal, "dim")] : [])].join("\n");
  }
  const sections = [...timeGateSections(diff).map(format), ...sectionsOf(diff).map(format)];
  return [prose(summaryOf(diff), terminal), ...sections].join("\n\n");
}

/** A code span keeps a name from being read as markup, a link or a mention. In a table even its bars need escaping. */
function codeSpan(text: string): string {
  const longestRun = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  const escaped = printable(text).replace(/(\\*)\|/g, "$1$1\\|");
  return `${fence}${padding}${escaped}${padding}${fence}`;
}

function markdownTable<Row>(columns: Column<Row>[], rows: Row[]): string {
  return [
    columns.map(({ title }) => title),
    columns.map(({ kind }) => (kind ? "---" : "---:")),
    ...rows.map((row) => columns.map(({ kind, cell }) => (kind ? codeSpan(cell(row)) : cell(row)))),
  ]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

export function formatDiffMarkdown(diff: ProfileDiff, top: number): string {
  const texts = new Set([...diff.before.warnings, ...diff.after.warnings, ...diff.warnings]);
  const warnings = [...texts].map((text) => `> **Warning:** ${printable(text).replace(/[\\`*_[\]<&]/g, "\\$&")}`);
  function format<Row>({ title, columns, rows, whole, footnote }: Section<Row>): string[] {
    if (rows.length === 0) return [`**${title}**`];
    const shown = whole ? rows : rows.slice(0, top);
    const more = shown.length < rows.length ? [`… ${countOf(rows.length - shown.length, "more function")}`] : [];
    return [`### ${title}`, markdownTable(columns, shown), ...more, ...(footnote ? [footnote] : [])];
  }
  const sections = [...timeGateSections(diff).flatMap(format), ...sectionsOf(diff).flatMap(format)];
  return [summaryOf(diff), ...warnings, ...sections].join("\n\n");
}
