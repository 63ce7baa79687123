import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { makeProject, repo } from "../support/project.ts";
import { runBuilt } from "../support/record.ts";
import { build, moveAway } from "./build.ts";

describe.concurrent("TypeScript and JSX", () => {
  test.each(["module", "commonjs"] as const)(
    "a %s project runs as its tsconfig says, wherever it is moved",
    async (type) => {
      const project = makeProject({
        "package.json": JSON.stringify({ type, version: "1.2.3", imports: { "#built/*": "./dist/*.js" } }),
      });
      fs.cpSync(path.join(repo, "fixtures/typescript-project"), project.dir, { recursive: true });
      expect((await build(project)).warnings).toEqual([]);
      const { other, folder } = moveAway(project, type === "module" ? "commonjs" : "module");
      const { stdout, calls } = await runBuilt(other, "--enable-source-maps", `${folder}/main.js`);
      expect(JSON.parse(stdout)).toEqual({
        metadata: ["Store", "Object", "String", "Date"],
        enums: [2, 40],
        imports: ["store", "tools", "tools", "by extension", "from javascript", "later", "later"],
        json: ["shop", "shop", "1.2.3"],
        jsx: "<b>hi</b>",
        file: "main.js",
        thrownAt: "store.ts:15:11",
      });
      expect(calls).toMatchObject({ "src/store.ts|Store.fail": 1, "src/view.tsx|render": 1 });
    },
  );

  test("an edit redoes the files whose output depends on it, and no others", async () => {
    const project = makeProject({
      "tsconfig.json": "{}",
      "src/level.ts": "export const enum Level { Top = 1 }",
      "src/barrel.ts": "export * from './level';",
      "src/apart.ts": "export const apart = () => 1 + 1;",
      "src/globals.d.ts": "declare const enum Far { Away = 10 }",
      "src/main.ts": "import { Level } from './barrel'; console.log(Level.Top + Far.Away);",
    });
    await build(project);
    project.write({ "src/level.ts": "export const enum Level { Top = 2 }" });
    expect(await build(project)).toMatchObject({ files: 4, cached: 1 });
    expect((await runBuilt(project, "build/main.js")).stdout).toBe("12\n");
    project.write({ "src/globals.d.ts": "declare const enum Far { Away = 20 }" });
    await build(project);
    expect((await runBuilt(project, "build/main.js")).stdout).toBe("22\n");
  });

  test("a lone file with no tsconfig brings its imports, and may await at the top level", async () => {
    const project = makeProject({
      "app.ts": `import twice from './lib/twice'; import get from 'dep/get'; import { Sign, Amount } from './lib';
        const amount: Amount = twice(await get()); console.log(amount * Sign.Plus);`,
      "lib/index.ts": "export { Sign, Amount } from './types';",
      "lib/types.ts": "export const enum Sign { Plus = 1 } export type Amount = number; console.log('loaded');",
      "lib/twice.ts": "export default function twice(n: number) { return n * 2; }",
      "node_modules/dep/package.json": "{}",
      "node_modules/dep/get.js": "module.exports = async () => 21;",
    });
    await build(project, "app.ts", "--out", "build");
    expect(await build(project, "app.ts", "--out", "build")).toMatchObject({ files: 4, cached: 4 });
    expect(await runBuilt(project, "build/app.js")).toMatchObject({
      stdout: "loaded\n42\n",
      calls: { "lib/twice.ts|twice": 1 },
    });
  });

  test("a referenced project's options apply, JSX in .js is compiled, and a.ts doesn't replace a.js", async () => {
    const project = makeProject({
      "package.json": '{ "type": "module" }',
      "tsconfig.json": '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
      "tsconfig.app.json": '{ "compilerOptions": { "jsx": "react-jsx", "jsxImportSource": "ui" }, "include": ["src"] }',
      "node_modules/ui/package.json": "{}",
      "node_modules/ui/jsx-runtime.js": "exports.jsx = (tag) => tag;",
      "src/a.js": "export const view = () => <i />;",
      "src/a.ts": "export const view = (): string => 'ts';",
      "src/main.js": "import { view } from './a.js'; import * as ts from './a.ts'; console.log(view(), ts.view());",
    });
    expect((await build(project)).stderr).toContain("a.ts becomes a.ts.js");
    expect((await runBuilt(project, "build/main.js")).stdout).toBe("i ts\n");
  });

  test("a tsconfig that can't be read is named before anything is written", async () => {
    const project = makeProject({ "tsconfig.json": '{ "extends": "./base.json" }', "src/a.ts": "" });
    const { status, stderr } = await project.tickflame(["instrument", "src", "--out", "build"]);
    expect([status, project.exists("build")]).toEqual([2, false]);
    expect(stderr).toMatch(/tsconfig\.json.*base\.json/);
  });

  test("a syntax error in a tsconfig is named once", async () => {
    const project = makeProject({ "tsconfig.json": '{ "compilerOptions" {} }', "src/a.ts": "", "src/b.ts": "" });
    const { status, stdout } = await project.tickflame(["instrument", "src", "--out", "build", "--json"]);
    expect([status, JSON.parse(stdout).errors]).toEqual([2, [expect.stringMatching(/^tsconfig\.json:1:21: /)]]);
  });
});
