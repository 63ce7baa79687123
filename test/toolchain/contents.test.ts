// What an install holds.
import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { build, type BuildOptions } from "esbuild";
import semver from "semver";
import ts from "typescript";
import { beforeAll, expect, test } from "vitest";
import { listBuilds } from "../../scripts/packaging/code.ts";
import { installPacked } from "../support/packed.ts";
import { makeProject, repo } from "../support/project.ts";
import { succeed } from "./example.ts";

const project = makeProject({ "package.json": "{}" });
const installed = (file: string) => project.read(`node_modules/tickflame/${file}`);
const filesIn = (folder: string) =>
  fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => fs.lstatSync(path.join(folder, file)).isFile());
const shipped = () => filesIn(project.path("node_modules/tickflame"));

beforeAll(() => installPacked(project), 600_000);

/** The folders of the packages that a build takes code from. */
async function packagesIn(options: BuildOptions) {
  const { metafile } = await build({ ...options, write: false, metafile: true, minify: false });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const files = inputs.filter(([file, { bytesInOutput }]) => bytesInOutput > 0 && file.includes("node_modules/"));
  return files.map(([file]) => {
    const parts = file.split("/");
    const at = parts.lastIndexOf("node_modules") + 1;
    return parts.slice(0, at + (parts[at].startsWith("@") ? 2 : 1)).join("/");
  });
}

test("every bundled package's licence ships, word for word", async () => {
  const folders = new Set((await Promise.all((await listBuilds()).map(packagesIn))).flat());
  expect([...folders]).toEqual(expect.arrayContaining(["node_modules/@babel/parser", "node_modules/preact"]));
  const notices = installed("dist/THIRD-PARTY-NOTICES.txt");
  const missing = [...folders].filter((folder) => {
    const licence = fs.readdirSync(path.join(repo, folder)).find((name) => /^licen[cs]e/i.test(name));
    return !notices.includes(fs.readFileSync(path.join(repo, folder, licence), "utf8").trim());
  });
  expect(missing).toEqual([]);
  expect(notices).toContain("TypeScript ThirdPartyNotices");
});

test("the runtime, which is copied into users' builds without those notices, has no third-party code", async () => {
  // Every file is an entry, since some reach the bundle as strings that another build made.
  const sources = path.join(repo, "packages/runtime/src");
  const entryPoints = filesIn(sources).map((file) => path.join(sources, file));
  const options = { entryPoints, absWorkingDir: repo, outdir: "unused", bundle: true, logLevel: "error" } as const;
  expect(await packagesIn({ ...options, platform: "node", format: "esm" })).toEqual([]);
});

test("an install is one package of under 9 MB, with one copy of each large part", () => {
  const modules = project.path("node_modules");
  expect(fs.readdirSync(modules).filter((name) => !name.startsWith("."))).toEqual(["tickflame"]);
  const bytes = filesIn(modules).reduce((sum, file) => sum + fs.statSync(path.join(modules, file)).size, 0);
  expect(bytes).toBeLessThan(9_000_000);
  const holding = (text: string) => shipped().filter((file) => file.endsWith("js") && installed(file).includes(text));
  expect(holding("BABEL_PARSER_SYNTAX_ERROR")).toEqual(["dist/vendor/babel-parser.cjs"]);
  expect(holding("Unterminated_string_literal")).toEqual(["dist/vendor/typescript/typescript.cjs"]);
  expect(holding("commander.helpDisplayed")).toEqual(["dist/vendor/commander.cjs"]);
});

test("TypeScript's lib files lose nothing but comments and space", () => {
  const printer = ts.createPrinter({ removeComments: true });
  const meaning = (text: string) => {
    const file = ts.createSourceFile("lib.d.ts", text, ts.ScriptTarget.Latest);
    const statements = file.statements.map((node) => printer.printNode(ts.EmitHint.Unspecified, node, file));
    const notice = text.slice(0, text.indexOf("*/"));
    return [notice, ...file.libReferenceDirectives.map(({ fileName }) => fileName), ...statements].join("\n");
  };
  const libs = path.join(repo, "node_modules/typescript/lib");
  const names = fs.readdirSync(libs).filter((name) => name.startsWith("lib."));
  const differ = (name: string) =>
    meaning(
      `${gunzipSync(fs.readFileSync(project.path(`node_modules/tickflame/dist/vendor/typescript/${name}.gz`)))}`,
    ) !== meaning(fs.readFileSync(path.join(libs, name), "utf8"));
  expect(names).toContain("lib.dom.d.ts");
  expect(names.filter(differ)).toEqual([]);
});

test("the declarations are whole, need no package but the host's own, and all are reached", async () => {
  const entries = Object.keys(JSON.parse(installed("package.json")).exports).filter((name) => !name.endsWith(".json"));
  const imports = entries.map((entry, n) => `import * as entry${n} from "tickflame${entry.slice(1)}";`).join("\n");
  const user = makeProject({ "a.cts": imports, "b.mts": imports });
  await installPacked(user);
  user.link("@types/node", "@types/babel__core");
  const tsc = [path.join(repo, "node_modules/typescript/bin/tsc"), "--noEmit", "--strict", "--module", "nodenext"];
  const flags = ["--lib", "es2024", "--types", "node", "--skipDefaultLibCheck", "--listFiles"];
  const { stdout } = await succeed(user.node([...tsc, ...flags, "a.cts", "b.mts"]));
  expect(shipped().filter((file) => file.startsWith("dist/types") && !stdout.includes(file))).toEqual([
    "dist/types/package.json",
  ]);
});

test("a run shows the program neither parser nor compiler, and a warm one reads neither", async () => {
  const app = makeProject({
    "package.json": "{}",
    "tsconfig.json": "{}",
    "main.cts": `function list(): string[] { return Object.keys(require.cache); }\nconsole.log(list().join("\\n"));`,
  });
  await installPacked(app);
  const run = () =>
    succeed(app.node(["node_modules/tickflame/dist/cli.cjs", "run", "--exclude", "*.spec.ts", "main.cts"]));
  const { stdout } = await run();
  expect(stdout).toContain("main.cts");
  expect(stdout).not.toMatch(/vendor|compiler/);
  for (const file of ["vendor/babel-parser.cjs", "vendor/typescript"]) {
    fs.rmSync(app.path("node_modules/tickflame/dist", file), { recursive: true });
  }
  expect((await run()).stderr).toMatch(/\blist\b/);
});

test("the lock file names no registry, and no package that refuses a Node that we support", () => {
  const { packages } = JSON.parse(fs.readFileSync(path.join(repo, "package-lock.json"), "utf8"));
  const named = (isWrong: (entry: any) => boolean) => Object.keys(packages).filter((name) => isWrong(packages[name]));
  expect(named(({ resolved = "" }) => resolved.includes("://"))).toEqual([]);
  const refuses = ({ engines, optional }: any) => !optional && !semver.satisfies("20.20.0", engines?.node ?? "*");
  expect(named(refuses)).toEqual([]);
});
