import fs from "node:fs";
import { expect, test } from "vitest";
import type { Project } from "../support/project.ts";
import { copyExample, expectRun, expectSurvey, packedCli, packedProject, runCount, succeed } from "./example.ts";

const CALLS = {
  "src/badge.js|renderBadge": 1,
  "src/cart.js|larger": 160_003,
  "src/cart.js|bestSpend": 1,
  "src/cart.js|Cart.add": 6,
  "src/cart.js|Cart.spendVoucher": 1,
  "src/cart.js|Cart.expireAfter": 2,
  "src/cart.js|Cart.expireAfter>new Promise": 2,
};
const SLOW = "src/cart.js|bestSpend";
// Jest would run quick files in band, whatever --maxWorkers says, unless it has a memory limit to keep.
const IN_WORKERS = ["--maxWorkers=2", "--workerIdleMemoryLimit=8GB"];

const jest = (...flags: string[]) => ["node_modules/jest/bin/jest.js", "--cacheDirectory=.jest-cache", ...flags];
const cacheFiles = (project: Project) => fs.readdirSync(project.path(".jest-cache"), { recursive: true }).length;

function coverageOf(project: Project) {
  const files = Object.values<any>(JSON.parse(project.read("coverage/coverage-final.json")));
  return Object.fromEntries(files.map(({ path, s, f, b }) => [path, { s, f, b }]));
}

test("the Babel plugin does both passes, in workers and in band, and a changed list gets past the cache", async () => {
  const project = await copyExample("jest");
  const { stderr } = await succeed(project.node(jest(...IN_WORKERS)));
  const narrowed = expectSurvey(project, CALLS, SLOW);
  expect(stderr.match(/candidates? in \.tickflame/g)).toHaveLength(1);
  expect(runCount(project)).toBe(1);

  await succeed(project.node(jest("--runInBand")));
  expect(project.exists(".tickflame/candidates_subsequent.txt")).toBe(true);
  expect(expectRun(project, "narrowed", narrowed).clock).toBe("exact");

  project.write({ ".tickflame/candidates.txt": "src/cart.js|Cart.add\n" });
  await succeed(project.node(jest("--runInBand", "expiry", "voucher")));
  expectRun(project, "narrowed", { "src/cart.js|Cart.add": 5 });

  // With a warm cache the plugin is never called, and a worker with a timer left running is killed.
  project.write({
    "test/leak.test.js": "test('leaks', () => { require('node:timers').setInterval(Date.now, 1000); });",
  });
  const cached = cacheFiles(project);
  await succeed(project.node(jest(...IN_WORKERS, "expiry", "voucher", "leak")));
  expect(project.read(".tickflame/trace.json")).toContain("Cart.add");
  expectRun(project, "narrowed", { "src/cart.js|Cart.add": 5 });
  expect(cacheFiles(project) - cached).toBeLessThanOrEqual(3);
  expect(runCount(project)).toBe(4);
});

test("a survey stays one when its worker is replaced after each file, and in a teardown that follows", async () => {
  const project = await copyExample("jest");
  project.write({ "src/teardown.js": "export default function tearDown() { return 1; }" });
  await succeed(
    project.node(jest("--maxWorkers=1", "--workerIdleMemoryLimit=1MB", "--globalTeardown=./src/teardown.js")),
  );
  expectSurvey(project, { ...CALLS, "src/teardown.js|tearDown": 1 }, SLOW);
  expect(runCount(project)).toBe(1);
});

test("tickflame run needs no config, and leaves coverage as it was", async () => {
  const project = await copyExample("jest");
  project.write({ "babel.config.json": '{ "presets": [["@babel/preset-env", { "targets": { "node": "20" } }]] }' });
  await succeed(project.node(jest("--coverage", "--runInBand")));
  const coverage = coverageOf(project);
  expect(Object.keys(coverage)).toHaveLength(3);
  expect(project.exists(".tickflame")).toBe(false);

  await packedCli(project, ["run", "--", "node", ...jest("--coverage", ...IN_WORKERS)]);
  const narrowed = expectSurvey(project, CALLS, SLOW);
  expect(coverageOf(project)).toEqual(coverage);
  await packedCli(project, ["run", "--candidates", ".tickflame/candidates.txt", "--", "node", ...jest("--runInBand")]);
  expectRun(project, "narrowed", narrowed);
  expect(runCount(project)).toBe(2);
});

test("tickflame run follows another transformer's source map, under automock and coverage", async () => {
  const project = await packedProject(
    {
      "package.json": JSON.stringify({ jest: { automock: true, transform: { "\\.ts$": "./compile.cjs" } } }),
      "compile.cjs": `exports.process = (code, sourcefile) =>
        require("esbuild").transformSync(code, { loader: "ts", format: "cjs", sourcemap: true, sourcefile });`,
      "src/sum.ts": "type N = number;\n\nexport function sum(a: N, b: N): N {\n  return a + b;\n}\n",
      "sum.test.ts": `const { sum } = jest.requireActual("./src/sum");
        test("sums", () => expect(sum(sum(1, 2), 3)).toMatchInlineSnapshot());`,
    },
    ["jest", "esbuild"],
  );
  await packedCli(project, ["run", "--", "node", ...jest("--ci=false", "--coverage")]);
  const { functions } = expectRun(project, "survey", { "src/sum.ts|sum": 2 });
  expect(functions.find(({ name }) => name === "sum")?.line).toBe(3);
  // Jest finds the place to write to by its column.
  expect(project.read("sum.test.ts")).toContain("toMatchInlineSnapshot(`6`)");
});

test("with a transformer that has no map, coverage adds no function and moves no line", async () => {
  const project = await packedProject(
    {
      "package.json": JSON.stringify({ jest: { transform: { "\\.js$": "./compile.cjs" } } }),
      "compile.cjs": `exports.process = (code) => ({ code: "\\n\\n" + code });`,
      "src/sum.js": "\nexports.sum = function sum(...all) {\n  return all.reduce((a, b) => a + b);\n};\n",
      "sum.test.js": `test("sums", () => expect(require("./src/sum").sum(1, 2, 3)).toBe(6));`,
    },
    ["jest"],
  );
  await packedCli(project, ["run", "--include", "src", "--", "node", ...jest("--coverage")]);
  const { functions } = expectRun(project, "survey", { "src/sum.js|sum": 1, "src/sum.js|sum>all.reduce": 2 });
  expect(functions.map(({ line }) => line)).toEqual([2, 3]);
});
