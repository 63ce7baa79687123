import fs from "node:fs";
import { expect, test } from "vitest";
import { makeProject } from "../../../test/support/project.ts";
import { collectMetrics, type Metrics, type MetricsOptions } from "../src/index.ts";

const json = JSON.stringify;
const lean = { strict: true, lib: ["es2022"] };

function measure(files: Record<string, string>, options?: MetricsOptions, inside = ".") {
  return collectMetrics(makeProject(files).path(inside), options);
}
const functionsOf = ({ files }: Metrics) => files.flatMap(({ functions }) => functions);
const leavesOf = (metrics: Metrics) =>
  Object.fromEntries(functionsOf(metrics).flatMap(({ sites }) => sites.map(({ text, metric }) => [text, metric])));
const unreachableOf = (metrics: Metrics) =>
  functionsOf(metrics).flatMap(({ name, counters, reachable }) => (counters.functions && !reachable ? [name] : []));

const monorepo = {
  "package.json": json({ name: "mono", private: true, workspaces: ["packages/*"] }),
  "tsconfig.base.json": `\ufeff{\r\n// shared\r\n"compilerOptions": { "composite": true, "module": "nodenext", },\r\n}`,
  "packages/core/package.json": json({ name: "@mono/core", main: "dist/index.js", types: "dist/index.d.ts" }),
  "packages/core/tsconfig.json": json({
    extends: "../../tsconfig.base.json",
    compilerOptions: { ...lean, rootDir: "src", outDir: "dist", paths: { "~/*": ["./src/*"] } },
  }),
  "packages/core/src/index.ts": `export * from "~/model";`,
  "packages/core/src/model.ts": `export class Base { run() {} stop() {} go() { this.run(); } }\nexport function api() {}`,
  "packages/app/package.json": json({ name: "app", bin: { app: "dist/main.js" } }),
  "packages/app/tsconfig.json": json({
    extends: "../../tsconfig.base.json",
    compilerOptions: { ...lean, rootDir: "src", outDir: "dist", paths: { "~/*": ["./src/*"] } },
    references: [{ path: "../core" }],
  }),
  "packages/app/src/model.ts": `import { Base } from "@mono/core";\nexport class Sub extends Base { run() {} unused() {} }`,
  "packages/app/src/main.ts": `import { Sub } from "~/model";\nconst sub = new Sub();\nsub.go(); sub.stop();`,
};
const solution = { "tsconfig.json": json({ files: [], references: [{ path: "packages/app" }] }) };
const built = {
  "packages/core/dist/index.js": "exports.Base = class { run() {} };",
  "packages/core/dist/index.d.ts": "export declare class Base { run(): void; stop(): void; go(): void }",
};

test.each([
  ["references, nothing built or linked", solution, false],
  ["references, built and linked", { ...solution, ...built }, true],
  ["workspaces with no root config", built, true],
])("a monorepo has one hierarchy: %s", async (_, more, linked) => {
  const project = makeProject({ ...monorepo, ...more });
  if (linked) {
    fs.mkdirSync(project.path("node_modules/@mono"), { recursive: true });
    fs.symlinkSync(project.path("packages/core"), project.path("node_modules/@mono/core"), "junction");
  }
  const metrics = await collectMetrics(project.dir);
  expect(metrics.warnings).toEqual([]);
  expect(leavesOf(metrics)).toEqual({
    "new Sub()": "constructor",
    "sub.go()": "instance",
    "sub.stop()": "instance",
    "this.run()": "virtual",
  });
  expect(metrics.packages.map(({ name, counters }) => [name, counters.functions, counters.send])).toEqual([
    ["@mono/core", 4, 1],
    ["app", 2, 3],
  ]);
  expect(metrics.entries).toEqual(["packages/app/src/main.ts", "packages/core/src/index.ts"]);
  expect(unreachableOf(metrics)).toEqual(["Sub.unused"]);
});

test("--entry takes the place of package.json, and a folder of a project keeps the project's config", async () => {
  const metrics = await measure({ ...monorepo, ...solution }, { entry: "packages/app/src/main.ts" });
  expect(unreachableOf(metrics)).toEqual(["Sub.unused", "api"]);
  const part = await measure(monorepo, {}, "packages/app/src");
  expect(part.files.map(({ file }) => file)).toEqual(["packages/app/src/main.ts", "packages/app/src/model.ts"]);
  expect(leavesOf(part)["sub.go()"]).toBe("instance");
});

test("a library's exports are reachable, with all that they hand out", async () => {
  const metrics = await measure({
    "package.json": json({
      name: "lib",
      exports: { ".": { import: "./dist/esm/index.js" }, "./x/*": "./dist/x/*.js" },
    }),
    "tsconfig.json": json({ compilerOptions: lean }),
    "src/x/extra.ts": "export function extra() {}",
    "src/index.ts": `
      interface Closer { close(): void }
      class Socket implements Closer { close() {} }
      class Row { read() {} }
      class Event { cancel() {} }
      class Inner { used() {} hidden() {} }
      export class Client {
        private internal() {}
        rows(): Promise<Row[]> { new Inner().used(); return Promise.resolve([new Row()]); }
        open(): Closer { return new Socket(); }
        listen(callback: (event: Event) => void) { callback(new Event()); }
      }
      function forgotten() {}`,
  });
  expect(unreachableOf(metrics)).toEqual(["Inner.hidden", "Client.internal", "forgotten"]);
});

