// Each test builds several times in one process or folder, so that whatever a tool keeps can leak into the next build.
import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { succeed } from "./example.ts";

const LEFT_ALONE = "production build, so it is not instrumented";
const ASKED = { TICKFLAME_PRODUCTION: "1" };

function projectWith(script: string, ...tools: string[]) {
  const project = makeProject({
    "package.json": "{}",
    "src/main.js": "function total(n) { return n * 2; }\nconsole.log(total(2));\n",
    "build.cjs": `const hasProbes = (code) => code.includes("tickflame");
      (async () => { ${script} })().then((result) => console.log(JSON.stringify(result)));`,
  });
  project.link("tickflame", ...tools);
  return async (env = {}) => {
    const { stdout, stderr } = await succeed(project.node(["build.cjs"], { env }));
    return { result: JSON.parse(stdout), stderr };
  };
}

test("neither webpack's cache nor babel-loader's carries probes into a production build, or keeps them out", async () => {
  const build = projectWith(
    `const compiler = require("webpack")({
      mode: process.env.WEBPACK_MODE ?? "production", target: "node", entry: "./src/main.js",
      cache: { type: "filesystem", name: "for every mode" },
      optimization: { minimize: false }, externals: { "tickflame/runtime": "commonjs tickflame/runtime" },
      module: { rules: [{ loader: "babel-loader", options: { cacheDirectory: true, plugins: ["tickflame/babel"] } }] },
    });
    const stats = await new Promise((done) => compiler.run((error, stats) => compiler.close(() => done(stats))));
    if (stats.hasErrors()) throw new Error(stats.toString());
    return hasProbes(require("node:fs").readFileSync("dist/main.js", "utf8"));`,
    "webpack",
    "babel-loader",
  );
  const leftAlone = { result: false, stderr: expect.stringContaining(LEFT_ALONE) };
  const asked = { result: true, stderr: expect.stringContaining("this production build is instrumented") };
  expect(await build({ NODE_ENV: "production", ...ASKED })).toEqual(asked);
  expect(await build({ NODE_ENV: "production" })).toEqual(leftAlone);
  expect(await build({ NODE_ENV: "production", ...ASKED })).toEqual(asked);
  // Babel's environment is the same in these two.
  expect(await build({ WEBPACK_MODE: "development" })).toEqual({ result: true, stderr: "" });
  expect(await build()).toEqual(leftAlone);
});

test("builds that share a process and a file each get what their own mode asks for", async () => {
  const build = projectWith(
    `require("node:fs").writeFileSync("wait.cjs", \`module.exports = function (code) {
      const done = this.async();
      this.getOptions().turn().then(() => done(null, code));
    };\`);
    const events = {};
    const event = (name) => (events[name] ??= ((open) => Object.assign(new Promise((done) => (open = done)), { open }))());
    // Each build's turns to go on, before Babel and after it. The first one builds the file twice.
    let turns = 0;
    const builds = [
      ["production", () => turns++ && (event("rebuilding").open(), event("development compiled")), () => event("late compiled")],
      ["production", () => {}, () => (event("late compiled").open(), event("first done"))],
      ["development", () => event("rebuilding"), () => event("development compiled").open()],
    ];
    const wait = (turn) => ({ loader: "./wait.cjs", options: { turn: async () => turn() } });
    return Promise.all(builds.map(([mode, before, after], index) => new Promise((done) => require("webpack")({
      mode, target: "node", entry: "./src/main.js", output: { filename: index + ".js" },
      optimization: { minimize: false }, externals: { "tickflame/runtime": "commonjs tickflame/runtime" },
      module: { rules: [{ use: [wait(after), { loader: "babel-loader", options: { plugins: ["tickflame/babel"] } }, wait(before)] }] },
    }, () => {
      if (index === 0) event("first done").open();
      done(hasProbes(require("node:fs").readFileSync("dist/" + index + ".js", "utf8")));
    }))));`,
    "webpack",
    "babel-loader",
  );
  expect((await build()).result).toEqual([false, false, true]);
});

test("a production build stops if another loader's cache keeps its probes in", async () => {
  const build = projectWith(
    `require("node:fs").writeFileSync("keep.cjs", "let kept; module.exports = (code) => (kept = code); module.exports.pitch = () => kept;");
    return new Promise((done) => require("webpack")({
      mode: "production", target: "node", entry: "./src/main.js", externals: { "tickflame/runtime": "commonjs tickflame/runtime" },
      module: { rules: [{ use: ["./keep.cjs", { loader: "babel-loader", options: { plugins: ["tickflame/babel"] } }] }] },
    }, (error) => done(error?.message ?? "built")));`,
    "webpack",
    "babel-loader",
  );
  expect((await build()).result).toMatch(/main\.js.*Set NODE_ENV=production/);
});

