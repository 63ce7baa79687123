import { expect, test } from "vitest";
import { buildProject, callsOf, instrument, record, recordingOf, SPIN } from "../support/record.ts";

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
