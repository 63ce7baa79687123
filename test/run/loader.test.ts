import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, nodeBinary, repo } from "../support/project.ts";
import { stripsTypes, tsxCli } from "../support/node.ts";
import { callsIn, recordingOf, recordRun } from "../support/record.ts";

const MIXED = {
  "main.mjs": `import { fromCommonJs, hasRealRequire } from "./lib dir/index.cjs";
    import { dependency } from "dependency";
    const { late } = await import("./late.js?query");
    function main() { return [fromCommonJs(), late(), late(), dependency(), hasRealRequire].join(); }
    console.log(main());`,
  "lib dir/index.cjs": `module.exports = require("./lib.cjs");`,
  "lib dir/lib.cjs": `const { required } = require("./required.mjs");
    exports.hasRealRequire = Boolean(require.cache && require.extensions);
    exports.fromCommonJs = function fromCommonJs() { return required() + 1; };`,
  "lib dir/required.mjs": `import { deep } from "./deep.mjs"; export function required() { return deep() + 1; }`,
  "lib dir/deep.mjs": "export function deep() { return 1 + 0; }",
  "late.js": "export function late() { return 2 + 2; }",
  "node_modules/dependency/index.js": "exports.dependency = function dependency() { return 2 + 3; };",
};
const MIXED_CALLS = {
  "main.mjs|main": 1,
  "lib dir/lib.cjs|fromCommonJs": 1,
  "lib dir/required.mjs|required": 1,
  "lib dir/deep.mjs|deep": 1,
  "late.js|late": 2,
};

const TYPED = {
  "cart.ts": `export interface Item { price: number }
    export class Cart {
      items: Item[] = [{ price: 1 }, { price: 2 }];
      total(): number {
        return this.items.reduce((sum: number, item: Item): number => sum + item.price, 0);
      }
    }`,
  "legacy.cts": "function old(n: number): number { return n + 1; }\nmodule.exports = { old };",
  "app.ts": `import { Cart } from "./cart.ts";
    import legacy from "./legacy.cts";
    function main(): void {
      console.log(legacy.old(new Cart().total()), /app\\.ts:(\\d+)/.exec(new Error().stack!)![1]);
    }
    main();`,
};
const TYPED_CALLS = {
  "app.ts|main": 1,
  "cart.ts|Cart.total": 1,
  "cart.ts|Cart.total>this.items.reduce": 2,
  "legacy.cts|old": 1,
};

