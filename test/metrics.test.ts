import fs from "node:fs";
import path from "node:path";
import type { Metrics } from "@tickflame/metrics";
import { beforeAll, describe, expect, test } from "vitest";
import { recordRun } from "./support/record.ts";
import { makeProject, type Project, repo } from "./support/project.ts";

function copyOf(folder: string): Project {
  const project = makeProject();
  fs.cpSync(path.join(repo, folder), project.dir, { recursive: true });
  return project;
}

async function metricsOf(project: Project, ...flags: string[]): Promise<Metrics> {
  const { status, stdout, stderr } = await project.tickflame(["metrics", "--json", ...flags]);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

const keysOf = ({ files }: Metrics, keep: (fn: Metrics["files"][0]["functions"][0]) => boolean) =>
  files.flatMap(({ file, functions }) =>
    functions.filter((fn) => fn.counters.functions > 0 && keep(fn)).map(({ name }) => `${file}|${name}`),
  );

test.each([
  ["reach-js", "main.js"],
  ["reach-ts", "src/main.ts"],
])("%s: the reachable functions are just those that ran, under the same names", async (name, script) => {
  const project = copyOf(`fixtures/metrics/${name}`);
  const profile = await recordRun(project, ".tickflame", [], [script]);
  const metrics = await metricsOf(project, "--profile", ".tickflame");
  const ran = profile.functions.map(({ file, name }) => `${file}|${name}`).sort();
  expect(keysOf(metrics, ({ reachable }) => reachable).sort()).toEqual(ran);
  expect(keysOf(metrics, ({ reachable }) => !reachable)).toEqual(keysOf(metrics, ({ name }) => /dead/i.test(name)));
  expect(metrics.profile).toMatchObject({ misses: [], neverRan: [] });
  expect(metrics.warnings).toEqual([]);
});

test("nothing that ran in the example is called unreachable", async () => {
  const project = copyOf("examples/deliveries");
  project.write({ "package.json": '{ "type": "module", "main": "main.js" }' });
  const profile = await recordRun(project);
  const metrics = await metricsOf(project, "--profile", ".tickflame");
  expect(profile.functions.length).toBeGreaterThan(5);
  expect(keysOf(metrics, ({ reachable }) => reachable)).toEqual(
    expect.arrayContaining(profile.functions.map(({ file, name }) => `${file}|${name}`)),
  );
  expect(metrics.profile!.misses).toEqual([]);
});

describe("the command", () => {
  const project = makeProject({
    "package.json": '{ "name": "shop", "main": "main.js" }',
    "jsconfig.json": '{ "compilerOptions": { "lib": ["es2022"] } }',
    "main.js": [
      "function cold(x) { return x.a; }",
      "function hot(x) { return x.b; }",
      "function spare() { return require('absent').c; }",
      "function hidden() { return 1; } function empty() {}",
      "cold({}); for (let i = 0; i < 50; i++) hot({});",
      "if (Math.random() > 1) spare(); empty();",
      "eval('hid' + 'den()');",
    ].join("\n"),
  });
  const lines = async (...flags: string[]) => {
    const { status, stdout, stderr } = await project.tickflame(["metrics", ...flags]);
    expect(status, stderr).toBe(0);
    return stdout
      .trimEnd()
      .split("\n")
      .map((line) => line.replace(/(\S) +/g, "$1 "));
  };
  beforeAll(async () => void (await recordRun(project)));

  test("prints the tree, then the hot sites, the functions that never ran and the misses", async () => {
    const text = (await lines("--profile", ".tickflame")).join("\n");
    expect(text).toContain(
      "functions 5 100.0%\n  reachable functions 4 80.0%\nsend 10 100.0%\n  monomorphic 7 70.0%\n",
    );
    expect(text).toContain("1 send is dynamic only because an import didn't resolve: absent (1).");
    expect(text).toMatch(/50 .* dynamic x\.b hot main\.js:2:26\n +1 .* dynamic x\.a cold main\.js:1:27\n/);
    expect(text).toContain("never ran:\nfunction file\nspare main.js:3\n\n");
    expect(text).toContain("may or may not have run:\nfunction file\nempty main.js:4\n");
    expect(text).toMatch(/judged unreachable:\n.*\n +1 hidden main\.js:4$/);
  });

  test("lists sites, and rows by function", async () => {
    expect(await lines("--sites", "polymorphic", "--top", "2")).toEqual([
      "main.js:1:27 dynamic x.a in cold",
      "main.js:2:26 dynamic x.b in hot",
    ]);
    expect(await lines("--by", "function")).toContain("   2 1 1 50.0% 1 yes spare main.js:3");
  });

  test("warns of a narrowed recording, and of one that the source has moved on from", async () => {
    const edited = makeProject({
      "package.json": '{ "main": "main.js" }',
      "jsconfig.json": '{ "compilerOptions": { "lib": ["es2022"] } }',
      "main.js": "function before() { return 1; } before();",
    });
    await recordRun(edited, ".tickflame", ["--only", "*|before"]);
    edited.write({ "main.js": "function after() { return 1; } after();" });
    expect((await metricsOf(edited, "--profile", ".tickflame")).warnings).toEqual([
      expect.stringMatching(/source has changed.*main\.js\|before/),
      expect.stringContaining("narrowed run"),
    ]);
  });

  test("names a bad flag", async () => {
    const wrongMetric = await project.tickflame(["metrics", "--sites", "slow"]);
    expect(wrongMetric).toMatchObject({ status: 2, stderr: expect.stringMatching(/'slow'.*virtual/) });
    const wrongRun = await project.tickflame(["metrics", "--profile", "nowhere"]);
    expect(wrongRun).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("nowhere") });
  });

  test("the library and the help load the compiler only when metrics are asked for", async () => {
    project.link("tickflame");
    const loaded = "Object.keys(require.cache).some((file) => file.includes('typescript.cjs'))";
    const script = `const { collectMetrics } = require("tickflame"); const before = ${loaded};
      collectMetrics().then(({ counters }) => console.log(before, ${loaded}, counters.send));`;
    expect((await project.node(["-e", script])).stdout).toBe("false true 10\n");
    project.write({ "node_modules/spy.cjs": `process.on("exit", () => console.error(${loaded}));` });
    const help = await project.tickflame(["--help"], { env: { NODE_OPTIONS: "--require ./node_modules/spy.cjs" } });
    expect(help).toMatchObject({ stdout: expect.stringContaining("metrics"), stderr: "false\n" });
  });
});
