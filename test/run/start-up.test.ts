import fs from "node:fs";
import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { tsxCli } from "../support/node.ts";
import { makeProject, repo } from "../support/project.ts";
import { buildProject } from "../support/record.ts";
import { BY_SAMPLES, sum } from "../support/timing.ts";

/** Prints what it really took, so that no test needs a quiet machine. */
const spin = (file: string, ms: number) => `{
  const start = performance.now(); let now; while ((now = performance.now()) < start + ${ms});
  process.getBuiltinModule("node:fs").writeSync(1, JSON.stringify([${JSON.stringify(file)}, now - start]) + "\\n"); }\n`;
/** Slow to compile, and nothing to run. */
const bulk = (count: number) =>
  `function unused(a, b) {${"if (a > b) { a = [a, { b: b + 1 }, 'text'].length; }\n".repeat(count)}}\n`;

/** A busy machine holds a sample back by a few of its time slices. Each planted time is well over twice this. */
const SLACK_MS = 45;

function expectNear(ms: number | null | undefined, trueMs: number, what: string, slackMs = SLACK_MS) {
  expect(Math.abs((ms ?? NaN) - trueMs), `${what}: ${ms} against ${trueMs}`).toBeLessThan(slackMs + trueMs / 10);
}

function read(profile: Profile, stdout: string) {
  const planted: Record<string, number> = {};
  for (const line of stdout.trim().split("\n")) {
    const [file, ms] = JSON.parse(line);
    planted[file] = (planted[file] ?? 0) + ms;
  }
  const modules = Object.fromEntries(profile.modules!.map((row) => [row.file, row]));
  const importers = Object.fromEntries(profile.modules!.map((row) => [row.file, row.importer]));
  function expectPlanted() {
    for (const [file, { selfMs, loadingMs }] of Object.entries(modules))
      expectNear(selfMs - (loadingMs ?? 0), planted[file] ?? 0, file);
    for (const row of profile.modules!) {
      const imported = profile.modules!.filter(({ importer }) => importer === row.file);
      expect(row.totalMs).toBeCloseTo(row.selfMs + sum(imported.map(({ totalMs }) => totalMs)), 3);
    }
  }
  return { profile, planted, modules, importers, expectPlanted };
}

async function start(files: Record<string, string>, command = ["node", Object.keys(files)[0]], flags: string[] = []) {
  const project = makeProject(files);
  const { status, stdout, stderr } = await project.tickflame(["run", ...flags, "--", ...command]);
  expect(status, stderr).toBe(0);
  return read(checkRecording(project.path(".tickflame")), stdout);
}

