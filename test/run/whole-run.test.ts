import { callTree, type Profile, walkTree } from "@tickflame/profile";
import { describe, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { functionNamed, recordFiles, recordRun } from "../support/record.ts";
import { BY_SAMPLES } from "../support/timing.ts";

/** Source of a function that computes for a while, and returns how long. It seldom reads the clock, which is a built-in. */
const burner = (name: string) => `function ${name}(ms) {
  const start = performance.now();
  for (let x = 1; performance.now() < start + ms; ) for (let i = 0; i < 20000; i++) x = (x * 31 + i) | 0;
  return performance.now() - start;
}`;

const DEPENDENCY = {
  "node_modules/dep/index.js": `${burner("crunch")}
    exports.crunch = crunch;
    exports.each = function each(callback) { return callback(); };
    exports.deep = function deep(n, ms) { return n ? deep(n - 1, ms) + 0 : crunch(ms); };
    exports.query = async function query(ms) { await null; return crunch(ms); };`,
};

function expectNear(ms: number | null | undefined, plantedMs: number, what: string, tolerance = 0.15) {
  expect(Math.abs(ms! / plantedMs - 1), `${what}: ${ms} ms for ${plantedMs}`).toBeLessThan(tolerance);
}

const sampledNamed = ({ sampled }: Profile, name: string) => sampled!.find((fn) => fn.name === name)!;

/** Each path to a frame of this name that has over 20 ms. */
function pathsTo(profile: Profile, name: string) {
  const names = (node) => (node.parent ? [...names(node.parent), node.frame.name] : []);
  const nodes = [...walkTree(callTree(profile, { sampled: true }))].filter(
    (node) => node.frame.name === name && node.inclusive > 20_000,
  );
  return nodes.map((node) => names(node).join(" > "));
}

async function recordPrinting(files: Record<string, string>, flags: string[] = [], args = ["main.js"]) {
  const project = makeProject({ ...DEPENDENCY, ...files });
  const profile = await recordRun(project, ".tickflame", flags, args);
  return { project, profile, took: JSON.parse(project.read("took.json")) };
}

const save = (value: string) => `require("node:fs").writeFileSync("took.json", JSON.stringify(${value}));`;

describe("the breakdown", BY_SAMPLES, () => {
  const PLANTED = {
    "planted.js": `const timed = (work) => { const start = performance.now(); work(); return performance.now() - start; };
      const until = (ms, work) => timed(() => { for (const end = performance.now() + ms; performance.now() < end; ) work(); });
      ${burner("own")}
      require("node:v8").setFlagsFromString("--expose-gc");
      const collect = require("node:vm").runInNewContext("gc");
      const { pbkdf2Sync } = require("node:crypto");
      const dep = require("dep");
      const large = require.resolve("large");
      const took = {};
      const start = performance.now();
      setTimeout(() => {
      took.idleMs = performance.now() - start;
      took.ownMs = own(500);
      took.dependenciesMs = dep.crunch(500);
      took.builtinsMs = until(500, () => pbkdf2Sync("a", "b", 20000, 32, "sha256"));
      took.gcMs = until(500, collect);
      let version = 0;
      took.loadingMs = until(500, () => new module.constructor(large)._compile(SOURCE() + version++, large));
      ${save("took")}
      }, 500);
      function SOURCE() { return (SOURCE.text ??= require("node:fs").readFileSync(large, "utf8")); }`,
    "node_modules/large/index.js": `function unused() {\n${"if (a) { b(c, d); }\n".repeat(20000)}}\n//`,
  };
  const ROUTES = {
    "the main thread": `require("./planted.js");`,
    "a worker": `new (require("node:worker_threads").Worker)("./planted.js");`,
    "a child": `require("node:child_process").fork("./planted.js");`,
  };

  test.each(Object.entries(ROUTES))("finds the time that is planted in each part, in %s", async (route, main) => {
    const { project, profile, took } = await recordPrinting({ ...PLANTED, "main.js": main });
    const thread = route === "a worker" ? "workers" : route === "a child" ? "planted.js" : "main";
    const { breakdown } = JSON.parse((await project.tickflame(["report", "--json", "--thread", thread])).stdout);
    expect(Object.keys(took)).toHaveLength(6);
    for (const part of ["ownMs", "dependenciesMs", "builtinsMs", "idleMs"])
      expectNear(breakdown[part], took[part], part);
    // Compiling makes garbage, and a forced collection has steps that V8 doesn't call collecting.
    for (const part of ["gcMs", "loadingMs"]) expectNear(breakdown[part], took[part], part, 0.4);
    expect([profile.breakdown!.unknownMs, profile.warnings]).toEqual([0, []]);
  });

  test("has instrumenting as tickflame's, and leaves a pause out", async () => {
    const { profile, took } = await recordPrinting({
      "main.js": `const { pause, resume } = require("tickflame/runtime");
        const start = performance.now();
        require("./large.js");
        const requireMs = performance.now() - start;
        pause();
        const pausedMs = require("dep").crunch(400);
        resume();
        ${save("{ requireMs, pausedMs }")}`,
      "large.js": Array.from({ length: 5000 }, (_, index) => `function f${index}(x) { return x.f(); }`).join("\n"),
    });
    expect(profile.breakdown!.tickflameMs).toBeGreaterThan(0.7 * took.requireMs);
    expect(profile.breakdown!.dependenciesMs).toBeLessThan(20);
    expectNear(profile.durationMs - profile.breakdown!.wallMs, took.pausedMs, "the pause");
    expect(profile.stalls!.filter(({ durationMs }) => durationMs > 300)).toEqual([]);
  });

  test("is null, with all that rests on samples, under --no-sampler", async () => {
    const { profile } = await recordFiles({ "main.js": "async function f() { await 0; } f();" }, ["--no-sampler"]);
    expect(profile).toMatchObject({ breakdown: null, sampled: null, stalls: null, modules: null });
    expect([profile.waits[0].blockedMs, profile.functions[0].exclusiveMs]).toEqual([null, null]);
  });
});

describe("code without probes", BY_SAMPLES, () => {
  test.each([[[]], [["--clock", "tick"]], [["--clock", "sample"]]])(
    "is under its caller and over its callee, once, with %j",
    async (flags) => {
      const { profile, took } = await recordPrinting(
        {
          "main.js": `const dep = require("dep");
          ${burner("callback")}
          function first() { return dep.crunch(300); }
          function second() { return dep.each(() => callback(400)); }
          ${save("[first(), second()]")}`,
        },
        flags,
      );
      expect(pathsTo(profile, "crunch")).toEqual(["(top) > first > crunch"]);
      expect(pathsTo(profile, "callback")).toEqual(["(top) > second > each > second>dep.each > callback"]);
      // A program that was written against the library's tree finds the functions where they were.
      expect(
        callTree(profile)
          .children.slice(0, 2)
          .map(({ frame }) => frame.name),
      ).toEqual(["second", "first"]);
      const [crunch, first] = [sampledNamed(profile, "crunch"), functionNamed(profile, "first")];
      expect(crunch).toMatchObject({
        file: "node_modules/dep/index.js",
        line: 1,
        package: "dep",
        origin: "dependency",
      });
      expectNear(crunch.totalMs, took[0], "crunch");
      expectNear(first.selfMs, took[0], "first, with its callee");
      expect(first.exclusiveMs).toBeLessThan(0.15 * took[0]);
      expectNear(sampledNamed(profile, "each").totalMs, took[1], "each");
      expect(profile.sampled!.filter(({ file }) => file === "main.js").map(({ name }) => name)).toEqual(["(top)"]);
    },
  );

  test("includes regular expressions and WebAssembly, which go with their caller", async () => {
    // A module whose one function counts its argument down to zero.
    const wasm = "0061736d0100000001050160017f000302010007080104636f756e00000a10010e000340200041016b22000d000b0b";
    const { profile, took } = await recordPrinting({
      "node_modules/native/index.js": `const { coun } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from("${wasm}", "hex"))).exports;
        const until = (work) => { const start = performance.now(); while (performance.now() < start + 400) work(); return performance.now() - start; };
        const text = "a".repeat(20000);
        module.exports = [until(() => coun(3e6)), until(() => /a*b/.test(text))];`,
      "main.js": save(`require("native")`),
    });
    const timeOf = (matches: (fn) => boolean) =>
      profile.sampled!.filter((fn) => fn.package === "native" && matches(fn)).reduce((ms, fn) => ms + fn.selfMs, 0);
    expectNear(
      timeOf((fn) => fn.file.startsWith("wasm://")),
      took[0],
      "WebAssembly",
    );
    expectNear(
      timeOf((fn) => fn.name === "RegExp: a*b"),
      took[1],
      "the regular expression",
    );
    expectNear(profile.breakdown!.dependenciesMs, took[0] + took[1], "dependencies");
  });

  test("is not hidden by a function that is only counted", async () => {
    const { profile, took } = await recordPrinting({
      "main.js": `const took = [];
        const queue = { push: require("dep").crunch };
        function send(queue, x) { return queue.push(x); }
        function quick(x) { return x + 1; }
        function warm() { for (const end = Date.now() + 400; Date.now() < end; ) for (let i = 0; i < 1000; i++) send([], i); for (let i = 0; i < 1000; i++) quick(i); }
        function main() { warm(); return send(queue, 600); }
        ${save("main()")}`,
    });
    expect(pathsTo(profile, "crunch")).toEqual(["(top) > main > send > crunch"]);
    expect(functionNamed(profile, "send")).toMatchObject({ fromSamples: true, maxMs: null });
    expect(functionNamed(profile, "send").totalMs).toBeGreaterThan(0.85 * took);
    expect(functionNamed(profile, "main").selfMs).toBeLessThan(0.15 * took);
  });

  const DEEP = {
    "main.js": `const dep = require("dep");
      function phaseA() { return dep.deep(400, 300); }
      function phaseB() { return dep.deep(400, 600); }
      ${save("[phaseA(), phaseB()]")}`,
  };

  test("gets back from the probes the callers that V8 cut", async () => {
    const { profile, took } = await recordPrinting(DEEP);
    // A late first sample stands for time before the first call too, when no probe knows a caller.
    const found = [...walkTree(callTree(profile, { sampled: true }))].filter(
      ({ frame, inclusive }) => frame.name === "(outer frames cut)" && inclusive > 50_000,
    );
    expect(found.map(({ parent }) => parent!.frame.name)).toEqual(["phaseB", "phaseA"]);
    found.forEach(({ inclusive }, index) => expectNear(inclusive / 1000, took[1 - index], "a phase"));
    expect(profile.warnings).toEqual([]);
  });

  test("is flagged where no probe knows them", async () => {
    const { profile, took } = await recordPrinting(DEEP, ["--clock", "sample"]);
    expectNear(sampledNamed(profile, "crunch").totalMs, took[0] + took[1], "crunch");
    expect(profile.warnings).toEqual([expect.stringMatching(/innermost 255 frames.*\(outer frames cut\) are a guess/)]);
  });
});

describe("a stall", BY_SAMPLES, () => {
  test.each([[[]], [["--clock", "sample"]]])(
    "names what held the loop, and its part of each wait, with %j",
    async (flags) => {
      const { profile, took } = await recordPrinting(
        {
          "main.js": `const { setTimeout: sleep } = require("node:timers/promises");
          async function victim() { await sleep(5); }
          async function culprit() { return await require("dep").query(400); }
          async function patient() { await sleep(300); }
          async function main() {
            await sleep(100);
            const [, ms] = await Promise.all([victim(), culprit()]);
            await patient();
            ${save("ms")}
          }
          main();`,
        },
        flags,
      );
      const [{ durationMs, stack, atStartUp }] = profile.stalls!;
      expectNear(durationMs, took, "the stall");
      expect([atStartUp, ...stack.slice(0, 2).map((id) => profile.sampled!.find((fn) => fn.id === id)!.name)]).toEqual([
        false,
        "crunch",
        "query",
      ]);
      const waitOf = (name: string) =>
        profile.waits.find(({ functionId }) => profile.functions[functionId].name === name)!;
      expectNear(waitOf("victim").blockedMs, took, "the victim's wait");
      expect(waitOf("patient").blockedMs).toBeLessThan(0.3 * waitOf("patient").totalMs);
    },
  );

  test("of many small things is named by what they have in common", async () => {
    const names = [..."abcdefgh"];
    const { profile } = await recordFiles({
      "main.js": `${names.map(burner).join("\n")} function all() { ${names.map((name) => `${name}(100);`).join("")} } all();`,
    });
    expect(profile.stalls![0].stack[0]).toBe(functionNamed(profile, "all").id);
  });

  test("is not a loop that is always busy and keeps turning", async () => {
    const { profile } = await recordFiles({
      "main.js": `${burner("work")}
        (function turn(left) { work(2); if (left > 0) setImmediate(turn, left - 1); })(400);`,
    });
    const stalledMs = profile.stalls!.reduce((ms, stall) => ms + (stall.atStartUp ? 0 : stall.durationMs), 0);
    // A busy machine can stop the thread for 50 ms now and then.
    expect(stalledMs).toBeLessThan(0.2 * functionNamed(profile, "work").totalMs!);
  });
});
