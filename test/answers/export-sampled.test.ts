import fs from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { readTraceEvents } from "../support/check-trace.ts";
import { json, text } from "../support/output.ts";
import { makeProject } from "../support/project.ts";
import { devTools, readPprof, treeWeights } from "../support/readers.ts";
import { recordRun } from "../support/record.ts";
import { readWithSpeedscope } from "../support/speedscope.ts";

const burn = (ms: number) => `for (const end = Date.now() + ${ms}; Date.now() < end; ) for (let i = 0; i < 1e4; i++);`;
const project = makeProject({
  "node_modules/dep/package.json": '{"name":"dep"}',
  "node_modules/dep/index.js": `exports.each = function each(callback) { ${burn(120)} callback(); };
exports.twins = [function twin() { ${burn(80)} }, function twin() { ${burn(160)} }];
exports.crunch = function crunch() { ${burn(120)} };`,
  "node_modules/dep/cli.js": `const dep = require("./index.js");
dep.each(dep.crunch);
for (const twin of dep.twins) twin();`,
  "node_modules/dep/short.js": `function tick(n) { for (let i = 0; i < 2e5; i++) n = (n * 31 + i) | 0; return n; }
function tock(n) { for (let i = 0; i < 2e5; i++) n = (n * 37 + i) | 0; return n; }
// Calls through a list that changes aren't inlined.
const both = [tick, tock, Math.abs];
for (let n = 0, turn = 0, end = Date.now() + 200; Date.now() < end; turn++) n = both[turn % 3](n);`,
  "worker.js": `const dep = require("dep");\nfunction work() { dep.crunch(); }\nwork();`,
  "main.js": `const dep = require("dep");
function visit() { ${burn(80)} }
function main() { dep.each(visit); for (const twin of dep.twins) twin(); new (require("node:worker_threads").Worker)("./worker.js"); }
setTimeout(main, 30);`,
});
const reports: Record<string, any> = {};

beforeAll(async () => {
  await recordRun(project, "mixed", ["--clock", "exact"]);
  await recordRun(project, "bare", [], ["node_modules/dep/cli.js"]);
  for (const run of ["mixed", "bare"]) reports[run] = await json(project, "report", run, "--top", "10000");
  expect([reports.mixed.functions.length, reports.bare.functions.length]).toEqual([3, 0]);
});

async function exported(run: string, format: string, extension: string) {
  await text(project, "export", run, "--format", format, "--out", `${run}.${extension}`);
  return project.path(`${run}.${extension}`);
}

type Weights = Map<string, { self: number; total: number }>;

/** Weights are in microseconds. A frame's name may go on with its place. */
function expectReportTotals(run: string, weights: Weights, withinUs: number) {
  const { functions, sampled } = reports[run];
  const inDep = sampled.filter((fn: any) => fn.package === "dep" && ["each", "twin", "crunch"].includes(fn.name));
  expect(inDep).toHaveLength(4);
  const expected = [
    ...functions.map((fn: any) => [fn.name, fn.exclusiveMs, fn.totalMs]),
    ...inDep.map(({ name, file, line, column, selfMs, totalMs }: any) => [
      `${name}${name === "twin" ? ` ${file}:${line}:${column}` : ""} [sampled: dep]`,
      selfMs,
      totalMs,
    ]),
  ];
  for (const [name, selfMs, totalMs] of expected) {
    const found = [...weights].filter(([each]) => each === name || each.startsWith(`${name} (`));
    expect(found, name).toHaveLength(1);
    const { self, total } = found[0][1];
    expect(Math.abs(total - totalMs * 1000), `total of ${name}`).toBeLessThan(withinUs);
    expect(Math.abs(self - selfMs * 1000), `self of ${name}`).toBeLessThan(withinUs);
  }
  const allMs = [...functions, ...sampled].reduce((sum, fn) => sum + (fn.exclusiveMs ?? fn.selfMs), 0);
  return [...weights.values()].reduce((sum, { self }) => sum + self, 0) / 1000 - allMs;
}

