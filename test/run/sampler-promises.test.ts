// The sampler changes no program and loses no recording.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readProfile } from "@tickflame/run";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary, type Project } from "../support/project.ts";
import { buildProject, callsIn } from "../support/record.ts";
import { BY_SAMPLES } from "../support/timing.ts";

const DEPENDENCY = {
  "node_modules/dep/index.js": `exports.crunch = function crunch(ms) {
    const start = performance.now();
    for (let x = 1; performance.now() < start + ms; ) for (let i = 0; i < 20000; i++) x = (x * 31 + i) | 0;
    return performance.now() - start;
  };
  exports.hog = function hog() { const kept = []; for (;;) kept.push(new Array(1e5).fill(0.5)); };`,
};

function crunchMs(project: Project) {
  const { sampled } = checkRecording(project.path(".tickflame"));
  return sampled!.find(({ name }) => name === "crunch")?.totalMs ?? 0;
}

const run = (project: Project, ...args: string[]) => project.tickflame(["run", "--", "node", ...args]);
const withoutSummary = (stderr: string) => stderr.replace(/\n?tickflame: [^]*/, "");

describe("at most a second of samples is lost", BY_SAMPLES, () => {
  const STUCK = `require("node:fs").writeSync(1, process.pid + " stuck"); require("dep").crunch(Infinity);`;

  test.each([
    ["the main thread", STUCK],
    ["a worker", `new (require("node:worker_threads").Worker)("./stuck.js");`],
    ["a worker, and the main thread too", `new (require("node:worker_threads").Worker)("./stuck.js"); for (;;);`],
  ])("to SIGKILL, with an endless loop of a dependency in %s", async (_, main) => {
    const project = makeProject({ ...DEPENDENCY, "main.js": main, "stuck.js": STUCK });
    const started = project.start(nodeBinary, [cli, "run", "--", "node", "main.js"]);
    await started.printed("stuck");
    const startMs = performance.now();
    await sleep(2600);
    const stuckMs = performance.now() - startMs;
    process.kill(parseInt(started.output.stdout), "SIGKILL");
    await started.finished;
    expect(crunchMs(project)).toBeGreaterThan(stuckMs - 1000);
    expect(readProfile(project.path(".tickflame")).stalls![0].durationMs).toBeGreaterThan(stuckMs - 1000);
  });

  test("to running out of memory", async () => {
    const project = makeProject({
      ...DEPENDENCY,
      "main.js": `const dep = require("dep"); console.log(dep.crunch(2000)); dep.hog();`,
    });
    const { stdout, stderr } = await run(project, "--max-old-space-size=64", "main.js");
    expect(stderr).toContain("heap out of memory");
    expect(crunchMs(project)).toBeGreaterThan(Number(stdout) - 1000);
  });
});

test.each([
  ["is terminated", "worker.terminate()"],
  ["is still there when the process exits", "process.exit()"],
])("a worker that %s right after its job keeps the job's samples", BY_SAMPLES, async (_, ending) => {
  const project = makeProject({
    ...DEPENDENCY,
    "main.js": `const worker = new (require("node:worker_threads").Worker)("./job.js");
      worker.on("message", (ms) => { console.log(ms); ${ending}; });`,
    "job.js": `const { crunch } = require("dep"); require("node:worker_threads").parentPort.postMessage(crunch(400)); for (;;);`,
  });
  const { stdout } = await run(project, "main.js");
  expect(crunchMs(project)).toBeGreaterThan(0.85 * Number(stdout));
});

