import {
  type Counters,
  type FunctionReference,
  type HotSite,
  type ImportLoss,
  type Metric,
  type Metrics,
  METRICS,
  parentOf,
  POLYMORPHIC,
  type ProfileComparison,
  type SendSite,
} from "@tickflame/metrics";
import { countOf, formatCount, formatMs, formatPercent, printable } from "@tickflame/profile";
import { type Column, formatTable } from "../text/table.ts";
import { terminalOf, wrap } from "../text/terminal.ts";

export type Level = "package" | "file" | "function";

const ROWS_UNDER_TREE = 20;
const IMPORTS_NAMED = 5;

/** The metric and the groups above it. */
function lineageOf(metric: Metric): Metric[] {
  const parent = parentOf(metric);
  return parent ? [metric, ...lineageOf(parent)] : [metric];
}

/** Editors count columns from 1. */
function placeOf(file: string, { line, column }: SendSite): string {
  return `${file}:${line}:${column + 1}`;
}

function prose(text: string): string {
  return wrap(printable(text), terminalOf(process.stdout));
}

function formatTop<Row>(columns: Column<Row>[], rows: Row[], top: number): string {
  const more = rows.length > top ? `\n${prose(`and ${formatCount(rows.length - top)} more (--top shows them)`)}` : "";
  return formatTable(columns, rows.slice(0, top)) + more;
}

function formatTree(counters: Counters): string {
  const style = (metric: Metric): "dim" | undefined => (counters[metric] === 0 ? "dim" : undefined);
  const columns: Column<Metric>[] = [
    { title: "metric", kind: "text", cell: (metric) => "  ".repeat(lineageOf(metric).length - 1) + metric, style },
    { title: "count", cell: (metric) => formatCount(counters[metric]), style },
    { title: "share", cell: (metric) => formatPercent(counters[metric], counters[lineageOf(metric).at(-1)!]), style },
  ];
  return formatTable(columns, METRICS);
}

function formatComparison({ hotSites, neverRan, notInstrumented, misses }: ProfileComparison, top: number): string[] {
  const siteColumns: Column<HotSite>[] = [
    { title: "calls", cell: (site) => formatCount(site.calls) },
    { title: "self", cell: (site) => formatMs(site.selfMs) },
    { title: "metric", kind: "text", cell: (site) => site.metric },
    { title: "send", kind: "text", cell: (site) => site.text, dropOrder: 1 },
    { title: "function", kind: "text", cell: (site) => site.function, dropOrder: 2 },
    { title: "site", kind: "path", cell: (site) => placeOf(site.file, site), style: "dim" },
  ];
  const functionColumns: Column<FunctionReference>[] = [
    { title: "function", kind: "text", cell: (fn) => fn.name },
    { title: "file", kind: "path", cell: (fn) => `${fn.file}:${fn.line}`, style: "dim" },
  ];
  const calls: Column<(typeof misses)[number]> = { title: "calls", cell: (fn) => formatCount(fn.calls) };
  const section = <Row>(title: string, columns: Column<Row>[], rows: Row[]): string =>
    rows.length > 0 ? `${prose(`${title}:`)}\n${formatTop(columns, rows, top)}` : prose(`${title}: none`);
  return [
    section("Polymorphic sites, by the calls and self time of their function", siteColumns, hotSites),
    section("Reachable functions that never ran", functionColumns, neverRan),
    ...(notInstrumented.length > 0
      ? [
          section(
            "Reachable functions that were not instrumented, so may or may not have run",
            functionColumns,
            notInstrumented,
          ),
        ]
      : []),
    misses.length > 0
      ? section("Misses of the analysis, which ran but were judged unreachable", [calls, ...functionColumns], misses)
      : prose("Every function that ran was judged reachable."),
  ];
}

