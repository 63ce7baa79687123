import fs from "node:fs";
import { diffProfiles } from "@tickflame/profile";
import { beforeAll, describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject } from "../support/project.ts";
import { byName, json, text } from "../support/output.ts";
import { recordRun } from "../support/record.ts";

const project = makeProject({
  "main.js": `function same(a, b) { return a === b; }
function linear(items) { return items.filter((item, i) => !same(item, items[i - 1])); }
function quadratic(items) { for (const a of items) for (const b of items) same(a, b); }
const odd = { "a|\`b\`<i>"() { return 1; } };
function unique(items) {
  if (process.argv[2] === "quadratic") { odd["a|\`b\`<i>"](); quadratic(items); } else linear(items);
}
unique(Array.from(Array(100).keys()));`,
});
let first: ReturnType<typeof checkRecording>;

beforeAll(async () => {
  [first] = await Promise.all([recordRun(project, "first", []), recordRun(project, "again", [])]);
  await Promise.all([
    recordRun(project, "quadratic", [], ["main.js", "quadratic"]),
    recordRun(project, "narrowed", ["--only", "*|same"]),
  ]);
});

const gate = (...args: string[]) => project.tickflame(["diff", ...args, "--max-calls-increase", "5"]);

describe.concurrent("diff", () => {
  test("the same program run twice passes", async () => {
    const { status, stdout, stderr } = await gate("first", "again");
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toContain("No call count changed");
  });

  test("a function turned quadratic fails, by name", async () => {
    const { status, stdout } = await gate("first", "quadratic");
    expect(status).toBe(1);
    expect(stdout).toMatch(/Failed.* 1 function.*\n.*\n +100 +10,000 .* same /);
    const { functions, regressions } = JSON.parse((await gate("first", "quadratic", "--json")).stdout);
    expect(regressions).toMatchObject([{ name: "same", before: { calls: 100 }, callsChangePercent: 9900 }]);
    expect(byName(functions)).toMatchObject({ linear: { status: "gone", after: null }, quadratic: { status: "new" } });
    expect((await gate("first", "quadratic", "--ignore", "*|same")).status).toBe(0);
  });

  test("the largest changes come first, and a change in time is the second less the first", async () => {
    const { functions } = await json(project, "diff", "first", "quadratic");
    expect(functions.map((fn: any) => fn.callsChange).slice(0, 2)).toEqual([9900, -100]);
    for (const { before, after, selfMsChange, totalMsChange } of functions) {
      expect(selfMsChange).toBeCloseTo((after?.selfMs ?? 0) - (before?.selfMs ?? 0), 2);
      expect(totalMsChange).toBeCloseTo((after?.totalMs ?? 0) - (before?.totalMs ?? 0), 2);
    }
  });

  test("a run against itself gets a warning", () => {
    expect(diffProfiles(first, first).warnings).toEqual([expect.stringContaining("Both sides are run")]);
  });

  test("a gate with nothing to check doesn't pass", async () => {
    const result = await gate("first", "again", "--ignore", "*|*");
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("nothing to check") });
  });

  test("Markdown keeps a name as text, and nothing fails without a gate", async () => {
    const markdown = await text(project, "diff", "first", "quadratic", "--markdown");
    expect(markdown).toContain("| 100 | 10,000 | ×100 | `same` | `main.js:1` |");
    expect(markdown).toMatch(/\| new \| `` \S*a\\\|`b`<i> `` \|/);
  });

  test("a survey and a narrowed run get a warning, and no false result", async () => {
    const { status, stdout, stderr } = await gate("narrowed", "first", "--json");
    expect(status).toBe(0);
    expect(stderr).toMatch(/Warning.*narrowed.*survey/);
    const { functions, notCompared } = JSON.parse(stdout);
    expect(functions).toMatchObject([{ name: "same", status: "same", selfMsChange: null, totalMsChange: null }]);
    expect(notCompared).toHaveLength(3);
  });

  test("so do a narrowed --count run and a survey", async () => {
    await recordRun(project, "counted", ["--count", "--only", "*|unique"]);
    const { status, stderr } = await gate("counted", "first");
    expect([status, stderr]).toEqual([0, expect.stringContaining("Not compared: 3 functions")]);
  });

  test("the limit itself passes, a rename passes, and a new hot callback fails", () => {
    const withCalls = (calls: Record<string, number>) => ({
      ...first,
      functions: Object.entries(calls).map(([name, count]) => ({ ...first.functions[0], name, calls: count })),
    });
    const failing = (calls: Record<string, number>) =>
      diffProfiles(withCalls({ a: 100, b: 100 }), withCalls(calls), { maxCallsIncrease: 7 }).regressions.map(
        (fn) => fn.name,
      );
    expect(failing({ a: 107, b: 1 })).toEqual([]);
    expect(failing({ a: 108, b: 1 })).toEqual(["a"]);
    expect(failing({ a: 100, renamed: 100, helper: 3 })).toEqual([]);
    expect(failing({ a: 100, b: 100, callback: 4950 })).toEqual(["callback"]);
  });

  test("a limit that is no number is refused", async () => {
    const result = await project.tickflame(["diff", "first", "again", "--max-calls-increase", "five"]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("'five'") });
  });
});

describe.concurrent("merge", () => {
  const callsOf = async (run: string) => byName((await json(project, "report", run)).functions).same.calls;

  test("counts of the latest runs add up, also in a merge of a merge, and the originals can go", async () => {
    fs.cpSync(project.path("quadratic"), project.path("from another machine"), { recursive: true });
    await text(project, "merge", "first", "from another machine", "--out", "both");
    fs.rmSync(project.path("from another machine"), { recursive: true });
    const { threads } = checkRecording(project.path("both"));
    expect(new Set(threads.map((thread) => thread.processKey)).size).toBe(2);
    expect(await callsOf("both")).toBe(10_100);
    await text(project, "merge", "both", "again", "--out", "both");
    expect(checkRecording(project.path("both")).threads).toHaveLength(3);
    expect(await callsOf("both")).toBe(10_200);
    const twice = await project.tickflame(["merge", "both", "first", "--out", "twice"]);
    expect(twice).toMatchObject({ status: 0, stderr: expect.stringContaining("counted once") });
    expect(twice.stderr).toContain("Only the latest of the 2 runs in both");
    expect(await callsOf("twice")).toBe(10_200);
  });

  test.each([
    [["first", "narrowed"], /first is a survey.*narrowed is a narrowed run/],
    [["first", "nowhere"], /nowhere/],
  ])("%j is refused before anything is written", async (runs, message) => {
    const result = await project.tickflame(["merge", ...runs, "--out", "refused"]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect(project.exists("refused")).toBe(false);
  });
});
