// The options that a tsconfig leaves out are those of the project's own TypeScript.
import { expect, test } from "vitest";
import { build } from "../instrument/build.ts";
import { makeProject } from "../support/project.ts";

const PROGRAM = `declare const console: any, Reflect: any;
  const seen: unknown[] = [];
  Reflect.metadata = (_: string, type: any) => () => void seen.push(type.name);
  const column = (target: object, key: string) => {};
  class Model { constructor() { (this as any).name = "Ada"; } }
  class User extends Model { name!: string; }
  class Row { @column nickname!: string | null; }
  class Failure extends Error {}
  function isStrict(this: unknown) { return this === undefined; }
  console.log(new User().name, seen[0], isStrict() ? "strict" : "sloppy", new Failure() instanceof Failure ? "class" : "ES5");`;

/** By folder: the version, the options, and what the output of that version's `tsc` prints. */
const CASES: Record<string, [version: string, options: object, printed: string]> = {
  five: ["5.9.3", {}, "Ada String sloppy ES5"],
  "five-strict": ["5.9.3", { strict: true, target: "es2020", module: "commonjs" }, "Ada Object strict class"],
  "five-new": ["5.9.3", { target: "es2022", module: "commonjs" }, "undefined String sloppy class"],
  "five-node": ["5.9.3", { module: "nodenext" }, "undefined String strict class"],
  four: ["4.9.5", { experimentalDecorators: undefined }, "Ada String sloppy ES5"],
  six: ["6.0.3", { module: "commonjs" }, "undefined Object strict class"],
  "six-loose": ["6.0.3", { module: "commonjs", strict: false }, "undefined String strict class"],
  declared: ["^5.4.0", {}, "Ada String sloppy ES5"],
  // Some other tool makes its JavaScript.
  "no-emit": ["5.9.3", { noEmit: true }, "Ada String sloppy class"],
};

function projectOfCases() {
  const project = makeProject({
    "src/all.js": Object.keys(CASES)
      .map((name) => `require("./${name}/main");`)
      .join(""),
  });
  for (const [name, [version, options]] of Object.entries(CASES)) {
    const compilerOptions = { experimentalDecorators: true, emitDecoratorMetadata: true, types: [], ...options };
    project.write({
      [`src/${name}/main.ts`]: PROGRAM,
      [`src/${name}/tsconfig.json`]: JSON.stringify({ compilerOptions }),
    });
    project.write(
      version.startsWith("^")
        ? { [`src/${name}/package.json`]: JSON.stringify({ devDependencies: { typescript: version } }) }
        : { [`src/${name}/node_modules/typescript/package.json`]: JSON.stringify({ version }) },
    );
  }
  return project;
}

const EXPECTED = Object.values(CASES)
  .map(([, , printed]) => `${printed}\n`)
  .join("");

test.concurrent("in a build by instrument", async () => {
  const project = projectOfCases();
  project.write({
    "src/kept/tsconfig.json": '{ "compilerOptions": { "importsNotUsedAsValues": "preserve" } }',
    "src/kept/main.ts": 'import { Shape } from "./shape"; export let shape: Shape;',
    "src/kept/shape.ts": 'export interface Shape {} console.log("kept");',
    "src/all.js": `${project.read("src/all.js")}require("./kept/main");`,
  });
  await build(project);
  expect((await project.node(["build/all.js"])).stdout).toBe(`${EXPECTED}kept\n`);
});

test.concurrent("a build says when it assumes ES5, also from its cache", async () => {
  const project = makeProject({
    "package.json": '{ "devDependencies": { "typescript": "^5.4.0" } }',
    "src/tsconfig.json": "{}",
    "src/main.ts": "export const one = () => 1;",
  });
  const warnings = async () => (await project.tickflame(["instrument", "src", "--out", "build"])).stderr;
  for (let round = 0; round < 2; round++) expect(await warnings()).toMatch(/compiled to ES5.*: src\/main\.ts\./);
  project.write({ "src/tsconfig.json": '{ "compilerOptions": { "target": "es5" } }' });
  expect(await warnings()).not.toContain("ES5");
});

test.concurrent("as a lone file loads, though its syntax is lowered only for a target that is named", async () => {
  const project = projectOfCases();
  project.write({ "src/entry.cts": project.read("src/all.js") });
  const { stdout } = await project.tickflame(["run", "--no-sampler", "--", "src/entry.cts"]);
  expect(stdout).toBe(EXPECTED.replaceAll("ES5", "class"));
});