describe("top-level time and importers", BY_SAMPLES, () => {
  test.for([[[]], [["--clock", "sample"]]])("of CommonJS, with %j", async ([flags]) => {
    const { modules, importers, expectPlanted } = await start(
      {
        "main.cjs": `const { later } = require("./a.cjs"); require("./b.cjs"); require.resolve("./never.cjs");
          require.resolve("./never.json"); require.resolve("./lazy.cjs");
          try { require("./throws.cjs"); } catch {} try { require("./missing.cjs"); } catch {}
          ${spin("main.cjs", 120)} setTimeout(() => { later(); ${spin("no file", 150)} });`,
        "a.cjs": `exports.later = function later() { require("./lazy.cjs"); require("./last.json"); };
          require("./b.cjs"); function work() { ${spin("a.cjs", 150)} } work();`,
        "b.cjs": `#!/usr/bin/env node\nrequire("./a.cjs"); require("dep"); require("./data.json");`,
        "lazy.cjs": spin("lazy.cjs", 130),
        "throws.cjs": `${spin("throws.cjs", 120)} throw new Error("on purpose");`,
        "never.cjs": "",
        "never.json": "1",
        "data.json": "1",
        "last.json": "1",
        "node_modules/dep/index.js": `\ufeff${spin("node_modules/dep/index.js", 200)}`,
      },
      undefined,
      flags,
    );
    expect(importers).toEqual({
      "main.cjs": null,
      "a.cjs": "main.cjs",
      "b.cjs": "a.cjs",
      "lazy.cjs": "a.cjs",
      "last.json": "a.cjs",
      "throws.cjs": "main.cjs",
      "data.json": "b.cjs",
      "node_modules/dep/index.js": "b.cjs",
    });
    expect(modules["node_modules/dep/index.js"].package).toBe("dep");
    expectPlanted();
  });

  test("of ES modules", async () => {
    const { importers, expectPlanted } = await start({
      "main.mjs": `import "./a.mjs"; import "node:http"; const never = () => import("./b%20c.mjs");
        ${spin("main.mjs", 120)} setTimeout(() => import("./late.mjs?query"));`,
      "a.mjs": `import{x}from"./b%20c.mjs"; await new Promise((done) => setTimeout(done, 150)); ${spin("a.mjs", 150)}`,
      "b c.mjs": `import "./a.mjs"; export * from "dep/part"; import "./old.cjs"; export const x = 1;
        import data from "./data.json" with { type: "json" };`,
      "old.cjs": `require("./required.mjs"); ${spin("old.cjs", 130)}`,
      "required.mjs": `import "./deep.mjs"; ${spin("required.mjs", 120)}`,
      "deep.mjs": spin("deep.mjs", 140),
      "late.mjs": spin("late.mjs", 160),
      "data.json": "1",
      "node_modules/dep/package.json": JSON.stringify({
        type: "module",
        exports: { "./part": "./lib/p.js" },
        imports: { "#inner": "./lib/inner.js" },
      }),
      "node_modules/dep/lib/p.js": `import "#inner";`,
      "node_modules/dep/lib/inner.js": spin("node_modules/dep/lib/inner.js", 200),
    });
    expect(importers).toEqual({
      "main.mjs": null,
      "a.mjs": "main.mjs",
      "b c.mjs": "a.mjs",
      "old.cjs": "b c.mjs",
      "data.json": "b c.mjs",
      "required.mjs": "old.cjs",
      "deep.mjs": "required.mjs",
      "late.mjs": "main.mjs",
      "node_modules/dep/lib/p.js": "b c.mjs",
      "node_modules/dep/lib/inner.js": "node_modules/dep/lib/p.js",
    });
    expectPlanted();
  });

  test.for([
    ["a lone file", "module", ["main.ts"]],
    ["a lone file", "commonjs", ["main.ts"]],
    ["tsx", "module", ["node", tsxCli, "main.ts"]],
    ["tsx", "commonjs", ["node", tsxCli, "main.ts"]],
  ] as const)("of TypeScript, as %s of type %s", async ([, type, command]) => {
    const { modules, planted } = await start(
      {
        "package.json": JSON.stringify({ type }),
        "main.ts": `import { a } from "./a"; ${spin("main.ts", 120)} export const b: number = a;`,
        "a.ts": `export const a: number = 1; ${spin("a.ts", 250)}`,
      },
      [...command],
    );
    expect(modules["a.ts"].importer).toBe("main.ts");
    for (const file in planted) expectNear(modules[file].selfMs - modules[file].loadingMs!, planted[file], file);
  });

  test("in a worker and a child, summed by file", async () => {
    const { importers, modules, planted } = await start({
      "main.cjs": `require("./shared.cjs");
        setTimeout(() => new (require("node:worker_threads").Worker)("./worker.mjs").on("exit", () =>
          require("node:child_process").fork("./child.cjs")));`,
      "shared.cjs": spin("shared.cjs", 120),
      "worker.mjs": `import "./shared.cjs"; ${spin("worker.mjs", 150)}`,
      "child.cjs": `require("./shared.cjs"); ${spin("child.cjs", 180)}`,
    });
    expect(importers).toEqual({ "main.cjs": null, "shared.cjs": "main.cjs", "worker.mjs": null, "child.cjs": null });
    for (const file in planted) expectNear(modules[file].selfMs, planted[file], file);
  });

  test("with the collections and the deep recursion that the code causes", async () => {
    const timed = (file: string, code: string) =>
      `const start = performance.now(); ${code}; console.log(JSON.stringify(["${file}", performance.now() - start]));`;
    const { expectPlanted } = await start({
      "main.cjs": `require("gc"); require("deep");`,
      "node_modules/gc.js": timed(
        "node_modules/gc.js",
        "const kept = []; while (performance.now() < start + 300) for (let i = 0; i < 1e4; i++) kept.push({ i })",
      ),
      "node_modules/deep.js": `${spin("node_modules/deep.js", 30)}
        (function down(n) { if (n > 0) down(n - 1); else ${spin("node_modules/deep.js", 200)} })(400);`,
    });
    expectPlanted();
  });
});

test("text that only looks like an import makes no file an importer", async () => {
  const { importers } = await start({
    "main.cjs": `require("./talks.cjs"); require("./imports.cjs"); console.log('["none", 0]');`,
    "talks.cjs": `/** @typedef {import("dep").Type} Type */\n// import dep from "dep";\nexports.text = "split from '.'";`,
    "imports.cjs": `import("dep");`,
    "node_modules/dep/package.json": '{ "type": "module", "exports": "./index.js" }',
    "node_modules/dep/index.js": "",
  });
  expect(importers["node_modules/dep/index.js"]).toBe("imports.cjs");
});

