import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { buildProject, callsOf, record, recordingOf, SPIN } from "../support/record.ts";

const PAUSING = `${SPIN}
  const { pause, resume, mark } = require("tickflame/runtime");
  function work() { return 1 + 1; }
  async function waits() { await 0; work(); }
  function main() {
    const start = performance.now();
    work(); mark("before \\"pause\\""); pause(); pause();
    work(); const pausedMs = spin(100); waits();
    resume(); work();
    return performance.now() - start - pausedMs;
  }
  console.log(main());`;

test("a pause leaves out its calls and its time, and marks are on the timeline", async () => {
  const { profile, fn, stdout } = await record(PAUSING);
  expect(callsOf(profile)).toEqual({ main: 1, work: 3 });
  expect(fn("main").totalMs).toBeLessThan(Number(stdout) + 50);
  expect(profile.threads[0].readTimeline().marks).toMatchObject([{ name: 'before "pause"' }]);
});

test("a pause stops counters too", async () => {
  expect(callsOf((await record(PAUSING, ["--count"])).profile)).toEqual({ main: 1, work: 3 });
});

test("flush() saves at once", async () => {
  const project = await buildProject(`
    function work() { return 1 + 1; }
    work(); work(); require("tickflame/runtime").flush(); process.kill(process.pid, "SIGKILL");`);
  await project.node(["build/main.cjs"]);
  expect(callsOf(recordingOf(project).profile)).toEqual({ work: 2 });
});

test("the controls are harmless when nothing is instrumented", async () => {
  const project = makeProject({
    "main.mjs": `import { pause, resume, mark, flush } from "tickflame/runtime"; pause(); mark("x"); resume(); flush(); console.log("ok");`,
  });
  project.link("tickflame");
  expect(await project.node(["main.mjs"])).toMatchObject({ status: 0, stdout: "ok\n", stderr: "" });
  expect(project.exists(".tickflame")).toBe(false);
});

test("garbage collections are on the timeline", async () => {
  const { profile, project } = await record("function f() { gc(); } f(); setTimeout(Object, 50);", [], ["--expose-gc"]);
  const { collections, slices } = profile.threads[0].readTimeline();
  const inside = collections.filter(({ startUs, endUs }) => startUs >= slices.startUs[0] && endUs <= slices.endUs[0]);
  expect(inside.map(({ kind }) => kind)).toContain("major");
  expect(project.read(".tickflame/trace.json")).toContain('"name":"GC (major)"');
});
