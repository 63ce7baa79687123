// The breakdown and the hottest places, as the summary and `report` both print them.
import {
  type Breakdown,
  fileAndLine,
  type Findings,
  formatCount,
  formatMs,
  formatShare,
  type HotPlace,
  NATIVE_FILE,
  PART_NAMES,
  PARTS,
  type Place,
  printable,
  shortName,
  withinPackage,
} from "@tickflame/profile";
import { legendOf, signsOf } from "./function-table.ts";
import { type Column, formatTable } from "./table.ts";
import { paint, prose, type Terminal, textWidth, wrap } from "./terminal.ts";

const LABEL_WIDTH = 12;
const GAP = 2;

/** Where a column beside it names the package. */
export const placeInPackage = (place: Place & { package: string }): string =>
  place.file === NATIVE_FILE ? "" : fileAndLine(withinPackage(place));

/** A column for each part, and as many rows of them as the terminal needs. */
export function formatBreakdown(breakdown: Breakdown, threadCount: number, terminal: Terminal): string {
  const columns = PARTS.map((part) => {
    const ms = breakdown[part];
    const cells = [PART_NAMES[part], formatMs(ms), ms > 0 ? formatShare(ms, breakdown.wallMs) : ""];
    return { cells, width: Math.max(...cells.map(textWidth)) };
  });
  // With the narrow gap, they fit 80 columns.
  const gap = columns.reduce((sum, { width }) => sum + width + GAP, -GAP) > terminal.width ? 1 : GAP;
  const rows: string[][] = [];
  for (const { cells, width } of columns) {
    const last = rows.at(-1);
    if (last && textWidth(last[0]) + gap + width <= terminal.width) {
      cells.forEach((cell, line) => (last[line] += cell.padStart(width + gap)));
    } else {
      rows.push(cells.map((cell) => cell.padStart(width)));
    }
  }
  const lines = rows.flatMap(([names, ...figures]) => [paint(names, "bold", terminal), ...figures]);
  const sum = `These add up to ${formatMs(breakdown.wallMs)}, the wall time of ${formatCount(threadCount)} threads together.`;
  if (threadCount > 1) lines.push(prose(sum, terminal, "dim"));
  return lines
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join("\n");
}

export function formatHotPlaces({ hottest, ownBelow }: Findings, terminal: Terminal): string {
  // Null stands for the places between the hottest and the user's own.
  const rows = ownBelow.length > 0 ? [...hottest, null, ...ownBelow] : hottest;
  const places = [...hottest, ...ownBelow];
  const of = (cell: (place: HotPlace) => string) => (place: HotPlace | null) => (place ? cell(place) : "");
  const timeOf = (key: "selfMs" | "totalMs") => (place: HotPlace | null) =>
    place ? formatMs(place.probed?.[key] === null ? null : place[key]) : "";
  // In a narrow terminal a dependency is best known by its package, and other code by its file.
  const hasDependency = places.some(({ file }) => file.includes("node_modules/"));
  const caller: Column<HotPlace | null> = {
    title: "called from",
    kind: "text",
    cell: of(({ ownCaller }) => (ownCaller ? `${shortName(ownCaller)} ${fileAndLine(ownCaller)}` : "")),
    dropOrder: 1,
  };
  const columns: Column<HotPlace | null>[] = [
    { title: "calls", cell: of(({ probed }) => (probed ? formatCount(probed.calls) : "sampled")) },
    { title: "self", cell: timeOf("selfMs") },
    { title: "total", cell: timeOf("totalMs"), dropOrder: 4, extra: true },
    { title: "", cell: of(({ probed }) => (probed ? signsOf(probed) : "")), style: "yellow" },
    { title: "function", kind: "name", cell: (place) => (place ? shortName(place) : "…") },
    { title: "package", kind: "text", cell: of((place) => place.package), dropOrder: hasDependency ? undefined : 2 },
    { title: "file", kind: "path", cell: of(placeInPackage), style: "dim", dropOrder: hasDependency ? 2 : undefined },
    ...(places.some(({ ownCaller }) => ownCaller) ? [caller] : []),
  ];
  const probed = places.flatMap((place) => place.probed ?? []);
  return [formatTable(columns, rows, terminal), ...legendOf(probed, terminal)].join("\n");
}

/** What is broken off an indented line stands further in. */
function wrapIndented(line: string, terminal: Terminal): string[] {
  if (textWidth(line) <= terminal.width) return [line];
  const text = line.trimStart();
  const indent = " ".repeat(line.length - text.length);
  const hanging = indent && `${indent}  `;
  const pieces = wrap(text, { ...terminal, width: terminal.width - hanging.length }).split("\n");
  return pieces.map((piece, index) => (index === 0 ? indent : hanging) + piece);
}

/** Lines beside a label. Long ones are broken, so this is not for a command that is to be pasted. */
export function formatLabelled(label: string, lines: string[], terminal: Terminal): string {
  const room = { ...terminal, width: Math.max(terminal.width - LABEL_WIDTH, LABEL_WIDTH) };
  const broken = lines.flatMap((line) => wrapIndented(printable(line), room));
  return broken.map((line, index) => labelled(index === 0 ? label : "", line)).join("\n");
}

export const labelled = (label: string, text: string): string => label.padEnd(LABEL_WIDTH) + printable(text);
