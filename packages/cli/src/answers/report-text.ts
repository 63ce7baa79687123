import {
  type CopyRow,
  countOf,
  describePlace,
  formatBytes,
  formatCount,
  formatMs,
  type FunctionGroup,
  labelledName,
  NOT_MEASURED,
  type Report,
  type SortKey,
  threadLabel,
  type ThreadRow,
  type WaitRow,
} from "@tickflame/profile";
import { formatFirstPass } from "../text/first-pass-table.ts";
import { formatFunctions } from "../text/function-table.ts";
import { formatLatencies } from "../text/latency-table.ts";
import { type Column, formatTable, formatTop } from "../text/table.ts";
import { prose, type Terminal } from "../text/terminal.ts";
import { formatBreakdown } from "../text/whole-run.ts";
import { describeIncomplete } from "./open-run.ts";
import { describeBlockedWaits, formatSampled, moduleSections, stallSections } from "./sampled-text.ts";
import { formatStack } from "./stack-text.ts";

export interface ReportView {
  top: number;
  terminal: Terminal;
  sort: SortKey;
  by: "function" | "file" | "package";
  waits?: boolean;
  copies?: boolean;
  threads?: boolean;
  stalls?: boolean;
  modules?: boolean;
  /** What `--requests` and `--request` print. */
  requestSections?: string[];
}

const STACKS_SHOWN = 8;
const LATENCIES_SHOWN = 10;

const atLeast = (partial: boolean | number, text: string): string => (partial ? `≥ ${text}` : text);

const WAIT_COLUMNS: Column<WaitRow>[] = [
  { title: "waited", cell: (row) => formatMs(row.count > 0 ? row.totalMs : null) },
  { title: "count", cell: (row) => formatCount(row.count) },
  { title: "mean", cell: (row) => formatMs(row.meanMs), dropOrder: 4 },
  { title: "p50", cell: (row) => formatMs(row.p50Ms), dropOrder: 3 },
  { title: "p99", cell: (row) => formatMs(row.p99Ms) },
  { title: "max", cell: (row) => formatMs(row.maxMs), dropOrder: 2 },
  { title: "pending", cell: (row) => formatCount(row.pending), style: (row) => (row.pending > 0 ? "yellow" : "dim") },
  { title: "await at", kind: "path", cell: (row) => `${row.file}:${row.line}` },
  { title: "function", kind: "name", cell: labelledName, dropOrder: 1 },
];

const BLOCKED_COLUMN: Column<WaitRow> = {
  title: "blocked",
  cell: (row) => formatMs(row.count > 0 ? row.blockedMs : null),
};

