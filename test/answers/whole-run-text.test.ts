import { beforeAll, describe, expect, test } from "vitest";
import { byName, json, text } from "../support/output.ts";
import { makeProject } from "../support/project.ts";
import { BY_SAMPLES } from "../support/timing.ts";

/** It counts turns as well as time, so that a busy machine can't leave it without samples. */
const burn = (ms: number) =>
  `for (let end = Date.now() + ${ms}, turns = 0; turns < ${ms * 2000} || Date.now() < end; turns++) Date.now();`;

const project = makeProject({
  "package.json": '{ "name": "shop" }',
  "node_modules/db/index.js": `exports.scan = function scan() { ${burn(250)} };
exports.query = async function query() { await null; ${burn(250)} };`,
  "node_modules/tables/index.js": burn(250),
  "node_modules/tool/cli.js": `function crunch() { ${burn(400)} }\ncrunch();`,
  "main.js": `const db = require("db");
function load() { db.scan(); }
function own() { ${burn(120)} }
load(); own();`,
  "server.js": `const db = require("db");
async function victim() { await new Promise((done) => setTimeout(done, 30)); }
async function culprit() { await db.query(); }
setTimeout(() => { victim(); culprit(); }, 100);`,
  "awaited.js": `async function crunch() { await null; ${burn(200)} }
async function main() { await crunch(); }
setTimeout(main, 100);`,
  "shared.js": `function spin(ms) { for (let end = Date.now() + ms; Date.now() < end; ); }
function rare() { spin(250); }
function often() { spin(150); }
[rare, often, often, often].reduceRight((next, step) => () => setTimeout(() => { step(); next(); }, 50), () => {})();`,
  "start.js": `require("tables");`,
  "script.js": `${burn(500)}\nfunction greet() { return 1; }\ngreet();`,
  "sleepy.js": `async function nap() { await new Promise((done) => setTimeout(done, 1500)); }\nnap();`,
  "flat.js": "1;",
});
project.link("tickflame");

const env = { npm_execpath: "", FORCE_COLOR: "0", COLUMNS: "" };
const summaryOf = async (out: string, ...words: string[]) =>
  (await project.tickflame(["run", "--out", out, ...words], { env })).stderr;
const summaries: Record<string, string> = {};
beforeAll(async () => {
  for (const name of ["main", "server", "start", "script"]) summaries[name] = await summaryOf(name, `${name}.js`);
  summaries.probes = await summaryOf("probes", "--no-sampler", "script.js");
}, 120_000);

const PARTS = /your code +dependencies +built-ins +loading +GC +idle +tickflame +unknown\n/;

