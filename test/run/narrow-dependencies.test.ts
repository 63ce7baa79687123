import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, type Project, repo } from "../support/project.ts";
import { callsIn, functionNamed } from "../support/record.ts";

const spin = (ms: number | string) => `for (const end = performance.now() + ${ms}; performance.now() < end; );`;

const DEPENDENCY = {
  "node_modules/dep/index.js": `const other = require("./other.js");
    exports.Db = class Db { query(ms) { ${spin("ms")} return other.parse(); } };
    exports.parse = function parse() { return 1; };`,
  "node_modules/dep/other.js": `exports.parse = function parse() { return require("child_process") && 2; };`,
  "main.cjs": `const { Db, parse } = require("dep");
    function own() { return new Db().query(20) + parse(); }
    for (let n = 0; n < 5; n++) console.log(own());`,
};

async function narrow(project: Project, ...args: string[]) {
  const { status, stdout, stderr } = await project.tickflame(["narrow", "--json", ...args]);
  expect(status, stderr).toBe(0);
  return { ...JSON.parse(stdout), stderr };
}

const named = (rows: { name: string }[], name: string): any => rows.find((row) => row.name === name);

test("samples first, then times a dependency with no --include, and writes a list that does the same", async () => {
  const project = makeProject(DEPENDENCY);
  const { passes, functions, sameWork, stderr } = await narrow(project, "main.cjs");
  expect(passes).toMatchObject([
    { clock: "sample", breakdown: {} },
    { clock: "exact", breakdown: null },
  ]);
  expect([sameWork, stderr]).toEqual([true, expect.not.stringContaining("warning")]);
  expect(named(functions, "Db.query")).toMatchObject({ file: "node_modules/dep/index.js", calls: 5 });
  expect(named(functions, "Db.query").selfMs).toBeGreaterThan(99);
  expect(project.read(".tickflame/candidates_debug.txt")).toContain("index.js|Db.query\tcount=unknown");

  await project.tickflame(["run", "--candidates", ".tickflame/candidates.txt", "main.cjs"]);
  expect(callsIn(project)).toMatchObject({ "main.cjs|own": 5, "node_modules/dep/index.js|Db.query": 5 });
  // The longer list is still known for tickflame's own.
  expect((await project.tickflame(["run", "main.cjs"])).stderr).not.toContain("edited");
});

test.for([
  [["--clock", "auto"], { clock: "exact", breakdown: {} }],
  [["--clock", "tick"], { clock: expect.stringMatching(/tick|exact/), breakdown: {} }],
  [["--no-sampler"], { clock: "exact", breakdown: null }],
] as const)("%j times the calls of the first pass", async ([flags, first]) => {
  const { passes } = await narrow(makeProject(DEPENDENCY), ...flags, "main.cjs");
  expect(passes).toMatchObject([first, { mode: "narrowed" }]);
  expect(named(passes[0].functions, "own").maxMs).toBeGreaterThan(10);
});

test("--exclude keeps a dependency from the list, and it stays in the result as sampled", async () => {
  const project = makeProject(DEPENDENCY);
  const { firstPass } = await narrow(project, "--exclude", "node_modules/dep", "main.cjs");
  expect(project.read(".tickflame/candidates.txt")).toBe("main.cjs|own\n");
  expect(named(firstPass.functions, "query")).toMatchObject({ calls: null, fromSamples: true });
});

test.for([
  [["--only", "*|parse,*|own"], ["main.cjs|own"]],
  [["--only", "*|parse,node_modules/dep/index.js|Db.*"], ["node_modules/dep/index.js|Db.query"]],
  [
    ["--only", "./node_modules/dep/*|parse", "--include", "main.cjs"],
    ["node_modules/dep/index.js|parse", "node_modules/dep/other.js|parse"],
  ],
  [["--only", "node_modules/dep/*|parse", "--exclude", "**/other.js"], ["node_modules/dep/index.js|parse"]],
  [["--only", "*|parse", "--include", "node_modules/dep/other.js"], ["node_modules/dep/other.js|parse"]],
] as const)("run %j", async ([flags, expected]) => {
  const project = makeProject(DEPENDENCY);
  await project.tickflame(["run", ...flags, "main.cjs"]);
  expect(Object.keys(callsIn(project)).sort()).toEqual(expected);
});

test("names the functions of a minified ES module through its source map", async () => {
  const source = `export const quick = (n: number) => n;
    export const render = (ms: number, done = () => 1) => { ${spin("ms")} return done(); };`;
  const options = { loader: "ts", minify: true, sourcemap: true, sourcefile: "../src/render.ts" } as const;
  const { code, map } = transformSync(source, options);
  const project = makeProject({
    "node_modules/dep/dist/min.mjs": `${code}//# sourceMappingURL=min.mjs.map`,
    "node_modules/dep/dist/min.mjs.map": map,
    "main.mjs": `import { render } from "dep/dist/min.mjs"; render(40); render(40);`,
  });
  await narrow(project, "main.mjs");
  expect(callsIn(project)).toEqual({ "node_modules/dep/src/render.ts|render": 2 });
});

