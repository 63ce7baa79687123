import { diffProfiles } from "@tickflame/profile";
import { beforeAll, describe, expect, test } from "vitest";
import { json } from "../support/output.ts";
import { makeProject } from "../support/project.ts";
import { recordRun } from "../support/record.ts";

/** Each part uses a set amount of processor time, so a busy machine only adds waiting for a core. */
const spin = (ms: string) =>
  `for (const from = process.cpuUsage(); process.cpuUsage(from).user < 1000 * ${ms}; ) for (let i = 0, x = 1; i < 2e6; i++) x = ((x * 31 + i) % 1000003) || (globalThis.x = 1);`;
const project = makeProject({
  "node_modules/db/index.js": `exports.query = function query(ms) { ${spin("ms")} };`,
  "main.js": `const { query } = require("db");
const { own = 150, db = 150, wait = 150, moved = 0, fresh = 0, status = 0 } = JSON.parse(process.argv[2]);
function helper(ms) { ${spin("ms")} }
function render(ms) { ${spin("ms")} helper(moved); }
function extra(ms) { ${spin("ms")} }
async function load() { await new Promise((done) => setTimeout(done, wait)); }
function main() { render(own - moved); if (fresh) extra(fresh); }
async function poll(until) { while (!until.done) await new Promise((done) => setTimeout(done, 20)); }
async function start(until) { await load(); until.done = true; }
const until = {};
main(); query(db); start(until); poll(until); process.exitCode = status;`,
  "top.mjs": "await new Promise((done) => setTimeout(done, Number(process.argv[2])));",
});
const record = (out: string, times: object, flags: string[] = []) =>
  recordRun(project, out, flags, ["main.js", JSON.stringify(times)]);
const gate = (...args: string[]) => project.tickflame(["diff", ...args, "--max-time-increase", "200"]);
/** The spinning calls `cpuUsage`, which rightly fails too if enough samples fall in it. */
const failures = async (...args: string[]) =>
  JSON.parse((await gate(...args, "--json")).stdout)
    .timeGate.regressions.filter(({ name }) => name !== "cpuUsage")
    .map((row) => `${row.name} ${row.measure}`);
let recorded: Awaited<ReturnType<typeof record>>;
/** As on a quiet machine. */
let base: typeof recorded;

beforeAll(async () => {
  recorded = await record("base", {});
  base = onCore(recorded, 0);
  await Promise.all([record("same", {}), record("own", { own: 1200 })]);
  await Promise.all([record("db", { db: 1200 }), record("wait", { wait: 1500 })]);
  await Promise.all([record("fresh", { fresh: 1200 }), record("count", {}, ["--count"])]);
});

/** The first run, with a function's times changed as a noisy machine or a refactoring might change them. */
function altered(changes: Record<string, { selfMs?: number; totalMs?: number }>, runMs: number) {
  const functions = base.functions.map((fn) => {
    const { selfMs = 0, totalMs = selfMs } = changes[fn.name] ?? {};
    return { ...fn, selfMs: fn.selfMs! + selfMs, totalMs: fn.totalMs! + totalMs };
  });
  return { ...base, functions, breakdown: { ...base.breakdown!, wallMs: base.breakdown!.wallMs + runMs } };
}
/** The same run, had it waited so long for a core. */
const onCore = (run: typeof base, queuedMs: number) => ({
  ...run,
  threads: run.threads.map((thread) => ({ ...thread, scheduled: { runningUs: 500_000, queuedUs: 1000 * queuedMs } })),
});
/** The first run, with 20 s more of idle time that no function waits through. */
function idler(queuedMs: number) {
  const { breakdown, durationMs } = base;
  const longer = { ...breakdown!, wallMs: breakdown!.wallMs + 20_000, idleMs: breakdown!.idleMs + 20_000 };
  return onCore({ ...base, breakdown: longer, durationMs: durationMs + 20_000 }, queuedMs);
}
const judge = (after: (typeof base)[], before = [base]) =>
  diffProfiles(before[0], after[0], {
    maxTimeIncrease: 50,
    repeats: { before: before.slice(1), after: after.slice(1) },
  }).timeGate!.regressions.map(({ name }) => name);

