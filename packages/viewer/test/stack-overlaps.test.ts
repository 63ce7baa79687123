import fc from "fast-check";
import { expect, test } from "vitest";
import { stackOverlaps } from "../page/chart/stack-overlaps.ts";

function rowsOf(spans: { start: number; end: number; parent: number }[]) {
  const [start, end, parent] = (["start", "end", "parent"] as const).map((key) => spans.map((span) => span[key]));
  const boxes = stackOverlaps({ length: spans.length, start, end }, parent);
  return Array.from({ length: boxes.rowCount }, (_, row) =>
    Array.from(boxes.item.subarray(boxes.rowStart[row], boxes.rowStart[row + 1])),
  );
}

test("the spans of a request stay together, and a free lane is used again", () => {
  const spans = [
    { start: 0, end: 10, parent: -1 },
    { start: 1, end: 12, parent: -1 },
    { start: 2, end: 9, parent: 0 },
    { start: 3, end: 8, parent: 1 },
    { start: 11, end: 15, parent: -1 },
  ];
  expect(rowsOf(spans)).toEqual([[0, 4], [2], [1], [3]]);
});

test("every span is drawn once, none covers another, and a child is below its parent", () => {
  const drafts = fc.array(
    fc.record({ start: fc.nat(50), length: fc.nat(30), parent: fc.integer({ min: -1, max: 30 }) }),
    { maxLength: 40 },
  );
  const property = fc.property(drafts, (list) => {
    const spans = list.map(({ start, length, parent }) => ({
      start,
      end: start + length,
      parent: parent < list.length ? parent : -1,
    }));
    const rows = rowsOf(spans);
    const rowOf = (item: number) => rows.findIndex((row) => row.includes(item));
    expect(rows.flat().sort((a, b) => a - b)).toEqual([...spans.keys()]);
    for (const row of rows)
      row.slice(1).forEach((item, at) => expect(spans[item].start).toBeGreaterThanOrEqual(spans[row[at]].end));
    spans.forEach(({ start, parent }, item) => {
      if (parent >= 0 && spans[parent].start < start) expect(rowOf(item)).toBeGreaterThan(rowOf(parent));
    });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a chain deeper than the stack is laid out", () => {
  const chain = Array.from({ length: 30_000 }, (_, at) => ({ start: at, end: 1e6 - at, parent: at - 1 }));
  expect(rowsOf(chain)).toHaveLength(30_000);
});