describe("the summary", BY_SAMPLES, () => {
  test("starts with the breakdown, and ranks both kinds of code by exclusive time", () => {
    const [headline, breakdown, table] = summaries.main.trim().split("\n\n");
    expect(headline).toMatch(/^tickflame: survey: 2 calls of 2 functions in [\d.]+ m?s$/);
    expect(breakdown).toMatch(PARTS);
    expect(table).toMatch(/sampled .* scan +db +index\.js:1 +load main\.js:2\n/);
    expect(table.indexOf(" own ")).toBeLessThan(table.search(/ load +shop/));
    expect(summaries.main).toMatch(/Packages +db \d/);
  });

  test("names the package that blocked the loop, the call that awaited it, and the victim", () => {
    expect(summaries.server).toMatch(
      /db in query \(index\.js:2\), while culprit \(server\.js:3\) awaited\n +That held up victim/,
    );
    expect(summaries.server).toMatch(/Next +tickflame report server --stalls/);
  });

  test("doesn't call an await the victim of the work that it awaited", async () => {
    const summary = await summaryOf("awaited", "awaited.js");
    expect(summary).toMatch(/The event loop was blocked for\n.*crunch/);
    expect(summary).not.toContain("That held up");
  });

  test("leads to the caller with the most time in a shared function's stalls, not the longest one", async () => {
    await summaryOf("shared", "shared.js");
    const { stdout } = await project.tickflame(["report", "shared", "--stalls"], { env });
    expect(stdout).toMatch(/in 4 stalls.*spin.*\n\d+ ms of that had these callers:\n(?:.*\n)*?.*at often /);
  });

  test("names a slow import", () => {
    expect(summaries.start).toMatch(/Modules .*: tables \d.*\n.* node_modules\/tables\/index\.js\n/);
    expect(summaries.start).toMatch(/Next +tickflame report start --modules/);
  });

  test("shows a plain script's top-level code, and nags of no stall or module", () => {
    expect(summaries.script).toMatch(/sampled .* \(top\) +shop +script\.js:1/);
    expect(summaries.script).not.toMatch(/Stalls|Modules|ran for only/);
  });

  test("names the await of a program that mostly waits", async () => {
    expect(await summaryOf("sleepy", "sleepy.js")).toMatch(/Waits .*: nap \(sleepy\.js:1\)/);
  });

  test("leads a run that is all in dependencies to narrow, with no complaint", async () => {
    const summary = await summaryOf("tool", "node_modules/tool/cli.js");
    expect(summary).toMatch(/survey: sampled for [^]* crunch +tool [^]*Next +tickflame narrow --out tool -- /);
    expect(summary).not.toMatch(/recorded/);
    const { status, stderr } = await project.tickflame(["diff", "tool", "main", "--max-calls-increase", "5"]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("--include node_modules/tool")]);
  });

  test.for([
    [["node", "-e", "1"], /--eval/],
    [["--exclude", "*.js", "flat.js"], /leave out every file that was loaded, such as flat\.js/],
    [["node", "missing.js"], /Node failed before it loaded a file/],
  ] as const)("keeps a diagnosis beside the samples: %j", async ([words, reason]) => {
    const summary = await summaryOf("noted", ...words);
    expect(summary).toMatch(PARTS);
    expect(/No function was recorded.*/.exec(summary)?.[0]).toMatch(reason);
  });

  test("says when a run without samples explains little, and what to type", async () => {
    expect(summaries.probes).toMatch(/ran for only .*: tickflame run --out probes -- script\.js\n/);
    expect(await text(project, "report", "probes")).toMatch(/ran for only .*: tickflame run -- script\.js\n/);
  });

  test("of narrow has its survey's breakdown, and points at its survey's stalls", async () => {
    const { stderr } = await project.tickflame(["narrow", "--out", "narrowed", "server.js"], { env });
    expect(stderr).toMatch(/narrowed run: .*\n\nWhere the survey's time went:\nyour code/);
    const [, survey] = /Next +tickflame report (\S+) --stalls/.exec(stderr)!;
    expect(await text(project, "report", survey, "--stalls")).toContain("db in query");
    expect((await project.tickflame(["report", "narrowed", "--stalls"])).stderr).toContain(`${survey} --stalls`);
  });

  test("of tickflame/register has the same facts", async () => {
    const { stderr } = await project.node(["--require", "tickflame/register", "main.js"]);
    expect(stderr).toMatch(/^tickflame: your code \d.*, dependencies \d.*, unknown /);
    expect(stderr).toContain("scan (index.js:1): sampled, db, under load (main.js:2)");
  });

  test("--no-sampler and --clock sample are refused together", async () => {
    const { status, stderr } = await project.tickflame(["run", "--no-sampler", "--clock", "sample", "flat.js"]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/--clock sample .* --no-sampler/)]);
  });
});

