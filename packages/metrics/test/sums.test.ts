import { parse } from "@babel/parser";
import { type Node, traverseFast } from "@babel/types";
import fc from "fast-check";
import { expect, test } from "vitest";
import { makeProject } from "../../../test/support/project.ts";
import { checkCounters } from "../src/counters.ts";
import { collectMetrics, type Counters, METRICS, MONOMORPHIC, POLYMORPHIC } from "../src/index.ts";

const PRELUDE = `export class A { x = 1; m(): A { return this; } } class B extends A { m() { return this; } }
declare const a: A, loose: any, text: string | string[], table: Record<string, A>; declare function f(x?: unknown): A;\n`;

const { statement } = fc.letrec<{ expression: string; statement: string }>((tie) => {
  const from = (forms: string[]) =>
    fc
      .tuple(fc.constantFrom(...forms), tie("expression"), tie("expression"))
      .map(([form, first, second]) => form.replace("$1", () => first).replace("$2", () => second));
  const members = ["($1).x", "($1)?.length", "($1)[$2]", "($1).m($2)", "(($1).m)()", "($1)?.m?.()", "(($1).x = $2)"];
  const others = ["f($1)", "new B($1)", "f`${$1}`", "(() => $1)()", "({ [$1]() { return $2; } })", "($1 as any)"];
  const patterns = ["{ const { x, m: { y = $1 }, ...z } = $2; }", "({ x: loose.y, [$1]: loose } = $2);"];
  const holders = ["$1;", "{ function g(p = $1) { return () => $2; } }", "(class { k = $1; get v() { return $2; } });"];
  return {
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("a", "loose", "text", "table", "'s'"),
      from(members),
      from(others),
    ),
    statement: from([...patterns, ...holders]),
  };
});

/** By another parser than the product's. */
function spansOfSends(code: string): string[] {
  const sends = new Set<Node>();
  const callees = new Set<Node>();
  traverseFast(parse(code, { sourceType: "module", plugins: ["typescript"] }), (node) => {
    if (node.type === "ObjectPattern") {
      for (const property of node.properties) if (property.type !== "RestElement") sends.add(property);
    } else if (node.type.endsWith("MemberExpression")) {
      if (!callees.has(node)) sends.add(node);
    } else if ("callee" in node || "tag" in node) {
      sends.add(node);
      callees.add("callee" in node ? node.callee : node.tag);
    }
  });
  return [...sends].map(({ start, end }) => `${start}-${end}`).sort();
}

const sum = (counters: Counters, metrics: readonly (keyof Counters)[]) =>
  metrics.reduce((total, metric) => total + counters[metric], 0);

function expectSums(whole: { counters: Counters }, parts: { counters: Counters }[]) {
  for (const metric of METRICS) {
    expect(whole.counters[metric]).toBe(parts.reduce((total, { counters }) => total + counters[metric], 0));
  }
  expect(whole.counters.monomorphic).toBe(sum(whole.counters, MONOMORPHIC));
  expect(whole.counters.polymorphic).toBe(sum(whole.counters, POLYMORPHIC));
  expect(whole.counters.send).toBe(sum(whole.counters, ["monomorphic", "polymorphic"]));
}

test("in random programs every send is in one leaf, and the counts add up at every level", async () => {
  // The samples share one project, because starting the compiler is most of the cost.
  const programs = fc.sample(fc.array(statement, { minLength: 1, maxLength: 5 }), { seed: 7, numRuns: 150 });
  const sources = Object.fromEntries(
    programs.map((lines, index) => [`p${index % 3}/f${index}.ts`, PRELUDE + lines.join("\n")]),
  );
  const manifests = Object.fromEntries([0, 1, 2].map((index) => [`p${index}/package.json`, `{"name":"p${index}"}`]));
  const metrics = await collectMetrics(makeProject({ ...sources, ...manifests }).dir);

  expect(metrics.files).toHaveLength(150);
  expect(metrics.counters.send).toBeGreaterThan(1000);
  for (const file of metrics.files) {
    const spans = file.functions.flatMap(({ sites }) => sites.map(({ begin, end }) => `${begin}-${end}`));
    expect(spans.sort(), sources[file.file]).toEqual(spansOfSends(sources[file.file]));
    expectSums(file, file.functions);
    for (const { name, counters, sites } of file.functions) {
      expect(name).not.toContain("unnamed");
      for (const leaf of [...MONOMORPHIC, ...POLYMORPHIC]) {
        expect(counters[leaf]).toBe(sites.filter(({ metric }) => metric === leaf).length);
      }
    }
  }
  expect(metrics.packages).toHaveLength(3);
  for (const each of metrics.packages)
    expectSums(
      each,
      metrics.files.filter((file) => file.package === each.name),
    );
  expectSums(metrics, metrics.packages);

  // The check that every run makes must be able to fail.
  const counts = new Map(metrics.files.map(({ file, counters }) => [file, counters.send]));
  expect(() => checkCounters(metrics, new Map([...counts, ["p0/f0.ts", -1]]))).toThrow(/"send" in p0\/f0\.ts/);
  metrics.files[0].functions[0].counters.virtual++;
  expect(() => checkCounters(metrics, counts)).toThrow(/"polymorphic" in/);
});
