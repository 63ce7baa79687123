import { type CarriedFunction, type FirstPass, formatCount, formatMs, NOT_MEASURED } from "@tickflame/profile";
import { type Column, formatTable, formatTop } from "./table.ts";
import { prose, type Terminal } from "./terminal.ts";

const COLUMNS: Column<CarriedFunction>[] = [
  { title: "calls", cell: ({ calls }) => (calls === null ? NOT_MEASURED : formatCount(calls)) },
  { title: "self", cell: (fn) => `≈ ${formatMs(fn.selfMs)}` },
  { title: "total", cell: (fn) => `≈ ${formatMs(fn.totalMs)}`, dropOrder: 1 },
  { title: "longest run", cell: (fn) => formatMs(fn.longestRunMs), dropOrder: 4 },
  { title: "function", kind: "text", cell: (fn) => fn.name },
  {
    title: "file",
    kind: "path",
    cell: ({ file, line }) => (line === null ? file : `${file}:${line}`),
    style: "dim",
    dropOrder: 3,
  },
];

/** The section on the hot functions that a narrowed pass has no times for. There is none if it timed them all. */
export function formatFirstPass(firstPass: FirstPass | null | undefined, terminal: Terminal, top: number): string[] {
  if (!firstPass?.functions.length) return [];
  const { id, functions } = firstPass;
  const columns = COLUMNS.filter(({ title }) => title !== "longest run" || firstPass.breakdown);
  const heading = `Also hot, but not timed in this pass. These are the times of the survey, run ${id}:`;
  const table = formatTop(functions, { top, noun: "function", terminal }, (rows) =>
    formatTable(columns, rows, terminal),
  );
  return [`${prose(heading, terminal, "bold")}\n${table}`];
}
