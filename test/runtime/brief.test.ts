import { describe, expect, test } from "vitest";
import { callsOf, outline, record, SPIN } from "../support/record.ts";
import { expectBetween } from "../support/timing.ts";

const HOT = `${SPIN}
  function twice(x) { return x * 2; }
  function odd(x) { return twice(x) + 1; }
  function seldom(x) { return x - 1; }
  function sum(n) { let total = 0; for (let i = 0; i < n; i++) total += odd(i); spin(20); return seldom(total); }
  console.log(sum(3e6));`;

describe("a brief function", () => {
  test("is timed in a small program", async () => {
    const { profile, fn } = await record(HOT.replace("3e6", "1000"));
    expect(outline(profile).slice(0, 3)).toEqual(["sum", " odd", "  twice"]);
    expect(fn("twice").totalMs).toBeGreaterThan(0);
  });

  test("is only counted once it is hot, its time is its caller's, and the report says so", async () => {
    const { profile, fn, project, stdout } = await record(HOT);
    expect(stdout).toBe("8999999999999\n");
    expect(callsOf(profile)).toEqual({ twice: 3e6, odd: 3e6, seldom: 1, sum: 1 });
    for (const name of ["twice", "odd"]) expect(fn(name)).toMatchObject({ selfMs: null, totalMs: null, meanMs: null });
    expect(fn("sum").selfMs! + fn("seldom").selfMs!).toBeCloseTo(fn("sum").totalMs!, 5);
    expect(fn("seldom").totalMs).not.toBeNull();
    const report = (await project.tickflame(["report"])).stdout;
    expect(report).toContain("2 only counted");
    expect(report).toContain("A function with no times was only counted.");
    expect((await project.tickflame(["tree"])).stdout).not.toMatch(/odd|twice/);
  });

  test("stays timed on a clock that was asked for", async () => {
    const { fn } = await record(HOT, ["--clock", "tick"]);
    expect(fn("twice").totalMs).not.toBeNull();
  });

  test("isn't counted in a pause", async () => {
    const { fn } = await record(`const { pause, resume } = require("tickflame/runtime");
      function next(x) { return x + 1; }
      for (const step of [pause, resume, pause]) { for (let i = 0; i < 1e6; i++) next(i); step(); }`);
    expect(fn("next")).toMatchObject({ calls: 2e6, totalMs: null });
  });

  test("has only a counter in a file of thousands of functions", async () => {
    const many = Array.from({ length: 2001 }, (_, index) => `function f${index}(x) { return x + ${index}; }`);
    const { profile, fn } = await record(`${many.join("\n")}\nfunction main() { console.log(f7(1)); } main();`);
    expect(outline(profile)).toEqual(["main"]);
    expect(fn("f7")).toMatchObject({ calls: 1, totalMs: null });
  });
});

test("a small function that turns out slow is timed, and becomes a candidate", async () => {
  const { fn, project, stdout } = await record(
    `${SPIN}
    const list = [];
    const has = (x) => list.includes(x);
    const wait = (ms) => { return ms && spin(ms); };
    /* tickflame ignore next */
    const page = { get height() { return spin(0.5); } };
    function measure() { return page.height + 1; }
    for (let i = 0; i < 1000; i++) { has(i); wait(0); }
    for (let i = 0; i < 100000; i++) noise(i);
    function noise(x) { return String(x); }
    let measuredMs = 0;
    for (let i = 0; i < 1200; i++) measuredMs += measure() - 1;
    console.log(measuredMs);
    for (let i = 0; i < 2e6; i++) list.push(i);
    for (let i = 0; i < 300; i++) has(-1);
    wait(200);`,
    ["--budget", "10"],
  );
  expectBetween(fn("measure").totalMs! / Number(stdout), 0.85, 1.15);
  const listed = project.read(".tickflame/candidates.txt");
  for (const name of ["has", "wait", "measure"]) expect(listed).toContain(`|${name}\n`);
});

test("outermost calls are exact on ticks, through recursion and generators", async () => {
  const { fn } = await record(`
    function even(n) { return n === 0 || odd(n - 1); }
    function odd(n) { return n !== 0 && even(n - 1); }
    function deeper(n) { return even(n); }
    function* walk(n) { yield n; if (n) for (const inner of walk(n - 1)); }
    for (let i = 0; i < 200000; i++) { (i % 2 ? deeper : even)(4); for (const n of walk(2)); }`);
  expect(fn("even")).toMatchObject({ calls: 600000, outermostCalls: 200000 });
  expect(fn("odd")).toMatchObject({ calls: 400000, outermostCalls: 200000 });
  expect(fn("walk")).toMatchObject({ calls: 600000, outermostCalls: 200000, resumes: 600000 });
});
