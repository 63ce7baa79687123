// What a source map's sources are called, for functions with probes and for sampled ones.
import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import webpack from "webpack";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject } from "../support/project.ts";
import { callsIn, recordRun } from "../support/record.ts";
import { BUSY } from "../support/sampled-frames.ts";

const sourceOf = (tag: string) => `\nexports.run = function run() { ${BUSY.replace("40", "15")} return "${tag}"; };\n`;

function compiled(tag: string, change: (map: any) => object) {
  const { code, map } = transformSync(sourceOf(tag), { sourcemap: true, minifyWhitespace: true });
  const json = JSON.stringify(change(JSON.parse(map)));
  return `${code}//# sourceMappingURL=data:application/json;base64,${Buffer.from(json).toString("base64")}\n`;
}

const naming =
  (source: string | null, more: object = {}) =>
  (map: object) => ({ ...map, sources: [source], ...more });
const inSection = (change: (map: object) => object) => (map: object) => ({
  version: 3,
  sections: [{ offset: { line: 0, column: 0 }, map: change(map) }],
});

/** By package: its map, the file that its function is in, and whether that file is there. */
const CASES: Record<string, [change: (map: object) => object, file: string, isThere?: true]> = {
  webpack4: [naming("webpack:///./src/index.js"), "src/index.js"],
  webpack5: [naming("webpack://webpack5/./src/index.js"), "src/index.js"],
  "@acme/scoped": [naming("webpack://@acme/scoped/./src/index.js"), "src/index.js", true],
  "@acme/angular": [naming("ng://%40acme/angular/src/index.js"), "src/index.js"],
  turbopack: [naming("turbopack:///[project]/src/index.js"), "src/index.js"],
  absolute: [naming("/app/src/index.js"), "app/src/index.js"],
  moved: [naming("file:///home/ci/moved/src/index.js"), "src/index.js", true],
  windows: [naming("C:\\work\\src\\index.js"), "src/index.js", true],
  rooted: [naming("src/index.js", { sourceRoot: "/" }), "src/index.js"],
  encoded: [naming("../src/%5Bslug%5D/a%20b/%40swc.js"), "src/[slug]/a b/@swc.js"],
  percent: [naming("../src/100%.js"), "src/100%.js"],
  literal: [naming("../src/a%20b.js"), "src/a%20b.js", true],
  sections: [inSection(naming("index.js", { sourceRoot: "webpack://@acme/sections/./src" })), "src/index.js"],
  nameless: [naming(null), "dist/index.js"],
  folder: [naming("."), "dist/index.js"],
  "past-the-end": [naming("../src/index.js", { mappings: "ACAA" }), "dist/index.js"],
  "partly-past": [
    (map: any) => ({ ...map, sources: ["../src/index.js"], mappings: `${map.mappings};ACAA` }),
    "dist/index.js",
  ],
};

function packagesIn(folder: string) {
  const files: Record<string, string> = { "src/index.js": sourceOf("own") };
  for (const [name, [change, file, isThere]] of Object.entries(CASES)) {
    files[`${folder}/${name}/package.json`] = JSON.stringify({ name });
    files[`${folder}/${name}/dist/package.json`] = '{ "type": "commonjs" }';
    files[`${folder}/${name}/dist/index.js`] = compiled(name, change);
    if (isThere) files[`${folder}/${name}/${file}`] = sourceOf(name);
  }
  const entries = ["src/index.js", ...Object.keys(CASES).map((name) => `${folder}/${name}/dist/index.js`)];
  files["main.js"] = entries.map((entry) => `require("./${entry}").run();`).join("\n");
  const expected = ["src/index.js", ...Object.entries(CASES).map(([name, [, file]]) => `${folder}/${name}/${file}`)];
  return { project: makeProject(files), expected: expected.sort() };
}

const once = (files: string[]) => Object.fromEntries(files.map((file) => [`${file}|run`, 1]));

