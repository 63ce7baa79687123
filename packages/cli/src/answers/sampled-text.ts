// The tables of `report` that only a run with the sampler has.
import {
  countOf,
  describeHeldBy,
  describeHolder,
  describeOwnPart,
  isSameFunction,
  describePlace,
  describeStallGroup,
  formatCount,
  formatMs,
  formatShare,
  groupStalls,
  type ModulePackage,
  modulesMs,
  type ModuleTime,
  type Report,
  type SampledRow,
  shortName,
  type StallRow,
  threadLabel,
} from "@tickflame/profile";
import { type Column, formatTable, formatTop } from "../text/table.ts";
import { prose, type Terminal } from "../text/terminal.ts";
import { placeInPackage } from "../text/whole-run.ts";
import { formatStack } from "./stack-text.ts";

interface View {
  top: number;
  terminal: Terminal;
}

const MOST_CAUSES = 5;
const STALL_END_FRAMES = 8;
const MOST_VICTIMS = 3;

const MODULE_COLUMNS: Column<ModuleTime>[] = [
  { title: "alone", cell: (row) => formatMs(row.selfMs) },
  { title: "with imports", cell: (row) => formatMs(row.totalMs) },
  { title: "package", kind: "text", cell: (row) => row.package, dropOrder: 1 },
  { title: "file", kind: "path", cell: (row) => row.file },
];

const MODULE_PACKAGE_COLUMNS: Column<ModulePackage>[] = [
  { title: "alone", cell: (row) => formatMs(row.selfMs) },
  { title: "files", cell: (row) => formatCount(row.files) },
  { title: "package", kind: "text", cell: (row) => row.package },
];

/** The first rows, each under its package, whose line has the time of all its rows. */
export function formatSampled(rows: SampledRow[], { top, terminal }: View): string {
  const packagesMs = new Map<string, number>();
  for (const row of rows) packagesMs.set(row.package, (packagesMs.get(row.package) ?? 0) + row.selfMs);
  type Line = SampledRow | string;
  const of = (cell: (row: SampledRow) => string) => (line: Line) => (typeof line === "string" ? "" : cell(line));
  const style = (line: Line): "bold" | undefined => (typeof line === "string" ? "bold" : undefined);
  const columns: Column<Line>[] = [
    { title: "self", cell: (line) => formatMs(typeof line === "string" ? packagesMs.get(line)! : line.selfMs), style },
    { title: "total", cell: of((row) => formatMs(row.totalMs)), dropOrder: 2 },
    {
      title: "package, function",
      kind: "text",
      cell: (line) => (typeof line === "string" ? line : `  ${shortName(line)}`),
      style,
    },
    { title: "file", kind: "path", cell: of(placeInPackage), style: "dim", dropOrder: 1 },
    { title: "caller", kind: "name", cell: of(({ caller }) => (caller ? shortName(caller) : "")), dropOrder: 3 },
  ];
  // Node's own frames on the way to a built-in would fill the table of a short run.
  const telling = rows.filter((row) => row.selfMs > 0 || row.origin !== "builtin");
  const table = formatTop(telling, { top, noun: "sampled function", terminal }, (shown) => {
    const packages = [...new Set(shown.map((row) => row.package))];
    packages.sort((a, b) => packagesMs.get(b)! - packagesMs.get(a)!);
    const lines = packages.flatMap((name) => [name, ...shown.filter((row) => row.package === name)]);
    return formatTable(columns, lines, terminal);
  });
  return `${prose("Sampled: code without probes, which has no counts", terminal, "bold")}\n${table}`;
}

