import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { runBuilt } from "../support/record.ts";
import { build, moveAway } from "./build.ts";

const PROGRAM = {
  "src/main.js":
    "const { add } = require('./lib/add');\nfunction main() { console.log(add(1, 2), add(3, 4)); }\nmain();\n",
  "src/lib/add.js": "exports.add = function add(a, b) { return a + b; };\nexports.nothing = () => {};\n",
};
const CALLS = { "src/main.js|main": 1, "src/lib/add.js|add": 2 };
const listing = (folder: string) => fs.readdirSync(folder, { recursive: true }).sort();

describe.concurrent("the copy", () => {
  test("runs with plain node after it is moved, and other files keep their bytes and modes", async () => {
    const script = "#!/usr/bin/env node\nfunction hello() { console.log('hello'); }\nhello();\n";
    const project = makeProject({ ...PROGRAM, "src/.data/a.bin": Buffer.of(0, 255), "src/bin/tool": script });
    fs.chmodSync(project.path("src/.data/a.bin"), 0o440);
    fs.chmodSync(project.path("src/bin/tool"), 0o775);
    fs.mkdirSync(project.path("src/empty"));
    const { stdout } = await project.tickflame(["instrument", "src/", "--out", "build/", "--verbose"]);
    expect(stdout.split("\n")).toEqual([
      expect.stringMatching(/^skipped src\/lib\/add.js:2 \S*nothing: empty function$/),
      "build/: 3 files, 3 functions instrumented, 1 skipped (1 other file copied)",
      "",
    ]);
    const { other, folder } = moveAway(project, "module");
    expect(await runBuilt(other, `${folder}/main.js`)).toMatchObject({ stdout: "3 7\n", calls: CALLS });
    expect((await runBuilt(other, `${folder}/bin/tool`)).calls).toEqual({ "src/bin/tool|hello": 1 });
    expect([...fs.readFileSync(other.path(folder, ".data/a.bin"))]).toEqual([0, 255]);
    const modes = [".data/a.bin", "bin/tool"].map((file) => fs.statSync(other.path(folder, file)).mode & 0o777);
    expect(modes).toEqual([0o440, 0o775]);
    expect(other.exists(`${folder}/empty`)).toBe(true);
  });

  test("keeps the package's type, imports and own name, and brings along what is imported from outside", async () => {
    const project = makeProject({
      "package.json": JSON.stringify({
        name: "shop",
        version: "1.2.3",
        type: "module",
        exports: { "./tax": "./src/tax.js" },
        imports: {
          "#lib/*": "./src/lib/*.js",
          "#mode": { dev: "./src/dev.js", default: "./src/live.js" },
          "#far": "./far/a.js",
        },
      }),
      "far/a.js": "export { b as far } from './b.js';",
      "far/b.js": "export const b = 'far';",
      "src/dev.js": "export default 'dev';",
      "src/live.js": "export default 'live';",
      "src/tax.js": "export const tax = (n) => n * 2;",
      "src/lib/one.js": "export const one = 1;",
      "src/old/package.json": '{ "type": "commonjs" }',
      "src/old/index.js": "exports.version = require('../../package.json').version;",
      "src/main.js": `import { tax } from 'shop/tax'; import { one } from '#lib/one'; import mode from '#mode';
        import { far } from '#far'; import { version } from './old/index.js'; import { mark } from 'tickflame/runtime';
        console.log(tax(one), mode, far, version, typeof mark);`,
    });
    await build(project);
    const { other, folder } = moveAway(project, "commonjs");
    const { stdout, calls } = await runBuilt(other, "--conditions=dev", `${folder}/main.js`);
    expect([stdout, calls]).toEqual(["2 dev far 1.2.3 function\n", { "src/tax.js|tax": 1 }]);
  });

  test("finds the project's packages and place-bound files from an output that is outside the project", async () => {
    const project = makeProject({
      "node_modules/@s/dep/index.js": "module.exports = () => 'dep' + 1;",
      "config/read.js": "module.exports = require('fs').readFileSync(__dirname + '/a.txt', 'utf8');",
      "config/a.txt": "text",
      "src/main.js": "function main() { console.log(require('@s/dep')(), require('../config/read')); }\nmain();",
    });
    const other = makeProject();
    expect((await build(project, "src", "--out", other.path("out"))).stderr).toContain("config/read.js");
    const { stdout, calls } = await runBuilt(other, "out/main.js");
    expect([stdout, calls]).toEqual(["dep1 text\n", { "src/main.js|main": 1 }]);
  });

  test("takes a lone file with its imports, and several sources, also in node_modules", async () => {
    const project = makeProject({
      ...PROGRAM,
      "app/use.js": "require('dep').run(); require('other').run();",
      "node_modules/dep/index.js": "exports.run = function run() { return 1 + 1; };",
      "node_modules/other/index.js": "exports.run = function run() { return 1 + 1; };",
    });
    await build(project, "src/main.js", "--out", "lone");
    expect((await runBuilt(project, "lone/main.js")).calls).toEqual(CALLS);
    await build(project, "app", "node_modules/dep", "--out", "several");
    expect((await runBuilt(project, "several/app/use.js")).calls).toEqual({ "node_modules/dep/index.js|run": 1 });
    await build(project, ".", "--out", "whole", "--include", "node_modules/other/**");
    expect((await runBuilt(project, "whole/app/use.js")).calls).toEqual({ "node_modules/other/index.js|run": 1 });
    expect(project.exists("whole/lone")).toBe(false);
  });

  test("keeps bytes that aren't UTF-8", async () => {
    const text = (middle: string) =>
      Buffer.from(`// caf\xe9 \xf0\x9f\n${middle}() { return "\xff\xc3\xa9\xa9"; }\n`, "latin1");
    const call = Buffer.from("console.log(escape(f()));");
    const project = makeProject({ "src/a.js": Buffer.concat([text("function f"), call]) });
    await build(project);
    const written = fs.readFileSync(project.path("build/a.js"), "latin1");
    expect(written).toContain("// caf\xe9 \xf0\x9f\n");
    expect(written).toContain('"\xff\xc3\xa9\xa9"');
    const { stdout, calls } = await runBuilt(project, "build/a.js");
    expect([stdout, calls]).toEqual([(await project.node(["src/a.js"])).stdout, { "src/a.js|f": 1 }]);
  });

  test("ends on link loops, and a linked file stays one module", async () => {
    const project = makeProject({
      "shared/s.js": "module.exports = function shared() { return 1 + 1; };",
      "src/a.js": "module.exports = {};",
      "src/main.js": "console.log(require('./a') === require('./' + 'b'), require('./shared/s')());",
    });
    const links = { loop: ".", up: "..", self: "self", gone: "nowhere", "b.js": "a.js", shared: "../shared" };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, project.path("src", name));
    fs.symlinkSync("../src", project.path("shared/back"));
    expect((await build(project)).files).toBe(3);
    const { other, folder } = moveAway(project, "module");
    expect((await runBuilt(other, `${folder}/main.js`)).stdout).toBe("true 2\n");
  });

  test("is made on several threads for a large tree", async () => {
    const filler = `// ${"x".repeat(20_000)}\n`;
    const files = Array.from({ length: 200 }, (_, n) => [`src/m${n}.js`, `${filler}exports.f = (x) => x + ${n};`]);
    const main = "let sum = 0; for (let n = 0; n < 200; n++) sum = require(`./m${n}.js`).f(sum); console.log(sum);";
    const project = makeProject({ ...Object.fromEntries(files), "src/main.js": main });
    expect(await build(project)).toMatchObject({ files: 201, functions: 200 });
    const { stdout, calls } = await runBuilt(project, "build/main.js");
    expect([stdout, Object.keys(calls).length]).toEqual(["19900\n", 200]);
  });
});

