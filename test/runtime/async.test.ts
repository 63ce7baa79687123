import { expect, test } from "vitest";
import { readTraceEvents } from "../support/check-trace.ts";
import { outline, record, SPIN } from "../support/record.ts";
import { expectBetween, sum } from "../support/timing.ts";

test("concurrent calls never nest, and their running and waiting are apart", async () => {
  const { profile, fn, stdout, project } = await record(
    `const { setTimeout: sleep } = require("node:timers/promises");
    async function request() {
      const call = calls.at(-1), timer = sleep(100).then(() => { call.woken = performance.now(); });
      call.ranMs = spin(20); call.suspending = performance.now();
      await timer;
      call.resumed = performance.now();
    }
    async function main() {
      const pending = [];
      for (let i = 0; i < 3; i++) {
        const call = (calls[i] = { called: performance.now() });
        pending.push(request().then(() => { call.ended = performance.now(); }));
        call.returned = performance.now();
      }
      await Promise.all(pending);
      console.log(JSON.stringify(calls));
    }
    ${SPIN}
    const calls = [];
    main();`,
    ["--only", "*|main,*|request"],
  );
  const calls: Record<string, number>[] = JSON.parse(stdout);
  const spansMs = (from: string, to: string) => calls.map((call) => call[to] - call[from]);
  const [leastWaits, mostWaits] = [spansMs("returned", "woken"), spansMs("suspending", "resumed")];
  const mostRunning = spansMs("called", "ended").map((ms, index) => ms - leastWaits[index]);
  const request = fn("request");
  expect(request).toMatchObject({ calls: 3, resumes: 3 });
  expectBetween(request.totalMs, sum(calls.map(({ ranMs }) => ranMs)), sum(mostRunning));
  expectBetween(request.waitMs, sum(leastWaits), sum(mostWaits));
  expectBetween(profile.waits.find(({ line }) => line === 5)!.maxMs, Math.max(...leastWaits), Math.max(...mostWaits));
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

  const events = readTraceEvents(project.path(".tickflame"));
  const spans = events.filter((event) => event.ph === "b").sort((a, b) => a.ts - b.ts);
  const mainId = spans.find((span) => span.name === "main").id;
  expect(spans.filter((span) => span.name === "request").map((span) => span.args)).toEqual(
    Array(3).fill(expect.objectContaining({ parent: "main", parentId: mainId })),
  );
  for (const [index, { id, ts, args }] of spans.filter((span) => span.name === "request").entries()) {
    const { ranMs, called, ended } = calls[index];
    expectBetween(args.runningMs, ranMs, mostRunning[index]);
    const end = events.find((event) => event.ph === "e" && event.id === id);
    expectBetween((end.ts - ts) / 1000, ranMs + mostWaits[index], ended - called);
  }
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
