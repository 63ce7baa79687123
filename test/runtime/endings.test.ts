import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "@tickflame/profile";
import { identifyProcess, isAlive, readProfile } from "@tickflame/run";
import { describe, expect, test } from "vitest";
import { checkTree, readTraceEvents } from "../support/check-trace.ts";
import { nodeBinary, type Project } from "../support/project.ts";
import { buildProject, callsOf, record, recordingOf } from "../support/record.ts";
import { expectBetween } from "../support/timing.ts";

/** Waits until the helper has saved a profile for which `holds` is true. */
async function saved(project: Project, holds: (calls: Record<string, number>) => boolean) {
  for (;;) {
    await sleep(100);
    const profile = readProfile(project.path(".tickflame"));
    if (holds(callsOf(profile))) return profile;
  }
}

describe("a program that ends", () => {
  test("by process.exit() deep in the stack has its open frames closed and marked", async () => {
    const { project, status, profile } = await record(`
      function deep(n) { return n ? deep(n - 1) : process.exit(7); }
      function bye() { console.log("bye"); }
      process.on("exit", bye);
      deep(2);`);
    expect([status, profile.complete]).toEqual([7, true]);
    const slices = readTraceEvents(project.path(".tickflame")).filter((event) => event.cat === "src/main.cjs");
    expect(slices.map((event) => [event.name, event.args?.unfinished])).toEqual([
      ["deep", true],
      ["deep", true],
      ["deep", true],
      ["bye", undefined],
    ]);
  });

  test.each([
    ["an uncaught error", "function f() { throw new Error('boom'); } f();", 1],
    ["an unhandled rejection", "async function f() { throw new Error('boom'); } f();", 1],
    ["process.exit() in an exit listener", "function f() { process.exit(5); } process.on('exit', f);", 5],
    [
      "a throw in an exit listener",
      "function f() { throw new Error('boom'); } process.exitCode = 1; process.on('exit', f);",
      1,
    ],
    [
      "a throw in an uncaughtException listener",
      "function f(e) { throw e; } process.on('uncaughtException', f); throw 1;",
      7,
    ],
    ["itself, with all listeners removed", "function f() { process.removeAllListeners('exit'); } f();", 0],
  ])("by %s is recorded", async (_, source, code) => {
    const { status, profile, stderr } = await record(source);
    expect([status, profile.complete, callsOf(profile)]).toEqual([code, true, { f: 1 }]);
    expect(stderr.match(/tickflame: .* calls? of /g)).toHaveLength(1);
  });

  // As signal-exit does: it keeps the methods as it loads, and runs its handlers after the listeners.
  const HOOK = `/* tickflame ignore file */
    const { emit, reallyExit } = process;
    module.exports = (handler) => {
      process.emit = function (name, ...args) { const result = emit.call(this, name, ...args); if (name === "exit") handler(); return result; };
      process.reallyExit = (code) => reallyExit.call(process, code);
    };`;

  test.each([
    ["before", "", []],
    ["before", "process.exit(0);", []],
    ["before", "throw new Error('boom');", []],
    ["after", "", []],
    ["after", "", ["--count"]],
  ])("with its exit hooked by a library loaded %s the runtime is recorded: %s %j", async (when, ending, flags) => {
    const { profile, stderr } = await record(
      {
        "hook.cjs": HOOK,
        "main.cjs": `
          function listener() { return Date.now(); }
          function handler() { return Date.now(); }
          require("./hook.cjs")(handler);
          process.on("exit", listener);
          ${ending}`,
      },
      flags,
      when === "before" ? ["--require", "./build/hook.cjs"] : [],
    );
    expect([profile.complete, callsOf(profile)]).toEqual([true, { listener: 1, handler: 1 }]);
    expect(stderr.match(/tickflame: .* calls? of /g)).toHaveLength(1);
  });

  test("after replacing fs and the built-ins is recorded, and they aren't called", async () => {
    const { stdout, profile } = await record(`
      const fs = require("node:fs"), { writeSync } = fs;
      /* tickflame ignore next */ function trap() { writeSync(1, "trapped"); throw new Error("trapped"); }
      function f() { return [1]; }
      for (const owner of [fs, JSON, Math, Atomics, Map.prototype, Array.prototype]) {
        const names = Object.getOwnPropertyNames(owner);
        for (let i = 0; i < names.length; i++) {
          // Node itself calls pop after every callback.
          if (names[i] === "pop") continue;
          if (typeof Object.getOwnPropertyDescriptor(owner, names[i]).value === "function") owner[names[i]] = trap;
        }
      }
      Object.prototype.toJSON = trap;
      for (let i = 0; i < 100000; i++) f();`);
    expect([stdout, callsOf(profile)]).toEqual(["", { f: 100000 }]);
  });

  test("sees no trace of the helper", async () => {
    const { stdout } = await record(`
      function f() { console.log(process.listenerCount("exit"), Object.keys(process).includes("emit")); }
      process.on("worker", console.log);
      f();`);
    expect(stdout).toMatch(/^[01] false\n$/);
  });
});

