import fs from "node:fs";
import { readProfile } from "@tickflame/run";
import { expect, test } from "vitest";
import { checkProfile } from "../support/check-trace.ts";
import { buildProject, callsOf, record } from "../support/record.ts";

const JOB = "function job(x) { return x + 1; } for (let i = 0; i < 1000; i++) job(i);";

test("workers, fork, spawn and cluster children join one run, on one time base", async () => {
  const { profile, project, stderr, fn } = await record({
    "job.cjs": `${JOB} if (require("node:cluster").isWorker) process.disconnect();`,
    "main.cjs": `
      const { once } = require("node:events"), children = require("node:child_process"), cluster = require("node:cluster");
      const file = require.resolve("./job.cjs");
      function between() { return Date.now(); }
      async function main() {
        await once(new (require("node:worker_threads").Worker)(file, { env: {} }), "exit"); between();
        await once(children.fork(file), "exit"); between();
        children.spawnSync(process.execPath, [file], { cwd: "/", stdio: "inherit" }); between();
        cluster.setupPrimary({ exec: file });
        await once(cluster.fork(), "exit"); between();
      }
      main();`,
  });
  expect(fs.readdirSync(project.path(".tickflame/runs")).filter((name) => name[0] !== ".")).toHaveLength(1);
  expect(stderr.match(/tickflame: .* calls of /g)).toHaveLength(1);
  expect([fn("job").calls, profile.complete]).toEqual([4000, true]);
  expect(profile.threads.map((thread) => `${thread.processKey} ${thread.processName} ${thread.threadName}`)).toEqual([
    "0 main.cjs main",
    expect.stringMatching(/^0 main.cjs worker \d+ \(job.cjs\)$/),
    "1 job.cjs main",
    "2 job.cjs main",
    "3 job.cjs main",
  ]);
  const { slices } = profile.threads[0].readTimeline();
  const betweens = [0, ...slices.startUs.filter((_, row) => slices.functionId[row] === fn("between").id)];
  for (const [index, child] of profile.threads.slice(1).entries()) {
    expect(child.startUs).toBeGreaterThan(betweens[index]);
    expect(child.endUs).toBeLessThan(betweens[index + 1]);
  }
});

test("counts and times add up over threads, and the longest is one thread's", async () => {
  const { profile, project, fn } = await record(`const { Worker, isMainThread } = require("node:worker_threads");
    async function job() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10); await require("node:timers/promises").setTimeout(10); }
    job();
    if (isMainThread) new Worker(__filename);`);
  const alone = [true, false].map((isMain) =>
    readProfile(project.path(".tickflame"), { thread: ({ threadId }) => (threadId === 0) === isMain }),
  );
  const [runs, waits] = [alone.map(({ functions }) => functions[0].totalMs!), alone.map((one) => one.waits[0].totalMs)];
  const summed = ([a, b]: number[]) => ({
    totalMs: expect.closeTo(a + b, 5),
    maxMs: expect.closeTo(Math.max(a, b), 5),
  });
  expect(fn("job")).toMatchObject({ calls: 2, ...summed(runs) });
  expect(profile.waits).toMatchObject([{ count: 2, ...summed(waits) }]);
});

test("a child with an env of its own joins its parent's run", async () => {
  const { profile, stderr } = await record({
    "job.cjs": JOB,
    "main.cjs": `function main() { require("node:child_process").fork(__dirname + "/job.cjs", { env: {} }); } main();`,
  });
  expect(callsOf(profile)).toEqual({ main: 1, job: 1000 });
  expect(stderr.match(/tickflame: .* calls of /g)).toHaveLength(1);
});

test("a worker that is still there when the process exits is saved", async () => {
  const { profile } = await record({
    "job.cjs": `${JOB} require("node:worker_threads").parentPort.postMessage(0); setInterval(Object, 1000);`,
    "main.cjs": `new (require("node:worker_threads").Worker)(__dirname + "/job.cjs").on("message", process.exit);`,
  });
  expect([callsOf(profile), profile.complete]).toEqual([{ job: 1000 }, true]);
});

test("a child that outlives its parent finishes the run again", async () => {
  const { project } = await record({
    "job.cjs": `function late() { return 1 + 1; } setTimeout(late, 500);`,
    "main.cjs": `require("node:child_process").spawn(process.execPath, [__dirname + "/job.cjs"], { stdio: "inherit" }).unref();`,
  });
  expect(project.read(".tickflame/trace.json")).toContain('"name":"late"');
});

test("separate programs share an output folder", async () => {
  const project = await buildProject(
    "function job(x) { return x + 1; } for (let i = 0; i < process.argv[2]; i++) job(i);",
  );
  const counts = [5000, 6000, 7000];
  await Promise.all(counts.map((count) => project.node(["build/main.cjs", String(count)])));
  const ids = fs.readdirSync(project.path(".tickflame/runs")).filter((name) => name[0] !== ".");
  const events = JSON.parse(project.read(".tickflame/trace.json")).traceEvents;
  expect(counts).toContain(events.filter((event: any) => event.name === "job").length);
  const profiles = ids.map((id) => readProfile(project.path(".tickflame/runs", id)));
  profiles.forEach(checkProfile);
  expect(profiles.map((profile) => callsOf(profile).job).sort()).toEqual(counts);
});
