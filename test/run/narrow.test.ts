import fs from "node:fs";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary, repo } from "../support/project.ts";
import { callsIn } from "../support/record.ts";

const WORK = `function tiny(n) { return n + 1; }
  function slow() { for (let n = 0; n < 50_000; n = tiny(n)); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5); }`;

test("surveys, narrows, and gives every pass the file on stdin", async () => {
  const project = makeProject({
    "main.cjs": `${WORK} for (let n = Number(require("fs").readFileSync(0, "utf8")); n > 0; n--) slow();`,
    "input.txt": "3",
  });
  const line = 'node "$CLI" narrow --passes 3 --json -- node main.cjs < input.txt';
  const { status, stdout, stderr } = await project.run("sh", ["-c", line], { env: { CLI: cli } });
  expect(stderr).toMatch(/pass 1 of 3, survey: 2 functions instrumented, \d/);
  expect(stderr).toMatch(/pass 3 of 3, narrowed: 1 function instrumented, \d/);
  expect(stderr).not.toContain("warning");
  const passes = [
    ["survey", 2],
    ["narrowed", 1],
    ["narrowed", 1],
  ].map(([mode, instrumented]) => ({ mode, instrumented }));
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { sameWork: true, passes }]);
  expect(callsIn(project)).toEqual({ "main.cjs|slow": 3 });
  expect(fs.readdirSync(project.path(".tickflame/runs"))).toHaveLength(3);
  expect(fs.readdirSync(project.path(".tickflame")).filter((name) => name.startsWith("candidates-"))).toEqual([]);
  for (const list of ["candidates.txt", "candidates_subsequent.txt"]) {
    expect(project.read(`.tickflame/${list}`)).toBe("main.cjs|slow\n");
  }
});

test("warns when the passes did different work, and exits as the last did", async () => {
  const project = makeProject({
    "main.cjs": `${WORK} const fs = require("fs");
      slow();
      if (fs.existsSync("done")) process.exit(5);
      slow();
      fs.writeFileSync("done", "");`,
  });
  const { status, stdout, stderr } = await project.tickflame(["narrow", "--json", "main.cjs"]);
  expect(JSON.parse(stdout).sameWork).toBe(false);
  expect(stderr).toContain(
    "passes 1 and 2 did different work: main.cjs|slow had 2 calls and then 1; the program ended",
  );
  expect(status).toBe(5);
  expect(callsIn(project)).toEqual({ "main.cjs|slow": 1 });
});

test("surveys what --only names, and narrows that too", async () => {
  const project = makeProject({ "main.cjs": `${WORK} slow();` });
  await project.tickflame(["narrow", "--only", "*|slow,*|tiny", "main.cjs"]);
  expect(callsIn(project)).toEqual({ "main.cjs|slow": 1 });
});

test("stops when there is no candidate", async () => {
  const project = makeProject({ "main.cjs": `${WORK} slow();` });
  const { status, stderr } = await project.tickflame(["narrow", "--rule", "mean", "--threshold-us", "1e9", "main.cjs"]);
  expect([status, stderr]).toEqual([0, expect.stringContaining("no pass 2: no function is slow enough")]);
  expect(checkRecording(project.path(".tickflame")).mode).toBe("survey");
});

test("starts no further pass after a signal, even if the program handles it", async () => {
  const project = makeProject({
    "main.cjs": `${WORK} slow(); process.on("SIGINT", () => process.exit()); setInterval(() => {}, 1000); console.log("ready");`,
  });
  const running = project.start(nodeBinary, [cli, "narrow", "main.cjs"]);
  await running.printed("ready");
  running.child.kill("SIGINT");
  const { stdout, stderr } = await running.finished;
  expect([stdout, stderr]).toEqual(["ready\n", expect.stringContaining("no pass 2: stopped by SIGINT")]);
  expect(callsIn(project)["main.cjs|slow"]).toBe(1);
});

test.for([
  [["--passes", "0"], "whole number"],
  [["--count"], "nothing to narrow"],
] as const)("refuses %j", async ([args, message]) => {
  const result = await makeProject().tickflame(["narrow", ...args, "node"]);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("npm run example does both passes, and shows the hot functions and the trace", async () => {
  const project = makeProject();
  const args = ["--import", "tsx", "scripts/example.ts", "--out", project.path("out")];
  const { status, stderr } = await project.node(args, { cwd: repo, env: { TICKFLAME_CACHE: project.path("cache") } });
  expect(status).toBe(0);
  expect(stderr).toMatch(/pass 2 of 2, narrowed[^]*drivingTimesFrom[^]*trace\.json/);
  expect(stderr).not.toContain("warning");
  expect(callsIn(project, "out")["examples/deliveries/routes.js|drivingTimesFrom"]).toBe(204);
});
