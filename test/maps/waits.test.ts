// Awaits that a compiler has rewritten, and awaits outside any function.
import { transformSync as babel } from "@babel/core";
import { transformSync as esbuild } from "esbuild";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { EMITTERS, instrumentedProject } from "../support/emitters.ts";
import { makeProject, type Project, repo } from "../support/project.ts";
import { callsIn, recordingOf, recordRun } from "../support/record.ts";

const SOURCE = `const sleep = require("node:timers/promises").setTimeout;
async function load() {
  await sleep(20);
}
const arrow = async () => await sleep(20);
async function* pages() {
  await sleep(20);
  yield 1;
}
function* plain() { yield 1; }
/* tickflame ignore next */
setImmediate(() => { load(); arrow(); pages().next(); plain().next(); });
`;

const tsc = (target: ts.ScriptTarget) => (name: string, map: boolean) =>
  ts.transpile(SOURCE, { target, inlineSourceMap: map, inlineSources: map }, `${name}.ts`);
const esbuildWith = (minify: boolean) => (name: string, map: boolean) =>
  esbuild(SOURCE, { target: "es2016", format: "cjs", minify, sourcefile: `${name}.ts`, sourcemap: map && "inline" })
    .code;
const babelFor = (targets: string) => (name: string, map: boolean) =>
  babel(SOURCE, {
    cwd: repo,
    configFile: false,
    presets: [["@babel/preset-env", { targets }]],
    sourceFileName: `${name}.ts`,
    sourceMaps: map && "inline",
  })!.code!;

function projectOf(compilers: Record<string, (name: string, map: boolean) => string>, map: boolean) {
  const files = Object.entries(compilers).map(([name, compile]) => [`${name}.js`, compile(name, map)]);
  return makeProject({
    ...Object.fromEntries(files),
    "main.js": files.map(([file]) => `require("./${file}");`).join(""),
  });
}

async function waitsOf(project: Project) {
  const { stdout } = await project.tickflame(["report", "--waits", "--json"]);
  return JSON.parse(stdout).waits as any[];
}

