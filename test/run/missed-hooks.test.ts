// Each tool is real, and is changed as a later release or another library might change it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { makeProject, nodeBinary, type Project, repo } from "../support/project.ts";
import { callsIn } from "../support/record.ts";

const NOTHING = /No function was recorded.*/;
const isNode20 = execFileSync(nodeBinary, ["-v"]).includes("v20.");

async function run(project: Project, ...args: string[]) {
  const result = await project.tickflame(["run", "--include", "src", "--", "node", ...args]);
  expect(result.status, result.stderr).toBe(0);
  // Whether Babel's deep stacks are sampled often enough for a warning is chance.
  return {
    ...result,
    warnings: result.stderr.split("\n").filter((line) => /^tickflame: warning(?!: V8 kept only)/.test(line)),
  };
}

describe("Vitest", () => {
  const FILES = {
    "src/sum.mjs": "export function sum(a, b) { return a + b; }",
    "sum.test.mjs": `import { test } from "vitest"; import { sum } from "./src/sum.mjs"; test("sum", () => { sum(1, 2); });`,
  };

  /** With Vite in a folder of another name, as a fork of it would be. */
  function withUnknownVite() {
    const project = makeProject(FILES);
    const installed = path.join(repo, "node_modules");
    project.link("tickflame", ...fs.readdirSync(installed).filter((name) => !/^(?:\.|vite$|vitest$)/.test(name)));
    fs.cpSync(path.join(installed, "vitest"), project.path("node_modules/vitest"), { recursive: true });
    fs.cpSync(path.join(installed, "vite"), project.path("node_modules/fork"), { recursive: true });
    fs.symlinkSync(project.path("node_modules/fork"), project.path("node_modules/vite"), "junction");
    return project;
  }

  test.for(["forks", "threads"])("that got no plugin names the documented way, which works, in %s", async (pool) => {
    const project = withUnknownVite();
    const vitest = ["node_modules/vitest/vitest.mjs", "run", `--pool=${pool}`];
    const missed = await run(project, ...vitest);
    expect(missed.warnings).toEqual([expect.stringMatching(/could not add its plugin to Vitest.*"tickflame\/vite"/)]);
    expect(NOTHING.exec(missed.stderr)?.[0]).toContain('"tickflame/vite"');

    project.write({ "vitest.config.mjs": `import t from "tickflame/vite"; export default { plugins: [t()] };` });
    expect((await run(project, ...vitest)).warnings).toEqual([]);
    expect(callsIn(project)).toEqual({ "src/sum.mjs|sum": 1 });
  });

  test("that runs no test gets no warning, and no advice to include Vitest itself", async () => {
    const project = makeProject({ "src/sum.mjs": FILES["src/sum.mjs"] });
    project.link("vitest");
    const { warnings, stderr } = await run(project, "node_modules/vitest/vitest.mjs", "run", "--passWithNoTests");
    expect(warnings).toEqual([]);
    expect(NOTHING.exec(stderr)?.[0]).toContain("Check that it found tests");
  });
});

