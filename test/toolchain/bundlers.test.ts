import { pathToFileURL } from "node:url";
import { readProfile } from "@tickflame/run";
import { expect, test } from "vitest";
import { browserTest, openPage } from "../support/browser.ts";
import { checkProfile } from "../support/check-trace.ts";
import type { Project } from "../support/project.ts";
import { expectRun, expectSurvey, packedCli, packedProject, sourceCalls, succeed } from "./example.ts";

const SOURCES = {
  "package.json": "{}",
  "src/shapes.js": `export class Square {
  constructor(side) { this.side = side; }

  area() { return this.side ** 2; }
}
`,
  // With no import or export, and in a package that doesn't say what it is.
  "src/banner.js": "function announce() { console.log('areas'); }\nannounce();\n",
  "src/main.js": `import "./banner.js";
import { Square } from "./shapes.js";

async function sumAreas(count) {
  let sum = await 0;
  for (let side = 0; side < count; side++) sum += new Square(side).area();
  for (const end = Date.now() + 5; Date.now() < end; );
  console.log(sum);
}
sumAreas(10);
`,
};
const CALLS = {
  "src/banner.js|announce": 1,
  "src/main.js|sumAreas": 1,
  "src/shapes.js|Square.constructor": 10,
  "src/shapes.js|Square.area": 10,
};
const OPTIONS = '{ candidates: ".tickflame/candidates.txt" }';

const webpackBuild = (config: string) => `import webpack from "webpack";
  import tickflame from "tickflame/webpack";
  const compiler = webpack({
    entry: "./src/main.js", target: "node", output: { path: process.cwd() + "/out", filename: "main.cjs" }, ${config}
  });
  compiler.run((error, stats) => compiler.close(() => {
    if (error || stats.hasErrors()) throw error ?? new Error(stats.toString());
  }));`;
const babelLoader = `module: { rules: [{ test: /src.*js$/, loader: "babel-loader",
  options: { cacheDirectory: true, plugins: [["tickflame/babel", ${OPTIONS}]] } }] }`;

const BUILDS: Record<string, [tools: string[], script: string]> = {
  "esbuild, minified": [
    ["esbuild"],
    `import { build } from "esbuild";
    import tickflame from "tickflame/esbuild";
    await build({ entryPoints: ["src/main.js"], outfile: "out/main.cjs", bundle: true, platform: "node", minify: true,
      sourcemap: true, plugins: [tickflame({ production: process.env.NODE_ENV !== "production", ...${OPTIONS} })] });`,
  ],
  "Rollup, with the plugin twice": [
    ["rollup"],
    `import { rollup } from "rollup";
    import tickflame from "tickflame/rollup";
    const plugins = [tickflame(${OPTIONS}), tickflame(${OPTIONS})];
    const bundle = await rollup({ input: "src/main.js", plugins, onwarn(warning) { throw warning; } });
    await bundle.write({ file: "out/main.cjs", format: "cjs", sourcemap: true });`,
  ],
  "webpack, with its cache on disk and the Babel plugin too": [
    ["webpack", "babel-loader", "@babel/core"],
    webpackBuild(
      `mode: "development", cache: { type: "filesystem" }, plugins: [tickflame(${OPTIONS})], ${babelLoader}`,
    ),
  ],
  "babel-loader, with its cache": [
    ["webpack", "babel-loader", "@babel/core"],
    webpackBuild(`mode: "development", ${babelLoader}`),
  ],
};

async function buildAndRun(project: Project, env = {}) {
  const { stderr } = await succeed(project.node(["build.mjs"], { env }));
  expect((await succeed(project.node(["out/main.cjs"]))).stdout).toBe("areas\n285\n");
  return stderr;
}

test.each(Object.keys(BUILDS))("%s does both passes, and follows a changed list", async (name) => {
  const [tools, script] = BUILDS[name];
  const project = await packedProject({ ...SOURCES, "build.mjs": script }, tools);
  await buildAndRun(project);
  const narrowed = expectSurvey(project, CALLS, "src/main.js|sumAreas");
  await buildAndRun(project);
  expectRun(project, "narrowed", narrowed);

  project.write({ ".tickflame/candidates.txt": "src/shapes.js|Square.area\n" });
  await buildAndRun(project);
  const { functions } = expectRun(project, "narrowed", { "src/shapes.js|Square.area": 10 });
  expect(functions[0].line).toBe(4);
});