describe.concurrent("a second build", () => {
  test("redoes only what changed, and leaves nothing stale but what isn't its own", async () => {
    const project = makeProject({
      ...PROGRAM,
      "src/old/x.js": "function x() { x(); }",
      "src/swap": "file",
      "src/gone/a.txt": "",
    });
    await build(project);
    expect(await build(project)).toMatchObject({ files: 3, cached: 3, functions: 3 });

    const { mtime } = fs.statSync(project.path("src/lib/add.js"));
    for (const name of ["old", "swap", "gone"]) fs.rmSync(project.path("src", name), { recursive: true });
    project.write({
      "src/lib/add.js": PROGRAM["src/lib/add.js"].replace("+", "*"),
      "src/swap/a.txt": "",
      "build/old/mine.txt": "mine",
    });
    fs.utimesSync(project.path("src/lib/add.js"), mtime, mtime);
    expect(await build(project)).toMatchObject({ files: 2, cached: 1 });
    expect([listing(project.path("build/old")), project.exists("build/gone")]).toEqual([["mine.txt"], false]);

    fs.rmSync(project.path("build/lib"), { recursive: true });
    project.write({ "build/main.js": "broken" });
    await build(project);
    expect((await runBuilt(project, "build/main.js")).stdout).toBe("2 12\n");
  });

  test("follows the selection: a file with nothing selected is its source again", async () => {
    const project = makeProject({ ...PROGRAM, "list.txt": "src/main.js|main\nsrc/main.js|renamed\n" });
    await build(project);
    for (const cached of [0, 2]) {
      const summary = await build(project, "--candidates", "list.txt");
      expect(summary).toMatchObject({ functions: 1, cached });
      expect(summary.warnings).toEqual(['warning: list.txt:2: "src/main.js|renamed" matches no function.']);
      expect(summary.stderr).toContain("renamed");
    }
    expect(project.read("build/lib/add.js")).toBe(PROGRAM["src/lib/add.js"]);
    expect(project.exists("build/lib/add.js.map")).toBe(false);
    expect((await runBuilt(project, "build/main.js")).calls).toEqual({ "src/main.js|main": 1 });
    expect((await build(project, "--only", "*|none")).stderr).toContain("WARNING");
    expect((await build(project, "--include", "none/**")).stderr).toContain("WARNING");
  });

  test("awkward names survive the trace and the list, and select the same functions again", async () => {
    const names = ['say "hi"', "two\nlines", "a|b", " 100%, *~2 ", "名前😀"];
    const spin = "{ for (const end = performance.now() + 5; performance.now() < end; ); }";
    const methods = names.map((name) => `${JSON.stringify(name)}() ${spin}`);
    const main = "#it's 50%|é,*.mjs";
    const project = makeProject({ [`src/${main}`]: `for (const f of Object.values({ ${methods} })) f();` });
    await build(project);
    const survey = await runBuilt(project, `build/${main}`);
    const slices = JSON.parse(project.read(".tickflame/trace.json")).traceEvents.filter(
      ({ ph, cat }: any) => ph === "X" && cat.includes("src/"),
    );
    expect(slices.map(({ name }: any) => name)).toEqual(names.map((name) => expect.stringContaining(name)));
    const narrowed = await build(project, "--candidates", ".tickflame/candidates.txt");
    expect(narrowed).toMatchObject({ functions: names.length, warnings: [] });
    expect((await runBuilt(project, `build/${main}`)).calls).toEqual(survey.calls);
  });

  test("skips an output inside the source, and a build of a build counts once", async () => {
    const project = makeProject(PROGRAM);
    await build(project, "src", "--out", "src/out");
    expect(await build(project, "src", "--out", "src/out")).toMatchObject({ files: 2, copied: 0 });
    await build(project, "src/out", "--out", "again");
    expect((await runBuilt(project, "again/main.js")).calls).toEqual(CALLS);
  });
});

