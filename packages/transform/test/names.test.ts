import * as babel from "@babel/core";
import { transformSync } from "esbuild";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { nameFunctions } from "../src/plan/name-functions.ts";
import { transform } from "../src/transform.ts";

const namesIn = (code: string, filename = "a.tsx") => nameFunctions(code, filename).map(({ name }) => name);

test.each([
  ["function parse() { function inner() {} }", "parse inner"],
  ["const a = () => 1, b = function () {}, c = function own() {};", "a b own"],
  ["const a = (cond ? () => 1 : other || (() => 2)) as F;", "a a~2"],
  [
    "class Cart { constructor() { this.bound = () => 1; } total() {} get size() {} set size(n) {} #load() {} static of() {} field = () => 1; }",
    "Cart.constructor Cart.bound Cart.total Cart.get:size Cart.set:size Cart.#load Cart.of Cart.field",
  ],
  ["const A = class { m() {} }; export default class { m() {} }", "A.m default.m"],
  ["class A { [Symbol.iterator]() {} [a + b]() {} 'x-y'() {} 1() {} }", "A.[Symbol.iterator] A.[computed] A.x-y A.1"],
  ["class A { list = items.map(() => 1); static { run(() => 1); } }", "A.list>items.map A.static>run"],
  ["const api = { get() {}, users: { put: () => 1 } }; use({ ready() {} });", "api.get api.users.put ready"],
  ["A.prototype.m = function () {}; A.prototype = { n: function n() {} }; A.of = () => 1;", "A.m A.n A.of"],
  ["exports.a = () => 1; module.exports.b = () => 1; module.exports = { c() {} };", "a b c"],
  ["export default function () {}", "default"],
  [
    "function checkout() { items.map((i) => 1); items.map((i) => 2); }",
    "checkout checkout>items.map checkout>items.map~2",
  ],
  ["function f() { load().then(() => 1); return () => 2; }", "f f>then f>(returned)"],
  ["(() => { on(() => 1); })();", "(top)>(iife) (top)>(iife)>on"],
  ["const App = () => <b onClick={() => 1} />;", "App App>onClick"],
  ["function f() { a(() => b(() => c(() => d(() => 1)))); }", "f f>a f>a>b f>a>b>c f>b>c>d"],
  ["use({ 'a~2'() {}, a() {}, a() {}, a() {} });", "a~2 a a~3 a~4"],
  ["function f(a: 1): 1; function f(a) {} abstract class A { abstract m(): void }", "f"],
])("%s", (code, expected) => {
  expect(namesIn(code).join(" ")).toBe(expected);
});

test("a name doesn't depend on the selection, a byte order mark or line endings", () => {
  const code = "#!/usr/bin/env node\nrun(() => 1);\nrun(() => 2);\n";
  for (const variant of [code, `\ufeff${code.replaceAll("\n", "\r\n")}`]) {
    const { functions } = transform(variant, { filename: "a.js", only: "a.js|(top)>run~2" });
    expect(functions).toEqual([{ file: "a.js", name: "(top)>run~2", line: 3 }]);
  }
});