test("exits that a vm timeout skipped are repaired and counted", async () => {
  const { profile, fn } = await record(`
    function stuck() { for (;;); }
    function guarded() { try { require("node:vm").runInNewContext("stuck()", { stuck }, { timeout: 200 }); } catch {} }
    guarded(); guarded();`);
  expect(fn("stuck")).toMatchObject({ calls: 2, outermostCalls: 2 });
  expect(profile.threads[0].openStack).toEqual([]);
  expect(profile.warnings).toEqual(["exits that came out of order and were repaired: 2"]);
});

describe("a recording that can't be written", () => {
  const source =
    "function f(x) { return x + 1; } for (let i = 0; i < 300000; i++) f(i); console.log('done'); process.exitCode = 3;";

  test("because the folder can't be made costs one line", async () => {
    const project = await buildProject(source);
    const result = await project.node(["build/main.cjs"], { env: { TICKFLAME_OUT: "package-lock.json/out" } });
    expect(result).toMatchObject({ status: 3, stdout: "done\n" });
    expect(result.stderr).toMatch(/^tickflame: cannot write the recording.*ENOTDIR.*\n$/);
  });

  test("because the disk fills up costs one line", async () => {
    const project = await buildProject(source, ["--only", "*|f"]);
    const result = await project.run("sh", ["-c", 'ulimit -f 100; exec "$0" build/main.cjs', nodeBinary]);
    expect(result).toMatchObject({ status: 3, stdout: "done\n" });
    // On a busy machine the failure lasts long enough to be told early too.
    expect(result.stderr).toMatch(/^(?:.*keep trying.*\n)?tickflame: cannot write the recording.*is lost.*EFBIG.*\n$/);
  });
});

