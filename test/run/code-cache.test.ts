// The bytecode of tickflame's own bundles, which the command keeps inside its package.
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { permissionFlag } from "../support/node.ts";
import { makeProject, repo } from "../support/project.ts";
import { callsIn } from "../support/record.ts";

/** Says which scripts V8 took from bytecode. */
const SPY = `const vm = require("node:vm");
  vm.Script = new Proxy(vm.Script, { construct(Script, [code, options]) {
    const script = new Script(code, options);
    if (script.cachedDataRejected === false) console.log(require("node:path").basename(options.filename));
    return script;
  } });`;

function install() {
  const project = makeProject({ "main.cjs": "function main() { console.log('ran'); } main();", "spy.cjs": SPY });
  for (const name of ["package.json", "dist"])
    fs.cpSync(path.join(repo, name), project.path(`tool/${name}`), { recursive: true });
  async function run(flags: string[] = [], env = {}) {
    const args = ["tool/dist/cli.cjs", "run", "--", "node", ...flags, "main.cjs"];
    const { status, stdout, stderr } = await project.node(args, { env });
    expect([status, stdout], stderr).toEqual([0, "ran\n"]);
    expect(callsIn(project)).toEqual({ "main.cjs|main": 1 });
  }
  function entries() {
    const folder = project.path("tool/node_modules/.cache/tickflame/code");
    const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
    return names.filter((name) => name.endsWith(".bin")).map((name) => path.join(folder, name));
  }
  async function fromBytecode(flags: string[] = []) {
    const { stdout } = await project.node([...flags, "-r", "./spy.cjs", "-r", "./tool/dist/register.cjs", "main.cjs"]);
    return stdout.split("\n").filter((line) => line.endsWith(".cjs"));
  }
  return { project, run, entries, fromBytecode };
}

const ALL = ["loader.cjs", "runtime.cjs", "recorder.cjs", "session.cjs"];

test("the command fills the cache once, and a program only reads it", async () => {
  const { project, run, entries, fromBytecode } = install();
  expect(await fromBytecode()).toEqual([]);
  await run([], { NODE_DISABLE_COMPILE_CACHE: "1" });
  expect(project.exists("tool/node_modules")).toBe(false);

  await run();
  const stamps = () => entries().map((file) => fs.statSync(file).mtimeMs);
  const before = stamps();
  expect(await fromBytecode()).toEqual(ALL);
  await run();
  // Under another flag, V8 needs other bytecode.
  await run(["--no-opt"]);
  expect(stamps()).toEqual(before);
});

test("damaged bytecode, and that of other text of the same length, is never run", async () => {
  const { project, run, entries, fromBytecode } = install();
  await run();
  for (const file of entries()) fs.writeFileSync(file, fs.readFileSync(file).fill(0xff, 20_000, 60_000));
  await run();
  expect(await fromBytecode()).toEqual(ALL);

  const loader = "tool/dist/loader.cjs";
  project.write({ [loader]: project.read(loader).replace("tickflame.loader", "tickflame.LOADER") });
  expect(await fromBytecode()).toEqual(ALL.slice(1));
});

test("filling it runs no preload again, leaves only bytecode, and serves a heap limit in NODE_OPTIONS", async () => {
  const { project, entries, fromBytecode } = install();
  project.write({ "preload.cjs": `require("node:fs").appendFileSync(__dirname + "/preloaded", "x");` });
  const limit = "--max-old-space-size=900";
  const NODE_OPTIONS = `-r ${JSON.stringify(project.path("preload.cjs"))} ${limit}`;
  await project.node(["tool/dist/cli.cjs", "--version"], { env: { NODE_OPTIONS } });
  expect(project.read("preloaded")).toBe("x");
  expect(fs.readdirSync(path.dirname(entries()[0]))).toHaveLength(entries().length);
  expect(await fromBytecode([limit])).toEqual(ALL);
});

test("an install where the cache can't be made runs all the same", async () => {
  const { project, run } = install();
  project.write({ "tool/node_modules": "a file" });
  await run();
});

test("a program that can't reach the loader runs, and is told", async () => {
  const register = path.join(repo, "dist/register.cjs");
  const project = makeProject({
    "main.cjs": "console.log('ran');",
    "entry.cjs": `require(${JSON.stringify(register)}); require("./main.cjs");`,
  });
  buildSync({
    entryPoints: [project.path("entry.cjs")],
    bundle: true,
    platform: "node",
    outfile: project.path("out.cjs"),
  });
  const readable = [project.path("."), register, `${repo}/package.json`].map((file) => `--allow-fs-read=${file}`);
  for (const args of [["out.cjs"], [permissionFlag, ...readable, "-r", register, "main.cjs"]]) {
    const { status, stdout, stderr } = await project.node(args);
    expect([status, stdout, stderr]).toEqual([0, "ran\n", expect.stringContaining("is not recorded")]);
  }
  const { stdout, stderr } = await project.tickflame(["run", "out.cjs"]);
  expect([stdout, stderr]).toEqual(["ran\n", expect.not.stringContaining("is not recorded")]);
});
