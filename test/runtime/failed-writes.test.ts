// The failures are the system's own: limits on descriptors and on a file's size, deleted folders, dropped rights.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { describe, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary } from "../support/project.ts";
import { callsOf } from "../support/record.ts";

const hasPrlimit = spawnSync("prlimit", ["--version"]).status === 0;
const isRoot = process.getuid?.() === 0;
const OUT = "build/profile";

const TOOLS = `/* tickflame ignore file */
  const fs = require("node:fs"), { execFileSync } = require("node:child_process");
  const held = [];
  module.exports = {
    sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
    block: (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms),
    limit: (what) => execFileSync("prlimit", ["--pid", String(process.pid), what + ":"]),
    clean: () => fs.rmSync("build", { recursive: true, force: true, maxRetries: 5 }),
    // Twice, since a checkpoint may have had a file open.
    exhaust() { for (const ms of [30, 0]) try { for (;;) held.push(fs.openSync(process.execPath)); } catch { this.block(ms); } },
    release: () => held.splice(0).forEach((descriptor) => fs.closeSync(descriptor)),
  };`;

function projectOf(body: string) {
  const project = makeProject({
    "tools.cjs": TOOLS,
    "late.cjs": "module.exports = function late() { return 1; };",
    "child.cjs": "function child() { return 1; } child();",
    "waiting.cjs": `const { parentPort } = require("node:worker_threads");
      function answer() { return 1; }
      parentPort.once("message", answer).postMessage(0);`,
    "main.cjs": `const tools = require("./tools.cjs"), fs = require("node:fs"), { mark, flush } = require("tickflame/runtime");
      const { Worker } = require("node:worker_threads"), { once } = require("node:events");
      function step() { return Date.now(); }
      /* tickflame ignore next */ function work(times = 100) { while (times--) step(); }
      /* tickflame ignore next */ async function main() { work(); ${body} }
      main();`,
  });
  project.link("tickflame");
  return project;
}

async function run(body: string, flags: string[] = []) {
  const project = projectOf(body);
  const result = await project.tickflame(["run", "--out", OUT, ...flags, "--", "node", "main.cjs"]);
  if (result.status !== 0) throw new Error(result.stderr);
  return { ...result, project, profile: checkRecording(project.path(OUT)) };
}

/** With no wrapper. Once the recording on disk has these calls, the program is killed, so the helper saved them. */
async function killOnceSaved(body: string, calls: Record<string, number>) {
  const project = projectOf(`${body}; fs.writeSync(1, "ready"); tools.block(100_000);`);
  const env = { TICKFLAME_OUT: OUT, TICKFLAME_SAMPLER: "0" };
  const { child, printed, finished } = project.start(nodeBinary, ["-r", "tickflame/register", "main.cjs"], { env });
  const isSaved = () => {
    const saved = project.exists(`${OUT}/runs`) ? callsOf(readProfile(project.path(OUT))) : {};
    return Object.entries(calls).every(([name, count]) => saved[name] === count);
  };
  await printed("ready");
  for (let round = 0; round < 150; round++) {
    await sleep(200);
    if (
      await Promise.resolve()
        .then(isSaved)
        .catch(() => false)
    )
      break;
  }
  child.kill("SIGKILL");
  await finished;
  return checkRecording(project.path(OUT));
}

const facts = (profile: Profile) => ({ calls: callsOf(profile), complete: profile.complete, damaged: profile.damaged });
const whole = (calls: Record<string, number>) => ({ calls, complete: true, damaged: false });

