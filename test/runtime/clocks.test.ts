import { expect, test } from "vitest";
import { callsOf, outline, record, SPIN } from "../support/record.ts";
import { expectBetween, median } from "../support/timing.ts";

test("a small program gets a complete, exact trace", async () => {
  const { profile, fn, stdout, stderr } = await record(`${SPIN}
    const took = { inner: 0 };
    function inner() { took.inner += spin(15); }
    function outer(n) { inner(); if (n) outer(n - 1); }
    const start = performance.now();
    outer(2);
    console.log(JSON.stringify({ ...took, all: performance.now() - start }));`);
  const took = JSON.parse(stdout);
  expect(profile).toMatchObject({ mode: "survey", clock: "exact", complete: true, warnings: [] });
  expect(outline(profile)).toEqual(["outer", " inner", " outer", "  inner", "  outer", "   inner"]);
  expect(fn("outer")).toMatchObject({ calls: 3, outermostCalls: 1, file: "src/main.cjs" });
  expectBetween(fn("inner").selfMs, took.inner, took.all);
  // Recursion counts once.
  expectBetween(fn("outer").totalMs, took.inner, took.all);
  expect(fn("outer").meanMs).toBe(fn("outer").totalMs);
  expect(fn("outer").selfMs! + fn("inner").selfMs!).toBeCloseTo(fn("outer").totalMs!, 5);
  expect(stderr).toBe(
    "tickflame: 6 calls of 2 functions; trace in .tickflame/trace.json, 2 candidates in .tickflame/candidates.txt\n",
  );
});

test("the longest call and the percentiles are those that the program measured", async () => {
  const { fn, stdout } = await record(`${SPIN}
    function job(ms) { return spin(ms); }
    const inside = [], outside = [];
    for (const ms of [4, 64, 16, 8, 32]) {
      const start = performance.now();
      inside.push(job(ms));
      outside.push(performance.now() - start);
    }
    console.log(JSON.stringify([inside, outside]));`);
  const [inside, outside]: number[][] = JSON.parse(stdout);
  const { maxMs, p50Ms, p99Ms } = fn("job");
  expectBetween(maxMs, Math.max(...inside), Math.max(...outside));
  // A percentile is the middle of a bucket, of which there are 16 to a doubling.
  const halfBucket = 1 + 1 / 32;
  expectBetween(p50Ms, median(inside) / halfBucket, median(outside) * halfBucket);
  expectBetween(p99Ms, Math.max(...inside) / halfBucket, maxMs!);
});

const SLOW = ["a", "b", "c", "d", "e"];

// If V8 ever hoists the load of the gate out of an optimised loop, `hot` stops seeing ticks and `leaf` gets no time.
test("a hot thread moves to ticks, with exact counts, and its optimised loops still see them", async () => {
  const { profile, fn, stdout } = await record(`${SPIN}
    function leaf(x) { for (let i = 0; i < 200; i++) x = (x * 31 + i) | 0; return x; }
    function hot(n) { let x = 0; for (let i = 0; i < n; i++) x = leaf(x); return x; }
    function late(x) { for (let i = 0; i < 200; i++) x = (x * 17 + i) | 0; return x; }
    function optimised(n) { let x = 0; for (let i = 0; i < n; i++) x = late(x); return x; }
    ${SLOW.map((name) => `function ${name}() { return spin(200); }`).join(" ")}
    function seldom() { return Date.now(); }
    let rounds = 0;
    for (const end = performance.now() + 1500; performance.now() < end; rounds++) hot(10000), seldom();
    optimised(500000);
    console.log(rounds, a(), b(), c(), d(), e());`);
  const [rounds, ...slowMs] = stdout.split(" ").map(Number);
  expect(profile.clock).toBe("tick");
  expect(profile.resolutionUs).toBeGreaterThan(400);
  expect(callsOf(profile)).toEqual({
    hot: rounds,
    leaf: rounds * 10000,
    optimised: 1,
    late: 500000,
    seldom: rounds,
    ...Object.fromEntries(SLOW.map((name) => [name, 1])),
  });
  expect(fn("late").selfMs).toBeGreaterThan(fn("optimised").totalMs! * 0.75);
  expect(fn("late").p50Ms).toBeNull();
  // A late tick moves time between two neighbours, which leaves the median where it was.
  expectBetween(median(SLOW.map((name, index) => fn(name).totalMs! / slowMs[index])), 0.95, 1.05);
  for (const { name, totalMs, belowResolution } of [fn("leaf"), fn("seldom")]) {
    expect(belowResolution, name).toBe(totalMs! * 1000 < 10 * profile.resolutionUs!);
  }
  expect(profile.threads[0].readTimeline().sliceThresholdUs).toBe(1000);
});

