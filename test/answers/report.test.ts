import { makeReport } from "@tickflame/profile";
import { beforeAll, describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary } from "../support/project.ts";
import { byName, json, text } from "../support/output.ts";
import { recordRun, SPIN } from "../support/record.ts";

const project = makeProject({
  "package.json": '{ "name": "shop" }',
  "lib/package.json": '\ufeff{ "name": "@shop/lib" }',
  "lib/db.js": `${SPIN}
function query() { spin(10); parse(); }
function parse() { spin(5); }
module.exports = { query, parse };`,
  "worker.js": `function work() { return 1; }\nfor (let i = 0; i < 7; i++) work();`,
  "main.js": `const { query, parse } = require("./lib/db.js");
function main() { query(); query(); parse(); down(3); odd["\\x1b[31m計算"](); send(); }
function down(n) { if (n > 0) down(n - 1); else parse(); }
async function slow() {
  await new Promise((resolve) => setTimeout(resolve, 60));
  await null;
}
async function never() { await new Promise(() => {}); }
function send() { structuredClone(new Uint8Array(5000)); small(); }
function small() { structuredClone([{}, {}]); }
const odd = { "\\x1b[31m計算"() { return 1; } };
main(); slow(); slow(); never();
new (require("node:worker_threads").Worker)("./worker.js");`,
});
let report: any;
let functions: Record<string, any>;

beforeAll(async () => {
  await Promise.all([recordRun(project, ".tickflame", ["--copies"]), recordRun(project, "counts", ["--count"])]);
  report = await json(project, "report");
  functions = byName(report.functions);
});

