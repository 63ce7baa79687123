import { createRequire } from "node:module";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { checkRecording } from "./support/check-trace.ts";
import { instrumentWith, readFolder } from "./support/emitters.ts";
import { makeProject, repo } from "./support/project.ts";

const require = createRequire(path.join(repo, "package.json"));
const babel = require("@babel/core");
const plugin = require("tickflame/babel");

const tableOf = (code: string) => /\{"files":.*?"sites":.*?\}/.exec(code)?.[0];

test("both emitters give every file of the corpus the same names table", () => {
  const files = Object.entries(readFolder(path.join(repo, "fixtures/corpus"))).filter(([file]) =>
    /\.[cm]?[jt]sx?$/.test(file),
  );
  const tables = (emitter: "text" | "babel") =>
    files.map(([file, code]) => tableOf(instrumentWith(emitter, code, path.join(repo, file), { allocations: "*" })));
  expect(tables("babel")).toEqual(tables("text"));
  expect(tables("text").filter(Boolean).length).toBeGreaterThan(60);
});

test("a build that stays running follows the candidate list as it appears and changes", async () => {
  const project = makeProject({
    "babel.config.json": JSON.stringify({ plugins: [["tickflame/babel", { candidates: "list.txt" }]] }),
    "build.cjs": `const fs = require("node:fs");
      function build() {
        const { code } = require("@babel/core").transformSync("const a = () => 1, b = () => 2;", { filename: "a.js" });
        console.log(code.match(/(?<=\\[0,")\\w/g).join(), /"mode": "(\\w+)"/.exec(code)[1]);
      }
      build();
      build();
      fs.writeFileSync("list.txt", "a.js|a");
      build();
      fs.writeFileSync("list.txt", "a.js|b\\n");
      build();`,
  });
  project.link("tickflame", "@babel/core");
  const { stdout, stderr } = await project.node(["build.cjs"]);
  expect(stdout).toBe("a,b survey\na,b survey\na narrowed\nb narrowed\n");
  expect(stderr).toMatch(/^tickflame: The candidate list list\.txt doesn't exist[^\n]*\n$/);
});

test("code is instrumented once, however often the plugin sees it", () => {
  const build = (code: string, plugins: unknown[]) =>
    babel.transformSync(code, { filename: "a.js", configFile: false, plugins }).code;
  const once = build("export const f = () => 1;", [plugin]);
  expect(build("export const f = () => 1;", [plugin, [plugin, {}, "again"]])).toBe(once);
  expect(build(once, [plugin])).toBe(once);
});

test("node_modules is left alone, and a misspelt option is refused", () => {
  const build = (options: object) =>
    babel.transformSync("f(() => 1);", {
      filename: "node_modules/a/a.js",
      configFile: false,
      plugins: [[plugin, options]],
    }).code;
  expect(build({})).toBe("f(() => 1);");
  expect(() => build({ candidate: "list.txt" })).toThrow('no option "candidate"');
});

describe("an uncaught error shows its original line", () => {
  const body =
    "async function fail(n) {\n  await n;\n\n  throw new Error('boom');\n}\nconst start = () => fail(1);\nstart();\n";
  const typed = `interface Unused {\n  a: 1;\n}\n${body.replace("(n)", "(n: number)")}`;
  const inline = (map: object) => `\n//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(map))}\n`;

  function throughText(source: string, filename: string, root: string) {
    const compiled = filename.endsWith(".ts")
      ? require("esbuild").transformSync(source, { loader: "ts", sourcefile: "a.ts", sourcemap: "inline" }).code
      : source;
    const { code, map } = require("tickflame").transform(compiled, { filename: path.join(root, "a.js"), root });
    return code + inline(map);
  }
  function throughBabel(source: string, filename: string, cwd: string) {
    const presets = [require("@babel/preset-typescript")];
    return babel.transformSync(source, { filename, cwd, sourceMaps: "inline", presets, plugins: [plugin] }).code;
  }

  test.each([
    ["JavaScript, with no map", throughText, "a.js", [], "a.js:4:9"],
    ["TypeScript, through a composed map", throughText, "a.ts", ["--enable-source-maps"], "a.ts:7:9"],
    ["TypeScript, through Babel", throughBabel, "a.ts", ["--enable-source-maps"], "a.ts:7:9"],
  ])("%s", async (_, build, filename, flags, place) => {
    const project = makeProject();
    project.link("tickflame");
    project.write({ "a.js": build(filename === "a.ts" ? typed : body, filename, project.dir) });
    const { stderr, status } = await project.node([...flags, "a.js"]);
    expect(status).toBe(1);
    expect(stderr).toContain(`at fail (${project.path(place)})`);
    expect(checkRecording(project.path(".tickflame")).functions.map(({ file }) => file)).toEqual([filename, filename]);
  });
});
