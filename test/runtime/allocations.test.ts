import type { Profile } from "@tickflame/profile";
import { expect, test } from "vitest";
import { record } from "../support/record.ts";

const countsOf = (profile: Profile) => Object.fromEntries(profile.allocations.map(({ name, count }) => [name, count]));
const stacksOf = (profile: Profile, index = 0) =>
  profile.allocations[index].stacks.map(({ count, frames, cut }) => [
    count,
    frames.map((id) => profile.functions[id].name).join(" "),
    cut,
  ]);

test("an allocation has its whole stack, even with a candidate list", async () => {
  const names = Array.from({ length: 20 }, (_, index) => `f${index}`);
  const chain = names.map(
    (name, index) => `function ${name}() { return ${index < 19 ? `f${index + 1}()` : "new A()"}; }`,
  );
  const { profile } = await record(`class A {}\n${chain.join("\n")} f0();`, ["--allocations", "A", "--only", "*|f3"]);
  expect(profile.allocations).toMatchObject([
    { name: "A", file: "src/main.cjs", line: 1, stacks: [{ site: { line: 21 } }] },
  ]);
  expect(stacksOf(profile)).toEqual([[1, names.toReversed().join(" "), false]]);
});

test("a class is traced only while it is on", async () => {
  const { profile, stderr } = await record(
    `const { traceAllocations } = require("tickflame/runtime");
    class A {} class B {}
    function make() { return [new A(), new B()]; }
    make(); traceAllocations(A, true); traceAllocations(B, false); make(); make(); traceAllocations(A, false); make();`,
    ["--allocations", "B"],
  );
  expect(countsOf(profile)).toEqual({ A: 2, B: 1 });
  expect(stderr).not.toContain("traceAllocations");
});

test("traceAllocations warns once in another build", async () => {
  const { stderr } = await record(
    `const { traceAllocations } = require("tickflame/runtime"); function f() { traceAllocations(Map, true); } f(); f();`,
  );
  expect(stderr.match(/traceAllocations\(\) does nothing/g)).toHaveLength(1);
});

test("stacks stay right in hot, inlined code", async () => {
  const { profile } = await record(
    `class A { constructor(x) { this.x = x; } }
    function make(i) { return new A(i); }
    function left(i) { return make(i); }
    function right(i) { return make(i); }
    function main() { for (let i = 0; i < 500000; i++) (i % 5 ? left : right)(i); }
    main();`,
    ["--allocations", "A"],
  );
  expect(stacksOf(profile)).toEqual([
    [400000, "make left main", false],
    [100000, "make right main", false],
  ]);
});

test("an object counts once, under its real class", async () => {
  const { profile, stdout } = await record(
    `class Base {} class Derived extends Base {}
    function Old() { this.x = 1; }
    function Factory() { return new Base(); }
    let single; class Singleton { constructor() { return (single ??= this); } }
    const traps = new Proxy({}, { get() { console.log("trap"); } });
    function main() { new Derived(); new Derived(); new Old(); new Map(); new Factory(); new Singleton(); new Singleton(); new Proxy({}, traps); }
    main();`,
    ["--allocations", "*"],
  );
  expect(countsOf(profile)).toEqual({ Derived: 2, Base: 1, Old: 1, Map: 1, Singleton: 1, Proxy: 2 });
  expect(profile.allocations.find(({ name }) => name === "Map")?.file).toBeNull();
  expect(stdout).toBe("");
});

test("an object counts once, however many of its class came before", async () => {
  const { profile } = await record(
    `class Item {} function Factory() { return new Item(); } for (let i = 0; i < 5000; i++) new Factory();`,
    ["--allocations", "Item"],
  );
  expect(countsOf(profile)).toEqual({ Item: 5000 });
});

test("tracing a class covers its subclasses, and two classes with one name stay apart", async () => {
  const item = "module.exports = class Item { size() { return 1 + 1; } };";
  const { profile } = await record(
    {
      "a.cjs": item,
      "b.cjs": item,
      "main.cjs": `const A = require("./a.cjs"), B = require("./b.cjs"); class Big extends A {} class Other {}
        new A(); new A(); new A(); new B(); new B(); new Big(); new Other();`,
    },
    ["--allocations", "Item"],
  );
  expect(profile.allocations.map(({ name, file, count }) => [name, file, count])).toEqual([
    ["Item", "src/a.cjs", 3],
    ["Item", "src/b.cjs", 2],
    ["Big", "src/main.cjs", 1],
  ]);
});

test("a stack deeper than --max-depth keeps its inner frames and is marked", async () => {
  const { profile } = await record(
    `class A {} function make() { return new A(); } function down(n) { return n ? down(n - 1) : make(); }
    down(1); down(500); down(600);`,
    ["--allocations", "A", "--max-depth", "3"],
  );
  expect(stacksOf(profile)).toEqual([
    [2, "make down down", true],
    [1, "make down down", false],
  ]);
});
