import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { checkRecording } from "./support/check-trace.ts";
import { EMITTERS, instrumentedProject } from "./support/emitters.ts";
import { makeProject, repo } from "./support/project.ts";
import { expectBetween } from "./support/timing.ts";

const require = createRequire(path.join(repo, "package.json"));

describe.each(EMITTERS)("the %s emitter", (emitter) => {
  test("keeps the running time of concurrent calls apart from their waiting time", async () => {
    const main = `
      const took = { running: 0, leastWaiting: 0, mostWaiting: 0, whole: 0 };
      async function request(timer) {
        const start = performance.now();
        while (performance.now() < start + 20);
        const middle = performance.now();
        await timer;
        took.running += middle - start;
        took.mostWaiting += performance.now() - middle;
      }
      await Promise.all([100, 100, 100].map(async (delayMs) => {
        const timer = new Promise((resolve) => setTimeout(resolve, delayMs)).then(() => performance.now());
        const called = performance.now(), call = request(timer), returned = performance.now();
        await call;
        took.whole += performance.now() - called;
        const woken = await timer;
        took.leastWaiting += woken - returned;
      }));
      console.log(JSON.stringify(took));`;
    const project = instrumentedProject(emitter, { "main.mjs": main });
    const took = JSON.parse((await project.node(["main.mjs"])).stdout);
    const profile = checkRecording(project.path(".tickflame"));
    const request = profile.functions.find(({ name }) => name === "request")!;
    expect(request).toMatchObject({ calls: 3, outermostCalls: 3, resumes: 3 });
    expectBetween(request.totalMs, took.running, took.whole - took.leastWaiting);
    expectBetween(request.waitMs, took.leastWaiting, took.mostWaiting);
    expect(profile.waits.filter(({ functionId }) => functionId === request.id)).toMatchObject([
      { file: "main.mjs", line: 7, count: 3, pending: 0 },
    ]);
  });

  test("leaves the stack for every disposal of `await using`, on the same microtask turns", async () => {
    const source = fs.readFileSync(path.join(repo, "fixtures/async/await-using-exits.mts"), "utf8");
    const compile = (code: string) =>
      ts.transpile(code, { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ESNext });
    const project = instrumentedProject(emitter, { "main.mts": source }, { clock: "exact" });
    project.write({ "main.mjs": compile(project.read("main.mts")), "plain.mjs": compile(source) });
    const plain = await project.node(["plain.mjs"]);
    expect(plain.stdout).toContain("whole");
    expect(await project.node(["main.mjs"], { env: { TICKFLAME_QUIET: "1" } })).toEqual(plain);
    const profile = checkRecording(project.path(".tickflame"));
    const { slices } = profile.threads[0].readTimeline();
    const clockDepths = [...slices.depth].filter(
      (_, index) => profile.functions[slices.functionId[index]].name === "clock",
    );
    expect(new Set(clockDepths)).toEqual(new Set([0]));
    expect(profile.waits.find(({ line }) => line === 7)).toMatchObject({ kind: "await using", count: 3 });
  });
});

test("beside presets that lower everything, names, counts and waits are the source's", async () => {
  const source = `import { setTimeout as sleep } from "node:timers/promises";
    enum Size { Small }
    export class Cart {
      #items: number[] = [];
      onChange = (): number => this.size;
      constructor(private readonly owner: string) {}
      get size() { return this.#items.length; }
      async #load(item: number) { await sleep(5); this.#items.push(item); }
      async fill() { for await (const item of this.stream()) await this.#load(item); }
      async *stream() { yield* Cart.numbers(); }
      static *numbers() { yield Size.Small; yield 2; }
    }
    class Basket extends Cart { constructor(readonly label: string) { super("me"); } }
    const cart = new Basket("weekly");
    cart.fill().then(() => console.log(cart.onChange(), cart.label, [1, 2].map((n) => n * 2)));`;
  const project = makeProject();
  project.link("tickflame");
  const { code } = require("@babel/core").transformSync(source, {
    cwd: project.dir,
    filename: "cart.ts",
    presets: [[require("@babel/preset-env"), { targets: "ie 11" }], require("@babel/preset-typescript")],
    plugins: ["tickflame/babel"],
  });
  expect(code).not.toMatch(/\bclass \w+ \{|async function/);
  project.write({ "cart.js": code });
  expect((await project.node(["cart.js"])).stdout).toBe("2 weekly [ 2, 4 ]\n");
  const { functions, waits } = checkRecording(project.path(".tickflame"));
  expect(
    functions
      .toSorted((a, b) => a.line - b.line || a.column - b.column)
      .map((fn) => `${fn.line} ${fn.name} ${fn.calls}`),
  ).toEqual([
    "5 Cart.onChange 1",
    "6 Cart.constructor 1",
    "7 Cart.get:size 1",
    "8 Cart.#load 2",
    "9 Cart.fill 1",
    "10 Cart.stream 1",
    "11 Cart.numbers 1",
    "13 Basket.constructor 1",
    "15 (top)>then 1",
    "15 (top)>then>map 2",
  ]);
  expect(waits.map(({ line, kind, count }) => `${line} ${kind} ${count}`).sort()).toEqual([
    "8 await 2",
    "9 await 2",
    "9 for await 3",
  ]);
});