describe.concurrent("async functions that were compiled", () => {
  const ES2016 = { tsc: tsc(ts.ScriptTarget.ES2016), esbuild: esbuildWith(false), babel: babelFor("node 6.5") };
  const MINIFIED = { ...ES2016, minified: esbuildWith(true) };

  test.for([[[]], [["--clock", "sample"]]])("to generators are as they were written, with %j", async ([flags]) => {
    const project = projectOf(MINIFIED, true);
    const { functions } = await recordRun(project, ".tickflame", flags);
    const waits = (await waitsOf(project)).filter(({ totalMs }) => totalMs > 10);
    for (const name of Object.keys(MINIFIED)) {
      const inFile = ({ file }) => file === `${name}.ts`;
      expect(
        functions
          .filter(inFile)
          .map((fn) => `${fn.name} ${fn.kind} ${fn.calls}`)
          .sort(),
        name,
      ).toEqual(["arrow async 1", "load async 1", "pages async generator 1", "plain generator 1"]);
      const lines = waits.filter(inFile).map((wait) => `${wait.name}:${wait.line}`);
      expect(lines.sort(), name).toEqual(["arrow:5", "load:3", "pages:7"]);
    }
  });

  test("to generators have waits without a map too", async () => {
    const project = projectOf(MINIFIED, false);
    await recordRun(project);
    const waits = (await waitsOf(project)).filter(({ totalMs }) => totalMs > 10);
    const counts = Object.keys(MINIFIED).map((name) => waits.filter(({ file }) => file === `${name}.js`).length);
    expect(counts).toEqual([3, 3, 3, 3]);
  });

  test("to generators hide no waits if they are empty", async () => {
    const options = { target: ts.ScriptTarget.ES2016, inlineSourceMap: true, inlineSources: true };
    const source = "async function hook() {} async function main() { await hook(); } main();";
    const project = makeProject({ "main.js": ts.transpile(source, options, "main.ts") });
    await recordRun(project);
    expect((await project.tickflame(["report", "--waits"])).stdout).not.toContain("seen");
  });

  test("are still selected by the name that version 0.1.0 gave the generator", async () => {
    const project = projectOf({ tsc: ES2016.tsc }, true);
    const { stderr } = await project.tickflame(["run", "--only", "tsc.ts|load>__awaiter", "--", "main.js"]);
    expect([callsIn(project), stderr]).toEqual([{ "tsc.ts|load": 1 }, expect.not.stringContaining("matches no")]);
  });

  test.for([
    [{ babel: babelFor("ie 11") }, false],
    [{ tsc: tsc(ts.ScriptTarget.ES5) }, true],
  ] as const)("to state machines are given as the reason for no waits: %#", async ([compilers, map]) => {
    const project = projectOf(compilers, map);
    await recordRun(project);
    const { stdout } = await project.tickflame(["report", "--waits"]);
    expect(stdout.replace(/\s+/g, " ")).toMatch(/can't be seen: a compiler made state machines/);
    expect(stdout).not.toContain("No await");
  });
});

describe.concurrent("a top-level await", () => {
  const MODULE = `import { setTimeout as sleep } from "node:timers/promises";
    const order = [];
    for (let turn = 0, chain = Promise.resolve(); turn < 20; turn++) chain = chain.then(order.push.bind(order, turn));
    order.push(await "a", await Promise.resolve("b"));
    outer: for await (const item of ["c", "d"]) { order.push(item); continue outer; }
    try { await Promise.reject("e"); } catch (error) { order.push(error); }
    export default await sleep(30)
    console.log(order.join());
    new Promise(setImmediate).then(process.exit.bind(process, 0));
    await new Promise(Boolean);`;

  async function expectWaits(project: Project, stdout: string) {
    expect(stdout).toBe((await makeProject({ "main.mjs": MODULE }).node(["main.mjs"])).stdout);
    const waits = await waitsOf(project);
    expect(waits[0]).toMatchObject({ file: "main.mjs", name: "(top)", line: 7, kind: "await" });
    expect(waits[0].totalMs).toBeGreaterThan(20);
    const rows = waits.map(({ line, count, pending }) => `${line} ${count} ${pending}`);
    expect(rows.sort()).toEqual(["10 0 1", "4 1 0", "4 1 0", "5 3 0", "6 1 0", "7 1 0"]);
    expect(recordingOf(project).profile.functions).toEqual([]);
  }

  test("is a wait at its line, and takes no turn of the microtask queue", async () => {
    const project = makeProject({ "main.mjs": MODULE });
    await expectWaits(project, (await project.tickflame(["run", "--", "node", "main.mjs"])).stdout);
  });

  test.for(EMITTERS)("is one in a build by the %s emitter", async (emitter) => {
    const project = instrumentedProject(emitter, { "main.mjs": MODULE });
    await expectWaits(project, (await project.node(["main.mjs"])).stdout);
  });

  test("of `await using` may be the only sign of a module", async () => {
    const project = instrumentedProject("text", { "main.js": '{ await using none = null; console.log("ran"); }' });
    // Before Node 24 there is no such syntax.
    project.write({ "main.mjs": esbuild(project.read("main.js"), { target: "node20" }).code });
    expect((await project.node(["main.mjs"])).stdout).toBe("ran\n");
    expect(await waitsOf(project)).toMatchObject([{ kind: "await using", count: 1 }]);
  });

  test("still tells Node that a file is an ES module", async () => {
    const project = makeProject({ "main.js": "const text = await Promise.resolve('module');\nconsole.log(text);" });
    const { stdout } = await project.tickflame(["run", "--no-sampler", "--", "node", "main.js"]);
    expect([stdout, await waitsOf(project)]).toMatchObject(["module\n", [{ line: 1, count: 1 }]]);
  });
});