describe.concurrent("diff --max-time-increase", () => {
  test("passes the same program, and says what it would have missed", async () => {
    const { status, stdout } = await gate("base", "same");
    expect(stdout).toMatch(/Passed: the gate on time found no slowdown of over 200% and [\d.]+ ms/);
    expect(status).toBe(0);
  });

  test("fails a function that got slower with the same calls, by name", async () => {
    const byCalls = await json(project, "diff", "base", "own", "--max-calls-increase", "0", "--ignore", "*|poll*");
    expect(byCalls.regressions).toEqual([]);
    const { status, stdout } = await gate("base", "own");
    expect(stdout).toMatch(/Failed: time grew by more than 200%\n.*\n.* self +render +main\.js:4\n/);
    expect(stdout).toContain("leave out time spent waiting for a core");
    expect(status).toBe(1);
    expect((await gate("base", "own", "--markdown")).stdout).toMatch(/\| self \| `render` \|/);
    expect(await failures("own", "base")).toEqual([]);
  });

  test("names sampled code, a longer wait and a new function", async () => {
    expect(await failures("base", "db")).toContain("query self");
    expect((await failures("base", "wait")).sort()).toEqual(["load wait", "poll wait", "start wait"]);
    expect(await failures("base", "fresh")).toEqual(expect.arrayContaining(["extra self", "main total"]));
  });

  test("an ignored function's growth fails neither it nor its callers", async () => {
    expect(await failures("base", "own", "--ignore", "*|render")).toEqual([]);
    expect(await failures("base", "db", "--ignore", "*|query")).toEqual([]);
    expect(await failures("base", "wait", "--ignore", "*|load,*|poll")).toEqual([]);
  });

  test("an ignored function hides neither its callees nor what waits beside it", async () => {
    expect(await failures("base", "own", "--ignore", "*|main")).toEqual(["render self"]);
    expect(await failures("base", "db", "--ignore", "main.js|*")).toContain("query self");
    expect(await failures("base", "wait", "--ignore", "*|poll")).toContain("load wait");
  });

  test("fails a longer wait that is in no async function", async () => {
    for (const ms of ["50", "1500"]) await recordRun(project, `top-${ms}`, [], ["top.mjs", ms]);
    expect(await failures("top-50", "top-1500")).toEqual(["(top) wait"]);
    expect(judge([idler(0)])).toEqual(["(whole run)"]);
  });

  test("passes a longer wait for a thread that had no core, and of a server that was stopped later", () => {
    expect(judge([idler(20_000)])).toEqual([]);
    expect(judge([{ ...idler(0), outcome: null, complete: false }], [{ ...base, outcome: null }])).toEqual([]);
  });

  test("passes a program of several threads whose starts a busy machine stretched", () => {
    const withThreads = (run: typeof base) => ({ ...run, threads: [...run.threads, ...run.threads] });
    const waited = (queuedMs: number) => {
      const functions = base.functions.map((fn) => (fn.name === "load" ? { ...fn, waitMs: 20_000 } : fn));
      return withThreads({ ...idler(queuedMs), functions, durationMs: 5 * base.durationMs + 10_000 });
    };
    expect(judge([waited(0)], [withThreads(base)])).toEqual(["load"]);
    const busy = waited(5000);
    const threads = busy.threads.map((thread) => ({ ...thread, scheduled: { runningUs: 1e5, queuedUs: 5e6 } }));
    expect(judge([{ ...busy, threads }], [withThreads(base)])).toEqual([]);
  });

  test("one thread's waiting for a core isn't taken off another's functions", () => {
    const slow = altered({ render: { selfMs: 1000 } }, 1000);
    const [queued] = onCore(base, 100_000).threads;
    const idle = { ...queued, wholePaths: { ...queued.wholePaths, length: 1 } };
    expect(judge([slow], [{ ...slow, threads: [...slow.threads, idle] }])).toEqual([]);
  });

  test("tickflame's own start doesn't thin the share of waiting for a core", () => {
    const slow = onCore(altered({ render: { selfMs: 1000 } }, 1000), 20_000);
    const { wallMs, tickflameMs } = slow.breakdown!;
    const breakdown = { ...slow.breakdown!, wallMs: wallMs + 1e6, tickflameMs: tickflameMs + 1e6 };
    expect(judge([{ ...slow, breakdown }])).toEqual([]);
  });

  test("time that blocks without a core, as in execSync, is the same on a busy machine", () => {
    const blocked = altered({ render: { selfMs: 20_000 } }, 20_000);
    expect(judge([onCore(blocked, 0)], [onCore(blocked, 1500)])).toEqual([]);
  });

  test("refuses earlier runs that were narrowed by another list", () => {
    const only = (name: string) => ({
      ...base,
      mode: "narrowed" as const,
      functions: base.functions.filter((fn) => fn.name === name),
    });
    expect(() => judge([only("render"), only("main")], [only("render")])).toThrow("different lists");
  });

  test("growth under the floor passes, and so does time that only moved", () => {
    expect(judge([altered({ helper: { selfMs: 1000 } }, 1000)])).toEqual(["helper"]);
    expect(judge([altered({ helper: { selfMs: 40 } }, 40)])).toEqual([]);
    expect(judge([altered({ helper: { selfMs: 1000 } }, 0)])).toEqual([]);
  });

  test("a small failure doesn't hide growth that is spread over callees", () => {
    const names = judge([altered({ helper: { selfMs: 1000 }, main: { totalMs: 5000 } }, 5000)]);
    expect(names).toEqual(expect.arrayContaining(["main", "helper"]));
  });

  test("time that the run spent waiting for a core passes", () => {
    const slow = altered({ render: { selfMs: 1000 } }, 1000);
    if (process.platform === "linux") expect(recorded.threads[0].scheduled!.runningUs).toBeGreaterThan(200_000);
    expect(judge([slow])).toEqual(["render"]);
    expect(judge([onCore(slow, base.breakdown!.wallMs + 1000)])).toEqual([]);
  });

  test("of several runs, a slow one on either side decides nothing", () => {
    const slow = altered({ render: { selfMs: 1000 } }, 1000);
    expect(judge([slow, base, base], [base, base, base])).toEqual([]);
    expect(judge([slow, slow, slow], [slow, base, base])).toEqual(["render"]);
  });

  test("--runs reads a folder's latest runs", async () => {
    for (const own of [150, 150, 1200]) await record("mixed", { own });
    expect(await failures("base", "mixed")).toContain("render self");
    const { status, stdout } = await gate("base", "mixed", "--runs", "all");
    expect(stdout).toContain("by the medians of 1 and 3 runs");
    expect(status).toBe(0);
    expect((await gate("base", "mixed", "--runs", "3")).stderr).toContain("base holds 1 run");
  });

  test("refuses a run without times, and one that failed", async () => {
    expect(await gate("base", "count")).toMatchObject({ status: 2, stderr: expect.stringContaining("has no times") });
    await project.tickflame(["run", "--out", "failed", "main.js", '{"own":1,"db":1,"wait":1,"status":3}']);
    expect(await gate("base", "failed")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--allow-exit 3"),
    });
  });
});