describe.each(["mixed", "bare"])("an export of the %s run has the report's totals", (run) => {
  test.each([
    ["speedscope", "speedscope.json"],
    ["collapsed", "txt"],
  ])("%s, read by speedscope", async (format, extension) => {
    const { frames } = await readWithSpeedscope(await exported(run, format, extension));
    expect(expectReportTotals(run, frames, 20)).toBeCloseTo(0, 0);
    expect([...frames.keys()].filter((name) => /null|undefined/.test(name))).toEqual([]);
  });

  test("pprof, read by pprof-format and by speedscope", async () => {
    const file = await exported(run, "pprof", "pb.gz");
    const { sum, samples } = readPprof(file);
    const weights: Weights = new Map();
    for (const name of new Set(samples.flatMap(({ stack }) => stack))) {
      const self = sum("time/nanoseconds", (stack) => stack[0] === name) / 1000;
      weights.set(name, { self, total: sum("time/nanoseconds", (stack) => stack.includes(name)) / 1000 });
    }
    expect(expectReportTotals(run, weights, 20)).toBeCloseTo(0, 0);
    expect(sum("calls/count", ([name]) => name.includes("[sampled"))).toBe(0);
    for (const { stack, labels } of samples) expect(labels.package).toBe(/\[sampled: (.*)\]$/.exec(stack[0])?.[1]);
    const { frames } = await readWithSpeedscope(file);
    for (const frame of frames.values()) Object.assign(frame, { self: frame.self / 1000, total: frame.total / 1000 });
    expectReportTotals(run, frames, 20);
  });

  test("cpuprofile, read by DevTools", async () => {
    const written = JSON.parse(fs.readFileSync(await exported(run, "cpuprofile", "cpuprofile"), "utf8"));
    const urls = written.nodes.map(({ callFrame }: any) => callFrame.url);
    expect(urls).toContainEqual(expect.stringMatching(/^file:.*\/node_modules\/dep\/index\.js$/));
    expect(urls.filter((url: string) => /^file:.*(?:node:|\(native\))/.test(url))).toEqual([]);
    const { CPUProfileDataModel } = await import("@paulirish/trace_engine/models/cpu_profile/CPUProfileDataModel.js");
    const read = ({ functionName, self, total }: any) => ({ name: functionName, self: self * 1e3, total: total * 1e3 });
    const weights = treeWeights(new CPUProfileDataModel(written).profileHead.children, read);
    expect(expectReportTotals(run, weights, 100)).toBeCloseTo(0, 0);
  });

  test("trace.json, read by DevTools", async () => {
    const model = (await devTools()).TraceModel.Model.createWithAllHandlers();
    await model.parse(readTraceEvents(project.path(run)));
    const roots = [...model.parsedTrace(0)!.data.Renderer.processes.values()]
      .flatMap((each) => [...each.threads.values()])
      .flatMap((thread) => [...(thread.tree?.roots ?? [])]);
    // A slice's own time has the saving of samples in it, so only totals are compared.
    const weights = treeWeights(roots, ({ entry }) => ({ name: entry.name, self: 0, total: entry.dur }));
    for (const { name, totalMs } of reports[run].functions)
      expect(weights.get(name)!.total / 1e3, name).toBeCloseTo(totalMs, 1);
    for (const name of ["each", "crunch"]) {
      const { totalMs } = reports[run].sampled.find((fn: any) => fn.name === name);
      expect(weights.get(`${name} [sampled: dep]`)!.total / 1e3 / totalMs).toBeCloseTo(1, 0.5);
    }
    expect([...weights.keys()].filter((name) => name.startsWith("twin "))).toHaveLength(2);
  });
});

test("the trace has the time of calls that are shorter than a sample", async () => {
  await recordRun(project, "short", [], ["node_modules/dep/short.js"]);
  const { sampled, breakdown } = await json(project, "report", "short", "--top", "10000");
  const events = readTraceEvents(project.path("short"));
  const extraMs = ["tick", "tock"].map((name) => {
    const slices = events.filter((event) => event.name === `${name} [sampled: dep]`);
    const { totalMs } = sampled.find((fn: any) => fn.name === name);
    expect(totalMs).toBeGreaterThan(20);
    return slices.reduce((sum, { dur }) => sum + dur, 0) / 1000 - totalMs;
  });
  // A slice goes on through the saving of samples.
  for (const ms of extraMs) expect(ms).toBeGreaterThan(-0.1);
  expect(extraMs[0] + extraMs[1]).toBeLessThan(breakdown.tickflameMs);
});

test("a callback is under the dependency that called it, which is under its own caller", async () => {
  const stacks = await text(project, "export", "mixed", "--format", "collapsed", "--out", "-");
  expect(stacks).toMatch(
    /main \(main\.js:3\);each \[sampled: dep\] \(node_modules\/dep\/index\.js:1\);visit \(main\.js:2\) \d+$/m,
  );
  expect(stacks).toMatch(/work \(worker\.js:2\);crunch \[sampled: dep\]/);
});

test("the trace marks sampled slices, and has each thread's stalls on a track", () => {
  const events = readTraceEvents(project.path("mixed"));
  expect(events.find(({ name }) => name === "each [sampled: dep]")).toMatchObject({
    cat: "sampled",
    args: { sampled: true, package: "dep", file: "node_modules/dep/index.js", line: 1 },
  });
  expect(events.find(({ name }) => name === "visit")).not.toHaveProperty("args");
  const stalls = events.filter(({ cat }) => cat === "stall");
  expect(stalls).toHaveLength(reports.mixed.stalls.length);
  const trackOf = (frame: string) => {
    const { tid } = stalls.find(({ args }) => args.stack.includes(frame));
    return events.find((event) => event.tid === tid && event.name === "thread_name").args.name;
  };
  expect(trackOf("main")).toBe("Stalls of main");
  expect(trackOf("crunch [sampled: dep]")).toMatch(/^Stalls of worker/);
});