describe.concurrent("every package's function keeps a file of its own", () => {
  test("in node_modules, where a source can't lead out of its package", async () => {
    const { project, expected } = packagesIn("node_modules");
    project.write({
      "node_modules/climbs/dist/index.js": compiled("climbs", naming("../../../src/index.js")),
      "main.js": `${project.read("main.js")}require("climbs/dist").run();`,
    });
    await recordRun(project, ".tickflame", ["--count", "--include", "src", "--include", "node_modules"]);
    expect(callsIn(project)).toEqual(once([...expected, "node_modules/climbs/src/index.js"]));
  });

  test.for([[[]], [["--enable-source-maps"]]])("in a workspace, with probes or sampled, under %j", async ([flags]) => {
    const { project, expected } = packagesIn("packages");
    const { sampled } = await recordRun(project, ".tickflame", ["--exclude", "*.js"], [...flags, "main.js"]);
    const files = sampled!.filter(({ name }) => name === "run").map(({ file }) => file);
    // A busy machine may keep the sampler from one.
    expect(files.length).toBeGreaterThan(expected.length / 2);
    expect(expected).toEqual(expect.arrayContaining(files));
    await recordRun(project, ".tickflame", ["--count"], [...flags, "main.js"]);
    expect(callsIn(project)).toEqual(once(expected));
  });

  test("in a list of version 0.1.0, under the name that it had then", async () => {
    const { project } = packagesIn("packages");
    const former = ["scoped/src/index.js", "packages/encoded/src/%255Bslug%255D/a%2520b/%2540swc.js", "src/index.js"];
    former.push("packages/nameless/dist", "packages/partly-past/src/index.js");
    project.write({ "list.txt": former.map((file) => `${file}|run\n`).join("") });
    const { stderr } = await project.tickflame(["run", "--candidates", "list.txt", "--", "node", "main.js"]);
    expect(stderr).not.toContain("matches no function");
    const inPackages = ["@acme/scoped", "webpack4", "webpack5"].map((name) => `packages/${name}/src/index.js`);
    const others = ["src/index.js", "packages/encoded/src/[slug]/a b/@swc.js", "packages/nameless/dist/index.js"];
    expect(callsIn(project)).toMatchObject(once([...inPackages, ...others, "packages/partly-past/dist/index.js"]));
    expect(callsIn(project)).not.toHaveProperty(["packages/literal/src/a%20b.js|run"]);
    await recordRun(project, ".tickflame", ["--only", "src/index.js|run"]);
    expect(callsIn(project)).toEqual(once(["src/index.js"]));
  });

  test("when two outputs name a source that isn't there, unless they have the same text of it", async () => {
    const outputs = { api: "one", web: "two", copy: "two" };
    const files = Object.entries(outputs).map(([name, tag]) => [`dist/${name}.js`, compiled(tag, naming("<stdin>"))]);
    const main = files.map(([file]) => `require("./${file}").run();`).join("");
    const project = makeProject({ ...Object.fromEntries(files), "main.js": main });
    await recordRun(project, ".tickflame", ["--count"]);
    expect(callsIn(project)).toEqual({ "dist/api.js/dist/<stdin>|run": 1, "dist/web.js/dist/<stdin>|run": 2 });
  });

  test("when webpack bundles a scoped package", async () => {
    const project = makeProject({
      "store/package.json": '{ "name": "@acme/shop" }',
      "store/src/[id] x.js": "function total(n) { return n * 2; }\nconsole.log(total(require('dep')()));",
      "node_modules/dep/index.js": "module.exports = function dep() { return 1; };",
    });
    const options = { mode: "development", devtool: "source-map", target: "node", entry: "./src/[id] x.js" } as const;
    const places = { context: project.path("store"), output: { path: project.path("store/dist") } };
    await new Promise((resolve) => webpack({ ...options, ...places }, resolve));
    await recordRun(project, ".tickflame", ["--count"], ["store/dist/main.js"]);
    expect(callsIn(project)).toMatchObject({ "store/src/[id] x.js|total": 1, "node_modules/dep/index.js|dep": 1 });
  });
});