describe("JavaScript", () => {
  test("ES modules, CommonJS, require(esm) and its imports, but not node_modules", async () => {
    const project = makeProject(MIXED);
    expect(await project.tickflame(["run", "--", "node", "main.mjs"])).toMatchObject({ stdout: "3,4,4,5,true\n" });
    expect(callsIn(project)).toEqual(MIXED_CALLS);
  });

  test("an include that names a dependency, and a lone script", async () => {
    const project = makeProject(MIXED);
    await project.tickflame(["run", "--include", "node_modules/dependency", "main.mjs"]);
    expect(callsIn(project)).toEqual({ "node_modules/dependency/index.js|dependency": 1 });
  });

  test("--require tickflame/register", async () => {
    const project = makeProject(MIXED);
    project.link("tickflame");
    const result = await project.node(["--require", "tickflame/register", "main.mjs"]);
    expect(result).toMatchObject({ stdout: "3,4,4,5,true\n", stderr: expect.stringContaining("trace.json") });
    expect(callsIn(project)).toEqual(MIXED_CALLS);
  });

  test("--import tickflame/register, with options from the environment", async () => {
    const project = makeProject(MIXED);
    project.link("tickflame");
    const env = { TICKFLAME_OUT: "out", TICKFLAME_EXCLUDE: '["**/deep.mjs", "late.js"]', TICKFLAME_COUNT: "1" };
    await project.node(["--import", "tickflame/register", "main.mjs"], { env });
    const { "lib dir/deep.mjs|deep": _deep, "late.js|late": _late, ...rest } = MIXED_CALLS;
    expect(callsIn(project, "out")).toEqual(rest);
    expect(checkRecording(project.path("out")).mode).toBe("count");

    const bad = await project.node(["--import", "tickflame/register", "main.mjs"], { env: { TICKFLAME_CLOCK: "sun" } });
    expect(bad).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/TICKFLAME_CLOCK takes .*"sun"/),
    });
  });

  test("a program that reads its own source gets it as written", async () => {
    const source = `import fs from "node:fs";
      const url = new URL(import.meta.url);
      async function read() { return [await fs.promises.readFile(url), fs.readFileSync(url)].join(""); }
      process.stdout.write(await read());`;
    const project = makeProject({ "main.mjs": source });
    expect((await project.tickflame(["run", "main.mjs"])).stdout).toBe(source + source);
    expect(callsIn(project)).toEqual({ "main.mjs|read": 1 });
  });

  test("the program's own hooks get its files as written, and their output is instrumented", async () => {
    const project = makeProject({
      "setup.mjs": `import { register } from "node:module"; register("./hooks.mjs", import.meta.url);
        import { createRequire } from "node:module";
        const { extensions } = createRequire(import.meta.url);
        extensions[".fn"] = (module, filename) => {
          const compile = module._compile;
          module._compile = (text) => compile.call(module, text.replace(/^fn/, "module.exports = function"), filename);
          extensions[".js"](module, filename);
        };`,
      "hooks.mjs": `export async function load(url, context, next) {
        const loaded = await next(url, context);
        return url.endsWith("odd.mjs") ? { ...loaded, source: String(loaded.source).replace(/^fn/, "export function") } : loaded;
      }`,
      "odd.mjs": "fn imported() { return 1 + 1; }",
      "odd.fn": "fn required() { return 1 + 2; }",
      "bridge.cjs": `module.exports = require("./odd.fn");`,
      "main.mjs": `import { imported } from "./odd.mjs"; import required from "./bridge.cjs"; console.log(imported(), required());`,
    });
    const result = await project.tickflame([
      "run",
      "--exclude",
      "setup.mjs",
      "node",
      "--import",
      "./setup.mjs",
      "main.mjs",
    ]);
    expect(result.stdout).toBe("2 3\n");
    expect(result.stderr).not.toContain("warning:");
    expect(callsIn(project)).toEqual({ "odd.mjs|imported": 1, "odd.fn|required": 1 });
  });

  test("tickflame/runtime resolves where tickflame isn't installed", async () => {
    const project = makeProject({
      "main.mjs": `import { mark } from "tickflame/runtime"; import "./other.cjs"; (function main() { mark("imported"); })();`,
      "other.cjs": `(function other() { require("tickflame/runtime").mark("required"); })();`,
    });
    await project.tickflame(["run", "main.mjs"]);
    const { marks } = checkRecording(project.path(".tickflame")).threads[0].readTimeline();
    expect(marks.map(({ name }) => name)).toEqual(["required", "imported"]);
  });

  test("stack traces keep their places under --enable-source-maps", async () => {
    const project = makeProject({
      "main.mjs": `import { call } from "./lib.cjs";\nfunction fail() { return new Error().stack; }\nconsole.log(call(fail).match(/\\w+\\.[cm]js:\\d+:\\d+/g).slice(0, 3));`,
      "lib.cjs": "exports.call = (fn) => fn();",
    });
    const args = ["--enable-source-maps", "main.mjs"];
    expect((await project.tickflame(["run", "node", ...args])).stdout).toBe((await project.node(args)).stdout);
    expect(callsIn(project)["main.mjs|fail"]).toBe(1);
  });

  test("a file that cannot be transformed runs as it is, with one warning", async () => {
    const project = makeProject({
      "main.cjs": `(function main() { console.log(require("./native.cjs")); })();`,
      "native.cjs": "module.exports = %IsSmi(1);",
    });
    const { stdout, stderr } = await project.tickflame(["run", "node", "--allow-natives-syntax", "main.cjs"]);
    expect(stdout).toBe("true\n");
    expect(stderr.match(/warning: native\.cjs:1:18: .* runs as it is/g)).toHaveLength(1);
    expect(Object.values(callsIn(project))).toEqual([1]);
  });

  test("rewriting a file isn't charged to the function that requires it", async () => {
    const project = makeProject({
      "main.js": `function load() { require("./big.js"); }
        const start = performance.now(); load(); console.log(performance.now() - start);`,
      "big.js": Array.from({ length: 5000 }, (_, index) => `function f${index}(x) { return g(x); }`).join("\n"),
    });
    const { stdout } = await project.tickflame(["run", "main.js"]);
    // Node's own part, reading and compiling, is the caller's, and is far less.
    expect(recordingOf(project).fn("load").totalMs).toBeLessThan(Number(stdout) / 2);
  });

  test("an instrumented build is left alone", async () => {
    const project = makeProject({ "src/main.mjs": "function work() { return 1 + 1; } work(); work();" });
    await project.tickflame(["instrument", "src", "--out", "build"]);
    await project.tickflame(["run", "build/main.mjs"]);
    expect(callsIn(project)).toEqual({ "src/main.mjs|work": 2 });
  });
});

