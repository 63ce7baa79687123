import path from "node:path";
import { transformSync } from "@babel/core";
import { expect, test } from "vitest";
import { npm } from "../support/packed.ts";
import { repo } from "../support/project.ts";
import { copyExample, expectRun, expectSurvey, packedProject, succeed } from "./example.ts";

const CALLS = { "src/main.js|printBand": 4, "src/primes.js|countPrimes": 4, "src/primes.js|isPrime": 400_000 };
const BUILD = ["node_modules/@babel/cli/bin/babel.js", "src", "--out-dir", "build"];

test("the example does both passes, and a production build is instrumented only on request", async () => {
  const project = await copyExample("babel");
  const buildAndRun = async (env = {}) => {
    const { stderr } = await succeed(project.node(BUILD, { env }));
    expect((await succeed(project.node(["build/main.js"]))).stdout).toContain("0 to 100000: 9592 primes");
    return stderr;
  };
  expect(await buildAndRun({ NODE_ENV: "production" })).toContain("production build, so it is not instrumented");
  expect(project.exists(".tickflame")).toBe(false);

  expect(await buildAndRun()).toContain("so this is a survey");
  const narrowed = expectSurvey(project, CALLS, "src/primes.js|countPrimes");
  const notes = await buildAndRun({ NODE_ENV: "production", TICKFLAME_PRODUCTION: "1" });
  expect(notes).toContain("this production build is instrumented");
  expectRun(project, "narrowed", narrowed);
});

test("Babel 8 does both passes on TypeScript, lowered to CommonJS", async () => {
  const project = await packedProject(
    {
      "build.cjs": `const babel = require("./babel-8/node_modules/@babel/standalone");
        const fs = require("node:fs");
        const { code } = babel.transform(fs.readFileSync("src/main.ts", "utf8"), {
          filename: process.cwd() + "/src/main.ts",
          envName: "development",
          plugins: [[require("tickflame/babel"), { candidates: ".tickflame/candidates.txt" }]],
          presets: [["env", { targets: { node: "20" }, modules: "commonjs" }], "typescript"],
        });
        fs.writeFileSync("main.cjs", code);
        console.log(babel.version);`,
      "src/main.ts": `enum Size { Small = 1, Large = 20 }
        export class Box<T> {
          constructor(private readonly item: T) {}
          *each(size: Size) { for (let i = 0; i < size; i++) yield this.item; }
        }
        const twice = <T,>(item: T): T[] => [item, item];
        function slow() { for (const end = performance.now() + 5; performance.now() < end; ); }
        async function main() {
          const { sep } = await import("node:path");
          for await (const item of new Box<string>(sep).each(Size.Large)) twice<string>(item);
          slow();
        }
        main();`,
    },
    [],
  );
  // Babel 8 names a newer Node than the oldest that we support, so `npm ci` would warn of it. This build runs on both.
  project.write({ "babel-8/package.json": "{}" });
  await npm(project.path("babel-8"), "install", "@babel/standalone@8.1.7");
  const buildAndRun = async () => {
    expect((await succeed(project.node(["build.cjs"]))).stdout).toMatch(/^8\./);
    await succeed(project.node(["main.cjs"]));
  };
  await buildAndRun();
  const counts = { "Box.constructor": 1, "Box.each": 1, twice: 20, slow: 1, main: 1 };
  const calls = Object.fromEntries(Object.entries(counts).map(([name, count]) => [`src/main.ts|${name}`, count]));
  const narrowed = expectSurvey(project, calls, "src/main.ts|slow");
  await buildAndRun();
  expectRun(project, "narrowed", narrowed);
});

test("Istanbul finds the same statements, functions and branches with the plugin as without", () => {
  const source = `const double = (n) => n * 2;
    async function* load(cache) {
      const value = await cache.get();
      const made = new Map();
      yield value ? await double(value) : (await made) || new Set();
    }`;
  const coverageWith = (plugins: unknown[]) => {
    let maps: unknown;
    const onCover = (_: string, { statementMap, fnMap, branchMap }: any) => (maps = { statementMap, fnMap, branchMap });
    const { code } = transformSync(source, {
      filename: path.join(repo, "covered.js"),
      configFile: false,
      plugins: [...(plugins as string[]), ["istanbul", { onCover }]],
    })!;
    return { maps, isInstrumented: code!.includes("register1") };
  };
  const { maps } = coverageWith([]);
  expect(maps).toHaveProperty("branchMap.1");
  expect(coverageWith([[path.join(repo, "dist/babel.cjs"), { allocations: "*" }]])).toEqual({
    maps,
    isInstrumented: true,
  });
});

test("the plugin waits for React Compiler, and for no plugin whose path only mentions it", () => {
  const compile = (other: object) =>
    transformSync("export function f() { return 1; }", {
      filename: path.join(repo, "compiled.js"),
      configFile: false,
      plugins: [path.join(repo, "dist/babel.cjs"), other],
    })!.code!;
  let seen = "";
  const Program = (program: object) => void (seen = String(program));
  expect(compile(() => ({ name: "react-forget", visitor: { Program } }))).toContain("finally");
  expect(seen).toMatch(/\{\s*return 1;\s*\}$/);
  // Babel knows a plugin that has no name by its file.
  expect(compile([() => ({ visitor: {} }), {}, "/react-compiler-demo/plugin.js"])).toContain("finally");
  expect(compile(() => ({ name: "react-forget", visitor: {} }))).toContain("finally");
});