describe.concurrent("bad input", () => {
  test("a file that doesn't parse is named and copied, each time, and the rest is built", async () => {
    const bad = { "src/bad.js": "let a;\nlet b = ;\n", "src/worse.ts": "let a: = 1;" };
    const project = makeProject({ ...PROGRAM, ...bad });
    for (let round = 0; round < 2; round++) {
      const { status, stderr } = await project.tickflame(["instrument", "src", "--out", "build"]);
      expect([status, stderr]).toEqual([2, expect.stringContaining("src/bad.js:2:9")]);
      expect(stderr).toContain("src/worse.ts:1:8");
    }
    expect([project.read("build/bad.js"), project.read("build/worse.ts")]).toEqual(Object.values(bad));
    expect((await runBuilt(project, "build/main.js")).calls).toEqual(CALLS);
    project.write({ "src/bad.js": "", "src/worse.ts": "" });
    await build(project);
    expect([project.exists("build/worse.ts"), project.exists("build/worse.js")]).toEqual([false, true]);
  });

  test.each([
    [["src", "--out", "src/"], "is the source"],
    [["src", "--out", "alias"], "is the source"],
    [["src/main.js", "--out", "."], "contains the source"],
    [["src", "--out", "mine"], "tickflame didn't make it"],
    [["src", "--out", "mine/notes.txt"], "it is a file"],
    [["src", "--out", "mine/notes.txt/below"], "Cannot write"],
    [["nowhere", "--out", "build"], '"nowhere" doesn\'t exist'],
    [["src", "--out", "build", "--candidates", "none.txt"], "none.txt doesn't exist"],
    [["src", "--out", "build", "--candidates", "mine/notes.txt"], "mine/notes.txt:1"],
    [["src", "--out", "build", "--budget", "lots"], "'lots' is invalid"],
    [["src", "--out", "build", "--root", "nowhere"], "not a folder"],
  ])("%j is refused before anything is written", async (args, message) => {
    const project = makeProject({ ...PROGRAM, "mine/notes.txt": "mine" });
    fs.symlinkSync("src", project.path("alias"));
    const before = listing(project.dir);
    const { status, stderr } = await project.tickflame(["instrument", ...args]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(listing(project.dir)).toEqual(before);
  });

  test("someone else's file or link in the output is never written over or through", async () => {
    const project = makeProject(PROGRAM);
    await build(project);
    project.write({ "build/notes.txt": "mine", "src/notes.txt": "theirs" });
    const refusal = () => project.tickflame(["instrument", "src", "--out", "build", "--count"]);
    expect(await refusal()).toMatchObject({ status: 2, stderr: expect.stringContaining("didn't write its notes.txt") });
    expect(project.read("build/notes.txt")).toBe("mine");

    for (const name of ["build/notes.txt", "build/lib"]) fs.rmSync(project.path(name), { recursive: true });
    fs.symlinkSync("../src/lib", project.path("build/lib"));
    expect(await refusal()).toMatchObject({ status: 2, stderr: expect.stringContaining("didn't write its lib") });
    expect(project.read("src/lib/add.js")).toBe(PROGRAM["src/lib/add.js"]);
  });
});