describe("TypeScript", () => {
  test.for([
    ["module", [tsxCli]],
    ["commonjs", [tsxCli]],
    ["module", ["--import", "tsx", "--import", "tickflame/register"]],
  ] as const)("through tsx, in a %s package: %j", async ([type, args]) => {
    const project = makeProject({ ...TYPED, "package.json": JSON.stringify({ type }) });
    project.link("tsx", "tickflame");
    const command = [...args, "app.ts"];
    const result = await (args[0] === tsxCli ? project.tickflame(["run", "node", ...command]) : project.node(command));
    expect(result.stdout).toBe("4 4\n");
    expect(callsIn(project)).toEqual(TYPED_CALLS);
    // The sampler also sees tsx's own process, and esbuild's worker.
    expect(checkRecording(project.path(".tickflame")).threads.filter(({ paths }) => paths.length > 1)).toHaveLength(1);
  });

  test("through Node's type stripping, or tickflame's compiler where Node has none", async () => {
    const project = makeProject({ ...TYPED, "package.json": '{ "type": "module" }' });
    expect((await project.tickflame(["run", "node", "app.ts"])).stdout).toBe("4 4\n");
    expect(callsIn(project)).toEqual(TYPED_CALLS);
  });

  test.runIf(stripsTypes)("required through Node's type stripping", async () => {
    const project = makeProject({ ...TYPED, "main.cjs": `require("./app.ts");` });
    expect((await project.tickflame(["run", "node", "main.cjs"])).stdout).toBe("4 4\n");
    expect(callsIn(project)).toEqual(TYPED_CALLS);
  });

  test.for([
    ["module", "main();"],
    [undefined, "main();"],
    [undefined, "await main();"],
  ])("a lone file, as tsx would run it: type %s, %s", async ([type, start]) => {
    const project = makeProject({
      "package.json": JSON.stringify({ type }),
      "tsconfig.json": `{ "compilerOptions": { "experimentalDecorators": true, "paths": { "@/*": ["./src/*"] } } }`,
      "src/colors/index.ts": "export enum Color { Red = 1, Green }",
      "src/shape.ts": `function tagged(target: any) { target.tag = "tag"; }
        @tagged export default class Shape {
          constructor(private side: number) { this.side++; }
          area(): number { return this.side ** 2; }
        }`,
      "src/old.cts": "export const hasCache = Boolean(require.cache);",
      "src/data.json": '{ "size": 2 }',
      "src/app.ts": `import { Color } from "./colors";
        import Shape from "@/shape";
        import { hasCache } from "./old.cjs";
        import { size } from "./data.json";
        async function main() {
          const { Color: again } = await import("./colors/index.js");
          const place = /app\\.ts:\\d+:\\d+/.exec(new Error().stack!)![0];
          console.log(Color.Green, new Shape(size).area(), (Shape as any).tag, hasCache, again === Color, place);
          console.log(import.meta.url.endsWith("src/app.ts"), process.argv.slice(2));
        }
        ${start}`,
    });
    const { stdout } = await project.tickflame(["run", "--", "src/app.ts", "--flag"]);
    expect(stdout).toBe("2 9 tag true true app.ts:7:48\ntrue [ '--flag' ]\n");
    expect(callsIn(project)).toEqual({
      "src/app.ts|main": 1,
      "src/shape.ts|tagged": 1,
      "src/shape.ts|Shape.constructor": 1,
      "src/shape.ts|Shape.area": 1,
    });
  });
});

test("a syntax error in a lone TypeScript file is shown with its place", async () => {
  const { status, stderr } = await makeProject({ "app.ts": "const a: = 1;" }).tickflame(["run", "app.ts"]);
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/SyntaxError: app\.ts:1:10: [^]*app\.ts has a syntax error/),
  ]);
});

