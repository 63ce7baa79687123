import {
  type CarriedFunction,
  countOf,
  type FirstPass,
  formatCount,
  formatMs,
  labelledName,
  NOT_MEASURED,
} from "@tickflame/profile";
import { type Column, formatTable } from "./table.ts";
import { prose, type Terminal } from "./terminal.ts";

const COLUMNS: Column<CarriedFunction>[] = [
  { title: "calls", cell: ({ calls }) => (calls === null ? NOT_MEASURED : formatCount(calls)) },
  { title: "self", cell: (fn) => `≈ ${formatMs(fn.selfMs)}` },
  { title: "total", cell: (fn) => `≈ ${formatMs(fn.totalMs)}`, dropOrder: 1 },
  { title: "longest run", cell: (fn) => formatMs(fn.longestRunMs), dropOrder: 4 },
  { title: "function", kind: "name", cell: labelledName },
  {
    title: "file",
    kind: "path",
    cell: ({ file, line }) => (line === null ? file : `${file}:${line}`),
    style: "dim",
    dropOrder: 3,
  },
];

const SUMMARY_ROWS = 10;

/**
 * The section on the hot functions that a narrowed pass has no times for. There is none if it timed them all.
 *
 * @param view Default: that of a summary on stderr.
 */
export function formatFirstPass(
  firstPass: FirstPass | null | undefined,
  { top: given, terminal }: { top?: number; terminal: Terminal },
): string[] {
  if (!firstPass?.functions.length) return [];
  const { id, functions } = firstPass;
  const top = given ?? SUMMARY_ROWS;
  const columns = COLUMNS.filter(({ title }) => title !== "longest run" || firstPass.breakdown);
  const rest = functions.length - top;
  const more = `… ${countOf(rest, "more function")} (${given ? "--top all" : "tickflame report"})`;
  const lines = [
    prose(`Also hot, but not timed in this pass. The times are from the survey, run ${id}:`, terminal, "bold"),
    formatTable(columns, functions.slice(0, top), terminal),
    ...(rest > 0 ? [prose(more, terminal, "dim")] : []),
  ];
  return [lines.join("\n")];
}
