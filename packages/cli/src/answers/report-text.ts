import {
  type CopyRow,
  countOf,
  formatBytes,
  formatCount,
  formatMs,
  type FunctionGroup,
  type Report,
  type SortKey,
  threadLabel,
  type ThreadRow,
  type WaitRow,
} from "@tickflame/profile";
import { formatFirstPass } from "../text/first-pass-table.ts";
import { formatFunctions } from "../text/function-table.ts";
import { type Column, formatTable, formatTop } from "../text/table.ts";
import { prose, type Terminal } from "../text/terminal.ts";
import { describeIncomplete } from "./open-run.ts";

export interface ReportView {
  top: number;
  terminal: Terminal;
  sort: SortKey;
  by: "function" | "file" | "package";
  waits?: boolean;
  copies?: boolean;
  threads?: boolean;
}

/** Of a stack that is longer than twice this, only the two ends are shown. */
const STACK_END_FRAMES = 15;
const STACKS_SHOWN = 8;

const atLeast = (partial: boolean | number, text: string): string => (partial ? `≥ ${text}` : text);

const WAIT_COLUMNS: Column<WaitRow>[] = [
  { title: "waited", cell: (row) => formatMs(row.count > 0 ? row.totalMs : null) },
  { title: "count", cell: (row) => formatCount(row.count) },
  { title: "mean", cell: (row) => formatMs(row.meanMs), dropOrder: 2 },
  { title: "max", cell: (row) => formatMs(row.maxMs) },
  { title: "pending", cell: (row) => formatCount(row.pending), style: (row) => (row.pending > 0 ? "yellow" : "dim") },
  { title: "await at", kind: "path", cell: (row) => `${row.file}:${row.line}` },
  { title: "function", kind: "text", cell: (row) => row.name, dropOrder: 1 },
];

const COPY_COLUMNS: Column<CopyRow>[] = [
  { title: "copied", cell: (row) => atLeast(row.partial, formatBytes(row.bytes)) },
  { title: "objects", cell: (row) => atLeast(row.partial, formatCount(row.objects)), dropOrder: 2 },
  { title: "copies", cell: (row) => formatCount(row.count) },
  { title: "time", cell: (row) => formatMs(row.totalMs), dropOrder: 1 },
  { title: "transferred", cell: (row) => formatBytes(row.transferredBytes), dropOrder: 4 },
  { title: "by", kind: "text", cell: (row) => row.kind, dropOrder: 5 },
  { title: "sender", kind: "text", cell: (row) => row.name ?? "(no function)" },
  {
    title: "file",
    kind: "path",
    cell: (row) => (row.file ? `${row.file}:${row.line}` : ""),
    style: "dim",
    dropOrder: 3,
  },
];

const THREAD_COLUMNS: Column<ThreadRow>[] = [
  { title: "id", cell: (row) => `${row.pid}:${row.threadId}` },
  { title: "running", cell: (row) => formatMs(row.runningMs) },
  { title: "lifetime", cell: (row) => formatMs(row.durationMs), dropOrder: 1 },
  { title: "thread", kind: "text", cell: (row) => row.threadName },
  { title: "process", kind: "text", cell: (row) => row.processName },
  { title: "", kind: "text", cell: (row) => (row.complete ? "" : "incomplete"), style: "yellow" },
];

function groupColumns(title: string, timed: boolean): Column<FunctionGroup>[] {
  const times: Column<FunctionGroup>[] = [
    { title: "self", cell: (row) => formatMs(row.selfMs) },
    { title: "total", cell: (row) => atLeast(row.partial, formatMs(row.totalMs)), dropOrder: 1 },
  ];
  return [
    { title: "calls", cell: (row) => formatCount(row.calls) },
    ...(timed ? times : []),
    { title: "functions", cell: (row) => formatCount(row.functions), dropOrder: 2 },
    { title, kind: "path", cell: (row) => row.name },
  ];
}

