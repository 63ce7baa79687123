// Time goes to the function that spent it: not to one that called us, nor to one that a tick happened to meet.
import { expect, test } from "vitest";
import { readTraceEvents } from "../support/check-trace.ts";
import { record, recordFiles, SPIN } from "../support/record.ts";
import { expectBetween } from "../support/timing.ts";

const COPIES = { TICKFLAME_COPIES: "1" };
/** `hot(work)` runs `work` once the thread can have ticks. */
const HOT = `${SPIN}
  const { flush, mark, pause, resume } = require("tickflame/runtime");
  function step() { return performance.now(); }
  function busy(ms) { for (const end = step() + ms; step() < end; ); }
  function hot(work) {
    const { readdirSync } = require("node:fs");
    const isSaved = () => readdirSync(".tickflame/runs/" + process.env.TICKFLAME_RUN).some((name) => /snapshot$/.test(name));
    if (isSaved()) work(busy(20));
    else setTimeout(hot, 10, work);
  }`;

test("on ticks, a control or a copy gives its caller none of the time before it", async () => {
  const { profile, fn } = await record(
    `${HOT}
    function marks() { mark("here"); }
    function pauses() { pause(); resume(); }
    function copies() { structuredClone(1); }
    function flushes() { flush(); }
    function work() { busy(0.4); }
    hot(() => {
      for (const control of [marks, pauses, copies, flushes]) {
        for (let round = 0; round < (control === flushes ? 150 : 500); round++) { control(); work(); }
      }
    });`,
    ["--clock", "tick"],
    [],
    COPIES,
  );
  expect(profile.clock).toBe("tick");
  // Each took nearly all of its rounds' time. A late tick can still give one a few milliseconds.
  for (const name of ["marks", "pauses", "copies", "flushes"]) {
    const { totalMs, calls, imprecise } = fn(name);
    expect(totalMs! - (imprecise ? fn("step").totalMs! / 20 : 0), name).toBeLessThan((calls * fn("work").meanMs!) / 2);
  }
  expect(profile.threads[0].readTimeline().marks).toHaveLength(500);
});

test("on ticks, a top-level await takes no time from the functions before it", async () => {
  const { profile } = await recordFiles(
    {
      "main.mjs": `function step() { return performance.now(); }
        function work() { for (const end = step() + 0.2; step() < end; ); }
        await new Promise((resolve) => setTimeout(resolve, 200));
        for (let round = 0; round < 2000; round++) { work(); await 0; }`,
    },
    ["--clock", "tick", "--no-sampler"],
  );
  expect(profile.functions.find(({ name }) => name === "work")!.totalMs).toBeGreaterThan(0.7 * 400);
});

test("a tick's guess is in no Max and no percentile, and a long call is", async () => {
  const { profile, fn, stdout } = await record(
    `${HOT}
    function short() { busy(0.02); }
    async function shortAsync() { busy(0.02); }
    function long() { return spin(150); }
    hot(() => {
      for (let round = 0; round < 2000; round++) { short(); shortAsync(); }
      console.log(long());
    });`,
    ["--clock", "tick"],
  );
  expect(profile.clock).toBe("tick");
  for (const { name, maxMs, p50Ms, p99Ms } of [fn("short"), fn("shortAsync")]) {
    // On a busy machine a call can really take long.
    for (const ms of [maxMs, p50Ms, p99Ms]) expect(ms === null || ms >= 4, `${name}: ${ms}`).toBe(true);
  }
  if (!fn("long").imprecise) expectBetween(fn("long").maxMs, 0.85 * Number(stdout), 1.15 * Number(stdout));
  expect(fn("long").maxMs).toBeGreaterThan(Number(stdout) / 2);
});

test("a call that starts the next without waiting is no recursion, and one that waits is", async () => {
  const { fn } = await record(`${SPIN}
    const tick = () => new Promise(setImmediate);
    async function poll(left) { await tick(); spin(1); if (left > 1) poll(left - 1); }
    async function tail(left) { await tick(); spin(1); if (left > 1) return tail(left - 1); }
    async function lingers(left) { await tick(); spin(1); if (left > 1) lingers(left - 1); await 0; }
    async function ping(left) { await tick(); spin(1); if (left > 1) pong(left); }
    async function pong(left) { await ping(left - 1); }
    async function pump(left) { await tick(); spin(1); if (left > 1) kick(left); }
    function kick(left) { pump(left - 1); }
    function* steps(left) { yield; spin(1); if (left > 1) drive(steps(left - 1)); }
    function drive(steps) { steps.next(); setImmediate(() => steps.next()); }
    async function descend(left) { await tick(); if (left > 1) await descend(left - 1); }
    function* walk(left) { yield left; if (left > 1) for (const each of walk(left - 1)) yield each; }
    for (const start of [poll, tail, lingers, ping, pump, descend]) start(30);
    drive(steps(30));
    [...walk(30)];`);
  for (const name of ["poll", "tail", "lingers", "ping", "pump", "steps"]) {
    const { calls, outermostCalls, totalMs, meanMs, maxMs } = fn(name);
    expect([calls, outermostCalls], name).toEqual([30, 30]);
    expect(meanMs, name).toBeCloseTo(totalMs! / 30, 6);
    expect(maxMs, name).toBeLessThan(totalMs! - 25);
  }
  for (const name of ["descend", "walk"]) expect(fn(name), name).toMatchObject({ calls: 30, outermostCalls: 1 });
});

