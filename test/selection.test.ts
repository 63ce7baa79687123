import fs from "node:fs";
import path from "node:path";
import { idleIncludes, resolveSelection } from "@tickflame/transform/selection";
import { describe, expect, test } from "vitest";
import { makeProject, repo } from "./support/project.ts";

const project = makeProject();
const resolve = (options: any, host = {}) => resolveSelection(options, { cwd: project.dir, ...host });

describe("files", () => {
  test.each([
    [{}, "src/a.js", true],
    [{}, "../beside/a.js", true],
    [{}, "node_modules/acorn/a.js", false],
    [{}, "build/tickflame-runtime/runtime.cjs", false],
    [{ include: "**/*.js" }, "node_modules/acorn/a.js", false],
    [{ include: "**/*.js" }, "../beside/a.js", true],
    [{ include: "node_modules/acorn/**" }, "node_modules/acorn/a.js", true],
    [{ include: "node_modules/acorn" }, "node_modules/.pnpm/acorn@8/node_modules/acorn/a.js", true],
    [{ include: "node_modules/acorn" }, "node_modules/acorn-walk/a.js", false],
    [{ include: "node_modules/acorn" }, "src/a.js", false],
    [{ include: "./src/" }, "src/.hidden/a.js", true],
    [{ include: "app/[id]/(shop)" }, "app/[id]/(shop)/page.ts", true],
    [{ include: project.path("src/*.js") }, "src/a.js", true],
    [{ include: ["src", "!src/vendor"] }, "src/vendor/a.js", false],
    [{ include: "src", exclude: "*.test.{js,ts}" }, "src/deep/a.test.ts", false],
    [{ exclude: "a.js" }, "src/a.js", true],
  ])("%j and %s: %s", (options, file, expected) => {
    expect(resolve(options).includesFile(project.path(file))).toBe(expected);
  });

  test("tickflame's own files are never included", () => {
    expect(resolve({ root: repo }).includesFile(`${repo}/dist/cli.cjs`)).toBe(false);
  });
});

describe("links", () => {
  const mono = makeProject({
    "packages/lib/src/a.js": "",
    "packages/ui/a.js": "",
    "packages/app/src/main.js": "",
    "node_modules/.pnpm/real@1/node_modules/real/a.js": "",
  });
  for (const [link, target] of [
    ["node_modules/lib", "packages/lib"],
    ["packages/app/node_modules/@acme/ui", "packages/ui"],
    ["node_modules/alias", "node_modules/.pnpm/real@1/node_modules/real"],
    ["shared", "packages/ui"],
  ]) {
    fs.mkdirSync(path.dirname(mono.path(link)), { recursive: true });
    fs.symlinkSync(mono.path(target), mono.path(link), "junction");
  }

  test.each([
    [{ include: "node_modules/lib" }, "packages/lib/src/a.js", true],
    [{ include: "node_modules/lib" }, "packages/library/a.js", false],
    [{ include: "node_modules/lib" }, "packages/lib/node_modules/dep/a.js", false],
    [{ include: "node_modules/lib/src/*.js" }, "packages/lib/src/a.js", true],
    [{ include: "node_modules/lib/src/*.js" }, "packages/lib/src/a.ts", false],
    [{ include: "**/node_modules/lib/**" }, "packages/lib/src/a.js", true],
    [{ include: "node_modules/@acme/ui" }, "packages/ui/a.js", true],
    [{ include: "node_modules/@acme/*" }, "packages/ui/a.js", true],
    [{ include: "node_modules/alias" }, "node_modules/.pnpm/real@1/node_modules/real/a.js", true],
    [{ include: "node_modules/{lib,other}" }, "packages/lib/src/a.js", true],
    [{ include: "node_modules/l*/src" }, "packages/lib/src/a.js", true],
    [{ include: "node_modules/x*" }, "packages/lib/src/a.js", false],
    [{ exclude: "node_modules/*" }, "packages/lib/src/a.js", true],
    [{ include: "shared" }, "packages/ui/a.js", true],
    [{ exclude: "node_modules/lib" }, "packages/lib/src/a.js", false],
    [{ exclude: "node_modules/**" }, "packages/lib/src/a.js", true],
  ])("%j and %s: %s", (options, file, expected) => {
    expect(resolve(options, { cwd: mono.dir }).includesFile(mono.path(file))).toBe(expected);
  });

  test.each([
    ["node_modules/lib/src/a.js|f", "packages/lib/src/a.js"],
    ["node_modules/@acme/ui/*|f", "packages/ui/a.js"],
    ["node_modules/alias/*|f", "node_modules/.pnpm/real@1/node_modules/real/a.js"],
  ])("the entry %s selects in %s", (only, file) => {
    const selection = resolve({ only }, { cwd: mono.dir });
    expect([selection.includesFile(mono.path(file)), selection.includesFunction(file, "f")]).toEqual([true, true]);
    expect(selection.warnings([{ file, name: "f" }])).toEqual([]);
  });

  test("an include that matches a file gets no warning", () => {
    const include = ["packages/*/src", "*.js", "node_modules/real", "node_modules/@acme/*", "node_modules/lib/**/*.js"];
    expect(idleIncludes({ include: [...include, ".", "!nothing"] }, [], mono.path("packages/app"))).toEqual([]);
  });

  test.each([
    ["src/*.js", 'write "packages/app/src/*.js".'],
    ["lib", 'write "node_modules/lib".'],
    ["node_modules/missing", "that the package is installed."],
    ["packages/ui,packages/lib", "not with commas between them."],
    ["*.ts", `Globs start at the root, ${mono.dir}.`],
  ])("%s matches nothing", (include, advice) => {
    const warnings = resolve({ include }, { cwd: mono.path("packages/app") }).warnings([{ file: "x", name: "f" }]);
    expect(warnings).toEqual([expect.stringContaining(`--include "${include}" matches no file.`)]);
    expect(warnings[0]).toContain(advice);
  });
});