describe.concurrent("builds in one run", () => {
  const SLOW = "exports.run = function run() { for (const end = Date.now() + 3; Date.now() < end; ); };";

  test("of two projects stay apart, and the list still selects in each", async () => {
    const project = makeProject({
      "main.js": `require("./a/build").run(); for (let i = 0; i < 10; i++) require("./b/build").run();`,
    });
    for (const cwd of ["a", "b"]) {
      project.write({ [`${cwd}/package-lock.json`]: "{}", [`${cwd}/src/index.js`]: SLOW });
      await project.tickflame(["instrument", "src", "--out", "build"], { cwd });
    }
    await project.node(["main.js"]);
    expect(callsIn(project)).toEqual({ "a/src/index.js|run": 1, "b/src/index.js|run": 10 });
    expect(project.read(".tickflame/candidates.txt")).toMatch(/^src\/index\.js\|run$/m);
  });

  test("of one project stay apart where the file has changed between them", async () => {
    const project = makeProject({
      "src/index.js": SLOW,
      "src/same.js": SLOW,
      "main.js": `for (const out of ["old", "new", "new"]) for (const file of ["index", "same"]) require(\`./\${out}/\${file}\`).run();`,
    });
    await project.tickflame(["instrument", "src", "--out", "old"]);
    project.write({ "src/index.js": SLOW.replace("3", "2") });
    await project.tickflame(["instrument", "src", "--out", "new"]);
    await project.node(["main.js"]);
    expect(callsIn(project)).toEqual({ "old/src/index.js|run": 1, "new/src/index.js|run": 2, "src/same.js|run": 3 });
  });
});

test("what a loader makes without a map gets no line in the file, and the file's functions keep theirs", async () => {
  const project = makeProject({
    "main.mjs": `import { sum } from "./wrapped.mjs"; import { twice } from "./shifted.mjs"; import { get } from "./data.txt";
      sum(1, 2); await twice(2); get();`,
    "wrapped.mjs": "export function sum(a, b) { return a + b; }",
    "shifted.mjs": "\nexport async function twice(n) {\n  await null;\n  return [n].map((x) => x * 2);\n}",
    "data.txt": "not: JavaScript, at all!",
    "node_modules/register.mjs": `import { register } from "node:module"; register("./hooks.mjs", import.meta.url);`,
    "node_modules/hooks.mjs": `export async function load(url, context, next) {
      const made = (source) => ({ format: "module", shortCircuit: true, source });
      if (url.endsWith(".txt")) return made("\\n\\nexport function get() { return 1; }");
      if (url.endsWith("wrapped.mjs")) return made(\`import * as real from "\${url}?real";
        function __write() { ${BUSY} } __write(); export function sum(a, b) { return real.sum(a, b); }\`);
      const loaded = await next(url, context);
      return url.endsWith("shifted.mjs") ? made("function added() { return 1; }\\nadded();\\n\\n" + loaded.source) : loaded;
    }`,
  });
  await recordRun(project, ".tickflame", [], ["--import", "./node_modules/register.mjs", "main.mjs"]);
  const { functions, waits, sampled } = checkRecording(project.path(".tickflame"));
  expect(functions.map(({ file, line, name, calls }) => `${file}:${line} ${name} ${calls}`).sort()).toEqual([
    "data.txt?compiled:3 get 1",
    "shifted.mjs:2 twice 1",
    "shifted.mjs:4 twice>map 1",
    "wrapped.mjs:1 sum 1",
  ]);
  expect(waits).toMatchObject([{ file: "shifted.mjs", line: 3 }]);
  expect(sampled!.filter(({ name }) => name === "__write")).toMatchObject([{ line: null }]);
});