/** What missing dependencies and missing types cost. */
export function importNotes({ unresolved, untyped }: Metrics): string[] {
  const describe = ({ sends, imports }: ImportLoss, reason: string, advice: string): string[] => {
    const named = imports.slice(0, IMPORTS_NAMED).map((each) => `${each.specifier} (${formatCount(each.sends)})`);
    const more = imports.length > named.length ? ` and ${imports.length - named.length} more` : "";
    const subject = countOf(sends, "send is", "sends are");
    return sends > 0 ? [`${subject} dynamic only because ${reason}: ${named.join(", ")}${more}. ${advice}`] : [];
  };
  return [
    ...describe(unresolved, "an import didn't resolve", "Install the dependencies, or check the paths."),
    ...describe(untyped, "an import has no types", "Install its @types package (@types/node for Node's own modules)."),
  ];
}

/** The metric tree, and what a recording adds to it. */
export function formatMetrics(metrics: Metrics, top: number = ROWS_UNDER_TREE): string {
  const comparison = metrics.profile ? formatComparison(metrics.profile, top) : [];
  return [formatTree(metrics.counters), ...importNotes(metrics).map(prose), ...comparison].join("\n\n");
}

interface BreakdownRow {
  name: string;
  counters: Counters;
  place?: string;
}

function rowsBy({ packages, files }: Metrics, level: Level): BreakdownRow[] {
  if (level === "package") return packages;
  if (level === "file") return files.map(({ file, counters }) => ({ name: file, counters }));
  return files.flatMap(({ file, functions }) => functions.map((fn) => ({ ...fn, place: `${file}:${fn.line}` })));
}

/** A row for each package, file or function, with the most polymorphic sends first. */
export function formatBreakdown(metrics: Metrics, level: Level, top: number = Infinity): string {
  const count = (metric: Metric, dropOrder?: number, title: string = metric): Column<BreakdownRow> => ({
    title,
    cell: ({ counters }) => formatCount(counters[metric]),
    dropOrder,
  });
  const reachable = ({ counters }: BreakdownRow): string =>
    counters.functions === 0 ? "" : counters["reachable functions"] ? "yes" : "no";
  const columns: Column<BreakdownRow>[] = [
    count("send"),
    count("monomorphic", 4),
    count("polymorphic"),
    { title: "share", cell: ({ counters }) => formatPercent(counters.polymorphic, counters.send), dropOrder: 1 },
    ...POLYMORPHIC.filter((metric) => metrics.counters[metric] > 0).map((metric) => count(metric, 5)),
    ...(level === "function"
      ? [{ title: "reachable", cell: reachable, dropOrder: 3 }]
      : [count("functions", 3), count("reachable functions", 3, "reachable")]),
    { title: level, kind: level === "file" ? "path" : "text", cell: ({ name }) => name },
  ];
  if (level === "function") columns.push({ title: "file", kind: "path", cell: ({ place }) => place!, style: "dim" });
  const rows = rowsBy(metrics, level).toSorted(
    (a, b) => b.counters.polymorphic - a.counters.polymorphic || b.counters.send - a.counters.send,
  );
  return formatTop(columns, rows, top);
}

/** One line a site, never cut, so that editors and scripts can read it. With a recording, the hottest come first. */
export function formatSites({ files, profile }: Metrics, metric: Metric, top: number = Infinity): string {
  const ranks = new Map(profile?.hotSites.map(({ file, begin, end }, rank) => [`${begin} ${end} ${file}`, rank]));
  const lines = files.flatMap(({ file, functions }) => {
    if (lineageOf(metric).includes("functions")) {
      const counted = functions.filter(({ counters }) => counters[metric] > 0);
      return counted.map(({ name, line, column }) => ({ text: `${file}:${line}:${column + 1}  ${name}`, rank: 0 }));
    }
    return functions
      .flatMap(({ name, sites }) => sites.map((site) => ({ name, site })))
      .filter(({ site }) => lineageOf(site.metric).includes(metric))
      .sort((a, b) => a.site.begin - b.site.begin)
      .map(({ name, site }) => ({
        text: `${placeOf(file, site)}  ${site.metric}  ${site.text}  in ${name}`,
        rank: ranks.get(`${site.begin} ${site.end} ${file}`) ?? ranks.size,
      }));
  });
  return lines
    .sort((a, b) => a.rank - b.rank)
    .slice(0, top)
    .map(({ text }) => printable(text))
    .join("\n");
}
