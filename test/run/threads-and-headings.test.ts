// What is said of a run with several threads or no function, and what ending a pool costs the program.
import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";

test("terminating a worker doesn't wait for another, which may be in native code or ending", async () => {
  // Each would cost the helper's whole patience, 100 ms, so the quickest call says enough on a busy machine.
  const project = makeProject({
    "worker.js": `require("node:worker_threads").parentPort.postMessage(0); setInterval(() => {}, 1000);`,
    "native.js": `require("node:worker_threads").parentPort.postMessage(0);
      require("node:child_process").execFileSync("sleep", ["3"]);`,
    "main.js": `const { Worker } = require("node:worker_threads");
      const pool = Array.from({ length: 5 }, () => new Worker("./worker.js"));
      Promise.all([...pool, new Worker("./native.js")].map((worker) => require("node:events").once(worker, "message"))).then(() => {
        const times = pool.map((worker) => {
          const start = performance.now();
          worker.terminate();
          return performance.now() - start;
        });
        console.log(Math.min(...times.slice(1)));
      });`,
  });
  const { stdout } = await project.tickflame(["run", "--", "node", "main.js"]);
  expect(parseFloat(stdout)).toBeLessThan(100);
});

test("a program whose worker is busy isn't called idle", async () => {
  const project = makeProject({
    "worker.js": "for (const end = Date.now() + 1000; Date.now() < end; );",
    "main.js": `new (require("node:worker_threads").Worker)("./worker.js");`,
    "nap.js": "setTimeout(Date.now, 1500);",
  });
  expect((await project.tickflame(["run", "--", "node", "main.js"])).stderr).not.toContain("mostly idle");
  expect((await project.tickflame(["run", "--", "node", "nap.js"])).stderr).toContain("mostly idle");
});

test("a run in which no instrumented function ran doesn't name the probes' clock", async () => {
  const project = makeProject({
    "main.js": `require("node:child_process").fork("child.js", { env: { ...process.env, TICKFLAME_SAMPLER: "0" } });`,
    "child.js": "function unused() {}",
  });
  await project.tickflame(["run", "--", "node", "main.js"]);
  const [heading] = (await project.tickflame(["report"])).stdout.split("\n");
  expect(heading).toContain("no instrumented function ran");
  expect(heading).not.toMatch(/exact clock|ticks of/);
});

test("under node --test the tests are sampled, and the runner gives no warning and no unknown time", async () => {
  const project = makeProject({
    "a.test.js": `require("node:test")("a", () => { for (const end = Date.now() + 300; Date.now() < end; ); });`,
  });
  const { stderr } = await project.tickflame(["run", "--", "node", "--test", "a.test.js"]);
  expect(stderr).not.toContain("warning");
  const { breakdown } = JSON.parse((await project.tickflame(["report", "--json"])).stdout);
  expect(breakdown.ownMs).toBeGreaterThan(0);
  expect(breakdown.unknownMs).toBeLessThan(0.05 * breakdown.wallMs);
});