describe("a program that is killed", () => {
  const STUCK = `
    function step(x) { return x + 1; }
    function stuck() { require("node:fs").writeSync(1, performance.timeOrigin + performance.now() + " stuck"); for (;;); }
    function main() { for (let i = 0; i < 3000000; i++) step(i); stuck(); }
    main();`;

  test.each(["SIGINT", "SIGTERM", "SIGKILL"] as const)(
    "by %s in an endless loop shows where it was",
    async (signal) => {
      const project = await buildProject(STUCK);
      const { child, output, printed, finished } = project.start(nodeBinary, ["build/main.cjs"]);
      await printed("stuck");
      expect(await saved(project, (calls) => calls.stuck === 1)).toMatchObject({ running: true, complete: false });
      expect(project.exists(".tickflame/trace.json")).toBe(false);
      const stuckMs = ({ startedAtMs, durationMs }: Profile) => startedAtMs + durationMs - parseFloat(output.stdout);
      await expect
        .poll(() => stuckMs(readProfile(project.path(".tickflame"))), { timeout: 60_000, interval: 200 })
        .toBeGreaterThan(1500);
      child.kill(signal);
      expect(await finished).toMatchObject({ signal, stderr: "" });

      const { profile, fn } = recordingOf(project);
      expect(profile).toMatchObject({ running: false, complete: false });
      expect(callsOf(profile)).toEqual({ main: 1, step: 3000000, stuck: 1 });
      expect(profile.threads[0].openStack).toEqual([fn("main").id, fn("stuck").id]);
      // It also gets the time since the tick before it.
      expectBetween(fn("stuck").selfMs, stuckMs(profile) - 1, stuckMs(profile) * 1.1);
      checkTree(profile, 0);
      expect(project.read(".tickflame/candidates.txt")).toContain("|stuck\n");
    },
  );

  test.runIf(process.platform === "linux")("and never waited for by its parent isn't taken to be running", async () => {
    const project = await buildProject(STUCK);
    const { child, printed, finished } = project.start("sh", [
      "-c",
      '"$0" build/main.cjs & exec sleep 100',
      nodeBinary,
    ]);
    await printed("stuck");
    const { pid } = (await saved(project, (calls) => calls.stuck === 1)).threads[0];
    process.kill(pid, "SIGKILL");
    while (!fs.readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ")) await sleep(20);
    const { running } = readProfile(project.path(".tickflame"));
    child.kill();
    await finished;
    expect([running, recordingOf(project).fn("stuck").calls]).toEqual([false, 1]);
  });

  test.runIf(process.platform === "linux")("isn't confused with a later process that has its pid", () => {
    const now = identifyProcess(process.pid);
    expect([isAlive(now), isAlive({ ...now, birth: String(Number(now.birth) - 1) })]).toEqual([true, false]);
  });

  test.each([
    ["process.kill(process.pid)", "SIGTERM"],
    ["process.kill(String(process.pid), 'SIGKILL')", "SIGKILL"],
    ["process.abort()", "SIGABRT"],
  ])("by its own %s loses no call", async (ending, signal) => {
    const project = await buildProject(`
      function step(x) { return x + 1; }
      function end() { ${ending}; for (;;); }
      step(1); step(2); end();`);
    const result = await project.run("sh", ["-c", 'ulimit -c 0; exec "$0" build/main.cjs', nodeBinary]);
    expect(result.signal).toBe(signal);
    expect(callsOf(readProfile(project.path(".tickflame")))).toEqual({ step: 2, end: 1 });
    expect(recordingOf(project).profile.complete).toBe(false);
  });

  test("by running out of memory keeps its recording", async () => {
    const project = await buildProject(`
      const kept = [];
      function prepare() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000); }
      function hoard() { kept.push(new Array(100000).fill(0.5)); }
      prepare();
      for (;;) hoard();`);
    const result = await project.run("sh", [
      "-c",
      'ulimit -c 0; exec "$0" --max-old-space-size=64 build/main.cjs',
      nodeBinary,
    ]);
    expect(result.signal).toBe("SIGABRT");
    const { profile, fn } = recordingOf(project);
    expect([profile.complete, fn("prepare").calls]).toEqual([false, 1]);
  });

  test("by worker.terminate() has its open calls end there", async () => {
    const { profile, fn, stdout } = await record(`
      const { Worker, isMainThread, parentPort } = require("node:worker_threads");
      function step(x) { return x + 1; }
      function stuck() { parentPort.postMessage(0); for (;;); }
      if (isMainThread) {
        const start = performance.now();
        const worker = new Worker(__filename).on("message", () => worker.terminate());
        worker.on("exit", () => setTimeout(console.log, 700, performance.now() - start));
      } else {
        for (let i = 0; i < 100000; i++) step(i);
        stuck();
      }`);
    expect([fn("step").calls, profile.complete]).toEqual([100000, false]);
    expect(profile.threads[1].openStack).toEqual([fn("stuck").id]);
    expect(fn("stuck").totalMs).toBeLessThan(Number(stdout));
  });

  test("by worker.terminate() is not charged while its parent's loop is blocked", async () => {
    const { fn, stdout } = await record(`
      const { Worker, isMainThread, parentPort } = require("node:worker_threads");
      function stuck() { parentPort.postMessage(0); for (;;); }
      if (!isMainThread) stuck();
      const start = performance.now();
      const worker = new Worker(__filename).on("message", () => {
        worker.terminate();
        console.log(performance.now() - start);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
      });`);
    expect(fn("stuck").totalMs).toBeLessThan(Number(stdout));
  });
});
