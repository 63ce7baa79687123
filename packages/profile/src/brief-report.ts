// What `summary --json` prints: the keys of a Report with the top of each table, in a size that any reader can take.
import type { Report } from "./report.ts";

/** For the whole value, in UTF-8. */
const MOST_BYTES = 19_000;
/** Each is tried in turn. */
const CUTS = [
  { rows: 10, inner: 5, characters: 400 },
  { rows: 7, inner: 3, characters: 400 },
  { rows: 5, inner: 3, characters: 300 },
  { rows: 3, inner: 2, characters: 200 },
  { rows: 2, inner: 1, characters: 100 },
  { rows: 1, inner: 1, characters: 30 },
  { rows: 0, inner: 0, characters: 30 },
];
const MOST_WORDS = 20;

type Cut = (typeof CUTS)[number];

/** Shortens every text, and every list inside a row. */
function abridge(value: unknown, cut: Cut): unknown {
  if (typeof value === "string") {
    const characters = Array.from(value.slice(0, 2 * cut.characters + 2));
    return characters.length > cut.characters ? `${characters.slice(0, cut.characters).join("")}…` : value;
  }
  if (Array.isArray(value)) return value.slice(0, cut.inner).map((item) => abridge(item, cut));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, abridge(item, cut)]));
}

function cutReport(report: Report, cut: Cut): object {
  const { functions, sampled, waits, copies, modules, modulePackages, stalls, threads, groups, warnings } = report;
  const { requests, firstPass, command } = report;
  const omitted: Record<string, number> = {};
  function top(name: string, rows: unknown[], most: number = cut.rows): unknown[] {
    if (rows.length > most) omitted[name] = rows.length - most;
    return rows.slice(0, most).map((row) => abridge(row, cut));
  }
  const tables = { warnings, functions, sampled, waits, copies, modules, modulePackages, stalls, threads, groups };
  const brief = {
    ...(abridge(report, cut) as object),
    ...Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, rows && top(name, rows)])),
    command: top("command", command, MOST_WORDS),
    requests: requests && { routes: top("routes", requests.routes), slowest: top("slowest", requests.slowest) },
    firstPass: firstPass && {
      ...(abridge(firstPass, cut) as object),
      functions: top("firstPass", firstPass.functions),
    },
  };
  return { ...brief, omitted };
}

/** `omitted` says how many rows each table lost. */
export function briefReport(report: Report): object {
  const fits = (cut: Cut): boolean =>
    new TextEncoder().encode(JSON.stringify(cutReport(report, cut))).length <= MOST_BYTES;
  return cutReport(report, CUTS.find(fits) ?? CUTS.at(-1)!);
}