test("a production build is instrumented only on request, and keeps its names when minified", async () => {
  const script = webpackBuild('mode: "production", plugins: [tickflame({ production: process.env.ASK === "1" })]');
  const project = await packedProject({ ...SOURCES, "build.mjs": script }, ["webpack"]);
  expect(await buildAndRun(project)).toContain("production build, so it is not instrumented");
  expect(project.read("out/main.cjs")).not.toContain("tickflame");
  expect(await buildAndRun(project, { ASK: "1" })).toContain("this production build is instrumented");
  expectRun(project, "survey", CALLS);
});

test.each([
  ["esbuild", "esbuild, minified"],
  ["rollup", "Rollup, with the plugin twice"],
])("%s leaves a production build alone", async (tool, name) => {
  const project = await packedProject({ ...SOURCES, "build.mjs": BUILDS[name][1] }, [tool]);
  const stderr = await buildAndRun(project, { NODE_ENV: "production" });
  expect([stderr, project.exists(".tickflame")]).toEqual([expect.stringContaining("so it is not instrumented"), false]);
});

test("a file that doesn't parse is named, and left to the bundler", async () => {
  const files = { "src/banner.js": "function broken( {", "build.mjs": BUILDS["esbuild, minified"][1] };
  const { status, stderr } = await (await packedProject({ ...SOURCES, ...files }, ["esbuild"])).node(["build.mjs"]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/warning: src\/banner\.js:1:.* is built as it is/)]);
});

test("tickflame run leaves an instrumented bundle as it is, even one of eval strings", async () => {
  const script = webpackBuild('mode: "development", devtool: "eval", plugins: [tickflame()]');
  const project = await packedProject({ ...SOURCES, "build.mjs": script }, ["webpack"]);
  await succeed(project.node(["build.mjs"]));
  await packedCli(project, ["run", "--", "node", "out/main.cjs"]);
  expect(expectRun(project, "survey", CALLS).functions).toHaveLength(4);
});

test("a bad option stops the build, and an entry that matches nothing is named", async () => {
  const script = BUILDS["esbuild, minified"][1].replace(OPTIONS, "JSON.parse(process.env.OPTIONS)");
  const project = await packedProject({ ...SOURCES, "build.mjs": script }, ["esbuild"]);
  const build = (options: object) => project.node(["build.mjs"], { env: { OPTIONS: JSON.stringify(options) } });
  const failure = (text: string) => ({ status: 1, stderr: expect.stringContaining(text) });
  expect(await build({ candidate: "x" })).toMatchObject(failure('no option "candidate"'));
  expect(await build({ production: "yes" })).toMatchObject(failure("takes true or false, not 'yes'"));
  expect((await succeed(build({ only: "*|announce,*|gone" }))).stderr).toContain('"*|gone" matches no function');
});

const FOR_PAGES = {
  esbuild: BUILDS["esbuild, minified"][1].replace('platform: "node"', 'platform: "browser"'),
  rollup: BUILDS["Rollup, with the plugin twice"][1].replace('format: "cjs"', 'format: "iife"'),
  webpack: webpackBuild('mode: "development", target: "web", plugins: [tickflame()]'),
};

for (const [tool, script] of Object.entries(FOR_PAGES)) {
  browserTest(`a page built with ${tool} returns its recording`, async () => {
    const page = { "index.html": '<script src="out/main.js"></script>' };
    const build = { "build.mjs": script.replace("main.cjs", "main.js") };
    const project = await packedProject({ ...SOURCES, ...page, ...build }, [tool]);
    await succeed(project.node(["build.mjs"]));
    const opened = await openPage(pathToFileURL(project.path("index.html")).href);
    const bytes = await opened.page.evaluate<number[]>("[...__tickflame__.saveRecording()]");
    project.write({ "page.tickflame": Uint8Array.from(bytes) });
    const profile = readProfile(project.path("page.tickflame"));
    checkProfile(profile);
    expect(sourceCalls(profile)).toEqual(CALLS);
    expect(opened.errors).toEqual([]);
  });
}

test("a bundler's plugin warns that it comes before React Compiler, where a package has that", async () => {
  const files = {
    "src/banner.js": "function useBanner() { return 1; }\nuseBanner();\n",
    "build.mjs": BUILDS["esbuild, minified"][1].replace(OPTIONS, "{ exclude: process.argv.slice(2) }"),
  };
  const project = await packedProject({ ...SOURCES, ...files }, ["esbuild"]);
  const warns = async (...excluded: string[]) =>
    (await succeed(project.node(["build.mjs", ...excluded]))).stderr.includes("React Compiler won't memoise");
  expect(await warns()).toBe(false);
  project.write({ "package.json": JSON.stringify({ devDependencies: { "babel-plugin-react-compiler": "1" } }) });
  expect([await warns(), await warns("src/banner.js")]).toEqual([true, false]);
});
