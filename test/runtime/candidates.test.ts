import { chooseCandidates, type FunctionProfile, type Profile } from "@tickflame/profile";
import { beforeAll, describe, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { buildProject, callsOf, instrument, record, recordingOf, recordRun, SPIN } from "../support/record.ts";

const lines = (text: string) => text.split("\n").filter(Boolean).sort();

test("a survey lists the slow functions, and the second pass times only those", async () => {
  const { project } = await record(
    `${SPIN}
    function slow() { spin(120); }
    function middling() { spin(2); }
    function main() { slow(); for (let i = 0; i < 3; i++) middling(); }
    main();`,
    ["--threshold-us", "100000"],
  );
  const survey = project.read(".tickflame/candidates.txt");
  expect(survey).toBe("src/main.cjs|main\nsrc/main.cjs|slow\n");
  expect(project.read(".tickflame/candidates_debug.txt")).toMatch(
    /\|slow\tcount=1\ttotal=[\d.]+ms\tmean=[\d.]+ms.*reason=mean\n/,
  );

  await instrument(project, ["--candidates", ".tickflame/candidates.txt"]);
  await project.node(["build/main.cjs"]);
  const { profile } = recordingOf(project);
  expect(profile).toMatchObject({ mode: "narrowed", clock: "exact" });
  expect(callsOf(profile)).toEqual({ main: 1, slow: 1 });
  expect(lines(project.read(".tickflame/candidates_subsequent.txt"))).toEqual(lines(survey));
  expect(project.read(".tickflame/candidates.txt")).toBe(survey);
});

const SPIKE_AND_RECURSION = `${SPIN}
  function spike(i) { if (i === 500) spin(100); }
  function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
  function trivial(i) { return i + 1; }
  for (let i = 0; i < 1500; i++) spike(i);
  for (let i = 0; i < 200000; i++) trivial(i);
  fib(31);`;

test("the budget adds a rare spike and drops what is called too often", async () => {
  const { project } = await record(SPIKE_AND_RECURSION);
  expect(project.read(".tickflame/candidates.txt")).toBe("src/main.cjs|spike\n");
  expect(project.read(".tickflame/candidates_debug.txt")).toContain("reason=long call");
});

test("--rule mean goes by the mean of outermost calls alone", async () => {
  const { project } = await record(SPIKE_AND_RECURSION, ["--rule", "mean"]);
  expect(project.read(".tickflame/candidates.txt")).toBe("src/main.cjs|fib\n");
});

test("waiting makes no candidate, and a run without any leaves an empty list", async () => {
  const project = await buildProject(
    "async function nap() { await timer; } const timer = require('node:timers/promises').setTimeout(400); nap();",
    ["--threshold-us", "100000"],
  );
  project.write({ ".tickflame/candidates.txt": "stale|entry\n" });
  await project.node(["build/main.cjs"]);
  expect(recordingOf(project).fn("nap").waitMs).toBeGreaterThan(100);
  expect(project.read(".tickflame/candidates.txt")).toBe("");
});

test("odd names survive the trace and the list", async () => {
  const names = ['a"b', "line\nbreak", "x|y", "50%*,~", " é𝒳 ", "\ud800"];
  const methods = names.map((name) => `${JSON.stringify(name)}() { spin(2); }`);
  const { project, profile } = await record(`${SPIN} for (const method of Object.values({ ${methods} })) method();`);
  const before = profile.functions.map((fn) => fn.name);
  expect(before.map((name, index) => name.endsWith(names[index]))).toEqual(names.map(() => true));
  await instrument(project, ["--candidates", ".tickflame/candidates.txt"]);
  await project.node(["build/main.cjs"]);
  expect(recordingOf(project).profile.functions.map((fn) => fn.name)).toEqual(before);
  const events = JSON.parse(project.read(".tickflame/trace.json")).traceEvents;
  expect(events.filter((event: any) => event.cat === "src/main.cjs").map((event: any) => event.name)).toEqual(before);
});

test("a test's callbacks are left out of the list, and the code under test is in it", async () => {
  const project = makeProject({
    "src/sort.cjs": `${SPIN} exports.sort = function sort() { spin(2); };`,
    "test/sort.cjs": `const { beforeEach, describe, it, test } = require("node:test");
      const { sort } = require("../src/sort.cjs");
      function prepare() { sort(); }
      describe("sort", () => {
        beforeEach(() => prepare());
        it("sorts", () => [1].forEach(() => sort()));
        it("sorts again", function () { sort(); });
      });
      test("outer", async (t) => { sort(); await t.test("inner", () => sort()); });`,
  });
  const profile = await recordRun(project, ".tickflame", [], ["--test", "test/sort.cjs"]);
  expect(callsOf(profile)).toMatchObject({ sort: 6, "(top)>describe>it~2": 1, "(top)>test>t.test": 1 });
  expect(lines(project.read(".tickflame/candidates.txt"))).toEqual(["src/sort.cjs|sort", "test/sort.cjs|prepare"]);
  expect(project.read(".tickflame/candidates_debug.txt")).toMatch(/^# Rule: .* Tests' own callbacks are left out\.\n/);
});

describe("the rule", () => {
  let recorded: Profile;
  beforeAll(async () => void ({ profile: recorded } = await record("function f() { return Date.now(); } f();")));

  /** In a run of a second, where timing a call costs 1 µs. So the default budget is 20,000 calls. */
  function choose(figures: Record<string, Partial<FunctionProfile>>, run: Partial<Profile> = {}) {
    const functions = Object.entries(figures).map(([name, { calls = 1, ...own }], id) => {
      const plain = { selfMs: 0, totalMs: 0, maxMs: 0, overheadMs: 0, belowResolution: false };
      return { ...recorded.functions[0], id, name, calls, outermostCalls: 1, ...plain, ...own };
    });
    const threads = [{ ...recorded.threads[0], startUs: 0, endUs: 1e6 }];
    const chosen = chooseCandidates({ ...recorded, functions, threads, overheadMs: 0, exactCallUs: 1 / 8, ...run });
    return chosen.map(({ fn, reason, uncertain }) => `${fn.name}: ${reason}${uncertain ? "?" : ""}`);
  }

  test("takes a mean of 500 µs in a survey, and of 50 µs in a narrowed pass", () => {
    const figures = { a: { totalMs: 0.5 }, b: { totalMs: 0.499 }, c: { totalMs: 0.05 }, d: { totalMs: 0.049 } };
    expect(choose(figures)).toEqual(["a: mean"]);
    expect(choose(figures, { mode: "narrowed" })).toEqual(["a: mean", "b: mean", "c: mean"]);
  });

  test("takes the probes off a mean, and marks one that rests on few ticks", () => {
    const figures = { probed: { totalMs: 2, overheadMs: 1.6 }, guessed: { totalMs: 1, belowResolution: true } };
    expect(choose(figures)).toEqual(["guessed: mean?"]);
  });

  test("lets the costliest leave until the rest fit the budget together", () => {
    const figures = {
      a: { totalMs: 3, calls: 12_000 },
      b: { totalMs: 2, calls: 9000 },
      c: { totalMs: 1, calls: 8000 },
    };
    expect(choose(figures)).toEqual(["b: mean", "c: mean"]);
    expect(choose(figures, { settings: { mode: "survey", budgetPercent: 3 } })).toHaveLength(3);
  });

  const slowTest = { file: "src/cart.test.ts", totalMs: 900, selfMs: 900, label: "adds" };

  test("gives tests neither a part of the budget, nor a say in what is large", () => {
    const often = { totalMs: 6, selfMs: 6, calls: 15_000, outermostCalls: 15_000 };
    expect(choose({ "(top)>it": { ...slowTest, calls: 9000 }, add: often })).toEqual(["add: self time"]);
  });

  test.for([
    ["src/a.spec.tsx", "(top)>describe>it.concurrent.only~2", false],
    ["__tests__/a.js", "(top)>describe>(anonymous)", false],
    ["a_test.mjs", "checkAll>test>waitFor", false],
    ["test.js", "(top)>suite>suiteSetup", false],
    ["test/a.js", "(top)>map", true],
    ["test/a.js", "test", true],
    ["src/latest.js", "(top)>describe", true],
    ["src/router.js", "(top)>router.beforeEach", true],
  ] as const)("in %s, whether %s may be a candidate is %s", ([file, name, may]) => {
    expect(choose({ [name]: { ...slowTest, file }, add: {} })).toEqual(may ? [`${name}: mean`] : []);
  });

  test("takes tests by the plain rule, and where nothing else ran", () => {
    const settings = { mode: "survey", rule: "mean" } as const;
    expect(choose({ "(top)>it": slowTest, add: {} }, { settings })).toEqual(["(top)>it: mean"]);
    expect(choose({ "(top)>it": slowTest })).toEqual(["(top)>it: mean"]);
  });

  test("adds a self time of ten thresholds", () => {
    const often = (ms: number) => ({ totalMs: ms, selfMs: ms, calls: 1000, outermostCalls: 1000 });
    expect(choose({ large: often(5), small: often(4.9) })).toEqual(["large: self time"]);
  });

  /** Each is in every request of a server, and passes by no mean. */
  const steps = (calls: number, totalsMs: number[]) =>
    Object.fromEntries(totalsMs.map((totalMs) => [`in${totalMs}`, { totalMs, calls, outermostCalls: calls }]));

  test("tops a server's list up to six of its heaviest functions, the cheapest first", () => {
    const figures = { ...steps(15_000, [900]), ...steps(10_000, [800, 700, 600, 500, 400, 300, 200]) };
    expect(choose(figures)).toEqual([800, 700, 600, 500, 400, 300].map((ms) => `in${ms}: total time`));
    expect(
      choose(steps(10_000, [800]), { mode: "narrowed", settings: { mode: "narrowed", thresholdUs: 500 } }),
    ).toEqual([]);
  });

  test("tops up within 12% of the run, or within the budget that the user set", () => {
    const figures = steps(35_000, [800, 700, 600, 500]);
    expect(choose(figures)).toEqual(["in800: total time", "in700: total time", "in600: total time"]);
    expect(choose(figures, { settings: { mode: "survey", budgetPercent: 4 } })).toEqual(["in800: total time"]);
  });

  test("doesn't top up with calls so short that the probes would show in their time", () => {
    expect(choose(steps(10_000, [12.5, 12.4]))).toEqual(["in12.5: total time"]);
  });
});

test.for(["main.cjs", "main.mjs"])(
  "the sample clock counts the yields of %s's generators, and prices them",
  async (file) => {
    const project = makeProject({
      [file]: `${file.endsWith(".mjs") ? "export {};" : ""}
      function* tokens(count) { for (let n = 0; n < count; n++) yield JSON.stringify(n); }
      function* outer() { const before = 1
        yield* tokens(2)
        yield
        try { yield function () {}; } finally { console.log(before, yield yield 3); } }
      function main() { let length = 0; for (const token of tokens(1e6)) length += token.length; return length; }
      console.log(main(), [...outer()]);`,
    });
    const { stdout } = await project.tickflame(["run", "--clock", "sample", file]);
    expect(stdout).toBe((await project.node([file])).stdout);
    const { fn } = recordingOf(project);
    expect([fn("tokens"), fn("outer")]).toMatchObject([
      { calls: 2, resumes: 0, yields: 1_000_002 },
      { calls: 1, resumes: 0, yields: 5 },
    ]);
    expect(project.read(".tickflame/candidates.txt")).not.toContain("tokens");
  },
);
