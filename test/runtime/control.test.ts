import { readProfile } from "@tickflame/run";
import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { callsOf, record, SPIN } from "../support/record.ts";
import { expectBetween } from "../support/timing.ts";

const PAUSING = `${SPIN}
  const { pause, resume, mark } = require("tickflame/runtime");
  function work() { return 1 + 1; }
  async function waits() { await 0; work(); }
  const took = {};
  function main() {
    work(); mark("before \\"pause\\""); took.running = spin(20); pause(); pause();
    work(); took.paused = spin(100); waits();
    resume(); work(); took.running += spin(20);
  }
  const start = performance.now();
  main();
  took.whole = performance.now() - start;
  console.log(JSON.stringify(took));`;

test("a pause leaves out its calls and its time, and marks are on the timeline", async () => {
  const { profile, fn, stdout } = await record(PAUSING);
  const took = JSON.parse(stdout);
  expect(callsOf(profile)).toEqual({ main: 1, work: 3 });
  expectBetween(fn("main").totalMs, took.running, took.whole - took.paused);
  expect(profile.threads[0].readTimeline().marks).toMatchObject([{ name: 'before "pause"' }]);
});

test("a pause leaves out allocations and copies", async () => {
  const { profile } = await record(
    `const { pause, resume } = require("tickflame/runtime");
    function make() { structuredClone(new Map()); }
    make(); pause(); make(); make(); resume(); make();`,
    ["--allocations", "Map"],
    [],
    { TICKFLAME_COPIES: "1" },
  );
  expect(profile).toMatchObject({ allocations: [{ name: "Map", count: 2 }], copies: [{ count: 2 }] });
});

test("a mark is where it was made, also before any instrumented file has loaded", async () => {
  const { profile } = await record({
    "main.cjs": `require("tickflame/runtime").mark("early"); require("./late.cjs");`,
    "late.cjs": `function step() { return Date.now(); } step();
      for (let i = 0; i < 10; i++) { require("tickflame/runtime").mark("between"); step(); }`,
  });
  const { marks, slices } = profile.threads[0].readTimeline();
  expect(marks.map(({ name }) => name)).toEqual(["early", ...Array(10).fill("between")]);
  expect(marks[0].timeUs).toBeLessThan(slices.startUs[0]);
  for (const [index, { timeUs }] of marks.slice(1).entries()) {
    expectBetween(timeUs / 1000, slices.endUs[index] / 1000, slices.startUs[index + 1] / 1000);
  }
});

test("a long mark is cut, and too many marks get a warning", async () => {
  const { profile } = await record(`const { mark } = require("tickflame/runtime");
    function main() { mark("x".repeat(1000)); for (let i = 0; i < 50000; i++) mark(i); } main();`);
  const { marks } = profile.threads[0].readTimeline();
  expect([marks.length, marks[0].name, marks.at(-1)!.name]).toEqual([50_000, "x".repeat(200), "49998"]);
  expect(profile.warnings).toEqual([expect.stringContaining("over 50,000 marks")]);
});

test("a pause stops counters too", async () => {
  expect(callsOf((await record(PAUSING, ["--count"])).profile)).toEqual({ main: 1, work: 3 });
});

// Any ending saves the program too, so it copies what is on disk while it runs, and oftener than the helper saves.
test("flush() saves at once", async () => {
  const { project } = await record(`const fs = require("node:fs"), { flush } = require("tickflame/runtime");
    function work() { return 1 + 1; }
    for (let calls = 1; calls <= 5; calls++) {
      work(); flush();
      const run = ".tickflame/runs/" + process.env.TICKFLAME_RUN;
      fs.mkdirSync("after" + calls);
      for (const name of fs.readdirSync(run)) {
        if (/\\.(journal|snapshot)$/.test(name)) fs.copyFileSync(run + "/" + name, "after" + calls + "/" + name);
      }
    }`);
  const counts = [1, 2, 3, 4, 5];
  expect(counts.map((calls) => callsOf(readProfile(project.path(`after${calls}`))).work)).toEqual(counts);
});

test("the controls are harmless when nothing is instrumented", async () => {
  const project = makeProject({
    "main.mjs": `import { pause, resume, mark, flush } from "tickflame/runtime"; pause(); mark("x"); resume(); flush(); console.log("ok");`,
  });
  project.link("tickflame");
  expect(await project.node(["main.mjs"])).toMatchObject({ status: 0, stdout: "ok\n", stderr: "" });
  expect(project.exists(".tickflame")).toBe(false);
});

test("garbage collections are on the timeline", async () => {
  const { profile, project } = await record("function f() { gc(); } f(); setTimeout(Object, 50);", [], ["--expose-gc"]);
  const { collections, slices } = profile.threads[0].readTimeline();
  const inside = collections.filter(({ startUs, endUs }) => startUs >= slices.startUs[0] && endUs <= slices.endUs[0]);
  expect(inside.map(({ kind }) => kind)).toContain("major");
  expect(project.read(".tickflame/trace.json")).toContain('"name":"GC (major)"');
});
