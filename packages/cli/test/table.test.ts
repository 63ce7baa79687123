import { formatBytes, formatCount, formatMs } from "@tickflame/profile";
import { expect, test } from "vitest";
import { type Column, formatTable } from "../src/text/table.ts";
import { terminalOf, textWidth } from "../src/text/terminal.ts";

const columns: Column<string[]>[] = [
  { title: "calls", cell: (row) => row[0] },
  { title: "max", cell: () => "1.00 ms", dropOrder: 1 },
  { title: "function", kind: "text", cell: (row) => row[1] },
  { title: "file", kind: "path", cell: (row) => row[2], style: "dim" },
];
const plain = { width: Infinity, color: false };

test("wide characters line up, and controls stay text", () => {
  const rows = [
    ["1", "計算する", "a.js"],
    ["22", "e\u0301👨‍👩‍👧", "b.js"],
    ["3", "\x1b[2J\n", "c.js"],
  ];
  expect(formatTable(columns, rows, plain).split("\n")).toEqual([
    "calls      max  function     file",
    "    1  1.00 ms  計算する     a.js",
    "   22  1.00 ms  e\u0301👨‍👩‍👧          b.js",
    "    3  1.00 ms  \\u001b[2J\\n  c.js",
  ]);
});

test("a narrow terminal loses columns and text, and never digits", () => {
  const rows = [["1,234,567", "長".repeat(40), `${"folder/".repeat(20)}a.js:12`]];
  for (let width = 30; width < 250; width += 7) {
    const lines = formatTable(columns, rows, { width, color: false }).split("\n");
    expect(Math.max(...lines.map(textWidth))).toBeLessThanOrEqual(width);
    expect(lines[1]).toMatch(/^1,234,567 .*長.*a\.js:12$/);
    expect(lines[0].includes("max")).toBe(width >= 54);
  }
});

test("colour is for terminals, unless the environment says otherwise", () => {
  const tty = { isTTY: true, columns: 100 };
  expect(terminalOf(tty, {})).toEqual({ width: 100, color: true });
  expect(terminalOf(tty, { NO_COLOR: "1", FORCE_COLOR: "1" }).color).toBe(false);
  expect(terminalOf(tty, { TERM: "dumb" }).color).toBe(false);
  expect(terminalOf({}, {})).toEqual(plain);
  expect(terminalOf({}, { FORCE_COLOR: "1", COLUMNS: "60" })).toEqual({ width: 60, color: true });
  expect(formatTable(columns, [["1", "f", "a.js"]], { ...plain, color: true })).toContain("\x1b[2ma.js\x1b[0m");
});

test("numbers have three digits and a unit", () => {
  const times = [null, 0, 0.00004, 0.9996, 12.345, -250, 7_200_000].map(formatMs);
  expect(times).toEqual(["-", "0", "40 ns", "1.00 ms", "12.3 ms", "-250 ms", "7,200 s"]);
  expect([formatBytes(11), formatBytes(1_500_000), formatCount(1e9)]).toEqual(["11 B", "1.50 MB", "1,000,000,000"]);
});