function describeFocus({ name, functions, calls, selfMs, totalMs, partial }: FunctionGroup): string {
  const counts = `${countOf(calls, "call")} of ${countOf(functions, "function")}`;
  if (totalMs === null) return `Focus ${name}: ${counts}`;
  return `Focus ${name}: ${atLeast(partial, formatMs(totalMs))} on the stack, ${formatMs(selfMs)} self, ${counts}`;
}

/** Direct recursion takes one line. */
function formatStack(stack: ThreadRow["stack"], terminal: Terminal): string {
  const repeats: { text: string; count: number }[] = [];
  for (const { name, file, line } of stack) {
    const text = `at ${name} (${file}:${line})`;
    const last = repeats.at(-1);
    if (last?.text === text) last.count++;
    else repeats.push({ text, count: 1 });
  }
  const lines = repeats.map(({ text, count }) => (count > 1 ? `${text} × ${formatCount(count)}` : text));
  const hidden = repeats.slice(STACK_END_FRAMES, -STACK_END_FRAMES);
  if (hidden.length > 1) {
    const frames = hidden.reduce((sum, { count }) => sum + count, 0);
    lines.splice(STACK_END_FRAMES, hidden.length, `… ${formatCount(frames)} more frames (--json has them all)`);
  }
  return lines.map((line) => `  ${prose(line, { ...terminal, width: terminal.width - 2 })}`).join("\n");
}

function incompleteSections(report: Report, terminal: Terminal): string[] {
  if (report.complete) return [];
  const stuck = report.threads.filter(({ complete, stack }) => !complete && stack.length > 0);
  const stacks = stuck.slice(0, STACKS_SHOWN).map((thread) => {
    return `${prose(`Last stack of ${threadLabel(thread)}:`, terminal, "bold")}\n${formatStack(thread.stack, terminal)}`;
  });
  const rest = stuck.length - stacks.length;
  const more = rest > 0 ? [prose(`… ${countOf(rest, "more stack")} (--thread or --json)`, terminal, "dim")] : [];
  return [prose(describeIncomplete(report), terminal, "yellow"), ...stacks, ...more];
}

function tableSections(report: Report, view: ReportView): string[] {
  const { terminal, top, by } = view;
  function section<Row>(rows: Row[], noun: string, columns: Column<Row>[], ifEmpty: string): string {
    if (rows.length === 0) return prose(ifEmpty, terminal);
    return formatTop(rows, { top, noun, terminal }, (shown) => formatTable(columns, shown, terminal));
  }
  const where = report.focus ? "a function in focus" : "an instrumented function";
  const noCopies = "No copy between threads was recorded. To record them: tickflame run --copies -- COMMAND";
  const asked = [
    view.waits && section(report.waits, "await site", WAIT_COLUMNS, `No await was reached in ${where}.`),
    view.copies && section(report.copies, "sender", COPY_COLUMNS, noCopies),
    view.threads && section(report.threads, "thread", THREAD_COLUMNS, "No thread was recorded."),
  ].filter((text) => typeof text === "string");
  if (asked.length > 0) return asked;

  const noCalls = report.complete ? `There was no call of ${where}.` : `No call of ${where} was saved.`;
  if (report.groups) return [section(report.groups, by, groupColumns(by, report.clock !== null), noCalls)];
  const carried = formatFirstPass(report.firstPass, view);
  if (report.functions.length === 0) return [prose(noCalls, terminal), ...carried];
  const format = (shown: Report["functions"]): string => formatFunctions(shown, terminal, { keep: `${view.sort}Ms` });
  return [formatTop(report.functions, { top, noun: "function", terminal }, format), ...carried];
}

export function formatReport(heading: string[], report: Report, view: ReportView): string {
  const { terminal } = view;
  const head = [...heading, ...(report.focus ? [describeFocus(report.focus)] : [])];
  return [
    head.map((line) => prose(line, terminal)).join("\n"),
    ...tableSections(report, view),
    ...incompleteSections(report, terminal),
  ].join("\n\n");
}
