import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { buildProject, callsOf, outline, record, recordingOf, SPIN } from "../support/record.ts";
import { BY_SAMPLES } from "../support/timing.ts";

/** A sample stands for the time since the one before, which on a busy machine is several milliseconds. */
const TOLERANCE = 0.15;
/** Enough to tell a function that got its samples from one that got none. */
const FLAGGED_TOLERANCE = 0.75;
const SAMPLE = ["--clock", "sample"];

/**
 * Each of the functions spins for as long as the program prints. It saves between them, or it would be interrupted to
 * do so, and its readings would have that time of ours.
 */
const KINDS = `${SPIN}
  const { flush } = require("tickflame/runtime");
  const took = {};
  function save() { flush(); }
  function declared(
    name = "declared",
  ) { took[name] = spin(200); }
  const arrow = () => (name) => { took[name] = spin(200); };
  class Cart {
    field = 1;
    constructor() { took["Cart.constructor"] = spin(200); }
    get size() { return (took["Cart.get:size"] = spin(200)); }
    static async load() { await spin(0); took["Cart.load"] = spin(200); }
    *items() { yield 1; took["Cart.items"] = spin(200); }
  }
  /* tickflame ignore next */
  function unlisted() { return spin(200); }
  function main() {
    declared(); save(); arrow()("arrow>(returned)"); save();
    const cart = new Cart();
    save(); cart.size; save(); [...cart.items()]; save(); took.main = unlisted(); save();
    return Cart.load();
  }
  main().then(() => console.log(JSON.stringify(took)));`;

function expectTimes({ fn }: ReturnType<typeof recordingOf>, stdout: string) {
  const took = Object.entries<number>(JSON.parse(stdout));
  expect(took).toHaveLength(7);
  for (const [name, ms] of took) {
    const { selfMs, imprecise } = fn(name);
    expect(Math.abs(selfMs! / ms - 1), name).toBeLessThan(imprecise ? FLAGGED_TOLERANCE : TOLERANCE);
  }
}

describe("the sample clock", BY_SAMPLES, () => {
  test("gives every kind of function its count and its time, and no figure of single calls", { retry: 0 }, async () => {
    const recorded = await record(KINDS, SAMPLE);
    const { profile, fn, stdout, project } = recorded;
    expect(profile).toMatchObject({ mode: "survey", clock: "sample", complete: true, warnings: [] });
    expectTimes(recorded, stdout);
    expect(fn("Cart.load")).toMatchObject({ calls: 1, maxMs: null, p50Ms: null, fromSamples: true });
    expect([fn("Cart.load").waitMs! >= 0, fn("Cart.items").waitMs]).toEqual([true, null]);
    expect(outline(profile)).toEqual(expect.arrayContaining(["main", " declared", " Cart.items", "Cart.load"]));
    expect(project.read(".tickflame/candidates.txt")).toContain("|declared\n");
    expect(profile.waits).toMatchObject([{ count: 1 }]);
  });

  test("finds the functions after they have been minified", async () => {
    const project = await buildProject(KINDS, SAMPLE);
    const files = { entryPoints: [project.path("build/main.cjs")], outfile: project.path("my bündle.cjs") };
    buildSync({ ...files, bundle: true, minify: true, platform: "node" });
    const { stdout } = await project.node(["my bündle.cjs"]);
    expectTimes(recordingOf(project), stdout);
  });

  test("keeps the outer frames of a deep stack, and gives a recursive function no mean", async () => {
    const { fn, profile, stdout } = await record(
      `${SPIN}
      function deep(n) { return n ? deep(n - 1) : spin(300); }
      function outer() { spin(50); return deep(1000); }
      console.log(outer());`,
      SAMPLE,
    );
    expect(fn("deep")).toMatchObject({ calls: 1001, meanMs: null });
    expect(fn("outer").meanMs).toBeGreaterThan(Number(stdout) * 0.9);
    expect(profile.warnings.join()).toMatch(/only the innermost 255 frames.*a guess/);
  });

  test("goes on after a flush, leaves pauses out, and reaches workers", async () => {
    const { profile, fn, stdout } = await record(
      `const { flush, pause, resume } = require("tickflame/runtime");
      const { isMainThread, Worker } = require("node:worker_threads");
      ${SPIN}
      function work() { const ms = spin(200); flush(); pause(); spin(400); resume(); return ms + spin(200); }
      function inWorker() { spin(200); }
      if (isMainThread) { console.log(work()); new Worker(__filename); } else inWorker();`,
      SAMPLE,
    );
    expect(callsOf(profile)).toEqual({ work: 1, inWorker: 1 });
    expect(Math.abs(fn("work").totalMs! / Number(stdout) - 1)).toBeLessThan(TOLERANCE);
    expect(fn("inWorker").totalMs).toBeGreaterThan(50);
  });

  test("keeps the counts of a killed program, and all but a second of its times", async () => {
    const project = await buildProject(
      `${SPIN} function work() { spin(1000); } work(); work();
      require("node:child_process").execFileSync("kill", ["-KILL", String(process.pid)]);`,
      SAMPLE,
    );
    await project.node(["build/main.cjs"]);
    const { profile, fn } = recordingOf(project);
    expect([fn("work").calls, profile.clock, profile.complete]).toEqual([2, "sample", false]);
    expect(fn("work").totalMs).toBeGreaterThan(1000);
  });

  test("only counts where the inspector is refused", async () => {
    const permission = process.allowedNodeEnvironmentFlags.has("--permission") || process.env.TICKFLAME_TEST_NODE;
    const flags = [
      permission ? "--permission" : "--experimental-permission",
      "--allow-fs-read=*",
      "--allow-fs-write=*",
    ];
    const { fn, stderr } = await record("function f() { console.log(1); } f();", SAMPLE, flags);
    expect(stderr).toContain("needs Node's inspector");
    expect(fn("f")).toMatchObject({ calls: 1, totalMs: null });
  });

  test("is for the survey alone under narrow, and leaves the loader's time out", async () => {
    const project = await buildProject({
      "main.mjs": `import { createRequire } from "node:module";
        ${SPIN} function load() { createRequire(import.meta.url)("./large.cjs"); } function work() { spin(200); }
        load(); work();`,
      "large.cjs": Array.from({ length: 5000 }, (_, index) => `function f${index}(x) { return x + 1; }`).join("\n"),
    });
    const { stdout } = await project.tickflame(["narrow", ...SAMPLE, "--json", "--", "node", "src/main.mjs"]);
    const { passes } = JSON.parse(stdout);
    expect(passes.map((pass) => pass.clock)).toEqual(["sample", "exact"]);
    const { functions, breakdown } = passes[0];
    expect(functions.find((fn) => fn.name === "load").totalMs).toBeLessThan(breakdown.tickflameMs / 2);
  });
});