test("an addon has a row", async () => {
  const [addon] = fs.readdirSync(path.join(repo, "node_modules/@rollup")).flatMap((name) => {
    const folder = path.join(repo, "node_modules/@rollup", name);
    return fs
      .readdirSync(folder)
      .filter((file) => file.endsWith(".node") && !file.includes("musl"))
      .map((file) => path.join(folder, file));
  });
  const { modules } = await start({ "main.cjs": `require(${JSON.stringify(addon)}); console.log('["none", 0]');` });
  const rows = Object.values(modules).filter(({ file }) => file.endsWith(".node"));
  expect(rows).toMatchObject([{ importer: "main.cjs", loadingMs: expect.any(Number) }]);
});

describe("loading time", BY_SAMPLES, () => {
  const timed = (file: string, load: string) =>
    `{ const start = performance.now(); ${load}; console.log(JSON.stringify(["${file}", performance.now() - start])); }`;

  test("goes to the file that is required, whoever compiles it", async () => {
    const files = ["node_modules/big.js", "big.json", "node_modules/big.mjs", "slow.lang"];
    const { modules, planted } = await start({
      "main.cjs": `require.extensions[".lang"] = (module, file) => { ${spin("the compiler", 150)} module._compile("", file); };
        ${files.map((file) => timed(file, `require("./${file}")`)).join("\n")}`,
      "node_modules/big.js": bulk(150_000),
      "node_modules/big.mjs": bulk(150_000),
      "big.json": JSON.stringify(Array.from({ length: 400_000 }, (_, id) => ({ id, name: `n${id}` }))),
      "slow.lang": "",
    });
    for (const file of files) expectNear(modules[file].loadingMs, planted[file], file, planted[file] / 4);
    expect(modules["main.cjs"].selfMs).toBeLessThan(sum(files.map((file) => planted[file])) / 5);
  });

  test("is shared by size among ES modules that load together", async () => {
    const { modules, profile } = await start({
      "main.mjs": `import "./node_modules/big.mjs"; import "./node_modules/small.mjs"; import "./node_modules/big.cjs";
        console.log('["none", 0]');`,
      "node_modules/big.mjs": bulk(200_000),
      "node_modules/small.mjs": "",
      "node_modules/big.cjs": bulk(100_000),
    });
    const { loadingMs } = profile.breakdown!;
    expect(modules["node_modules/big.mjs"].loadingMs).toBeGreaterThan(loadingMs / 5);
    expect(modules["node_modules/big.cjs"].loadingMs).toBeGreaterThan(loadingMs / 8);
    expect(modules["node_modules/small.mjs"].selfMs + modules["main.mjs"].selfMs).toBeLessThan(loadingMs / 5);
    expect(modules["main.mjs"].totalMs).toBeGreaterThan(0.8 * loadingMs);
  });

  test.for(["cjs", "mjs"])("leaves out the instrumenting of a .%s file", async (extension) => {
    const { modules, profile } = await start({
      [`main.${extension}`]: `${extension === "cjs" ? "require" : "await import"}("./own.${extension}");
        console.log('["none", 0]');`,
      [`own.${extension}`]: bulk(10_000),
    });
    expect(modules[`main.${extension}`].totalMs).toBeLessThan(profile.breakdown!.tickflameMs / 3);
  });
});

test("a build with no loader has top-level times, and says that it has no more", async () => {
  const project = await buildProject({
    "main.cjs": `function main() { require("./a.cjs"); } main(); ${spin("build/main.cjs", 120)}`,
    "a.cjs": spin("build/a.cjs", 200),
  });
  const { stdout } = await project.node(["build/main.cjs"], { env: { TICKFLAME_SAMPLER: "1" } });
  const { modules, importers, planted } = read(checkRecording(project.path(".tickflame")), stdout);
  expect(importers).toEqual({ "build/main.cjs": null, "build/a.cjs": "build/main.cjs" });
  for (const file in planted) {
    expect(modules[file].loadingMs).toBeNull();
    expectNear(modules[file].selfMs, planted[file], file);
  }
  expectNear(modules["build/main.cjs"].totalMs, sum(Object.values(planted)), "the total");
});

// Otherwise all of a long start-up would be saved in one pause, just as the program's first timers are due.
test("samples are saved between two files as they load, with no turn of the loop", async () => {
  const project = makeProject({
    "slow.cjs": `function wait() ${spin("slow.cjs", 300)} wait();`,
    "main.cjs": `require("./slow.cjs"); require("node:child_process").execSync("kill -9 " + process.pid);`,
  });
  const { stdout } = await project.tickflame(["run", "main.cjs"]);
  const { modules } = checkRecording(project.path(".tickflame"));
  const slow = modules!.find(({ file }) => file === "slow.cjs");
  expectNear(slow && slow.selfMs - (slow.loadingMs ?? 0), JSON.parse(stdout)[1], "slow.cjs");
});
