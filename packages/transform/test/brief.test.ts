import { expect, test } from "vitest";
import { parseSource } from "../src/parse/parse-source.ts";
import { findBriefFunctions } from "../src/plan/brief.ts";
import { scanFile } from "../src/plan/scan.ts";

test.each([
  ["function f(a) { return a.b ? { a } : [a + 1]; }", "f"],
  ["function f(s) { return Math.max(s.charCodeAt(0), g()); } function g() { return 1; }", "f g"],
  ["class A { constructor() { this.b(); } b() { return 1; } } function f() { return new A(); }", "A.b A.constructor f"],
  ["const a = { b() { return 1; } }; function f() { return a.b(); }", "a.b f"],
  ["function f() { return () => { for (;;); }; }", "f"],
  ["function f() { while (a); } function g() { return f(); }", ""],
  ["function f(n) { return n && g(n - 1); } function g(n) { return f(n); }", ""],
  ["function f(list) { return list.includes(1); } function includes() { return 1; }", "includes"],
  ["function f(g) { return g(); } function g() { return 1; }", "g"],
  ["class A { f() { this.b(); } b() { return 1; } } class B { b() { for (;;); } }", "A.b"],
  ["function f() { return imported(); } function g() { return new Array(a); } function h() { return a()(); }", ""],
  ["const f = (a) => [...a], g = (a) => { const [b] = a; }, h = (a) => a * 2n, i = () => t`a`, j = () => <a />;", ""],
  ["async function f() { return 1; } function* g() { yield 1; } function h() { return g(); }", ""],
])("in %s the brief functions are: %s", (code, expected) => {
  const { functions } = scanFile(parseSource(code, "a.jsx"), code, false);
  const names = [...findBriefFunctions(functions)].map(({ baseName }) => baseName);
  expect(names.sort().join(" ")).toBe(expected);
});