const COPY_COLUMNS: Column<CopyRow>[] = [
  { title: "copied", cell: (row) => atLeast(row.partial, formatBytes(row.bytes)) },
  { title: "objects", cell: (row) => atLeast(row.partial, formatCount(row.objects)), dropOrder: 2 },
  { title: "copies", cell: (row) => formatCount(row.count) },
  { title: "time", cell: (row) => formatMs(row.totalMs), dropOrder: 1 },
  { title: "transferred", cell: (row) => formatBytes(row.transferredBytes), dropOrder: 4 },
  { title: "by", kind: "text", cell: (row) => row.kind, dropOrder: 5 },
  { title: "sender", kind: "name", cell: ({ name, label }) => labelledName({ name: name ?? "(no function)", label }) },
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

/** A narrow terminal never drops the column that ranks the rows. */
function waitColumns({ breakdown, waits }: Report, sort: SortKey): Column<WaitRow>[] {
  const hasPercentiles = waits.some(({ p99Ms }) => p99Ms !== null);
  return (breakdown ? WAIT_COLUMNS.toSpliced(1, 0, BLOCKED_COLUMN) : WAIT_COLUMNS)
    .filter(({ title }) => hasPercentiles || (title !== "p50" && title !== "p99"))
    .map((column) => (column.title === sort ? { ...column, dropOrder: undefined } : column));
}

function groupColumns(title: string, { clock, breakdown }: Report): Column<FunctionGroup>[] {
  const times: Column<FunctionGroup>[] = breakdown
    ? [
        { title: "exclusive", cell: (row) => formatMs(row.exclusiveMs) },
        { title: "sampled", cell: (row) => formatMs(row.sampledMs), dropOrder: 3 },
        { title: "inclusive", cell: (row) => atLeast(row.partial, formatMs(row.inclusiveMs)), dropOrder: 1 },
      ]
    : [
        { title: "self", cell: (row) => formatMs(row.selfMs) },
        { title: "total", cell: (row) => atLeast(row.partial, formatMs(row.totalMs)), dropOrder: 1 },
      ];
  const count = (key: "calls" | "functions") => (row: FunctionGroup) =>
    row.functions > 0 ? formatCount(row[key]) : NOT_MEASURED;
  return [
    { title: "calls", cell: count("calls") },
    ...(clock === null ? [] : times),
    { title: "functions", cell: count("functions"), dropOrder: 2 },
    { title, kind: "path", cell: (row) => row.name },
  ];
}

function describeFocus({ name, functions, calls, partial, ...times }: FunctionGroup): string {
  const counts = `${countOf(calls, "call")} of ${countOf(functions, "function")}`;
  const [selfMs, totalMs] =
    times.sampledMs || functions === 0 ? [times.exclusiveMs, times.inclusiveMs] : [times.selfMs, times.totalMs];
  const onStackMs = totalMs ?? times.totalMs;
  if (onStackMs === null) return `Focus ${name}: ${counts}`;
  const sampled = times.sampledMs ? ` (${formatMs(times.sampledMs)} sampled)` : "";
  const facts = [
    `${atLeast(partial, formatMs(onStackMs))} on the stack`,
    `${formatMs(selfMs ?? times.selfMs)} self${sampled}`,
  ];
  return `Focus ${name}: ${[...facts, ...(functions === 0 && onStackMs > 0 ? [] : [counts])].join(", ")}`;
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

function breakdownSection({ breakdown, firstPass, threads }: Report, terminal: Terminal): string[] {
  if (breakdown) return [formatBreakdown(breakdown, threads.length, terminal)];
  if (!firstPass?.breakdown) return [];
  return [
    `${prose("Where the survey's time went:", terminal, "bold")}\n${formatBreakdown(firstPass.breakdown, threads.length, terminal)}`,
  ];
}

function describeHiddenAwaits({ functions }: Report): string | undefined {
  const hiding = functions.filter(({ hidesAwaits }) => hidesAwaits);
  if (hiding.length === 0) return undefined;
  return (
    `The waits of ${countOf(hiding.length, "async function")}, such as ${describePlace(hiding[0])}, can't be seen: a ` +
    "compiler made state machines of them. Compile for ES2015 or later, or instrument the sources."
  );
}

function whyNoWaits(report: Report, where: string): string {
  const generator = report.functions.find(({ kind, waitMs }) => kind === "generator" && waitMs! >= 1);
  const yields = generator
    ? ` Generators such as ${labelledName(generator)} waited at a yield, which may stand for one: see --sort wait.`
    : "";
  const top = report.mode === "narrowed" ? " A top-level await is recorded only in a survey, or for FILE|*." : "";
  return describeHiddenAwaits(report) ?? `No await was reached in ${where}.${yields}${top}`;
}

function tableSections(report: Report, view: ReportView): string[] {
  const { terminal, top, by } = view;
  function section<Row>(rows: Row[], noun: string, columns: Column<Row>[], ifEmpty: string): string {
    if (rows.length === 0) return prose(ifEmpty, terminal);
    return formatTop(rows, { top, noun, terminal }, (shown) => formatTable(columns, shown, terminal));
  }
  const where = report.focus ? "a function in focus" : "an instrumented function";
  const noCopies = "No copy between threads was recorded. To record them: tickflame run --copies -- COMMAND";
  const hiddenAwaits = describeHiddenAwaits(report);
  const asked = [
    ...(view.requestSections ?? []),
    ...(view.modules ? moduleSections(report, view) : []),
    ...(view.stalls ? stallSections(report, view) : []),
    view.waits && section(report.waits, "await site", waitColumns(report, view.sort), whyNoWaits(report, where)),
    view.waits && report.waits.length > 0 && hiddenAwaits && prose(hiddenAwaits, terminal, "yellow"),
    ...(view.waits ? describeBlockedWaits(report, view) : []),
    view.copies && section(report.copies, "sender", COPY_COLUMNS, noCopies),
    view.threads && section(report.threads, "thread", THREAD_COLUMNS, "No thread was recorded."),
  ].filter((text) => typeof text === "string");
  if (asked.length > 0) return asked;

  const noCalls = report.complete ? `There was no call of ${where}.` : `No call of ${where} was saved.`;
  // It is of the whole run, whatever is in focus.
  const parts = report.focus ? [] : breakdownSection(report, terminal);
  if (report.groups) return [...parts, section(report.groups, by, groupColumns(by, report), noCalls)];
  if (view.sort === "latency" && report.clock !== null) {
    const [table = prose(`No call of ${where} has a latency: only async calls that ended do.`, terminal)] =
      formatLatencies(report.functions, view);
    return [...parts, table];
  }
  const format = (shown: Report["functions"]): string => formatFunctions(shown, terminal, { keep: `${view.sort}Ms` });
  const tables = [
    ...(report.functions.length > 0 ? [formatTop(report.functions, { top, noun: "function", terminal }, format)] : []),
    ...formatLatencies(
      report.functions,
      top > LATENCIES_SHOWN ? { terminal, top: LATENCIES_SHOWN, more: "--sort latency" } : view,
    ),
    ...(report.sampled?.length ? [formatSampled(report.sampled, view)] : []),
  ];
  return [
    ...parts,
    ...(tables.length > 0 ? tables : [prose(noCalls, terminal)]),
    ...formatFirstPass(report.firstPass, view),
  ];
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