describe("processes and threads", () => {
  const WORK = "exports.work = function work(times) { if (times > 1) work(times - 1); };";

  test("workers, fork, spawn, exec and cluster join the run, also with an environment of their own", async () => {
    const project = makeProject({
      "work.cjs": WORK,
      "child.mjs": `import { work } from "./work.cjs"; work(Number(process.argv.at(-1)));`,
      "main.cjs": `const { exec, execFile, execFileSync, execSync, fork, spawn, spawnSync } = require("node:child_process");
        const cluster = require("node:cluster");
        const { Worker } = require("node:worker_threads");
        const child = require.resolve("./child.mjs");
        if (cluster.isPrimary) {
          new Worker(child, { argv: [1] });
          new Worker(child, { argv: [2], execArgv: [], env: { OWN: "1" } });
          fork(child, [4], { cwd: "/" });
          spawn(process.execPath, [child, 8], { env: {} });
          spawnSync(process.execPath, [child, 16], { env: {} });
          execSync("node child.mjs 32", { env: { ...process.env, OWN: "1" } });
          exec("node child.mjs 128", { env: { ...process.env, NODE_OPTIONS: "--no-warnings" } });
          execFile(process.execPath, [child, 256], { env: {} });
          execFileSync(process.execPath, [child, 512], { env: {} });
          cluster.fork();
          process.stdout.write(spawnSync("/usr/bin/env", { env: { ONLY: "this" } }).stdout);
        } else {
          require("./work.cjs").work(64);
          cluster.worker.disconnect();
        }`,
    });
    const result = await project.tickflame(["run", "main.cjs"]);
    expect(result).toMatchObject({ status: 0, stdout: "ONLY=this\n" });
    expect(callsIn(project)).toEqual({ "work.cjs|work": 1023 });
    expect(fs.readdirSync(project.path(".tickflame/runs"))).toHaveLength(1);
  });

  const TESTS = {
    "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
    "work.cjs": WORK,
    "a.test.mjs": `import test from "node:test"; import { work } from "./work.cjs"; test("a", () => work(1));`,
    "b.test.cjs": `require("node:test")("b", () => require("./work.cjs").work(2));`,
  };

  test("npm test with node --test is one run, with no track for npm or the runner", async () => {
    const project = makeProject(TESTS);
    expect(await project.tickflame(["run", "--", "npm", "test"])).toMatchObject({ status: 0 });
    expect(callsIn(project)["work.cjs|work"]).toBe(3);
    expect(checkRecording(project.path(".tickflame")).threads).toHaveLength(2);
  });

  test("an npm script that sets NODE_OPTIONS keeps them, and is still recorded", async () => {
    const project = makeProject({
      "package.json": JSON.stringify({ scripts: { start: "NODE_OPTIONS=--expose-gc node main.cjs" } }),
      "main.cjs": `function main() { console.log(typeof gc, process.env.PATH.includes(".tickflame")); } main();`,
    });
    expect((await project.tickflame(["run", "--", "npm", "--silent", "start"])).stdout).toBe("function false\n");
    expect(callsIn(project)).toEqual({ "main.cjs|main": 1 });
  });

  test.for(["--import", "--require"])("node %s tickflame/register --test is one run", async (flag) => {
    const project = makeProject(TESTS);
    project.link("tickflame");
    expect(await project.node([flag, "tickflame/register", "--test"])).toMatchObject({ status: 0 });
    expect(callsIn(project)["work.cjs|work"]).toBe(3);
  });

  test("tickflame and the project may be in folders with spaces and quotes", async () => {
    const project = makeProject({ 'a "b" #c/main.mjs': "function main() { console.log(6 * 7); } main();" });
    const home = project.path(`my "tools" 100%`);
    fs.cpSync(path.join(repo, "dist"), path.join(home, "dist"), { recursive: true });
    fs.cpSync(path.join(repo, "package.json"), path.join(home, "package.json"));
    fs.symlinkSync(path.join(repo, "node_modules"), path.join(home, "node_modules"));
    const result = await project.run(nodeBinary, [path.join(home, "dist/cli.cjs"), "run", 'a "b" #c/main.mjs']);
    expect(result.stdout).toBe("42\n");
    expect(callsIn(project)).toEqual({ 'a "b" #c/main.mjs|main': 1 });
  });
});

