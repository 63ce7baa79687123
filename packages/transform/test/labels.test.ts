import { transformSync } from "esbuild";
import ts from "typescript";
import { expect, test } from "vitest";
import { parseSource } from "../src/parse/parse-source.ts";
import { planFile } from "../src/plan/plan.ts";
import { resolveSelection } from "../src/selection/selection.ts";

function tableOf(code: string) {
  const options = { filename: "/p/a.ts", selection: resolveSelection(), runtime: { kind: "global" } as const };
  return planFile(parseSource(code, options.filename), code, options).table;
}

function labelsIn(code: string) {
  const { functions, labels } = tableOf(code);
  return functions.map((_, id) => labels?.[id] ?? null);
}

test.each([
  ["app.get('/users/:id', auth, (req) => 1, function last() { run(() => 2); })", ["/users/:id", "/users/:id", null]],
  ["it(`adds`, () => 1); it(`adds ${n}`, () => 1); on(name, () => 1); on('', () => 1)", ["adds", null, null, null]],
  ["socket?.on('data' as const, (() => 1) as F); new Job('* *', () => 1)", ["data", "* *"]],
  ["app.get('/a', wrap(async () => 1), [() => 1, guard.with(() => 1)])", ["/a", "/a", "/a"]],
  ["app.get('/a', traced('inner', () => 1), function () { f(); }.bind(this))", ["inner", "/a"]],
  ["app.get('/a', { before: () => 1, handler() { f(); }, schema: { check: () => 1 } })", ["/a", "/a", null]],
  ["app.route('/a').get(() => 1).post(() => 1); fetch('/b').then(() => 1)", ["/a", "/a", null]],
  ["log('sum', items.map(() => 1), new Promise(() => 1), (() => 1)())", [null, null, null]],
  ["React.createElement('b', { onClick: () => 1 }); (0, run.jsx)('b', { onClick: () => 1 })", [null, null]],
  ["connect('postgres://me:p@ss@db/shop', () => 1)", ["postgres://db/shop"]],
])("%s", (code, labels) => {
  expect(labelsIn(code)).toEqual(labels);
});

test("a long label keeps both its ends, and whole characters", () => {
  const [label] = labelsIn(`it("a${"😀".repeat(500)}yz", () => 1)`);
  expect(label).toMatch(/^a😀{49}…😀{48}yz$/u);
});

test.each([
  ["tsc", (code: string) => ts.transpile(code, { target: ts.ScriptTarget.ES2016 })],
  ["esbuild", (code: string) => transformSync(code, { target: "es2016" }).code],
])("an async callback that %s made a generator of keeps its label", (_, lower) => {
  const source = `app.get("/a", async () => { await 1; });
    app.get("/b", async function () { const inner = async () => { await 1; }; await inner(); });`;
  const { functions, labels } = tableOf(lower(source));
  expect(functions.flatMap((entry, id) => (entry[5] === "async" ? [labels?.[id]] : []))).toEqual([
    "/a",
    "/b",
    undefined,
  ]);
});