describe.concurrent("a folder that the program cleans", () => {
  test("gets the whole recording back, however often, and at the very end", async ({ expect }) => {
    const { profile, stderr } = await run(
      `tools.clean();
      while (!fs.existsSync("build/profile/runs")) await tools.sleep(50);
      work(); tools.block(300); tools.clean(); process.on("exit", tools.clean);`,
      ["--no-sampler"],
    );
    expect(facts(profile)).toEqual(whole({ step: 200 }));
    expect([profile.outcome?.kind, profile.command]).toEqual(["finished", ["node", "main.cjs"]]);
    expect(stderr).not.toMatch(/warning|cannot/);
  });

  test("is left for the program to make again, and is refilled by the helper", async ({ expect }) => {
    const profile = await killOnceSaved(`tools.clean(); fs.mkdirSync("build"); work()`, { step: 200 });
    expect([callsOf(profile), profile.damaged]).toEqual([{ step: 200 }, false]);
    expect(profile.command.at(-1)).toMatch(/main\.cjs$/);
  });

  test("loses a child that had ended, and says so, but not one that starts later", async ({ expect }) => {
    const child = `require("node:child_process").execFileSync(process.execPath, ["child.cjs"], { stdio: "inherit" });`;
    const { profile, stderr } = await run(`${child} tools.clean(); ${child}`);
    expect(facts(profile)).toEqual({ calls: { step: 100, child: 1 }, complete: false, damaged: false });
    expect(profile.warnings).toContainEqual(expect.stringMatching(/files of 1 thread were deleted/));
    expect(stderr.match(/calls? of \d+ function/g)).toHaveLength(1);
  });
});

