import fs from "node:fs";
import { diffProfiles } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { beforeAll, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { recordRun } from "../support/record.ts";

const project = makeProject({
  "main.js": `for (const name of process.argv.slice(2)) require("./" + name);`,
  "a.js": "function one() { for (let i = 0; i < 9; i++); } function two() { return 2; } one(); two();",
  "b.js": "function three() { return 3; } three();",
});
const BOTH = ["main.js", "a", "b"];
const RUNS: Record<string, [flags: string[], args?: string[]]> = {
  one: [["--only", "*|one"]],
  three: [["--only", "*|three"]],
  "shard-a": [
    ["--only", "*|one,*|three"],
    ["main.js", "a"],
  ],
  "shard-b": [
    ["--only", "*|three,*|one"],
    ["main.js", "b"],
  ],
  count: [["--count"]],
  "count-one": [["--count", "--only", "*|one"]],
  survey: [[]],
  "survey-a": [["--include", "a.js"]],
  exact: [["--clock", "exact"]],
  tick: [["--clock", "tick"]],
  sample: [["--clock", "sample"]],
};
beforeAll(async () => {
  for (const [out, [flags, args = BOTH]] of Object.entries(RUNS)) await recordRun(project, out, flags, args);
}, 120_000);

const merge = (...runs: string[]) => project.tickflame(["merge", ...runs, "--out", runs.join("+")]);
const warningsOf = async (run: string) =>
  JSON.parse((await project.tickflame(["report", run, "--json"])).stdout).warnings;
const read = (run: string) => readProfile(project.path(run));

test.for([
  ["one", "three"],
  ["count", "count-one"],
])("runs of different lists aren't merged: %s and %s", async (runs) => {
  const message = expect.stringMatching(/different lists.*js\|\w+ is instrumented in \S+ and not in/);
  expect(await merge(...runs)).toMatchObject({ status: 2, stderr: message });
  expect(project.exists(runs.join("+"))).toBe(false);
});

test("shards of one list merge without a word, whichever files they loaded", async () => {
  expect((await merge("shard-a", "shard-b")).status).toBe(0);
  expect(await warningsOf("shard-a+shard-b")).toEqual([]);
});

test("where no wrapper stored the lists, the recordings decide", async () => {
  project.link("tickflame");
  for (const name of ["one", "two", "three"]) {
    const env = { TICKFLAME_OUT: `own-${name}`, TICKFLAME_ONLY: `*|${name}` };
    await project.node(["--import", "tickflame/register", ...BOTH], { env });
  }
  expect((await merge("own-one", "own-two")).status).toBe(2);
  expect((await merge("own-one", "own-three")).status).toBe(0);
  expect(await warningsOf("own-one+own-three")).toEqual([expect.stringContaining("2 functions may be partial")]);
});

test("a merge made by 0.1.0 is flagged when it is read", async () => {
  for (const [index, run] of ["one", "three"].entries()) {
    fs.cpSync(read(run).path, project.path(`old/runs/merged/part-${index + 1}`), { recursive: true });
  }
  expect(await warningsOf("old")).toEqual([expect.stringMatching(/may be partial.*in part 1 and not in part 2/)]);
});

test.for([
  ["survey", "survey-a", /may be partial.*--include.*b\.js\|three/],
  ["exact", "sample", /different clocks.*exact is on the exact clock and sample is on the sample clock/],
] as const)("a merge of %s and %s is flagged for good", async ([one, other, message]) => {
  expect((await merge(one, other)).stderr).toMatch(message);
  const merged = `${one}+${other}`;
  await project.tickflame(["merge", merged, "--out", `${merged}-again`]);
  expect(await warningsOf(`${merged}-again`)).toContainEqual(expect.stringMatching(message));
  expect((await project.tickflame(["diff", one, merged, "--markdown"])).stdout).toMatch(/> \*\*Warning:\*\* the /);
});

test.for([
  ["exact", "tick"],
  ["survey", "sample"],
])("times of different clocks aren't compared: %s and %s", async (runs) => {
  const { status, stdout, stderr } = await project.tickflame(["diff", ...runs, "--max-calls-increase", "0", "--json"]);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/on the \w+ clock.*only calls are compared/)]);
  const { timesComparable, functions } = JSON.parse(stdout);
  expect([timesComparable, functions[0].selfMsChange]).toEqual([false, null]);
});

test("two plain surveys keep their times, though only one came to tick", () => {
  const { timesComparable, warnings } = diffProfiles(read("survey"), { ...read("survey"), path: "", clock: "tick" });
  expect([timesComparable, warnings]).toEqual([true, []]);
});

test("a merge of runs with and without samples says so, and the gate on time refuses it", async () => {
  const own = makeProject({
    "main.js": "(function main() { for (const end = Date.now() + 1000; Date.now() < end; ); })();",
  });
  await Promise.all([recordRun(own, "a"), recordRun(own, "b")]);
  await recordRun(own, "bare", ["--no-sampler", "--requests"]);
  await own.tickflame(["merge", "a", "b", "--out", "alike"]);
  await own.tickflame(["merge", "a", "bare", "--out", "mixed"]);
  const { warnings } = JSON.parse((await own.tickflame(["report", "mixed", "--json"])).stdout);
  expect(warnings.filter((text) => text.includes("only some of the merged runs"))).toHaveLength(2);
  const { status, stderr } = await own.tickflame(["diff", "mixed", "alike", "--max-time-increase", "20"]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("samples in one and none in another")]);
});