describe("Jest", () => {
  /** Runs `change` on a package's exports after its own code, and before tickflame sees them. */
  async function runChanged(name: string, change: string, config = {}) {
    const project = makeProject({
      "package.json": JSON.stringify({ jest: config }),
      "src/sum.js": "exports.sum = function sum(a, b) { return a + b; };",
      "sum.test.js": `test("sum", () => expect(require("./src/sum").sum(1, 2)).toBe(3));`,
      "change.cjs": `const { prototype } = require("node:module");
        const compile = prototype._compile;
        prototype._compile = function (source, file, ...rest) {
          const isIt = file.endsWith(${JSON.stringify(path.join("node_modules", name, "build/index.js"))});
          return compile.call(this, isIt ? source + ${JSON.stringify(`\n;${change}`)} : source, file, ...rest);
        };`,
    });
    project.link("jest");
    const jest = ["node_modules/jest/bin/jest.js", "--runInBand", "--cacheDirectory=.jest-cache"];
    return { project, ...(await run(project, "--require", "./change.cjs", ...jest)) };
  }

  test("with a babel-jest that can't be adapted is recorded after Babel", async () => {
    const { project, warnings } = await runChanged("babel-jest", "Object.freeze(module.exports.default);");
    expect(warnings).toEqual([expect.stringMatching(/hook into babel-jest.*"tickflame\/babel"/)]);
    expect(Object.values(callsIn(project))).toEqual([1]);
  });

  test.for([
    [
      "has its factory under another name",
      `const real = module.exports;
       module.exports = { ...real, __esModule: true, createScriptTransformer: undefined };
       process.nextTick(() => (module.exports.createScriptTransformer = real.createScriptTransformer));`,
    ],
    [
      "makes transformers that take no new method",
      `const real = module.exports;
       module.exports = { ...real, __esModule: true,
         createScriptTransformer: async (...args) => Object.seal(await real.createScriptTransformer(...args)) };`,
    ],
  ])("with a @jest/transform that %s still runs", async ([, change]) => {
    const { warnings, stderr } = await runChanged("@jest/transform", change, { transform: {} });
    expect(warnings).toEqual([expect.stringMatching(/hook into @jest\/transform.*"tickflame\/babel"/)]);
    expect(NOTHING.exec(stderr)?.[0]).toContain('"tickflame/babel"');
  });

  test("with a runtime whose teardown can't be replaced is still recorded", async () => {
    const { project, warnings } = await runChanged("jest-runtime", "Object.freeze(module.exports.default.prototype);");
    expect(warnings).toEqual([expect.stringMatching(/hook into jest-runtime.*--runInBand/)]);
    expect(Object.values(callsIn(project))).toEqual([1]);
  });
});

test("tsx that reads through another library's wrapper is recorded from its output, with a warning", async () => {
  const project = makeProject({
    "src/sum.ts": "export function sum(a: number, b: number) { return a + b; }",
    "plain.cjs": `console.log(require("./src/sum.ts").sum(1, 2));`,
    "wrapping.cjs": `const fs = require("node:fs"), read = fs.readFileSync;
      fs.readFileSync = (...args) => read(...args);
      require("./plain.cjs");`,
  });
  project.link("tsx");
  expect((await run(project, "--require", "tsx/cjs", "plain.cjs")).warnings).toEqual([]);
  const { stdout, warnings } = await run(project, "--require", "tsx/cjs", "wrapping.cjs");
  expect(stdout).toBe("3\n");
  expect(warnings).toEqual([expect.stringMatching(/did not see tsx read.*tickflame run -- FILE\.ts/)]);
  expect(callsIn(project)).toMatchObject({ "src/sum.ts|sum": 1 });
});

test("an import that isn't resolved to its real path, after fs.promises.readFile was wrapped, is recorded or named", async () => {
  const project = makeProject({
    "src/sum.mjs": "export function sum(a, b) { return a + b; }",
    "main.mjs": `import fs from "node:fs";
      const read = fs.promises.readFile;
      fs.promises.readFile = (...args) => read(...args);
      console.log((await import("./src/sum.mjs")).sum(1, 2));`,
  });
  const { stdout, stderr, warnings } = await run(project, "--preserve-symlinks", "main.mjs");
  expect(stdout).toBe("3\n");
  if (isNode20 || warnings.length > 0) {
    expect(warnings).toEqual([
      expect.stringMatching(/src\/sum\.mjs.*wrapped fs\.promises\.readFile.*tickflame instrument/),
    ]);
    expect(NOTHING.exec(stderr)?.[0]).toContain("tickflame instrument");
  } else {
    expect(callsIn(project)).toEqual({ "src/sum.mjs|sum": 1 });
  }
});

test.runIf(isNode20)("a hooks thread that Node refuses leaves the program running, with a way out", async () => {
  const project = makeProject({ "main.mjs": `console.log("ran");` });
  project.link("tickflame");
  const withoutWorkers = ["--experimental-permission", "--allow-fs-read=*", "--allow-fs-write=*"];
  const { stdout, stderr } = await project.node([...withoutWorkers, "--import", "tickflame/register", "main.mjs"]);
  expect(stdout).toBe("ran\n");
  expect(stderr).toMatch(/Node refused the hooks.*tickflame instrument/);
});
