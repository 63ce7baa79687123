// Options that Node takes from a file only while NODE_OPTIONS is unset.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary } from "../support/project.ts";
import { callsOf } from "../support/record.ts";

const hasConfig = execFileSync(nodeBinary, ["--help"]).includes("--experimental-config-file");
const hasExecve = execFileSync(nodeBinary, ["-p", "!!process.execve"]).includes("true");

const FILES = {
  "sub dir/.env": "A=1\nNODE_OPTIONS='--require ./setup.cjs --max-old-space-size=300'\n",
  "other.env": "NODE_OPTIONS=--title=other",
  "node.config.json": JSON.stringify({ nodeOptions: { require: ["./setup.cjs"], "max-http-header-size": 999 } }),
  "setup.cjs": "function setUp() { globalThis.isSetUp = true; } setUp();",
  "app.cjs": `const isSmall = require("node:v8").getHeapStatistics().heap_size_limit < 2 ** 29;
    const passedOn = (process.env.NODE_OPTIONS ?? "").includes("setup");
    console.log(globalThis.isSetUp, isSmall, passedOn, require("node:http").maxHeaderSize, process.title === "other");`,
};
const ENV_FILE = "--env-file=sub dir/.env";
const SET_UP = "true true true 16384 false\n";

async function run(command: string[], more: Record<string, string> = {}) {
  const project = makeProject({ ...FILES, ...more });
  const result = await project.tickflame(["run", "--no-sampler", "--", ...command]);
  return { ...result, calls: () => callsOf(checkRecording(project.path(".tickflame"))) };
}

test("a command keeps the options of its env file, and their preloads are recorded", async () => {
  const { stdout, calls } = await run(["node", ENV_FILE, "app.cjs"]);
  expect([stdout, calls()]).toEqual([SET_UP, { setUp: 1 }]);
});

test("so do children, by Node's own order of precedence", async () => {
  const files = {
    "start.sh": `cd "sub dir" && cd .. && node --env-file "sub dir/.env" app.cjs`,
    "main.cjs": `const { execSync, spawnSync } = require("node:child_process");
      const node = (args, options) => spawnSync("node", [...args, "app.cjs"], { stdio: "inherit", ...options });
      execSync("sh start.sh", { stdio: "inherit" });
      node([${JSON.stringify(ENV_FILE)}, "--env-file-if-exists=other.env"]);
      node([${JSON.stringify(ENV_FILE)}], { env: { PATH: process.env.PATH, NODE_OPTIONS: "" } });
      if (${hasConfig}) node(["--experimental-config-file=node.config.json", "--env-file=other.env"]);`,
  };
  const plain = await makeProject({ ...FILES, ...files }).node(["main.cjs"]);
  expect(plain.stdout.split("\n").slice(0, 3)).toEqual([
    SET_UP.trim(),
    "undefined false false 16384 true",
    "undefined false false 16384 false",
  ]);
  const { stdout, calls } = await run(["node", "main.cjs"], files);
  expect([stdout, calls().setUp]).toEqual([plain.stdout, hasConfig ? 2 : 1]);
});

test("a Node that is started out of our sight starts again with them, or else says that it lacks them", async () => {
  const { stdout, stderr } = await run(["sh", "-c", `true; "${nodeBinary}" "${ENV_FILE}" app.cjs`]);
  expect(stdout === SET_UP).toBe(hasExecve);
  expect(stderr.includes("runs without the options in that file")).toBe(!hasExecve);
});

// In NODE_OPTIONS the flag would make each program a watcher in its turn, without end.
test.runIf(hasConfig && hasExecve)("a config file's watcher runs the program once", async () => {
  const project = makeProject({
    "node.config.json": JSON.stringify({ nodeOptions: { "watch-path": ["."] } }),
    // Among tickflame's arguments, the flag would be taken by its own Node.
    "start.sh": "exec node --experimental-config-file=node.config.json app.cjs",
    "app.cjs": `console.log(process.env.WATCH_REPORT_DEPENDENCIES); process.kill(process.ppid, "SIGINT");`,
  });
  const started = project.start(nodeBinary, [cli, "run", "--no-sampler", "--", "sh", "start.sh"]);
  const patience = setTimeout(() => started.child.kill("SIGINT"), 30_000);
  const { stdout, stderr } = await started.finished;
  clearTimeout(patience);
  expect(stdout).toMatch(/^1\n/);
  expect(stderr).not.toContain("restarts the program");
});