describe.concurrent("report", () => {
  test("--json has the documented keys", () => {
    expect(report).toMatchObject({ format: 1, mode: "survey", clock: "exact", complete: true, warnings: [] });
    expect(functions.parse).toMatchObject({ file: "lib/db.js", line: 5, calls: 4, waitMs: 0 });
    expect(functions.query.selfMs).toBeGreaterThan(19);
    expect(functions.query.totalMs).toBeGreaterThan(functions.query.selfMs + 9);
    const selfTimes = report.functions.map((fn: any) => fn.selfMs);
    expect(selfTimes).toEqual(selfTimes.toSorted((a: number, b: number) => b - a));
  });

  test("--sort and --top choose the rows", async () => {
    const table = await text(project, "report", "--sort", "calls", "--top", "1");
    expect(table).toMatch(/calls +self +total +mean .*max .*function +file\n +7 .* work +worker\.js:1\n/);
    expect(table).toContain(`${report.functions.length - 1} more functions`);
    expect((await json(project, "report", "--top", "2")).functions).toEqual(report.functions.slice(0, 2));
  });

  test("a name is text, and the table fits the terminal", async () => {
    const { stdout } = await project.tickflame(["report"], { env: { COLUMNS: "50", NO_COLOR: "1" } });
    expect(stdout).toContain("\\u001b[31m");
    expect(stdout).not.toContain("\x1b");
    expect(Math.max(...stdout.split("\n").map((line) => line.length))).toBeLessThanOrEqual(50);
  });

  test("a reader that has gone is no error", async () => {
    const { child, finished } = project.start(nodeBinary, [cli, "report"]);
    child.stdout.destroy();
    expect(await finished).toMatchObject({ status: 0, stderr: "" });
  });

  test("a focus and a package count nested calls once", async () => {
    const { focus, groups, functions: listed } = await json(project, "report", "--focus", "lib/*|*", "--by", "package");
    expect(listed.map((fn: any) => fn.name).sort()).toEqual(["parse", "query"]);
    expect(focus.totalMs).toBeCloseTo(functions.query.selfMs + functions.parse.selfMs, 2);
    expect(groups).toEqual([{ ...focus, name: "@shop/lib", calls: 6, functions: 2 }]);
  });

  test("a focus includes its callees' time, and no other function's waits or copies", async () => {
    const { focus, waits, copies } = await json(project, "report", "--focus", "*|query,*|down");
    expect([waits, copies]).toEqual([[], []]);
    expect(focus.totalMs).toBeCloseTo(functions.query.totalMs + functions.down.totalMs, 2);
  });

  test("--thread keeps one thread's calls, and lists the threads if it matches none", async () => {
    const { functions: listed } = await json(project, "report", "--thread", "workers");
    expect(listed).toMatchObject([{ name: "work", calls: 7 }]);
    const { status, stderr } = await project.tickflame(["report", "--thread", "99"]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/--thread 99 matches no thread.*\n.*:\d\)\n.*:\d\)\n$/);
  });

  test("--threads gives each thread's running time", async () => {
    const allMs = report.functions.reduce((sum: number, fn: any) => sum + fn.selfMs, 0);
    const expected = [allMs - functions.work.selfMs, functions.work.selfMs];
    expect(report.threads).toMatchObject(expected.map((ms) => ({ runningMs: expect.closeTo(ms, 1) })));
    expect(await text(project, "report", "--threads")).toMatch(/:0 .* main +main\.js\n.* worker \d+ \(worker\.js\)/);
  });

  test("a time that is over half overhead is flagged", () => {
    const profile = checkRecording(project.path(".tickflame"));
    const probed = [5, 5.1].map((overheadMs, id) => ({
      ...profile.functions[0],
      id,
      name: `${id}`,
      totalMs: 10,
      overheadMs,
    }));
    const made = makeReport(
      { ...profile, sampled: null, stalls: null, functions: probed, waits: [], copies: [] },
      { sort: "name" },
    );
    expect(made.functions.map((fn) => fn.mostlyOverhead)).toEqual([false, true]);
  });

  test("--waits ranks await sites, and shows what is pending", async () => {
    expect(report.waits[0]).toMatchObject({ name: "slow", file: "main.js", line: 5, count: 2, pending: 0 });
    const { totalMs, meanMs } = report.waits[0];
    expect([totalMs + report.waits[1].totalMs, meanMs]).toEqual(
      [functions.slow.waitMs, totalMs / 2].map((ms) => expect.closeTo(ms, 2)),
    );
    expect(byName(report.waits).never).toMatchObject({ count: 0, pending: 1, maxMs: null });
    expect(await text(project, "report", "--waits")).toMatch(/main\.js:5 +slow\n[^]* 1 +main\.js:8 +never/);
  });

  test("--copies ranks senders by bytes", async () => {
    const senders = report.copies.filter((row: any) => row.name !== null);
    expect(senders).toMatchObject([
      { name: "send", objects: 1 },
      { name: "small", objects: 3 },
    ]);
    expect(await text(project, "report", "--copies")).toMatch(/5\.\d+ kB .* send +main\.js:9/);
  });

  test("a --count run has calls, and null for every time", async () => {
    const counted = await json(project, "report", "counts", "--by", "file");
    expect(counted.functions[0]).toMatchObject({ name: "work", calls: 7, selfMs: null, totalMs: null, maxMs: null });
    expect(byName(counted.groups)["lib/db.js"]).toMatchObject({ calls: 6, selfMs: null, totalMs: null });
    expect(await text(project, "report", "counts")).toMatch(/\ncalls +function +file\n/);
    const tree = await project.tickflame(["tree", "counts"]);
    expect(tree).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("--count") });
  });

  test.each([
    [["report", "--top", "many"], /'many'.*whole number/],
    [["report", "--focus", "parse"], /--focus: "parse" is not file\|name/],
    [["report", "nowhere"], /nowhere/],
    [["tree", "--min", "5 parsecs"], /'5 parsecs'.*5ms/],
  ])("%j is refused", async (args, message) => {
    expect(await project.tickflame(args)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });

  test("a killed program shows where it was stuck", async ({ expect }) => {
    const hung = makeProject({
      "main.js": `function stuck() { console.log(process.pid + " stuck"); for (;;); }
function down(n) { n > 0 ? down(n - 1) : stuck(); }\ndown(4);`,
    });
    const { output, printed, finished } = hung.start(nodeBinary, [cli, "run", "--", "node", "main.js"]);
    await printed("stuck");
    try {
      const whileRunning = async () => (await hung.tickflame(["report"])).stdout;
      await expect.poll(whileRunning, { timeout: 120_000, interval: 500 }).toContain("at stuck");
    } finally {
      process.kill(parseInt(output.stdout), "SIGKILL");
    }
    await finished;
    expect(checkRecording(hung.path(".tickflame")).complete).toBe(false);
    expect(await text(hung, "report")).toMatch(/incomplete[^]*at stuck \(main\.js:1\)\n +at down \(main\.js:2\) × 5\n/);
  });
});

