import { expect, test } from "vitest";
import { requestTree } from "../src/model/request-tree.ts";

const wait = (call, line, startUs, endUs, ownUs = endUs - startUs) => ({
  call,
  line,
  startUs,
  endUs,
  ownUs,
  file: "app.js",
  column: 1,
  kind: "await",
  functionId: line,
  pending: false,
});

/** The first call is the handler, and it made the others. */
function rowsOf(waits) {
  const calls = [-1, 0, 0].map((parent) => ({ parent }));
  const request: any = { calls, waits, outbound: [], startUs: 0, endUs: 9000 };
  return requestTree(request).map(({ depth, line, count }) => ({ depth, line, count }));
}

test("a loop's wait keeps its row under the loop when it is too short to measure", () => {
  const waits = [wait(1, 2, 0, 20), wait(0, 1, 1, 22, 1), wait(2, 2, 23, 25), wait(0, 1, 24, 26, 1)];
  expect(rowsOf(waits)).toEqual([
    { depth: 0, line: 1, count: 2 },
    { depth: 1, line: 2, count: 2 },
  ]);
});

test("a wait as short, of a call that nobody awaited, isn't put under its caller's next one", () => {
  expect(rowsOf([wait(1, 2, 0, 2), wait(0, 1, 1, 5000)])).toEqual([
    { depth: 0, line: 2, count: 1 },
    { depth: 0, line: 1, count: 1 },
  ]);
});
