import vm from "node:vm";
import { describe, expect, test } from "vitest";
import { transform } from "../src/transform.ts";

describe("skips", () => {
  test.each([
    ["function f() {}", "empty function"],
    ["pick((x) => x.a.b);", "pure selector"],
    ["function* f(g = () => 1) {}", "empty function,parameter list"],
    ["function f() { 'worklet'; return () => 1; }", "worklet,worklet"],
    ["function f() { 'use asm'; function g() { return 1; } return g; }", "asm.js,asm.js"],
    ["jest.mock('a').mock('b', () => 1); vi.hoisted(() => 2);", "mock factory,mock factory"],
    ["Object.defineProperty(exports, 'a', { enumerable: true, get() { return m.a; } });", "CommonJS export"],
    ["Object.keys(m).forEach(function (k) { if (k === 'default') return; exports[k] = m[k]; });", "CommonJS export"],
    ["with (a) { (() => 1)(); } async function f() { with (a) await b; }", "with statement,with statement"],
    ["/* tickflame ignore next */ // why\n(function () { return () => 1; })();", "ignore comment,ignore comment"],
    ["// tickflame ignore file\nrequire('child_process'); const f = () => 1;", "ignore comment"],
  ])("%s", (code, reasons) => {
    const result = transform(code, { filename: "a.cjs" });
    expect(result.skipped.map(({ reason }) => reason).join()).toBe(reasons);
    expect(result).toMatchObject({ code, changed: false, map: null });
  });

  test("an ignore comment covers one node, and only as a comment", () => {
    const code = "class A { /* tickflame ignore next */ a() { 1; } b() { return '/* tickflame ignore file */'; } }";
    expect(transform(code).functions.map(({ name }) => name)).toEqual(["A.b"]);
  });
});

describe("the output", () => {
  const code =
    "/** @jsx h */\n'use strict'\nasync function f(a) {\n  function a() {}\n  await a\n}\nconst g = (b) =>\n  (b, 1)\n";

  test("keeps every line, and transforming it again changes nothing", () => {
    const once = transform(code, { filename: "a.cjs" }).code;
    const lines = once.split("\n");
    ["@jsx", "use strict", "async function f(a)", "function ()", "await", "}", "const g = (b) =>", "(b, 1)"].forEach(
      (text, index) => {
        expect(lines[index]).toContain(text);
      },
    );
    expect(transform(once, { filename: "a.cjs", count: true })).toMatchObject({ code: once, changed: false });
  });

  test.each([
    ["a.mjs", "", "import"],
    ["a.cjs", "", "require"],
    ["a.cts", "export {};", "require"],
    ["/a.js", "", "require"],
    ["/a.js", "export {};", "import"],
    ["/a.js", "await 1;", "import"],
    ["/a.js", "import.meta.url;", "import"],
    ["/a.ts", "import type { A } from 'a'; require('b');", "require"],
    ["in-a-module-package.js", "", "import"],
  ])("of %s with `%s` links by %s", (filename, more, link) => {
    const output = transform(`${more} const f = () => 1;`, { filename }).code;
    expect(output).toContain(link === "import" ? "from'tickflame/runtime'" : "require('tickflame/runtime')");
  });

  test("runs where there is no runtime", () => {
    const script = "function f() { return [...g()]; } function* g() { yield new Number(1) + 1; } new Array(f());";
    expect(String(vm.runInNewContext(transform(script, { filename: "a.cjs", allocations: "*" }).code))).toBe("2");
  });

  test("registers a file with no functions only if it starts other processes", () => {
    expect(transform("import 'node:worker_threads';", { only: "b.js|f" }).code).toContain("register1");
    expect(transform("log('child_process');").changed).toBe(false);
  });

  test("passes every `new` through its probe, whatever surrounds it", () => {
    const script = `class A { field = new Set(); constructor(given = new Map()) { return Date; } }
      function make() {
        let last = 1
        new A
        last = new new A()(0)
        return last.getTime() + new new A().prototype.constructor(5).getTime()
      }
      [make(), new new A()(1).getTime()]`;
    const made: string[] = [];
    const n = (value: object) => (made.push(value.constructor.name), value);
    const register1 = () => ({ e: () => 0, n });
    const output = transform(script, { filename: "a.cjs", allocations: "A" }).code;
    expect(String(vm.runInNewContext(output, { require: () => ({ register1 }) }))).toBe("5,1");
    expect(made.join(" ")).toBe(`Set Map Function${" Set Map Function Date".repeat(3)}`);
    expect(output).toContain('"classes":[[0,"A",1]]');
  });
});

describe("bad input", () => {
  test.each([
    ["src/a.js", "let a;\n  let a;", "src/a.js:2:7: Identifier 'a' has already been declared."],
    ["a.js", "\ufeffconst = 1;", "a.js:1:7: Unexpected token"],
    ["a.js", "import a from 'a';\nfunction f( {", "a.js:2:14: Unexpected token"],
    ["a.ts", "class A { @dec m(@dec a) {} }\nlet b: = 1;", "a.ts:2:8: Unexpected token"],
  ])("%s: %j names its place", (filename, code, message) => {
    expect(() => transform(code, { filename })).toThrow(message);
  });

  test.each([
    ["brackets", (depth: number) => `x = ${"(".repeat(depth)}1${")".repeat(depth)}`],
    ["functions", (depth: number) => `${"function f() {".repeat(depth)}1${"}".repeat(depth)}`],
    ["callbacks", (depth: number) => `${"f(() => {".repeat(depth)}1${"})".repeat(depth)}`],
  ])("%s nest 150 deep, and are refused far past that", (_, nest) => {
    expect(() => transform(nest(150))).not.toThrow();
    expect(() => transform(nest(100_000), { filename: "a.js" })).toThrow("a.js: The code is nested too deeply");
  });

  test("a chain of calls has no limit", () => {
    expect(transform(`a${".b(() => 1)".repeat(20_000)}`, { sourceMap: false }).functions).toHaveLength(20_000);
  });

  test("type assertions that would take the parser for ever are refused", () => {
    const nest = (depth: number) => `x = ${"<T>(1 + ".repeat(depth)}1${")".repeat(depth)};`;
    expect(() => transform(nest(3).repeat(20), { filename: "a.ts" })).not.toThrow();
    expect(() => transform(nest(40), { filename: "a.ts" })).toThrow("a.ts: The code is nested too deeply");
  });

  test("a source over 64 MB is refused", () => {
    expect(() => transform(" ".repeat(2 ** 26 + 1), { filename: "a.js" })).toThrow(
      "a.js: 65 MB of source is over the limit",
    );
  });

  test("a bad option is named, and a map that isn't shipped is no error", () => {
    expect(() => transform("", { sourceType: "esm" as never })).toThrow(/"sourceType" takes .* not 'esm'/);
    expect(() => transform("", { filename: "a.js", inputSourceMap: "{" })).toThrow(/input source map of .*a\.js/);
    expect(() => transform(Buffer.from("") as never)).toThrow("takes the source as a string");
    expect(transform("f(() => 1);\n//# sourceMappingURL=missing.map\n", { filename: "a.js" }).functions[0].file).toBe(
      "a.js",
    );
  });
});
