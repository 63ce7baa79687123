// Limits that the program fits in, and that our threads or tables might not.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject } from "../support/project.ts";
import { buildProject, callsOf } from "../support/record.ts";

const PROGRAM = `async function work() { return await new Array(10).length; }
  require("node:fs").promises.stat(".").then(work).then((n) => setTimeout(console.log, 150, "done", n));`;
/** With one arena of malloc, a process's size doesn't depend on its threads' luck. */
const env = { MALLOC_ARENA_MAX: "1" };

describe.runIf(process.platform === "linux")("under ulimit", () => {
  async function limitFor(spareMb: number) {
    const size = `/VmSize:\\s+(\\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]`;
    return `ulimit -v ${Number((await makeProject().node(["-p", size], { env })).stdout) + 1024 * spareMb}`;
  }

  test.for([
    [300, ["helper thread", "sampler"]],
    [600, ["helper thread"]],
  ] as const)("-v with %i MB to spare, the program runs and is recorded without %j", async ([spareMb, off]) => {
    const project = makeProject({ "main.cjs": PROGRAM });
    const command = `${await limitFor(spareMb)}; exec node main.cjs`;
    const { status, stdout, stderr } = await project.tickflame(["run", "--", "sh", "-c", command], { env });
    expect([status, stdout], stderr).toEqual([0, "done 10\n"]);
    expect(stderr.match(/(?<=warning: the ).*(?= is off)/g)).toEqual(off);
    expect(callsOf(checkRecording(project.path(".tickflame")))).toMatchObject({ work: 1 });
  });

  test("-v with no room for the recorder, a program and a build run unrecorded, and say so", async () => {
    const project = await buildProject(PROGRAM);
    const limit = await limitFor(120);
    const built = await project.run("sh", ["-c", `${limit}; exec node build/main.cjs`], { env });
    const loaded = await project.tickflame(["run", "--", "sh", "-c", `${limit}; exec node src/main.cjs`], { env });
    for (const { status, stdout, stderr } of [built, loaded]) {
      expect([status, stdout], stderr).toEqual([0, "done 10\n"]);
      expect(stderr).toMatch(/nothing will be recorded.*ulimit -v/);
    }
    expect(loaded.stderr).toContain("The process of main.cjs is not recorded");
  });

  // The limit counts every thread of a user, so this needs a user that has none.
  test.runIf(process.getuid?.() === 0)("-u with just the threads that the program needs", async () => {
    const project = await buildProject(PROGRAM);
    fs.chmodSync(project.dir, 0o777);
    const user = 40_000 + (process.pid % 20_000);
    project.write({
      "count.cjs": `require("node:fs").stat(".", () => console.log(require("node:fs").readdirSync("/proc/self/task").length));`,
      "start.cjs": `const { status } = require("node:child_process").spawnSync("bash",
        ["-c", "ulimit -u " + process.argv[2] + "; exec node build/main.cjs"], { uid: ${user}, gid: ${user}, stdio: "inherit" });
        process.exit(status ?? 99);`,
    });
    const threads = (await project.node(["count.cjs"])).stdout.trim();
    const { status, stdout, stderr } = await project.node(["start.cjs", threads], { env: { TICKFLAME_SAMPLER: "1" } });
    expect([status, stdout], stderr).toEqual([0, "done 10\n"]);
    expect(stderr).toMatch(/sampler is off.*ulimit -u/);
    expect(callsOf(checkRecording(project.path(".tickflame")))).toMatchObject({ work: 1 });
  });
});