test("the exact clock keeps every call of a hot survey", async () => {
  const { profile } = await record(
    "function f(i) { return [i].at(0); } function main() { for (let i = 0; i < 50000; i++) f(i); } main();",
    ["--clock", "exact"],
  );
  expect(profile.threads[0].readTimeline()).toMatchObject({ sliceThresholdUs: 0, slices: { length: 50_001 } });
});

test("measuring a copy widens no slice, and what follows it moves up", async () => {
  const { project, profile } = await recordFiles(
    {
      "main.cjs": `const { mark } = require("tickflame/runtime");
        const big = Array.from({ length: 60000 }, Object.bind(null, undefined));
        function send() { structuredClone(big); }
        function after() { mark("after"); }
        async function main() { send(); send(); after(); }
        main();
        setTimeout(send);`,
    },
    ["--copies"],
  );
  const { slices, copies, marks, spans } = profile.threads[0].readTimeline();
  const slack = Math.min(...copies.map(({ measuringUs }) => measuringUs)) / 2;
  const rowsOf = (name: string) =>
    [...slices.functionId.keys()].filter((row) => profile.functions[slices.functionId[row]].name === name);
  const events = readTraceEvents(project.path(".tickflame")).filter(({ name, ph }) => name === "send" && ph === "X");
  expect([copies.length, events.length]).toEqual([3, 3]);
  for (const [index, row] of rowsOf("send").entries()) {
    const { startUs, endUs } = copies[index];
    expectBetween(startUs - slices.startUs[row], 0, slack);
    expectBetween(slices.endUs[row] - endUs, 0, slack);
    expectBetween(events[index].dur - (endUs - startUs), -1, 2 * slack);
  }
  const [[main], [after]] = [rowsOf("main"), rowsOf("after")];
  expectBetween(marks[0].timeUs, slices.startUs[after], slices.endUs[after]);
  expect(spans.endUs[0]).toBe(slices.endUs[main]);
});

const SENDERS = `const library = require("./library.cjs");
  function inner() { structuredClone([]); }
  const arrow = (value) => structuredClone(value);
  class Box { static async make() { structuredClone(1); } get copy() { return structuredClone(2); } }
  function viaLibrary() { library.clone(3); }
  async function outer() { await 0; inner(); inner(); arrow(1); Box.make(); new Box().copy; viaLibrary(); structuredClone(4); }
  outer();
  structuredClone(5);`;
const LIBRARY = "/* tickflame ignore next */\nexports.clone = function (value) { return structuredClone(value); };";

test.each(["run", "a build"])("on the sample clock a copy has its sender, under %s", async (way) => {
  const files = { "main.cjs": SENDERS, "library.cjs": LIBRARY };
  const { profile } = await (way === "run"
    ? recordFiles(files, ["--clock", "sample", "--copies"])
    : record(files, ["--clock", "sample"], [], COPIES));
  const senders = profile.copies.map(({ functionId, count }) => [profile.functions[functionId!]?.name ?? "", count]);
  expect(Object.fromEntries(senders)).toEqual({
    "": 1,
    inner: 2,
    arrow: 1,
    "Box.make": 1,
    "Box.get:copy": 1,
    viaLibrary: 1,
    outer: 1,
  });
});

test("a total of too few ticks is flagged in text and in JSON", async () => {
  const { project, fn } = await record(
    `${HOT} function some() { busy(0.05); } function most() { busy(0.15); }
    hot(() => { for (let round = 0; round < 1500; round++) { some(); most(); } });`,
    ["--clock", "tick"],
  );
  // On a busy machine the ticks may be fewer still.
  const sign = fn("some").belowResolution ? "~" : "?";
  const report = async (...flags: string[]) => (await project.tickflame(["report", ...flags])).stdout;
  const { functions } = JSON.parse(await report("--json"));
  expect(functions).toContainEqual(expect.objectContaining({ name: "some", imprecise: true }));
  expect(await report()).toMatch(new RegExp(`[${sign}] +some `));
});
