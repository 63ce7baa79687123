import { expect, test } from "vitest";
import { readTraceEvents } from "../support/check-trace.ts";
import { outline, record, SPIN } from "../support/record.ts";

test("concurrent calls never nest, and their running and waiting are apart", async () => {
  const { profile, fn, stdout, project } = await record(`const { setTimeout: sleep } = require("node:timers/promises");
    async function request() {
      const start = performance.now();
      took.running += spin(20);
      await sleep(100);
      took.whole += performance.now() - start;
    }
    async function main() { await Promise.all([request(), request(), request()]); console.log(JSON.stringify(took)); }
    ${SPIN}
    const took = { running: 0, whole: 0 };
    main();`);
  const took = JSON.parse(stdout);
  const request = fn("request");
  expect(request).toMatchObject({ calls: 3, resumes: 3 });
  expect(request.totalMs).toBeGreaterThanOrEqual(took.running);
  expect(request.waitMs).toBeGreaterThan(250);
  expect(request.waitMs).toBeLessThanOrEqual(took.whole - took.running);
  expect((request.totalMs! + request.waitMs!) / took.whole).toBeCloseTo(1, 0);
  expect(outline(profile)).toEqual([
    "main",
    " request",
    " request",
    " request",
    "request",
    "request",
    "request",
    "main",
  ]);
  expect(profile.waits).toContainEqual(
    expect.objectContaining({ line: 5, kind: "await", count: 3, pending: 0, totalMs: request.waitMs }),
  );

  const spans = readTraceEvents(project.path(".tickflame")).filter((event) => event.ph === "b");
  const mainId = spans.find((span) => span.name === "main").id;
  expect(spans.filter((span) => span.name === "request").map((span) => span.args)).toEqual(
    Array(3).fill(expect.objectContaining({ parent: "main", parentId: mainId })),
  );
});

test("a generator's work goes under whoever resumed it", async () => {
  const { profile, fn } = await record(
    `
    function work() { return 1; }
    function* numbers() { yield work(); yield work(); }
    function first(source) { source.next(); }
    function second(source) { source.next(); source.return(); }
    const source = numbers();
    first(source); second(source);`,
    ["--only", "*|*"],
  );
  expect(fn("numbers").calls).toBe(1);
  expect(outline(profile).join()).toMatch(/^first, numbers,(  work,)?second, numbers(,  work)?$/);
  expect(profile.waits).toEqual([]);
});

test("calls that never resume are collected, and show as pending", async () => {
  const { profile, stdout } = await record(
    `async function hang(held) { await new Promise(Object); return held; }
    function* abandoned(held) { yield; return held; }
    const refs = [];
    for (const start of [hang, hang, abandoned]) { const held = {}; refs.push(new WeakRef(held)); start(held).next?.(); }
    setTimeout(() => { gc(); console.log(refs.filter((ref) => ref.deref()).length); });`,
    [],
    ["--expose-gc"],
  );
  expect(stdout).toBe("0\n");
  expect(profile.waits).toMatchObject([{ line: 1, count: 0, pending: 2 }]);
});

test("a call that never ends can be the longest", async () => {
  const { fn } = await record(`${SPIN}
    async function job(ms) { spin(ms); await (ms && new Promise(Object)); }
    job(60); for (let i = 0; i < 20; i++) job(0);`);
  expect(fn("job").maxMs).toBeGreaterThanOrEqual(60);
});
