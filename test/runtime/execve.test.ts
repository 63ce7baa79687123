import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, nodeBinary } from "../support/project.ts";
import { callsOf, recordFiles, SPIN } from "../support/record.ts";

const hasExecve = execFileSync(nodeBinary, ["-p", "!!process.execve"]).includes("true");

describe.runIf(hasExecve)("process.execve", () => {
  test("loses no call or sample of any thread, and the new program joins with its own env", async () => {
    const { profile } = await recordFiles({
      "main.cjs": `${SPIN} const { Worker } = require("node:worker_threads");
        function prepare(n) { return n + 1; }
        function replace() {
          try { process.execve(7); } catch {}
          for (let i = 0; i < 1000; i++) prepare(i);
          spin(80);
          process.execve(process.execPath, [process.execPath, "second.cjs"], { OWN: "1" });
        }
        new Worker("./worker.cjs").on("message", replace);`,
      "worker.cjs": `function aside() { return 1; }
        aside(); setInterval(Date.now, 1000); require("node:worker_threads").parentPort.postMessage(0);`,
      "second.cjs": "function second() { return 1; } second();",
    });
    expect(callsOf(profile)).toEqual({ prepare: 1000, replace: 1, aside: 1, second: 1 });
    expect([profile.complete, profile.threads.length, profile.warnings]).toEqual([true, 3, []]);
    expect(profile.sampled!.map(({ name }) => name)).toContain("spin");
  });

  test("of another program, with no wrapper, leaves a whole run and no signal of the sampler", async () => {
    const project = makeProject({
      "main.cjs": `function prepare() { return 1; } prepare(); process.execve("/bin/sh", ["sh", "-c", "echo ran"], {});`,
    });
    project.link("tickflame");
    expect(await project.node(["-r", "tickflame/register", "main.cjs"])).toMatchObject({ status: 0, stdout: "ran\n" });
    const profile = checkRecording(project.path(".tickflame"));
    expect([callsOf(profile), profile.complete]).toEqual([{ prepare: 1 }, true]);
  });
});