test("says how many sends a missing import or missing types made dynamic", async () => {
  const metrics = await measure({
    "package.json": json({ name: "app", main: "a.ts" }),
    "tsconfig.json": json({ compilerOptions: lean }),
    "node_modules/bare/package.json": json({ name: "bare" }),
    "node_modules/bare/index.js": "exports.make = () => ({});",
    "barrel.ts": `export { far } from "./gone"; export * from "star";`,
    "a.ts": `
      import connect, { Base, type Pool } from "absent";
      import { make } from "bare";
      import fs from "node:fs";
      import { far, fromStar } from "./barrel";
      const wrong: number = "text";
      const db = connect();
      db.query().then((rows) => rows.length);
      class Repo extends Base { constructor(private pool: Pool) { super(); } find() { this.pool.get(); this.inherited(); } }
      function open() { return db; }
      open().close();
      far(); fromStar();
      make().use();
      fs.readFileSync("a"); process.exit();
      export function f(loose: any, key: string) { loose.x; db[key]; (db as any).cast; }`,
  });
  expect(metrics.unresolved).toEqual({
    sends: 9,
    imports: [
      { specifier: "absent", sends: 7 },
      { specifier: "./gone", sends: 1 },
      { specifier: "star", sends: 1 },
    ],
  });
  expect(metrics.untyped).toEqual({ sends: 1, imports: [{ specifier: "bare", sends: 1 }] });
  expect(metrics.counters.dynamic).toBe(9 + 1 + 3);
  expect(leavesOf(metrics)).toMatchObject({
    "make()": "static",
    "fs.readFileSync()": "static",
    "process.exit()": "builtin",
  });
});

test("plain JavaScript needs no config, and built copies are left out", async () => {
  const source = "function main() { helper(); }\nfunction helper() {}\nfunction idle() {}\nmain();\n";
  const metrics = await measure({
    "package.json": json({ name: "plain", scripts: { start: "node --enable-source-maps src/a.js" } }),
    "src/a.js": source,
    "src/b ü.js": `\ufeff${source.replaceAll("\n", "\r\n")}`,
    "src/broken.js": "function oops( { helper(; }",
    "dist/a.js": source,
    "traced/a.js": source,
    "traced/tickflame-runtime/manifest.json": "{}",
    "node_modules/dep/index.js": source,
  });
  const [clean, windows, broken] = metrics.files;
  expect(metrics.files.map(({ file }) => file)).toEqual(["src/a.js", "src/b ü.js", "src/broken.js"]);
  expect(unreachableOf({ ...metrics, files: [clean] })).toEqual(["idle"]);
  expect(windows.counters).toEqual({ ...clean.counters, "reachable functions": 0 });
  expect(windows.functions[1]).toMatchObject({ name: "main", sites: [{ line: 1, column: 18, begin: 18, end: 26 }] });
  expect(broken.counters.functions).toBe(1);
  expect(metrics.warnings).toEqual([expect.stringMatching(/broken\.js:1:\d+: .* no names/)]);
});

test.each([
  ["a bin without an extension", { bin: "cli" }, ["lib/app.js"]],
  [
    "a start script, and then the others",
    { scripts: { start: "node lib/app", test: "node check.js" } },
    ["check.js", "lib/app.js"],
  ],
  [
    "only a test script, so whatever nothing imports",
    { scripts: { test: "node check.js" } },
    ["check.js", "lib/app.js", "other.js"],
  ],
])("entry points: %s", async (_, manifest, entries) => {
  const metrics = await measure({
    "package.json": json({ name: "tool", ...manifest }),
    "jsconfig.json": json({ compilerOptions: lean }),
    cli: "#!/usr/bin/env node\nrequire('./lib/app');",
    "lib/app.js": "require('./part');",
    "lib/part.js": "require('./app');",
    "check.js": "",
    "other.js": "",
  });
  expect(metrics.entries).toEqual(entries);
});

test("a folder that its package's entry points don't lead to starts from its own files", async () => {
  const files = {
    "package.json": json({ name: "tool", main: "index.js", bin: "dist/cli.js" }),
    "index.js": "",
    "dist/cli.js": "",
    "demo/main.js": "function used() {} function unused() {} used();",
  };
  const metrics = await measure(files, {}, "demo");
  expect(metrics.entries).toEqual(["demo/main.js"]);
  expect(unreachableOf(metrics)).toEqual(["unused"]);
});

test.each([
  [{}, "nowhere", {}, /The project ".*nowhere" does not exist/],
  [{ "notes.txt": "" }, ".", {}, /There is no JavaScript or TypeScript source in/],
  [{ "a.js": "" }, "a.js", {}, /is not a project.*--entry/],
  [{ "a.ts": "", "tsconfig.json": '{\n"files" ["a.ts"' }, ".", {}, /tsconfig\.json:2: .*Fix the file/],
  [{ "a.js": "" }, ".", { entry: "b.js" }, /The entry "b\.js" \(--entry\) matches no/],
])("bad input %# is named", async (files, inside, options, message) => {
  await expect(measure(files, options, inside)).rejects.toMatchObject({
    name: "TickflameError",
    message: expect.stringMatching(message),
  });
});
