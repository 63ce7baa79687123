// npm run exit-hang -- NODE [RUNS]: starts short programs that call `process.exit()` under `run`, more at once than there
// are cores, and counts those that never end. The fault is a race in Node 24, so one run in a test would prove nothing.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fail, usersFolder } from "./command-line.ts";

const STOP = `function stop() { console.log("bye"); process.exit(); } setTimeout(stop, Math.random() * 20);`;
/** Garbage brings V8's limit down to 8 MB above the heap, and the buffers then go past it. */
const fill = (buffers: number): string => `let last; for (let i = 0; i < 20000; i++) last = new Array(100).fill(i);
  globalThis.kept = Array.from({ length: ${buffers} + Math.random() * 30 }, () => new ArrayBuffer(1e5));`;
const PROGRAMS = { "short.mjs": STOP, "near-limit.mjs": fill(50) + STOP, "past-limit.mjs": fill(130) + STOP };

const REPEAT = `const [runs, jobs, ...programs] = process.argv.slice(2);
  let started = 0, ended = 0;
  function next() {
    if (started === Number(runs)) return;
    const program = programs[started++ % programs.length];
    const child = require("node:child_process").spawn(process.execPath, [program]);
    child.stdout.once("data", () => setTimeout(() => child.kill("SIGKILL"), 20000).unref());
    child.on("close", (status, signal) => {
      if (status === 0) ended++;
      else console.log(program, signal === "SIGKILL" ? "hung" : "failed");
      next();
    });
  }
  for (let job = 0; job < jobs; job++) next();
  process.on("exit", () => {
    console.log("Node " + process.versions.node + ": " + ended + " of " + runs + " ended");
    process.exitCode = ended === started ? 0 : 1;
  });`;

const [given, runs = "500"] = process.argv.slice(2);
if (!given || !/^[1-9]\d*$/.test(runs)) fail("Usage: npm run exit-hang -- /path/to/node [RUNS]");
const node = path.resolve(usersFolder, given);
const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "tickflame-exit-"));
for (const [name, text] of Object.entries({ ...PROGRAMS, "repeat.cjs": REPEAT, "package-lock.json": "{}" })) {
  fs.writeFileSync(path.join(cwd, name), text);
}
const command = [node, "repeat.cjs", runs, String(2 * os.availableParallelism()), ...Object.keys(PROGRAMS)];
const cli = path.resolve(import.meta.dirname, "../dist/cli.cjs");
const { status, error } = spawnSync(node, [cli, "run", "--", ...command], { cwd, stdio: "inherit" });
fs.rmSync(cwd, { recursive: true });
if (error) console.error(`Cannot run ${node}: ${error.message}`);
process.exitCode = status ?? 2;