describe("a program that is interrupted for its samples", () => {
  test.each([
    ["ends", "", { status: 0 }],
    ["calls process.exit()", "process.exit(3)", { status: 3 }],
    ["throws", `throw "thrown"`, { status: 1 }],
    ["signals itself", `process.kill(process.pid, "SIGTERM")`, { signal: "SIGTERM" }],
  ])("and %s is not kept waiting for a debugger", async (_, ending, ended) => {
    // The helper connects while the thread is in native code, and is still connected as that returns.
    const main = `require("node:child_process").execFileSync("sleep", ["1.5"]); ${ending}`;
    const result = await run(makeProject({ "main.js": main }), "main.js");
    expect(result).toMatchObject(ended);
    expect(result.stderr).not.toMatch(/debugger/i);
  });

  test("runs no microtask, tick or timer early, and sees no port or handle", async () => {
    const project = makeProject({
      ...DEPENDENCY,
      "main.js": `const order = [];
        function queueAndCrunch(name) {
          Promise.resolve().then(() => order.push(name + " microtask"));
          process.nextTick(() => order.push(name + " tick"));
          require("dep").crunch(1200);
          order.push(name);
        }
        process.on("warning", (warning) => order.push(warning.message));
        process.on("exit", () => { queueAndCrunch("exit"); console.log(order, require("node:inspector").url(), process.getActiveResourcesInfo()); });
        setTimeout(queueAndCrunch, 1, "timer");
        queueAndCrunch("top");`,
    });
    const [plain, recorded] = await Promise.all([project.node(["main.js"]), run(project, "main.js")]);
    expect(plain.stdout).toContain("timer microtask");
    expect([recorded.stdout, withoutSummary(recorded.stderr)]).toEqual([plain.stdout, ""]);
  });

  test("at the edge of a stack overflow gets no warning, and its samples are saved later", async () => {
    const project = makeProject({
      ...DEPENDENCY,
      "main.js": `const { crunch } = require("dep"); crunch(1);
        let ms;
        (function dive() { try { dive(); } catch { ms ??= crunch(1500); } })();
        console.log(ms);`,
    });
    const { stdout, stderr } = await run(project, "main.js");
    expect(stderr).not.toMatch(/RangeError|sampler has stopped/);
    expect(readProfile(project.path(".tickflame")).breakdown!.dependenciesMs).toBeGreaterThan(0.7 * Number(stdout));
  });

  test("isn't charged for it", async () => {
    // Each of these paths is new, so that saving a stretch of samples takes a noticeable time.
    const project = makeProject({
      "node_modules/wide/index.js": `const left = (n) => (n ? step(n - 1) + 0 : spin()), right = (n) => (n ? step(n - 1) + 0 : spin());
        function step(n) { return (Math.random() < 0.5 ? left : right)(n); }
        function spin() { for (let x = 1, i = 0; i < 1e5; i++) x = (x * 31 + i) | 0; return 0; }
        module.exports = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ) step(100); };`,
      "main.js": `const wide = require("wide"); function work() { wide(2500); }
        const start = performance.now(); work(); console.log(performance.now() - start);`,
    });
    const { stdout } = await run(project, "main.js");
    const { functions, breakdown, stalls, durationMs } = checkRecording(project.path(".tickflame"));
    const leftOutMs = Number(stdout) - functions[0].totalMs!;
    expect(leftOutMs).toBeGreaterThan(50);
    expect(leftOutMs).toBeLessThan(breakdown!.tickflameMs);
    expect(stalls![0].durationMs).toBeLessThan(durationMs - leftOutMs);
  });
});