test("Babel follows NODE_ENV behind BABEL_ENV, and a variable that changes in one process", async () => {
  const build = projectWith(
    `const plugins = ["tickflame/babel"];
    return [{ BABEL_ENV: "esm" }, { NODE_ENV: "production", TICKFLAME_PRODUCTION: "1" }, { TICKFLAME_PRODUCTION: "" }]
      .map((env) => Object.assign(process.env, env) && require("@babel/core").transformFileSync("src/main.js", { plugins }))
      .map(({ code }) => hasProbes(code));`,
    "@babel/core",
  );
  expect((await build()).result).toEqual([true, true, false]);
});

test("a cache that is keyed by the config's JSON is used in a production build that is left alone", async () => {
  const build = projectWith(
    `const key = () => JSON.stringify(require("tickflame/babel"));
    return [{}, { NODE_ENV: "production" }, { TICKFLAME_PRODUCTION: "1" }]
      .map((env) => Object.assign(process.env, env) && key() === key());`,
  );
  expect((await build()).result).toEqual([false, true, false]);
});

test("one esbuild plugin judges each of its builds", async () => {
  const development = { "process.env.NODE_ENV": '"development"' };
  const builds = [
    [{}, true],
    [{ minify: true }, false],
    [{ minify: true, platform: "node" }, false],
    [{ minifyWhitespace: true }, false],
    [{ minifySyntax: true }, true],
    [{ minify: true, define: development }, true],
    [{ minify: true, define: { "process.env.NODE_ENV": '"staging"' } }, false],
    [{ conditions: ["production"] }, false],
    [{ later: { minify: true } }, false],
  ];
  const build = projectWith(
    `const plugin = require("tickflame/esbuild")();
    return Promise.all(${JSON.stringify(builds)}.map(async ([{ later, ...options }]) => {
      const plugins = [plugin, { name: "later", setup: (build) => void Object.assign(build.initialOptions, later) }];
      const made = await require("esbuild").build({ entryPoints: ["src/main.js"], write: false, plugins, ...options });
      return hasProbes(made.outputFiles[0].text);
    }));`,
    "esbuild",
  );
  expect(await build()).toEqual({ result: builds.map((one) => one[1]), stderr: expect.stringContaining(LEFT_ALONE) });
  expect((await build(ASKED)).result).toEqual(builds.map(() => true));
});

test("Rollup leaves a minified build alone, whatever its cache holds", async () => {
  const build = projectWith(
    `const plugin = require("tickflame/rollup")();
    const terser = { name: "terser", renderChunk: (code) => require("terser").minify(code) };
    let cache;
    async function build(more, output = {}) {
      const bundle = await require("rollup").rollup({ input: "src/main.js", plugins: [plugin], cache, ...more });
      cache = bundle.cache;
      return bundle.generate(output).then(({ output }) => hasProbes(output[0].code), ({ message }) => message);
    }
    const minified = { plugins: [terser] };
    return [await build(), await build({ plugins: [plugin, terser] }), await build(),
      await build({ output: [minified] }, minified), await build({}, minified)];`,
    "rollup",
    "terser",
  );
  expect((await build()).result).toEqual([
    true,
    false,
    true,
    false,
    expect.stringContaining("Set NODE_ENV=production"),
  ]);
});

test("a production build that Babel gave probes doesn't pass for one that is left alone", async () => {
  const build = projectWith(
    `const transform = (code, filename) => require("@babel/core").transformSync(code, { filename, plugins: ["tickflame/babel"] });
    const plugins = [require("tickflame/rollup")(), { name: "babel", transform }, { name: "terser" }];
    await (await require("rollup").rollup({ input: "src/main.js", external: "tickflame/runtime", plugins })).generate({});
    return true;`,
    "rollup",
    "@babel/core",
  );
  expect((await build()).stderr).toContain("warning: main.js has probes all the same");
  expect((await build({ NODE_ENV: "production" })).stderr).not.toContain("warning");
});

test("webpack's plugin takes other signs of production than the mode", async () => {
  const build = projectWith(
    `const configs = [{}, { optimization: { nodeEnv: "production" } }, { optimization: { minimize: true } }];
    return Promise.all(configs.map((config, index) => new Promise((done) => require("webpack")(
      { mode: "none", target: "node", entry: "./src/main.js", output: { filename: index + ".js" },
        externals: { "tickflame/runtime": "commonjs tickflame/runtime" }, plugins: [require("tickflame/webpack")()], ...config },
      () => done(hasProbes(require("node:fs").readFileSync("dist/" + index + ".js", "utf8"))),
    ))));`,
    "webpack",
  );
  expect((await build()).result).toEqual([true, false, false]);
});

test("vite build is for production whatever else NODE_ENV names", async () => {
  const build = projectWith(
    `const { build } = await import("vite");
    const found = [];
    for (const NODE_ENV of ["development", "staging", "test"]) {
      Object.assign(process.env, { NODE_ENV });
      const { output } = await build({ plugins: [require("tickflame/vite")()], logLevel: "silent",
        build: { write: false, rollupOptions: { input: "src/main.js", external: "tickflame/runtime" } } });
      found.push(hasProbes(output[0].code));
    }
    return found;`,
    "vite",
  );
  expect((await build()).result).toEqual([true, false, false]);
});