test.each([
  ["ticks", "for (const end = performance.now() + 1200; performance.now() < end; ) tiny(1);"],
  ["a burst too short for ticks", "for (let call = 0; call < 32000; call++) tiny(1);"],
])("a thread that has gone idle after %s is back on the exact clock", async (kind, burst) => {
  const { profile } = await record(`
    function tiny(x) { return String(x); }
    function request() { return tiny(1); }
    ${burst}
    setTimeout(request, 1000);`);
  if (kind === "ticks") expect(profile.clock).toBe("tick");
  expect(outline(profile).slice(-2)).toEqual(["request", " tiny"]);
});

test("--count has counts and no times, and leaves the lists alone", async () => {
  const { profile, fn, project } = await record("function f(n) { return n && f(n - 1); } f(9);", ["--count"]);
  expect(profile).toMatchObject({ mode: "count", clock: null, resolutionUs: null });
  expect(fn("f")).toMatchObject({ calls: 10, selfMs: null, totalMs: null, maxMs: null, waitMs: null });
  expect(project.exists(".tickflame/candidates.txt")).toBe(false);
});

test("--count estimates its overhead from the counts", async () => {
  const { profile } = await record("function f(x) { return x + 1; } for (let i = 0; i < 1e7; i++) f(i);", ["--count"]);
  expect(profile.overheadMs).toBeGreaterThan(1);
});

test("where workers are refused, the exact clock goes on", async () => {
  const permission =
    process.version.startsWith("v20") && !process.env.TICKFLAME_TEST_NODE
      ? "--experimental-permission"
      : "--permission";
  const { profile } = await record(
    "function f(x) { return x + 1; } for (let i = 0; i < 200000; i++) f(i);",
    ["--clock", "tick"],
    [permission, "--allow-fs-read=*", "--allow-fs-write=*"],
  );
  expect(profile.clock).toBe("exact");
  expect(callsOf(profile)).toEqual({ f: 200000 });
});

test("past a million events the trace is thinned, and totals are not", async () => {
  const { profile, fn } = await record(
    `${SPIN} function f(x) { return x + 1; } function last() { spin(20); } for (let i = 0; i < 1500000; i++) f(i); last();`,
    ["--only", "*|*"],
  );
  expect(fn("f").calls).toBe(1500000);
  expect(outline(profile).at(-1)).toBe("last");
  expect(profile.warnings.join()).toContain("thinned");
});

test("a tree that runs out of room still accounts for all the time", async () => {
  const { profile, fn } = await record(
    `${SPIN}
    function a(n) { if (n) { a(n - 1); b(n - 1); } }
    function b(n) { if (n) { a(n - 1); b(n - 1); } }
    function slow() { spin(30); }
    function after() { slow(); }
    a(18); after();`,
    ["--clock", "exact"],
  );
  const { paths } = profile.threads[0];
  const sum = (column: Float64Array) => column.reduce((total, us) => total + us, 0);
  expect(paths.length).toBeLessThan(2 ** 19 - 1);
  expect(sum(paths.cutUs)).toBeGreaterThan(0);
  expect((sum(paths.selfUs) + sum(paths.cutUs)) / 1000).toBeCloseTo(fn("a").totalMs! + fn("after").totalMs!, 2);
  expect(paths.selfUs[paths.functionId.indexOf(fn("slow").id)]).toBeGreaterThan(30_000);
});