describe("the program's own tools keep working", BY_SAMPLES, () => {
  const files = {
    ...DEPENDENCY,
    "main.js": `function work() { return require("dep").crunch(1500); } console.log(work());`,
  };
  const selfMsIn = ({ nodes, samples, timeDeltas }, name: string) => {
    const ids = nodes.filter(({ callFrame }) => callFrame.functionName === name).map(({ id }) => id);
    return samples.reduce((ms, id, index) => ms + (ids.includes(id) ? timeDeltas[index] / 1000 : 0), 0);
  };

  test("--cpu-prof", async () => {
    const project = makeProject(files);
    const { status, stdout, stderr } = await run(project, "--cpu-prof", "--cpu-prof-name=own.cpuprofile", "main.js");
    expect([status, withoutSummary(stderr)]).toEqual([0, ""]);
    expect(selfMsIn(JSON.parse(project.read("own.cpuprofile")), "crunch")).toBeGreaterThan(0.8 * Number(stdout));
    expect(crunchMs(project)).toBeGreaterThan(0.8 * Number(stdout));
  });

  test("V8's coverage", async () => {
    const project = makeProject(files);
    const { stdout, stderr } = await project.tickflame([
      "run",
      "--",
      "env",
      "NODE_V8_COVERAGE=coverage",
      "node",
      "main.js",
    ]);
    const reports = fs
      .readdirSync(project.path("coverage"))
      .flatMap((name) => JSON.parse(project.read(`coverage/${name}`)).result);
    const { functions } = reports.find(({ url }) => url.endsWith("/dep/index.js"));
    const counts = Object.fromEntries(functions.map(({ functionName, ranges }) => [functionName, ranges[0].count]));
    expect([counts, withoutSummary(stderr)]).toMatchObject([{ crunch: 1, hog: 0 }, ""]);
    // Under coverage V8 gives a third of a loop's samples to the caller, in its own profiles too.
    expect(crunchMs(project)).toBeGreaterThan(0.4 * Number(stdout));
  });

  test("an inspector session, which hears nothing of ours, and console.profile", async () => {
    const project = makeProject({
      ...DEPENDENCY,
      "main.js": `const session = new (require("node:inspector").Session)();
        const heard = [];
        session.on("inspectorNotification", ({ method, params }) => heard.push(method + " " + params.title));
        session.connect();
        session.post("Profiler.enable");
        session.post("Profiler.start");
        console.profile("theirs");
        const ms = require("dep").crunch(1500);
        console.profileEnd("theirs");
        session.post("Profiler.stop", (_, { profile }) => console.log(JSON.stringify({ ms, profile, heard })));`,
    });
    const { ms, profile, heard } = JSON.parse((await run(project, "main.js")).stdout);
    expect(heard).toEqual(["Profiler.consoleProfileStarted theirs", "Profiler.consoleProfileFinished theirs"]);
    expect(selfMsIn(profile, "crunch")).toBeGreaterThan(0.8 * ms);
    expect(crunchMs(project)).toBeGreaterThan(0.8 * ms);
  });

  test("--inspect", async () => {
    const project = makeProject({
      ...DEPENDENCY,
      "main.js": `const ms = require("dep").crunch(1200);
        fetch("http://" + new URL(require("node:inspector").url()).host + "/json").then((response) => response.json()).then((targets) => console.log(ms, targets.length));`,
    });
    const { status, stdout, stderr } = await run(project, "--inspect=127.0.0.1:0", "main.js");
    const [ms, targets] = stdout.split(" ").map(Number);
    expect([status, targets, /Waiting for the debugger/.test(stderr)]).toEqual([0, 1, false]);
    expect(crunchMs(project)).toBeGreaterThan(0.8 * ms);
  });
});

test("a killed child that ran no instrumented code leaves the run complete", async () => {
  const project = makeProject({
    "node_modules/spare/index.js": `process.send("ready"); setInterval(() => {}, 1000);`,
    "main.js": `require("node:child_process").fork(require.resolve("spare")).on("message", function stop() { this.kill("SIGKILL"); });`,
  });
  await run(project, "main.js");
  const { complete, warnings, threads } = checkRecording(project.path(".tickflame"));
  expect([complete, warnings, threads.map((thread) => thread.complete)]).toEqual([true, [], [true, false]]);
});

test("where Node refuses the inspector, the probes record alone, with a warning", async () => {
  const project = makeProject({ "main.js": "function f() { console.log(1); } f();" });
  const { stdout: flag } = await project.node(["-p", `process.allowedNodeEnvironmentFlags.has("--permission")`]);
  const permission = flag.includes("true") ? "--permission" : "--experimental-permission";
  const { stderr } = await run(project, permission, "--allow-fs-read=*", "--allow-fs-write=*", "main.js");
  expect(stderr).toContain("warning: the sampler needs Node's inspector, so the probes record alone");
  expect([callsIn(project), readProfile(project.path(".tickflame")).breakdown]).toEqual([{ "main.js|f": 1 }, null]);
});

test("a build has the sampler only with TICKFLAME_SAMPLER=1", async () => {
  const project = await buildProject(`function work() { return require("dep").crunch(400); } console.log(work());`);
  project.write(DEPENDENCY);
  await project.node(["build/main.cjs"]);
  expect(checkRecording(project.path(".tickflame")).sampled).toBeNull();
  const { stdout } = await project.node(["build/main.cjs"], { env: { TICKFLAME_SAMPLER: "1" } });
  expect(crunchMs(project)).toBeGreaterThan(0.85 * Number(stdout));
  expect(readProfile(project.path(".tickflame")).sampled!.filter(({ name }) => name === "work")).toEqual([]);
});