describe("through a source map", () => {
  const source = `export function first() { return 0; } import { memo } from "./memo";
    enum Size { Small, Large }
    export namespace Shop { export const open = (hour: number) => hour > 8; }
    export class Cart {
      items: number[] = [];
      onChange = () => this.items.length + 1;
      constructor(readonly owner: string) {}
      @memo
      total(): number {
        return this.items.map((item) => item * 2).reduce((a, b) => a + b, Size.Small);
      }
      async load() { return await memo(() => 1); }
    }
    /* tickflame ignore next */
    export function quiet() { return [1].map((n) => n + 1); }
    export const add = (a: number) => (b: number) => a + b;
    export default function () { return 1; }`;
  const expected = transform(source, { filename: "src/cart.ts" }).functions;
  const tsconfigRaw = { compilerOptions: { experimentalDecorators: true } };
  const esbuild = (options: object) =>
    transformSync(source, { loader: "ts", sourcefile: "../src/cart.ts", sourcemap: "inline", tsconfigRaw, ...options })
      .code;
  const tsc = (module: ts.ModuleKind) =>
    ts.transpile(
      source,
      {
        target: ts.ScriptTarget.ES2022,
        module,
        experimentalDecorators: true,
        removeComments: true,
        inlineSourceMap: true,
        inlineSources: true,
        sourceRoot: "../src",
      },
      "cart.ts",
    );

  test.each([
    ["esbuild", esbuild({})],
    ["esbuild as tsx runs it", esbuild({ format: "cjs", keepNames: true, minifyWhitespace: true, platform: "node" })],
    ["esbuild, minifying", esbuild({ format: "iife", minify: true })],
    ["tsc", tsc(ts.ModuleKind.ESNext)],
    ["tsc to CommonJS", tsc(ts.ModuleKind.CommonJS)],
  ])("%s gives the original's files, names and lines", (_, compiled) => {
    const { functions } = transform(compiled, { filename: "out/cart.js" });
    const byName = (list: typeof functions) => list.toSorted((a, b) => a.name.localeCompare(b.name));
    expect(expected).toHaveLength(12);
    expect(byName(functions)).toEqual(byName(expected));
  });

  test("an original that was edited after the build loses no function", () => {
    const inputSourceMap = {
      version: 3,
      sources: ["a.ts"],
      sourcesContent: ["\n\nlet gone;"],
      names: [],
      mappings: "AAEA,IAAI",
    };
    const { functions } = transform("var f = function () { return 1; };", { filename: "a.js", inputSourceMap });
    expect(functions).toEqual([{ file: "a.ts", name: "f", line: 3 }]);
  });

  // As SWC maps an inlined function: its first column has a segment for it, and one for the call that it replaced.
  test.each([
    ["first", "AAAA,YCAO,ADAE"],
    ["last", "AAAA,YAAS,ACAF"],
  ])("an inlined function is its original, whether that is mapped %s", (_, mappings) => {
    const sourcesContent = ["let sum = load(1);", "export function load(n) { return n + 1; }"];
    const inputSourceMap = { version: 3, sources: ["a.js", "b.js"], sourcesContent, names: [], mappings };
    const { functions } = transform("let sum = 0+function(n){return n+1}(1);", { filename: "out.js", inputSourceMap });
    expect(functions).toEqual([{ file: "b.js", name: "load", line: 1 }]);
  });

  test("a bundler's wrapper with no mapping of its own is no function of the source that it holds", () => {
    const sourcesContent = ["export function f() { return 1; }"];
    const inputSourceMap = { version: 3, sources: ["a.js"], sourcesContent, names: [], mappings: "A,aAAO,YAAe,QAAU" };
    const { functions } = transform("add(m=>{m.f=(function f(){return 1})});", { filename: "out.js", inputSourceMap });
    expect(functions).toEqual([{ file: "a.js", name: "f", line: 1 }]);
  });

  test("code that only follows a source's last mapping is no function of it", () => {
    const sourcesContent = ["export function f() {\n  return 1;\n}"];
    const inputSourceMap = { version: 3, sources: ["a.js"], sourcesContent, names: [], mappings: "AAAO,aACL,QACF" };
    const code = "function f(){return 1}function serve(a){return f(a.map(b=>b+1))}";
    const { functions } = transform(code, { filename: "out.js", inputSourceMap });
    expect(functions).toEqual([{ file: "a.js", name: "f", line: 1 }]);
  });

  // It gives such a function the place of its former owner, and the name that stands for it its own.
  test("a function that React Compiler moved to the top level is its original", () => {
    const original = "function List(items) {\n  return items.map((item) => item + 1).map(() => 2);\n}";
    const moveOut = ({ types: t }: typeof babel): babel.PluginObj => ({
      visitor: {
        ArrowFunctionExpression(path) {
          const { params, body, loc } = path.node;
          const [id, owner] = [path.scope.generateUidIdentifier(), path.getFunctionParent()!];
          const moved = t.functionDeclaration(id, params, t.blockStatement([t.returnStatement(body as never)]));
          owner.insertAfter(Object.assign(moved, { loc: owner.node.loc }));
          path.replaceWith(Object.assign(t.identifier(id.name), { loc }));
        },
      },
    });
    const options = { plugins: [moveOut], configFile: false, sourceMaps: "inline", sourceFileName: "a.js" } as const;
    const { code } = babel.transformSync(original, options)!;
    expect(code).toContain("function _temp2()");
    const { functions } = transform(code!, { filename: "out.js" });
    expect(new Set(functions)).toEqual(new Set(transform(original, { filename: "a.js" }).functions));
  });

  test("an original in another language gives its file and lines", () => {
    const inputSourceMap = {
      version: 3,
      sources: ["a.coffee"],
      sourcesContent: ["\n\nf = -> 1 ?= #"],
      names: [],
      mappings: "AAEA",
    };
    const { functions } = transform("var f = function () { return 1; };", { filename: "a.js", inputSourceMap });
    expect(functions).toEqual([{ file: "a.coffee", name: "f", line: 3 }]);
  });
});
