import {
  formatCount,
  formatMs,
  type FunctionProfile,
  isMostlyOverhead,
  type Profile,
  sortRows,
} from "@tickflame/profile";
import { type Column, formatTable } from "./table.ts";
import { prose, type Terminal, terminalOf } from "./terminal.ts";

type ListedFunction = Omit<FunctionProfile, "id" | "endLine">;

const FLAGS: { sign: string; meaning: string; applies(fn: ListedFunction): boolean }[] = [
  { sign: "!", meaning: "mostly tickflame's own overhead", applies: isMostlyOverhead },
  { sign: "~", meaning: "below the clock's resolution", applies: (fn) => fn.belowResolution },
];

type TimeKey = "selfMs" | "totalMs" | "meanMs" | "maxMs" | "p50Ms" | "p99Ms" | "waitMs";

/** Most wanted first. */
const TIME_KEYS: TimeKey[] = ["selfMs", "totalMs", "meanMs", "maxMs", "waitMs", "p99Ms", "p50Ms"];

/** A table of functions in the order given, and what its flags mean. A narrow terminal never drops the column `keep`. */
export function formatFunctions(
  functions: readonly ListedFunction[],
  terminal: Terminal,
  { brief = false, keep }: { brief?: boolean; keep?: string } = {},
): string {
  const timeColumn = (key: TimeKey): Column<ListedFunction>[] => {
    const measured = functions.some((fn) => (key === "waitMs" ? fn.waitMs : fn[key] !== null));
    const dropOrder = key === "selfMs" || key === keep ? undefined : 2 * TIME_KEYS.indexOf(key);
    const extra = key === "p50Ms" || key === "p99Ms";
    return measured ? [{ title: key.slice(0, -2), cell: (fn) => formatMs(fn[key]), dropOrder, extra }] : [];
  };
  const keys: TimeKey[] = brief
    ? ["selfMs", "totalMs", "meanMs", "waitMs"]
    : ["selfMs", "totalMs", "meanMs", "p50Ms", "p99Ms", "maxMs", "waitMs"];
  const signs = (fn: ListedFunction): string => FLAGS.map((flag) => (flag.applies(fn) ? flag.sign : "")).join("");
  const columns: Column<ListedFunction>[] = [
    { title: "calls", cell: (fn) => formatCount(fn.calls) },
    ...keys.flatMap(timeColumn),
    { title: "", cell: signs, style: "yellow" },
    { title: "function", kind: "text", cell: (fn) => fn.name },
    { title: "file", kind: "path", cell: (fn) => `${fn.file}:${fn.line}`, style: "dim", dropOrder: 3 },
  ];
  const legend = FLAGS.filter((flag) => functions.some(flag.applies)).map(({ sign, meaning }) =>
    prose(`${sign} ${meaning}`, terminal, "dim"),
  );
  if (functions.some((fn) => fn.totalMs === null) && functions.some((fn) => fn.totalMs !== null)) {
    legend.push(
      prose("A function with no times was only counted. Its time is in its callers' self time.", terminal, "dim"),
    );
  }
  return [formatTable(columns, functions, terminal), ...legend].join("\n");
}

/** The functions with the most self time, or in a `--count` run the most calls, for a summary on stderr. */
export function formatHottest(
  profile: Profile,
  { top = 10, terminal = terminalOf(process.stderr) }: { top?: number; terminal?: Terminal } = {},
): string {
  return formatFunctions(sortRows(profile.functions, "self").slice(0, top), terminal, { brief: true });
}