describe.concurrent.runIf(hasPrlimit)("a write that fails", () => {
  test("for want of descriptors loses nothing, even at the last save", async ({ expect }) => {
    const { profile, stderr } = await run(`tools.limit("--nofile=120");
      tools.exhaust(); work(); flush(); tools.release(); work(); flush(); tools.exhaust(); work(); flush(); work();`);
    expect(facts(profile)).toEqual(whole({ step: 500 }));
    expect(stderr).not.toMatch(/cannot/);
  });

  test("half-way through a record leaves no hole in names, marks, slices or samples", async ({ expect }) => {
    const { profile } = await run(
      `flush();
      const run = "${OUT}/runs/" + process.env.TICKFLAME_RUN + "/";
      const { size } = fs.statSync(run + fs.readdirSync(run).find((name) => name.endsWith(".journal")));
      tools.limit("--fsize=" + (size + 21));
      require("./late.cjs")(); mark("full"); work(); await tools.sleep(600);
      tools.limit("--fsize=unlimited"); work();`,
      ["--clock", "exact"],
    );
    expect(facts(profile)).toEqual(whole({ step: 300, late: 1 }));
    const { slices, marks } = profile.threads[0].readTimeline();
    expect([slices.functionId.length, marks.map(({ name }) => name)]).toEqual([301, ["full"]]);
    expect(profile.breakdown!.idleMs).toBeGreaterThan(400);
    expect(profile.warnings).toEqual([]);
  });

  test("is made up for by the helper, while the thread is stuck", async ({ expect }) => {
    const body = `tools.limit("--fsize=0"); require("./late.cjs")(); flush(); tools.limit("--fsize=unlimited")`;
    const profile = await killOnceSaved(body, { late: 1 });
    expect([callsOf(profile), profile.damaged]).toEqual([{ step: 100, late: 1 }, false]);
  });

  test("for long drops slices, which is said, and no call", async ({ expect }) => {
    const body = `tools.limit("--fsize=0"); work(450_000); tools.limit("--fsize=unlimited"); work();`;
    const project = projectOf(body);
    await project.tickflame(["run", "--only", "main.cjs|step", "--", "node", "main.cjs"]);
    const profile = readProfile(project.path(".tickflame"));
    expect(facts(profile)).toEqual({ ...whole({ step: 450_200 }), complete: false });
    expect(profile.warnings).toEqual([expect.stringMatching(/timeline has a gap/)]);
  });

  test("to the end is said, and the run is incomplete", async ({ expect }) => {
    const { profile, stderr } = await run(`flush(); tools.limit("--fsize=0"); work();`, ["--count"]);
    expect([callsOf(profile), profile.complete]).toEqual([{ step: 100 }, false]);
    expect(stderr).toMatch(/since its last checkpoint is lost \(EFBIG/);
  });
});

test.concurrent("a rename of each file that is refused once loses nothing", async ({ expect }) => {
  const project = projectOf("flush(); work();");
  project.write({
    "refuse.cjs": `const fs = require("node:fs"), { renameSync } = fs, refused = new Set();
      fs.renameSync = (from, to) => {
        if (refused.has(to) && !to.endsWith(".snapshot")) return renameSync(from, to);
        refused.add(to);
        throw Object.assign(new Error("EPERM: rename"), { code: "EPERM" });
      };`,
  });
  const { stderr } = await project.node(["-r", "./refuse.cjs", "-r", "tickflame/register", "main.cjs"]);
  expect(project.exists(".tickflame/trace.json"), stderr).toBe(true);
  const profile = checkRecording(project.path(".tickflame"));
  expect([facts(profile), profile.outcome?.kind]).toEqual([whole({ step: 200 }), "finished"]);
});

test.concurrent("a program with its own `process`, and a toJSON on everything, keeps its samples while stuck", async ({
  expect,
}) => {
  const { profile, stdout, stderr } = await run(`const run = "${OUT}/runs/" + process.env.TICKFLAME_RUN + "/";
    const journal = run + fs.readdirSync(run).find((name) => name.endsWith(".journal"));
    globalThis.process = { env: {} };
    Object.prototype.toJSON = Array.prototype.toJSON = function toJSON() { return "mine"; };
    require("./late.cjs")();
    for (const end = Date.now() + 20_000; !fs.readFileSync(journal).includes('"runs":['); ) if (Date.now() > end) throw 1;
    fs.writeSync(1, JSON.stringify({}));`);
  expect([stdout, facts(profile)]).toEqual(['"mine"', whole({ step: 100, late: 1 })]);
  expect(stderr).not.toMatch(/sampler has stopped/);
});

describe.concurrent.runIf(isRoot)("a program that drops its rights", () => {
  const DROP = "process.setgid(65534); process.setuid(65534);";

  test("is recorded before and after, with its workers, and no folder is opened to others", async ({ expect }) => {
    const { profile, project, stderr } = await run(`const worker = new Worker("./waiting.cjs");
      await once(worker, "message"); ${DROP} worker.postMessage(0); await tools.sleep(600); work();`);
    expect(facts(profile)).toEqual(whole({ step: 200, answer: 1 }));
    expect(profile.breakdown!.idleMs).toBeGreaterThan(400);
    expect(stderr).not.toMatch(/cannot/);
    const { uid, mode } = fs.statSync(profile.path);
    expect([uid, mode]).toEqual([0, fs.statSync(project.path("node_modules")).mode]);
  });

  const mayLoad = isRoot && spawnSync(nodeBinary, ["--check", cli], { uid: 65534, gid: 65534 }).status === 0;
  test.runIf(mayLoad)("says that a later worker and a later child are missing", async ({ expect }) => {
    const { profile } = await run(`fs.chmodSync(".", 0o755); ${DROP}
      require("node:child_process").spawnSync(process.execPath, ["child.cjs"]);
      await once(new Worker("./child.cjs").on("error", () => {}), "exit").catch(() => {});`);
    expect(facts(profile)).toEqual({ ...whole({ step: 100 }), complete: false });
    expect(profile.warnings.slice(0, 2)).toEqual([
      expect.stringMatching(/process started as a user who can't write/),
      expect.stringMatching(/worker could not write/),
    ]);
  });

  test("before the helper has started is still saved while it is stuck", async ({ expect }) => {
    expect(callsOf(await killOnceSaved(`${DROP} work()`, { step: 200 }))).toEqual({ step: 200 });
  });

  test("has a journal that doesn't grow with each checkpoint", async ({ expect }) => {
    const { profile } = await run(`${DROP} for (let i = 0; i < 500; i++) { work(1); flush(); }`, ["--count"]);
    expect(facts(profile)).toEqual(whole({ step: 600 }));
    const journal = fs.readdirSync(profile.path).find((name) => name.endsWith(".journal"));
    expect(fs.statSync(`${profile.path}/${journal}`).size).toBeLessThan(20_000);
  });
});
