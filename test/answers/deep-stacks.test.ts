import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { readPprof } from "../support/readers.ts";
import { functionNamed, recordRun } from "../support/record.ts";
import { sum } from "../support/timing.ts";

const DEPTH = 2500;

test("exports grow with the depth of a stack, not its square, and keep each function's times", async () => {
  const project = makeProject({
    "main.js": `function leaf() { for (const end = performance.now() + 0.002; performance.now() < end; ); }
      function even(n) { leaf(); return n && odd(n - 1); }
      function odd(n) { return n > 100 || n === 0 ? n && even(n - 1) : late(n); }
      function late(n) { return even(n - 1); }
      even(${DEPTH});`,
  });
  const profile = await recordRun(project, ".tickflame", ["--clock", "exact", "--no-sampler"]);
  for (const format of ["pprof", "collapsed"]) {
    const { status, stderr } = await project.tickflame(["export", "--format", format, "--out", format]);
    expect(status, stderr).toBe(0);
  }

  const pprof = readPprof(project.path("pprof"));
  expect(sum(pprof.samples.map(({ locations }) => locations))).toBeLessThan(100 * DEPTH);
  const deepest = pprof.samples.reduce((a, b) => (b.stack.length > a.stack.length ? b : a)).stack;
  expect(deepest).toHaveLength(DEPTH + 52);
  expect([...deepest.slice(0, 4), ...deepest.slice(-2)]).toEqual(["leaf", "even", "late", "odd", "odd", "even"]);

  const lines = project.read("collapsed").trimEnd().split("\n");
  expect(lines.length).toBeLessThan(1520);
  const stacks = lines.map((line) => ({ line, us: Number(line.slice(line.lastIndexOf(" "))) }));
  const collapsedUs = (holds: (line: string) => boolean) => sum(stacks.map(({ line, us }) => (holds(line) ? us : 0)));
  for (const name of ["leaf", "even", "odd", "late"]) {
    const { selfMs, totalMs } = functionNamed(profile, name);
    expect(pprof.sum("time/nanoseconds", (stack) => stack[0] === name) / 1e6, name).toBeCloseTo(selfMs!, 4);
    expect(pprof.sum("time/nanoseconds", (stack) => stack.includes(name)) / 1e6, name).toBeCloseTo(totalMs!, 2);
    const ownUs = collapsedUs((line) => line.startsWith(name, line.lastIndexOf(";") + 1));
    expect(Math.abs(ownUs - selfMs! * 1000), name).toBeLessThan(2);
    expect(Math.abs(collapsedUs((line) => line.includes(`${name} (`)) - totalMs! * 1000), name).toBeLessThan(50);
  }
});
