// The program's own arguments to what tickflame wraps, and what it sees of the wrappers.
import { PATCHES } from "@tickflame/runtime/patches";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject } from "../support/project.ts";
import { callsOf } from "../support/record.ts";

async function asPlain(files: Record<string, string>, flags: string[]) {
  const project = makeProject(files);
  const plain = await project.node(["main.cjs"]);
  expect(plain.status, plain.stderr).toBe(0);
  const recorded = await project.tickflame(["run", ...flags, "--", "node", "main.cjs"]);
  expect(recorded.stdout, recorded.stderr).toBe(plain.stdout);
  expect(recorded.status, recorded.stderr).toBe(0);
  return { stdout: plain.stdout, profile: checkRecording(project.path(".tickflame")) };
}

test("frozen, shared, inherited and private options work as they do plain, and each child joins", async () => {
  const { stdout, profile } = await asPlain(
    {
      "main.cjs": `const cp = require("node:child_process"), { once } = require("node:events");
        const { Worker } = require("node:worker_threads"), { promisify } = require("node:util");
        const env = Object.freeze({ PATH: process.env.PATH, MINE: "mine" });
        const frozen = Object.freeze({ env, encoding: "utf8" }), shared = { env: { ...env }, encoding: "utf8" };
        class Private { #data = "private"; get workerData() { return this.#data; } env = Object.create(env); }
        const attempt = (work) => { try { return work(); } catch (error) { return error.code + error.message; } };
        (async () => {
          console.log(cp.spawnSync(process.execPath, ["child.cjs"], frozen).stdout);
          console.log(cp.execSync("node child.cjs", frozen), cp.execFileSync("node", ["child.cjs"], shared), shared);
          console.log((await promisify(cp.exec)("node child.cjs", frozen)).stdout);
          // These start no Node, and get nothing added.
          console.log(cp.execFileSync("env", frozen), cp.execSync("env | sort", frozen));
          console.log((await promisify(cp.execFile)("env", frozen)).stdout);
          for (const bad of [[7], ["node", 7], ["node", [], 7], ["node", [], []], ["node", ["\\0"], frozen]])
            console.log(attempt(() => cp.spawnSync(...bad)), attempt(() => cp.execFileSync(...bad)));
          class Mine extends Worker {}
          for (const [Class, options] of [[Worker, frozen], [Mine, new Private()]]) {
            const worker = new Class("./child.cjs", options);
            console.log(worker.constructor === Class, Worker.prototype.constructor === Worker, worker instanceof Worker);
            // Both can come in one turn of the loop.
            console.log(await Promise.all([once(worker, "message"), once(worker, "exit")]));
          }
        })();`,
      "child.cjs": `const { parentPort, workerData } = require("node:worker_threads");
        function child() { return String([process.env.MINE, workerData]); }
        parentPort ? parentPort.postMessage(child()) : console.log(child());`,
    },
    ["--no-sampler"],
  );
  expect(stdout).toContain("',private'");
  expect([callsOf(profile).child, profile.complete]).toEqual([6, true]);
});

test("wrappers look like what they wrap, and a later patch of emit sees the process's events", async () => {
  const targets = PATCHES.flatMap((patch) => patch.targets).filter((name) => !/[[(]|^Error/.test(name));
  const { stdout } = await asPlain(
    {
      "main.cjs": `const { EventEmitter } = require("node:events");
        for (const target of ${JSON.stringify(targets)}) {
          const [root, ...keys] = target.split(".");
          const start = root === "Module" ? require("node:module") : globalThis[root] ?? require("node:" + root);
          const value = keys.reduce((owner, key) => owner[key], start);
          if (typeof value === "function") console.log(target, value.name, value.length, Object.keys(value));
        }
        const { emit } = EventEmitter.prototype;
        EventEmitter.prototype.emit = function (name, ...rest) {
          if (this === process) require("node:fs").writeSync(1, "saw " + String(name) + "\\n");
          return emit.call(this, name, ...rest);
        };
        process.emit("mine");
        EventEmitter.prototype.emit = emit;
        process.emit("unseen");`,
    },
    ["--copies"],
  );
  expect(stdout).toMatch(/saw mine\n$/);
});

// Node 24 may hang as it exits if the heap is at its limit, and counts this memory towards that.
test("the recorder's tables are not charged to the program's heap", async () => {
  const project = makeProject({
    "main.cjs": "function used() { return process.memoryUsage().external; } console.log(used());",
  });
  const run = () => project.tickflame(["run", "--no-sampler", "--", "node", "main.cjs"]);
  await run();
  const addedBytes = Number((await run()).stdout) - Number((await project.node(["main.cjs"])).stdout);
  expect(addedBytes).toBeLessThan(1.5 * 2 ** 20);
});