describe.concurrent("tree", () => {
  const labels = (table: string) => table.split("\n").map((line) => /[│├└ ]*\w+(?= {2}\S+:\d+)/.exec(line)?.[0]);

  // The samples of `spin` leave its callers no exclusive time to be ranked by.
  beforeAll(async () => void (await recordRun(project, "probes", ["--no-sampler"])));

  test("top-down adds up to the report", async () => {
    const { nodes } = await json(project, "tree");
    for (const { name, exclusiveMs } of report.functions) {
      const own = nodes.filter((node: any) => node.name === name && node.kind === "function");
      expect(own.reduce((sum: number, node: any) => sum + node.exclusiveMs, 0)).toBeCloseTo(exclusiveMs, 2);
    }
    expect(nodes[byName(nodes).query.parent]).toMatchObject({ name: "main", depth: 2 });
    expect(nodes[byName(nodes).main.parent]).toMatchObject({
      name: "(top)",
      kind: "sampled",
      package: "shop",
      parent: null,
    });
    expect(byName(nodes).main.inclusiveMs).toBeCloseTo(functions.main.totalMs, 2);
  });

  test("--focus and --depth choose the rows", async () => {
    const table = await text(project, "tree", "--focus", "*|down", "--depth", "3");
    expect(labels(table).filter(Boolean)).toEqual(["  down", "  └ down", "    └ down"]);
    expect(table).toContain("└ … 1 more");
  });

  test("bottom-up shows callers, and counts recursion once", async () => {
    const { nodes } = await json(project, "tree", "probes", "--bottom-up", "--depth", "2");
    const top = nodes.findIndex((node: any) => node.name === "parse" && node.depth === 1);
    const callers = nodes.filter((node: any) => node.parent === top).map((node: any) => node.name);
    expect(callers.sort()).toEqual(["down", "main", "query"]);
    const down = nodes.find((node: any) => node.name === "down" && node.depth === 1);
    expect(down.inclusiveMs).toBeCloseTo(byName((await json(project, "report", "probes")).functions).down.totalMs, 2);
  });

  test("--top keeps the heaviest of the outermost functions", async () => {
    const { nodes } = await json(project, "tree", "--top", "1");
    expect(nodes.filter((node: any) => node.depth === 1)).toHaveLength(1);
    const outermost = (await json(project, "tree")).nodes.filter((node: any) => node.depth === 1);
    expect(outermost.length).toBeGreaterThan(1);
    expect(nodes[0].inclusiveMs).toBe(Math.max(...outermost.map((node: any) => node.inclusiveMs)));
  });

  test("--min takes a share of the whole", async () => {
    const all = await json(project, "tree");
    const names = (nodes: any[]) => nodes.map(({ name }) => name);
    const heavy = all.nodes.filter((node: any) => node.inclusiveMs >= all.totalMs * 0.3);
    expect(names((await json(project, "tree", "--min", "30%")).nodes)).toEqual(names(heavy));
  });

  test("--min hides light nodes", async () => {
    const { nodes } = await json(project, "tree", "--min", "4ms");
    expect(Math.min(...nodes.map((node: any) => node.inclusiveMs))).toBeGreaterThanOrEqual(4);
    expect(byName(nodes)).toHaveProperty("parse");
  });
});