describe("candidate lists", () => {
  const edited = `# slow ones\r\n\r\n  .\\src\\é.js | Cart.#load  \r\n${project.path("src/b.js")}|f~2`;
  test.each([
    ["UTF-8", Buffer.from(edited)],
    ["UTF-8 with a mark", Buffer.from(`\ufeff${edited}`)],
    ["UTF-16LE", Buffer.from(`\ufeff${edited}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\ufeff${edited}`, "utf16le").swap16()],
  ])("an edited list in %s reads as a clean one", (_, bytes) => {
    project.write({ "list.txt": bytes });
    const selection = resolve({ candidates: "list.txt" });
    expect(selection.settings).toEqual({ mode: "narrowed" });
    expect(selection.includesFunction("src/b.js", "f")).toBe(false);
    const both = [
      { file: "src/é.js", name: "Cart.#load" },
      { file: "src/b.js", name: "f~2" },
    ];
    expect(selection.warnings(both)).toEqual([]);
    expect(selection.warnings(both.slice(1))).toEqual([expect.stringContaining("list.txt:3")]);
  });

  test("a malformed line is named with its number", () => {
    project.write({ "bad.txt": "a.js|f\n\nno bar\n" });
    expect(() => resolve({ candidates: "bad.txt" })).toThrow('bad.txt:3: "no bar" is not file|name');
  });

  test("a missing list is an error, or a survey with a note if the host says so", () => {
    expect(() => resolve({ candidates: "none.txt" })).toThrow("none.txt doesn't exist");
    const notes: string[] = [];
    const selection = resolve(
      { candidates: "none.txt" },
      { missingList: "survey", onNote: (t: string) => notes.push(t) },
    );
    expect(selection.settings.mode).toBe("survey");
    expect(notes).toEqual([expect.stringContaining("survey")]);
  });

  test("an empty list selects nothing, and says so", () => {
    project.write({ "empty.txt": "" });
    const notes: string[] = [];
    const selection = resolve({ candidates: "empty.txt" }, { onNote: (text: string) => notes.push(text) });
    expect(selection.mayHaveFunctions("a.js")).toBe(false);
    expect(notes).toEqual([expect.stringMatching(/^WARNING/)]);
  });

  test("lists and patterns add up, and their contents are in the cache key", () => {
    project.write({ "one.txt": "a.js|f" });
    const options = { candidates: ["one.txt"], only: "b.js|g" };
    const selection = resolve(options);
    expect([selection.includesFunction("a.js", "f"), selection.includesFunction("b.js", "g")]).toEqual([true, true]);
    project.write({ "one.txt": "a.js|h" });
    expect(resolve(options).cacheKey).not.toBe(selection.cacheKey);
  });

  test("every setting is in the cache key", () => {
    const options = [
      {},
      { count: true },
      { clock: "tick" },
      { allocations: "A" },
      { thresholdUs: 1 },
      { exclude: "a" },
    ];
    expect(new Set(options.map((each) => resolve(each).cacheKey)).size).toBe(options.length);
  });

  test("of many entries that match nothing, the first are named and the rest counted", () => {
    const only = Array.from({ length: 24 }, (_, index) => `a.js|f${index}`);
    const warnings = resolve({ only }).warnings([{ file: "a.js", name: "f0" }]);
    expect(warnings.slice(19)).toEqual([expect.stringContaining("f20"), expect.stringContaining("3 more entries")]);
  });

  test("allocations need every function, even in a narrowed run", () => {
    const selection = resolve({ only: "a.js|f", allocations: "A, B" });
    expect(selection.settings).toEqual({ mode: "narrowed", allocations: ["A", "B"] });
    expect(selection.includesFunction("b.js", "g")).toBe(true);
  });
});

test.each([
  [{ candidate: "x" }, 'no option "candidate"'],
  [{ clock: "fast" }, `"clock" takes "auto", "tick", "exact" or "sample", not 'fast'`],
  [{ include: [/src/] }, '"include" takes a glob'],
  [{ count: "yes" }, '"count" takes true or false'],
  [{ thresholdUs: -1 }, '"thresholdUs" takes a number'],
  [{ maxDepth: 1.5 }, '"maxDepth" takes a whole number'],
  [{ count: true, allocations: "A" }, "Leave one of them out"],
  [{ count: true, requests: true }, "--requests needs times"],
  [{ clock: "sample", allocations: "A" }, "Leave one of them out"],
])("%o is refused", (options, message) => {
  expect(() => resolve(options)).toThrow(message);
});