export function moduleSections({ modules, modulePackages, focus }: Report, { top, terminal }: View): string[] {
  if (!modules?.length || !modulePackages) {
    return [prose(`No sample caught the loading of a file${focus ? " in focus" : ""}.`, terminal)];
  }
  const totalMs = modulesMs(modules);
  const title = `Loading and top-level code: ${formatMs(totalMs)} in ${countOf(modules.length, "file")}`;
  const table = <Row>(rows: Row[], noun: string, columns: Column<Row>[]): string =>
    formatTop(rows, { top, noun, terminal }, (shown) => formatTable(columns, shown, terminal));
  return [
    `${prose(title, terminal, "bold")}\n${table(modules, "file", MODULE_COLUMNS)}`,
    table(modulePackages, "package", MODULE_PACKAGE_COLUMNS),
  ];
}

export function stallSections({ stalls, threads, focus }: Report, { top, terminal }: View): string[] {
  if (!stalls?.length) {
    return [prose(`No event loop was blocked for 50 ms or more${focus ? " by code in focus" : ""}.`, terminal)];
  }
  const thread: Column<StallRow> = {
    title: "thread",
    kind: "text",
    cell: (row) => threadLabel(threads[row.thread]),
    dropOrder: 1,
  };
  const columns: Column<StallRow>[] = [
    { title: "blocked", cell: (row) => formatMs(row.durationMs) },
    { title: "at", cell: (row) => (row.atStartUp ? "start-up" : formatMs(row.startMs)) },
    ...(threads.length > 1 ? [thread] : []),
    { title: "held by", kind: "text", cell: describeHeldBy },
    { title: "", kind: "text", cell: describeOwnPart },
  ];
  const totalMs = stalls.reduce((sum, { durationMs }) => sum + durationMs, 0);
  const title = `The event loop didn't turn for ${formatMs(totalMs)}, in ${countOf(stalls.length, "stall")}`;
  const table = formatTop(stalls, { top, noun: "stall", terminal }, (shown) => formatTable(columns, shown, terminal));
  const stacks = groupStalls(stalls)
    .filter(({ usual }) => usual.longest.stack.length > 0)
    .slice(0, Math.min(top, MOST_CAUSES))
    .map((group) => {
      const { count, totalMs: usualMs, longest } = group.usual;
      return [
        prose(describeStallGroup(group), terminal, "bold"),
        ...(count < group.count ? [prose(`${formatMs(usualMs)} of that had these callers:`, terminal)] : []),
        formatStack(longest.stack, terminal, STALL_END_FRAMES),
      ].join("\n");
    });
  return [`${prose(title, terminal, "bold")}\n${table}`, ...stacks];
}

/** Of the waits that are shown, those that were mostly a blocked thread. */
export function describeBlockedWaits({ waits, stalls }: Report, { top, terminal }: View): string[] {
  const blocked = waits.slice(0, top).filter(({ blockedMs, totalMs }) => (blockedMs ?? 0) > totalMs / 2);
  if (blocked.length === 0) return [];
  // The waits of a server begin after its start, and after its dependencies' own.
  const rank = ({ atStartUp, ownFrame, awaitedBy }: StallRow): number =>
    awaitedBy || (ownFrame && !atStartUp) ? 0 : atStartUp ? 2 : 1;
  const causes = groupStalls(stalls ?? []).sort((a, b) => rank(a.longest) - rank(b.longest));
  const lines = blocked.slice(0, MOST_VICTIMS).map((row) => {
    const isCause = causes.some(({ longest: { awaitedBy } }) => awaitedBy && isSameFunction(awaitedBy, row));
    const share = formatShare(row.blockedMs!, row.totalMs);
    return `The thread was blocked for ${share} of the wait in ${describePlace(row)}${isCause ? ", probably by the work that it awaited" : ""}.`;
  });
  const others = causes.length > 1 ? ", and by others" : "";
  lines.push(
    "No call can resume while code holds the event loop, whether that is the work that it awaits or any other. " +
      (causes.length > 0 ? `It was held by ${describeHolder(causes[0].longest)}${others}. ` : "") +
      "--stalls lists each time.",
  );
  return [lines.map((line) => prose(line, terminal)).join("\n")];
}
