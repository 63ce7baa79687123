import { expect, test } from "vitest";
import { linkSpans } from "../src/link-spans.ts";
import { findPromiseCallbacks } from "../src/promise-callbacks.ts";

const [LOAD, CALLBACK, FETCH, SAVE, TIMER] = [0, 1, 2, 3, 4];
const functions: any[] = [
  { name: "load", kind: "async", line: 1, endLine: 4 },
  { name: "load>then", kind: "sync", line: 3, endLine: 3 },
  { name: "fetch", kind: "async", line: 5, endLine: 5 },
  { name: "save", kind: "async", line: 6, endLine: 6 },
  { name: "load>setTimeout", kind: "sync", line: 2, endLine: 2 },
].map((fn, id) => ({ ...fn, id, file: "a.js", column: 0 }));

/** The callback starts the third line. */
const sourceWith = (chain: string) => `async function load() {\n  ${chain}.then(\n() => save());`;

type Span = [functionId: number, startMs: number, endMs: number, parentFunctionId: number, parentId: number];

/** The spans are in the order that they began, so their ids count from 1. */
function parentsOf(list: Span[], text = sourceWith("await fetch()"), slices: object = { length: 0 }) {
  const column = (at: number, scale = 1) => list.map((span) => span[at] * scale);
  const spans = {
    length: list.length,
    functionId: column(0),
    startUs: column(1, 1000),
    endUs: column(2, 1000),
    runningUs: column(1, 0),
    parentFunctionId: column(3),
    parentId: column(4),
    id: list.map((_, row) => row + 1),
  };
  const timeline: any = { spans, openCalls: [], slices };
  return [...linkSpans(timeline, functions, findPromiseCallbacks(functions, [{ file: "a.js", text }])).parentId];
}

const TWO_AT_ONCE: Span[] = [
  [LOAD, 0, 90, -1, 0],
  [FETCH, 0, 50, LOAD, 1],
  [LOAD, 1, 90, -1, 0],
  [FETCH, 1, 20, LOAD, 3],
];

test("of calls side by side, a callback's belongs to the one whose promise has just settled", () => {
  const saves: Span[] = [
    [SAVE, 20.1, 30, CALLBACK, 0],
    [SAVE, 50.1, 60, CALLBACK, 0],
  ];
  expect(parentsOf([...TWO_AT_ONCE, ...saves]).slice(4)).toEqual([3, 1]);
});

test("a callback that was kept from running still follows its promise, unless other code ran meanwhile", () => {
  const spans: Span[] = [...TWO_AT_ONCE, [SAVE, 28.1, 40, CALLBACK, 0]];
  const after = (id: number, endUs: number) => ({
    length: 2,
    functionId: [id, CALLBACK],
    startUs: [endUs - 100, 28_000],
    endUs: [endUs, 28_200],
    flags: [0, 0],
  });
  expect(parentsOf(spans, undefined, after(FETCH, 20_000)).at(-1)).toBe(3);
  expect(parentsOf(spans, undefined, after(TIMER, 27_000)).at(-1)).toBe(0);
});

test("a call gets no parent where the times don't tell, or where no promise's callback made it", () => {
  expect(parentsOf([...TWO_AT_ONCE, [SAVE, 70, 80, CALLBACK, 0]]).at(-1)).toBe(0);
  expect(parentsOf([...TWO_AT_ONCE, [SAVE, 20.1, 30, TIMER, 0]]).at(-1)).toBe(0);
  expect(parentsOf([...TWO_AT_ONCE, [SAVE, 20.1, 30, -1, 0]]).at(-1)).toBe(0);
});

test("a call that happens to end just before isn't taken for the one whose promise settled", () => {
  const spans: Span[] = [...TWO_AT_ONCE, [SAVE, 20.1, 30, CALLBACK, 0]];
  for (const chain of ["await this.api.fetch(f(1))", "await fetch()\t.catch(() => {})"])
    expect(parentsOf(spans, sourceWith(chain)).at(-1)).toBe(3);
  for (const chain of ["await db.query(fetch())", "await fetched", "await fetch().json()"])
    expect(parentsOf(spans, sourceWith(chain)).at(-1)).toBe(0);
  expect(parentsOf(spans, "").at(-1)).toBe(0);
});

test("of two calls that ended together, neither is guessed", () => {
  const spans = TWO_AT_ONCE.with(1, [FETCH, 0, 19.8, LOAD, 1]);
  expect(parentsOf([...spans, [SAVE, 20.1, 30, CALLBACK, 0]]).at(-1)).toBe(0);
});

test("the one call that is open holds the callback only if calls wait for theirs", () => {
  const spans: Span[] = [
    [LOAD, 0, 10, -1, 0],
    [LOAD, 11, 20, -1, 0],
    [SAVE, 15, 30, CALLBACK, 0],
  ];
  expect(parentsOf(spans, sourceWith("const row = await db.query()")).at(-1)).toBe(2);
  expect(parentsOf(spans, sourceWith("await 0; db.query()")).at(-1)).toBe(0);
});

test("a function that is given by its name is a callback, unless two places give it", () => {
  const spans: Span[] = [...TWO_AT_ONCE, [SAVE, 20.1, 30, -1, 0]];
  expect(parentsOf(spans, "\n\n\n  fetch().then(this.save)").at(-1)).toBe(3);
  expect(parentsOf(spans, "\n\n\n  fetch().then(save)\n\n\nother.catch(save)").at(-1)).toBe(0);
});

test("with no async call around it, it goes below the call whose promise it followed", () => {
  expect(
    parentsOf([
      [FETCH, 0, 10, LOAD, 0],
      [SAVE, 10.1, 20, CALLBACK, 0],
    ]),
  ).toEqual([0, 1]);
});