const FREQUENT = {
  "node_modules/dep/index.js": `exports.fib = function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); };
    exports.tiny = function tiny(n) { return n + 1; };
    exports.later = async function later(n) { return (await n) + 1; };
    exports.upTo = function* upTo(n) { while (n > 0) yield n--; };
    exports.rare = async function rare() { await 0; ${spin(5)} };`,
  "main.cjs": `const { fib, tiny, later, upTo, rare } = require("dep");
    (async () => {
      let sum = fib(32);
      for (let n = 0; n < 1e7; ) n = tiny(n);
      for (let n = 0; n < 200_000; ) n = await later(n);
      for (const n of upTo(1e6)) sum += n;
      await rare();
      console.log(sum);
    })();`,
};

test("only counts a listed dependency's function that proves too frequent, whatever its kind", async () => {
  const project = makeProject(FREQUENT);
  const { stdout } = await project.tickflame(["run", "--only", "node_modules/dep/*|*", "main.cjs"]);
  expect(stdout).toBe((await project.node(["main.cjs"])).stdout);
  const profile = checkRecording(project.path(".tickflame"));
  for (const [name, calls] of Object.entries({ fib: 7_049_155, tiny: 1e7, later: 200_000, upTo: 1 })) {
    expect(functionNamed(profile, name)).toMatchObject({ calls, totalMs: null, waitMs: null });
  }
  expect(functionNamed(profile, "rare").totalMs).toBeGreaterThan(4.9);
  expect(profile.waits.map(({ functionId }) => profile.functions[functionId].name)).toEqual(["rare"]);
  expect(profile.threads[0].readTimeline().slices.length).toBeLessThan(300_000);
});

test("many frequent functions of a dependency share their trial", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `f${index}`);
  const project = makeProject({
    "node_modules/dep/index.js": names
      .map((name) => `exports.${name} = function ${name}(n) { return n + 1; };`)
      .join(""),
    "main.cjs": `const all = Object.values(require("dep")); for (let n = 0; n < 20_000; n++) for (const f of all) f(n);`,
  });
  await project.tickflame(["run", "--only", "node_modules/dep/*|*", "main.cjs"]);
  const { functions, path: run } = checkRecording(project.path(".tickflame"));
  expect(functions.map(({ calls }) => calls)).toEqual(names.map(() => 20_000));
  // A slice takes 24 bytes, and a whole trial for each function would make 400,000.
  const journal = fs.readdirSync(run).find((name) => name.endsWith(".journal"))!;
  expect(fs.statSync(path.join(run, journal)).size).toBeLessThan(24 * 45_000);
});

test("a dependency's function that only passes long work on stays timed beside frequent ones", async () => {
  const project = makeProject({
    "node_modules/dep/index.js": `exports.tiny = function tiny(n) { return n + 1; };
      function work() { ${spin(0.3)} }
      exports.wrapper = function wrapper() { work(); };`,
    "main.cjs": `const { tiny, wrapper } = require("dep"), names = Array.from({ length: 60_000 });
      for (let call = 0; call < 2000; call++) { if (call % 100 === 0) names.forEach(tiny); wrapper(); }`,
  });
  await project.tickflame(["run", "--only", "node_modules/dep/*|*", "main.cjs"]);
  const profile = checkRecording(project.path(".tickflame"));
  expect(functionNamed(profile, "tiny").totalMs).toBeNull();
  expect(functionNamed(profile, "wrapper").totalMs).toBeGreaterThan(600);
});

test("times the heavy callers that are in a candidate's file, and names them anew when the file changes", async () => {
  const source = (outer: string) => `function work() { ${spin(60)} } exports.run = function ${outer}() { work(); };`;
  const project = makeProject({ "main.cjs": `require("dep").run();` });
  for (const outer of ["first", "other"]) {
    project.write({ "node_modules/dep/index.js": source(outer) });
    await narrow(project, "main.cjs");
    expect(callsIn(project)).toEqual({
      "node_modules/dep/index.js|work": 1,
      [`node_modules/dep/index.js|${outer}`]: 1,
    });
  }
});

test("times every call of a dependency that --include names", async () => {
  const project = makeProject({ ...FREQUENT, "main.cjs": `require("dep").fib(24);` });
  await project.tickflame(["run", "--only", "node_modules/dep/*|fib", "--include", "node_modules/dep", "main.cjs"]);
  expect(checkRecording(project.path(".tickflame")).functions).toMatchObject([
    { calls: 150_049, totalMs: expect.any(Number) },
  ]);
});

