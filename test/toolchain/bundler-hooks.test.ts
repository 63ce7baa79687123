// What the esbuild and webpack plugins owe to the rest of a build.
import fs from "node:fs";
import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { callsIn } from "../support/record.ts";
import { succeed } from "./example.ts";

const MAIN = `function fail() { throw new Error("here"); }
try { fail(); } catch (error) { console.log(error.stack.split("\\n")[1]); }
`;
const PLACE = /src\/main\.js:1:25\)/;

async function buildAndRun(tool: string, files: Record<string, string | Uint8Array>) {
  const project = makeProject({ "package.json": "{}", "src/main.js": MAIN, ...files });
  project.link("tickflame", tool, "magic-string");
  await succeed(project.node(["build.mjs"]));
  const { stdout } = await succeed(project.node(["--enable-source-maps", "out/main.cjs"]));
  expect(callsIn(project)).toEqual({ "src/main.js|fail": 1 });
  return { project, stdout };
}

test("esbuild's map leads to the source's column, and a later plugin may make files up", async () => {
  const { stdout } = await buildAndRun("esbuild", {
    "src/entry.js": 'import "./main.js?query"; import "made-up"; import "elsewhere";',
    "build.mjs": `import { build } from "esbuild";
      import tickflame from "tickflame/esbuild";
      const inventor = { name: "inventor", setup({ onResolve, onLoad }) {
        onResolve({ filter: /^made-up$/ }, () => ({ path: process.cwd() + "/src/made-up.js" }));
        onResolve({ filter: /^elsewhere$/ }, () => ({ path: process.cwd() + "/src/main.js", namespace: "other" }));
        onLoad({ filter: /made-up/ }, () => ({ contents: "console.log('made up')" }));
        onLoad({ filter: /./, namespace: "other" }, () => ({ contents: "console.log('other')" }));
      } };
      await build({ entryPoints: ["src/entry.js"], outfile: "out/main.cjs", bundle: true, platform: "node",
        sourcemap: true, plugins: [tickflame(), inventor] });`,
  });
  expect(stdout).toMatch(/src\/main\.js(?:\?query)?:1:25\)\nmade up\nother\n$/);
});

const webpackBuild = (rules: string) => `import webpack from "webpack";
  import tickflame from "tickflame/webpack";
  webpack({
    mode: "development", target: "node", devtool: "source-map", entry: "./src/entry.js", plugins: [tickflame()],
    output: { path: process.cwd() + "/out", filename: "main.cjs", assetModuleFilename: "[name][ext]", publicPath: "" },
    module: { rules: [${rules}] },
  }, (error, stats) => { if (error || stats.hasErrors()) throw error ?? new Error(stats.toString()); });`;

test("webpack's map leads to the source's column, and a script that is an asset keeps its bytes", async () => {
  const asset = Buffer.from("function f() { return 'caf\xe9'; }", "latin1");
  const { project, stdout } = await buildAndRun("webpack", {
    "src/entry.js": 'require("./main.js?query"); require("./asset.js");',
    "src/asset.js": asset,
    "build.mjs": webpackBuild('{ test: /asset.js$/, type: "asset/resource" }'),
  });
  expect(stdout).toMatch(/src\/main\.js(?:\?query)?:1:25\)/);
  expect(fs.readFileSync(project.path("out/asset.js"))).toEqual(asset);
});

test("webpack's map also leads through that of an earlier loader", async () => {
  const { stdout } = await buildAndRun("webpack", {
    "src/entry.js": 'require("./main.js");',
    "shift.mjs": `import MagicString from "magic-string";
      export default function (code) {
        const text = new MagicString(code).prepend("\\n\\n  ");
        const map = text.generateMap({ hires: true, source: this.resourcePath, includeContent: true });
        this.callback(null, text.toString(), { ...map });
      }`,
    "build.mjs": webpackBuild('{ test: /main.js$/, enforce: "pre", loader: process.cwd() + "/shift.mjs" }'),
  });
  expect(stdout).toMatch(PLACE);
});