describe("report", BY_SAMPLES, () => {
  const sum = (rows: any[], key: string) => rows.reduce((total, row) => total + (row[key] ?? 0), 0);

  test("has sampled code under its caller, and by package", async () => {
    const table = await text(project, "report", "main");
    expect(table.split("\n\n")[1]).toMatch(PARTS);
    expect(table).toMatch(/ load +main\.js:2\nsampled .* └ db: scan /);
    expect(table).toMatch(/ db\n.* scan +index\.js:1 +load\n/);
    const { sampled, functions } = await json(project, "report", "main");
    const load = { file: "main.js", name: "load", line: 2 };
    expect(byName(sampled).scan).toMatchObject({ caller: load, ownCaller: load });
    const { selfMs, exclusiveMs, sampledCallees } = byName(functions).load;
    expect(exclusiveMs + sum(sampledCallees, "selfMs")).toBeCloseTo(selfMs, 1);
  });

  test.for(["file", "package"])("--by %s counts all code once, and its old keys only probes", async (by) => {
    const { groups, functions, sampled } = await json(project, "report", "main", "--by", by);
    expect(sum(groups, "exclusiveMs")).toBeCloseTo(sum(functions, "exclusiveMs") + sum(sampled, "selfMs"), 3);
    expect(sum(groups, "selfMs")).toBeCloseTo(sum(functions, "selfMs"), 3);
    const db = byName(groups)[by === "file" ? "node_modules/db/index.js" : "db"];
    expect(db).toMatchObject({ calls: 0, selfMs: null, sampledMs: db.exclusiveMs });
    expect(db.inclusiveMs).toBeCloseTo(byName(sampled).scan.totalMs, -1.5);
  });

  test("--focus covers sampled code, and a caller and its callee count once", async () => {
    expect(await project.tickflame(["report", "main", "--focus", "*|scan"])).toMatchObject({
      stdout: expect.stringMatching(/Focus \*\|scan: [\d.]+ m?s on the stack.*sampled\)\n/),
      stderr: "",
    });
    const { focus, functions } = await json(project, "report", "main", "--focus", "*|scan", "--focus", "*|load");
    expect(focus.inclusiveMs).toBeCloseTo(functions[0].totalMs, 1);
  });

  test("--top applies to the new lists", async () => {
    const [all, first] = [await json(project, "report", "start"), await json(project, "report", "start", "--top", "1")];
    expect(all.sampled.length).toBeGreaterThan(1);
    for (const key of ["sampled", "modules", "modulePackages", "stalls"]) expect(first[key]).toEqual([all[key][0]]);
  });

  test("--modules has each file alone and with its imports, and each package", async () => {
    expect(await text(project, "report", "start", "--modules")).toMatch(
      /with imports.*\n.* tables +node_modules\/tables\/index\.js\n[^]*files +package\n.* 1 +tables\n/,
    );
    expect((await json(project, "report", "start", "--sort", "total")).modules[0].file).toBe("start.js");
  });

  test("--stalls has the stack, and --waits blames the blocker", async () => {
    expect(await text(project, "report", "server", "--stalls")).toMatch(/at query \(node_modules\/db\/index\.js:2\)/);
    const waits = await text(project, "report", "server", "--waits");
    expect(waits).toMatch(/waited +blocked/);
    expect(waits).toMatch(/blocked for \d+% of the wait in victim \(server\.js:2\)\.\n[^]*held by db in query/);
  });

  test("--waits works on the sample clock", async () => {
    await summaryOf("clock", "--clock", "sample", "server.js");
    expect(await text(project, "report", "clock", "--waits")).toMatch(/server\.js:2 +victim/);
  });

  test.for(["--stalls", "--modules"])("%s of a run without the sampler says what to type", async (flag) => {
    const { status, stderr } = await project.tickflame(["report", "probes", flag]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("tickflame run -- script.js")]);
  });
});

test("tree marks sampled frames, and folds Node's own", async () => {
  expect(await text(project, "tree", "main", "--min", "10%")).toMatch(
    / load +main\.js:2\n.*[├└] scan \[db\] +index\.js:1\n/,
  );
  project.write({
    "print.js": `const { inspect } = require("util");\nfor (let i = 0; i < 20000; i++) inspect({ a: [{ i }] });`,
  });
  await summaryOf("print", "print.js");
  const [folded, whole] = [await text(project, "tree", "print"), await text(project, "tree", "print", "--node-frames")];
  expect(folded).toContain("inspect [node]");
  expect([folded, whole].map((tree) => tree.includes("formatValue"))).toEqual([false, true]);
});