test("a call that is slow once in thousands becomes a candidate, and gets its time", async () => {
  const project = makeProject({
    "main.cjs": `function handle(n) { if (n === 7000) ${spin(40)} } for (let n = 0; n < 12_000; n++) handle(n);`,
  });
  const { functions } = await narrow(project, "--budget", "0.1", "main.cjs");
  expect(project.read(".tickflame/candidates_debug.txt")).toMatch(/\|handle\t.*reason=long call/);
  expect(functions).toMatchObject([{ name: "handle", calls: 12_000 }]);
  expect(functions[0].maxMs).toBeGreaterThan(39.9);
});

test("hot functions that are too frequent to time keep the survey's figures, apart from the measured ones", async () => {
  const project = makeProject({
    "node_modules/dep/index.js": `exports.push = () => { ${spin(20)} };
      exports.fib = function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); };
      exports.hash = function hash(n) { return JSON.stringify(n).length; };`,
    "main.cjs": `const dep = require("dep");
      function send(queue, x) { return queue.push(x); }
      function main() { for (let n = 0; n < 2e6; n++) send([], n); for (let n = 0; n < 5; n++) send(dep); dep.fib(35); }
      for (let n = 0; n < 1e6; n++) dep.hash(n);
      main();`,
  });
  const { firstPass, functions, passes, stderr } = await narrow(project, "--passes", "3", "main.cjs");
  expect(firstPass).toMatchObject({ id: passes[0].id, breakdown: passes[0].breakdown });
  const { calls, selfMs, totalMs } = named(passes[0].functions, "send");
  expect(named(firstPass.functions, "send")).toMatchObject({ calls, selfMs, totalMs });
  expect([calls, totalMs > 50]).toEqual([2_000_005, true]);
  expect(named(firstPass.functions, "fib")).toMatchObject({ calls: null, fromSamples: true });
  expect(project.read(".tickflame/candidates.txt")).not.toContain("fib");
  expect(named(firstPass.functions, "hash")).toMatchObject({ calls: 1e6, fromSamples: true });
  expect([named(functions, "send"), named(firstPass.functions, "main")]).toEqual([undefined, undefined]);

  const section = /not timed in this pass[^]*2,000,005 +≈ .* send /;
  expect(stderr).toMatch(section);
  expect((await project.tickflame(["report"])).stdout).toMatch(section);
  expect(JSON.parse((await project.tickflame(["report", "--json"])).stdout).firstPass).toEqual(firstPass);
  expect((await project.tickflame(["diff", passes[1].run, passes[2].run, "--json"])).stdout).not.toContain('"send"');
});

test("where the sampler can't start, the next pass is a survey with probes", async () => {
  const project = makeProject({ "main.cjs": `function slow() { ${spin(20)} } slow();` });
  const { stdout: help } = await project.node(["--help"]);
  const flag = help.includes("--experimental-permission") ? "--experimental-permission" : "--permission";
  const command = ["node", flag, "--allow-fs-read=*", "--allow-fs-write=*", "--allow-worker", "main.cjs"];
  const { passes, stderr } = await narrow(project, "--passes", "3", "--", ...command);
  expect(stderr).toContain("the sampler gave no times");
  expect(passes).toMatchObject([{ clock: null }, { mode: "survey", clock: "exact" }, { mode: "narrowed" }]);
  expect(passes[2].functions[0].totalMs).toBeGreaterThan(19.9);
});

test("gives acorn's functions the counts that V8's precise coverage has", async () => {
  const project = makeProject({
    "main.cjs": `const { parse } = require("acorn");
      const text = require("fs").readFileSync(require.resolve("acorn"), "utf8");
      for (let n = 0; n < 6; n++) console.log(parse(text, { ecmaVersion: "latest" }).end);`,
  });
  fs.cpSync(path.join(repo, "node_modules/acorn"), project.path("node_modules/acorn"), { recursive: true });
  const plain = await project.node(["main.cjs"], { env: { NODE_V8_COVERAGE: project.path("coverage") } });
  expect((await project.tickflame(["narrow", "main.cjs"])).stdout).toBe(plain.stdout.repeat(2));

  const file = "node_modules/acorn/dist/acorn.js";
  const url = pathToFileURL(fs.realpathSync(project.path(file))).href;
  const { result } = JSON.parse(project.read(`coverage/${fs.readdirSync(project.path("coverage"))[0]}`));
  const text = project.read(file);
  const counts = new Map<string, number>();
  for (const { ranges } of result.find((script: any) => script.url === url).functions) {
    const lines = text.slice(0, ranges[0].startOffset).split("\n");
    counts.set(`${lines.length}:${lines.at(-1)!.length}`, ranges[0].count);
  }
  const { functions, mode } = checkRecording(project.path(".tickflame"));
  expect([mode, functions.length > 5, functions.some((fn) => fn.totalMs)]).toEqual(["narrowed", true, true]);
  for (const fn of functions)
    expect([fn.file, fn.calls], fn.name).toEqual([file, counts.get(`${fn.line}:${fn.column}`)]);
});