describe("the cache", () => {
  const entriesOf = (folder: string) => fs.readdirSync(folder).filter((name) => name !== ".gitignore");

  test("is reused, follows edits, and survives damage", async () => {
    const project = makeProject({ "main.cjs": "function first() { console.log(1); } first();" });
    const cache = project.path("cache");
    const run = async () => (await project.tickflame(["run", "main.cjs"], { env: { TICKFLAME_CACHE: cache } })).stdout;
    await run();
    const [entry, ...others] = entriesOf(cache).map((name) => path.join(cache, name));
    expect(others).toEqual([]);

    fs.writeFileSync(entry, fs.readFileSync(entry, "utf8").replace("log(1)", "log(7)"));
    expect(await run()).toBe("7\n");
    fs.truncateSync(entry, fs.statSync(entry).size - 20);
    expect(await run()).toBe("1\n");

    project.write({ "main.cjs": "function other() { console.log(2); } other();" });
    expect(await run()).toBe("2\n");
    expect(callsIn(project)).toEqual({ "main.cjs|other": 1 });
    expect(entriesOf(cache)).toHaveLength(1);
  });

  test("follows a source map that changes while its file doesn't", async () => {
    const project = makeProject({ "main.js": "function f() { return 1 + 1; } f();\n//# sourceMappingURL=main.js.map" });
    for (const source of ["first.ts", "the-second.ts"]) {
      project.write({ "main.js.map": JSON.stringify({ version: 3, sources: [source], names: [], mappings: "AAAA" }) });
      expect((await recordRun(project)).functions.map(({ file }) => file)).toEqual([source]);
    }
  });

  test("follows --enable-source-maps", async () => {
    const project = makeProject({ "main.js": `function f() { console.log(new Error().stack.split("\\n")[1]); } f();` });
    await recordRun(project);
    const args = ["--enable-source-maps", "main.js"];
    expect((await project.tickflame(["run", "node", ...args])).stdout).toBe((await project.node(args)).stdout);
  });

  test("follows the tsconfig.json and the selection of a file that tickflame compiles", async () => {
    const project = makeProject({
      "app.ts": `class A { x?: number } function a() { b(); } function b() { console.log("x" in new A()); } a();`,
    });
    const run = async (useDefineForClassFields: boolean, name: string) => {
      project.write({ "tsconfig.json": JSON.stringify({ compilerOptions: { useDefineForClassFields } }) });
      return [(await project.tickflame(["run", "--only", `*|${name}`, "app.ts"])).stdout, callsIn(project)];
    };
    expect(await run(true, "a")).toEqual(["true\n", { "app.ts|a": 1 }]);
    expect(await run(false, "a")).toEqual(["false\n", { "app.ts|a": 1 }]);
    expect(await run(false, "b")).toEqual(["false\n", { "app.ts|b": 1 }]);
  });

  test("isn't used by another release of tickflame", async () => {
    const project = makeProject({ "main.cjs": "function main() { console.log(1); } main();" });
    fs.cpSync(path.join(repo, "package.json"), project.path("tool/package.json"));
    fs.symlinkSync(path.join(repo, "node_modules"), project.path("tool/node_modules"));
    const installAndRun = async () => {
      fs.cpSync(path.join(repo, "dist"), project.path("tool/dist"), { recursive: true });
      return (await project.node(["tool/dist/cli.cjs", "run", "main.cjs"], { env: { TICKFLAME_CACHE: "cache" } }))
        .stdout;
    };
    await installAndRun();
    const entry = `cache/${entriesOf(project.path("cache"))[0]}`;
    project.write({ [entry]: project.read(entry).replace("log(1)", "log(7)") });
    expect(await installAndRun()).toBe("1\n");
  });

  test("is shared by runs with different selections at once, and may be unwritable", async () => {
    const project = makeProject({ "main.cjs": "function a() { b(); } function b() { return 1 + 1; } a();", file: "" });
    const runs = [
      ["a", "cache"],
      ["b", "cache"],
      ["*", "cache"],
      ["a", "file/cache"],
    ];
    await Promise.all(
      runs.map(([name, TICKFLAME_CACHE], index) =>
        project.tickflame(["run", "--out", `out${index}`, "--only", `*|${name}`, "main.cjs"], {
          env: { TICKFLAME_CACHE },
        }),
      ),
    );
    const [a, b] = [{ "main.cjs|a": 1 }, { "main.cjs|b": 1 }];
    expect(runs.map((_, index) => callsIn(project, `out${index}`))).toEqual([a, b, { ...a, ...b }, a]);
  });
});

test("a first require at the edge of the stack overflows or loads, and never aborts", async () => {
  const project = makeProject({
    "late.cjs": "exports.one = function one() { return 1; };",
    "main.cjs": `let late; function dive() { try { dive(); } catch { late ??= require("./late.cjs"); } }
      dive(); console.log(late.one());`,
  });
  const { status, stdout, stderr } = await project.tickflame(["run", "main.cjs"]);
  expect([status, stdout], stderr).toEqual([0, "1\n"]);
});

test("a program's spies on built-ins don't see a file come from the cache", async () => {
  const project = makeProject({
    "late.cjs": "exports.one = function one() { return 1; };",
    "main.cjs": `const seen = [], { decode } = TextDecoder.prototype;
      TextDecoder.prototype.decode = function (...args) { seen.push("decode"); return decode.apply(this, args); };
      Uint8Array = new Proxy(Uint8Array, { construct: (Bytes, args) => (seen.push("bytes"), new Bytes(...args)) });
      require("./late.cjs").one(); console.log(seen.join());`,
  });
  await project.tickflame(["run", "main.cjs"]);
  expect((await project.tickflame(["run", "main.cjs"])).stdout).toBe("\n");
});
