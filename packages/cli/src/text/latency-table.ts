import { fileAndLine, formatCount, formatMs, type FunctionProfile, labelledName, sortRows } from "@tickflame/profile";
import { type Column, formatTable, formatTop } from "./table.ts";
import { prose, type Terminal } from "./terminal.ts";

type Row = Omit<FunctionProfile, "id" | "endLine">;

const COLUMNS: Column<Row>[] = [
  { title: "calls", cell: (fn) => formatCount(fn.calls) },
  { title: "p50", cell: (fn) => formatMs(fn.latencyP50Ms) },
  { title: "p99", cell: (fn) => formatMs(fn.latencyP99Ms) },
  { title: "max", cell: (fn) => formatMs(fn.latencyMaxMs), dropOrder: 1 },
  { title: "function", kind: "name", cell: labelledName },
  { title: "file", kind: "path", cell: fileAndLine, style: "dim", dropOrder: 2 },
];

/** The section on the functions that have a latency, the slowest first. There is none if no function has. */
export function formatLatencies(
  functions: readonly Row[],
  { top, terminal, more }: { top: number; terminal: Terminal; more?: string },
): string[] {
  const rows = sortRows(functions, "latency").filter(({ latencyP99Ms }) => latencyP99Ms !== null);
  if (rows.length === 0) return [];
  const table = formatTop(rows, { top, noun: "function", terminal, more }, (shown) =>
    formatTable(COLUMNS, shown, terminal),
  );
  return [`${prose("Latency: one call from start to end, waiting included", terminal, "bold")}\n${table}`];
}
