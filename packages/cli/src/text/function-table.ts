import {
  fileAndLine,
  formatCount,
  formatMs,
  type FunctionProfile,
  isMostlyOverhead,
  labelledName,
  type Profile,
  type Report,
  shortName,
  sortRows,
} from "@tickflame/profile";
import { type Column, formatTable } from "./table.ts";
import { prose, type Terminal } from "./terminal.ts";

type ListedFunction = Omit<FunctionProfile, "id" | "endLine"> & Partial<Pick<Report["functions"][0], "sampledCallees">>;

/** A line below a function, for code without probes that it called. */
type Callees = NonNullable<ListedFunction["sampledCallees"]>[0];

const MOST_CALLEE_LINES = 3;
/** Of the caller's self time. */
const LEAST_CALLEE_SHARE = 0.1;
/** Less is a sample or two. */
const LEAST_CALLEE_MS = 3;

const FLAGS: { sign: string; meaning: string; applies(fn: ListedFunction): boolean }[] = [
  { sign: "!", meaning: "mostly tickflame's own overhead", applies: isMostlyOverhead },
  { sign: "~", meaning: "below the clock's resolution", applies: (fn) => fn.belowResolution },
  { sign: "?", meaning: "may be over 15% off", applies: (fn) => fn.imprecise && !fn.belowResolution },
  { sign: "*", meaning: "counted by probes, and timed by samples", applies: (fn) => fn.fromSamples },
];

export const signsOf = (fn: ListedFunction): string =>
  FLAGS.map((flag) => (flag.applies(fn) ? flag.sign : "")).join("");

/** What the signs and the missing times of these functions mean. */
export function legendOf(functions: readonly ListedFunction[], terminal: Terminal): string[] {
  const legend = FLAGS.filter((flag) => functions.some(flag.applies)).map(({ sign, meaning }) => `${sign} ${meaning}`);
  if (functions.some((fn) => fn.totalMs === null) && functions.some((fn) => fn.totalMs !== null)) {
    legend.push("A function with no times was only counted. Its time is in its callers' self time.");
  }
  return legend.map((line) => prose(line, terminal, "dim"));
}

function calleesOf({ sampledCallees, selfMs }: ListedFunction): Callees[] {
  const leastMs = Math.max(LEAST_CALLEE_SHARE * (selfMs ?? 0), LEAST_CALLEE_MS);
  return (sampledCallees ?? []).filter((callees) => callees.selfMs >= leastMs).slice(0, MOST_CALLEE_LINES);
}

type TimeKey = "selfMs" | "totalMs" | "meanMs" | "maxMs" | "p50Ms" | "p99Ms" | "waitMs";

/** Most wanted first. */
const TIME_KEYS: TimeKey[] = ["selfMs", "totalMs", "meanMs", "maxMs", "waitMs", "p99Ms", "p50Ms"];

/** A table of functions in the order given, and what its flags mean. A narrow terminal never drops the column `keep`. */
export function formatFunctions(
  functions: readonly ListedFunction[],
  terminal: Terminal,
  { brief = false, keep }: { brief?: boolean; keep?: string } = {},
): string {
  type Line = ListedFunction | Callees;
  const cellOf =
    (ofFunction: (fn: ListedFunction) => string, ofCallees: (callees: Callees) => string = () => "") =>
    (line: Line): string =>
      "entry" in line ? ofCallees(line) : ofFunction(line);
  const waits = functions.some((fn) => fn.waitMs || fn.latencyP99Ms !== null);
  const timeColumn = (key: TimeKey): Column<Line>[] => {
    const measured = functions.some((fn) => (key === "waitMs" ? fn.waitMs : fn[key] !== null));
    const dropOrder = key === "selfMs" || key === keep ? undefined : 2 * TIME_KEYS.indexOf(key);
    const extra = key === "p50Ms" || key === "p99Ms";
    const cell = cellOf(
      (fn) => formatMs(fn[key]),
      ({ selfMs }) => (key === "selfMs" ? formatMs(selfMs) : ""),
    );
    // Beside a function that waits, a bare "p99" would be taken for its latency.
    const title = (waits && (extra || key === "maxMs") ? "run " : "") + key.slice(0, -2);
    return measured ? [{ title, cell, dropOrder, extra }] : [];
  };
  const keys: TimeKey[] = brief
    ? ["selfMs", "totalMs", "meanMs", "waitMs"]
    : ["selfMs", "totalMs", "meanMs", "p50Ms", "p99Ms", "maxMs", "waitMs"];
  const columns: Column<Line>[] = [
    {
      title: "calls",
      cell: cellOf(
        (fn) => formatCount(fn.calls),
        () => "sampled",
      ),
    },
    ...keys.flatMap(timeColumn),
    { title: "", cell: cellOf(signsOf), style: "yellow" },
    {
      title: "function",
      kind: "name",
      cell: cellOf(labelledName, (callees) => `└ ${callees.package}: ${shortName(callees.entry)}`),
    },
    {
      title: "file",
      kind: "path",
      cell: cellOf(fileAndLine, ({ entry }) => fileAndLine(entry)),
      style: "dim",
      dropOrder: 3,
    },
  ];
  const lines = functions.flatMap((fn) => [fn, ...calleesOf(fn)]);
  const legend = legendOf(functions, terminal);
  if (lines.length > functions.length) {
    legend.push(
      prose("└ code without probes, by package. Its time is a part of the self time above it.", terminal, "dim"),
    );
  }
  return [formatTable(columns, lines, terminal), ...legend].join("\n");
}

/** The functions with the most self time, or in a `--count` run the most calls, for a summary on stderr. */
export function formatHottest(profile: Profile, terminal: Terminal): string {
  return formatFunctions(sortRows(profile.functions, "self").slice(0, 15), terminal, { brief: true });
}
