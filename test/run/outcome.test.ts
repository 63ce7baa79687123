import fs from "node:fs";
import { diffProfiles } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { beforeAll, expect, test } from "vitest";
import { cli, makeProject, nodeBinary } from "../support/project.ts";
import { buildProject, recordRun } from "../support/record.ts";

const MAIN = `function work() { return 1; }
for (let i = 0; i < 10; i++) work();
const how = process.argv[2];
if (how === "throw") throw new Error("halfway");
if (how === "exit") process.exit(1);
if (how === "late") process.on("exit", () => { process.exitCode = 3; });
if (how === "handler") process.on("uncaughtException", () => { throw new Error("again"); }), null.x;
if (how === "kill") process.kill(process.pid, "SIGKILL");
if (how === "child") require("node:child_process").spawnSync(process.execPath, [__filename, "exit"]);
if (how === "serve") {
  if (process.argv[3]) process.on("SIGINT", () => process.exit(Number(process.argv[3])));
  setInterval(() => {}, 1000);
  require("tickflame/runtime").flush();
  console.log("ready");
}`;
const project = makeProject({
  "main.js": MAIN,
  "broken.js": "function (",
  "flat.js": "1;",
  "package.json": JSON.stringify({ scripts: { start: "exec node main.js serve" } }),
});
project.link("tickflame");
beforeAll(async () => void (await recordRun(project, "good")));

const gate = (...args: string[]) => project.tickflame(["diff", ...args, "--max-calls-increase", "5"]);
const run = (out: string, ...words: string[]) => project.tickflame(["run", "--out", out, ...words]);
const register = (out: string, ...args: string[]) =>
  project.node(["--import", "tickflame/register", ...args], { env: { TICKFLAME_OUT: out } });
const refusal = (message: RegExp) => ({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
const PASSED = { status: 0, stdout: expect.stringContaining("Passed") };

/** An output folder that has a good run in it already. */
function afterGoodRun(out: string) {
  fs.cpSync(project.path("good"), project.path(out), { recursive: true });
  return out;
}

async function serve(out: string, ...words: string[]) {
  const server = project.start(nodeBinary, [cli, "run", "--out", out, "--", ...words]);
  await server.printed("ready");
  return server;
}

test("no command takes the run before for an empty one", async () => {
  const out = afterGoodRun("syntax");
  await run(out, "--no-sampler", "node", "broken.js");
  for (const args of [
    ["report", out],
    ["tree", out],
    ["view", out, "--no-open"],
    ["export", out, "--format", "collapsed", "--out", "-"],
    ["merge", "good", out, "--out", "not-merged"],
    ["diff", "good", out, "--max-calls-increase", "5"],
    ["diff", out, "good", "--max-calls-increase", "5"],
  ]) {
    expect(await project.tickflame(args), args[0]).toMatchObject(refusal(/node broken\.js\) is empty.*exit status 1/));
  }
  expect(() => readProfile(project.path(out))).toThrow(/is empty[^]*has a recording is .*runs/);
});

test("a program that fails to load has only samples, and every reader says how it ended", async () => {
  const out = afterGoodRun("sampled-syntax");
  await run(out, "node", "broken.js");
  expect((await project.tickflame(["report", out])).stdout).toMatch(
    /no instrumented function ran.*\n.*exited with status 1.*broken\.js\n.*(syntax error|not be instrumented)/,
  );
  for (const sides of [
    ["good", out],
    [out, "good"],
  ]) {
    expect(await gate(...sides, "--allow-exit", "1")).toMatchObject(refusal(/is empty.*crashed \(exit status 1\)/));
  }
});

test.for([
  ["no-functions", ["--no-sampler", "node", "flat.js"], /is empty.*define no functions/],
  ["only-samples", ["node", "flat.js"], /is empty.*no instrumented function, and samples have no counts/],
  ["excluded", ["--exclude", "main.js", "main.js"], /is empty.*leave out every file/],
  ["no-command", ["no-such-program"], /never started.*"no-such-program" was not found/],
  ["bad-option", ["--candidates", "missing.txt", "main.js"], /never started.*missing\.txt doesn't exist/],
  ["threw", ["node", "main.js", "throw"], /second run.*crashed \(exit status 1\)/],
  ["killed", ["node", "main.js", "kill"], /crashed \(SIGKILL\)/],
] as const)("the gate refuses a run: %s", async ([name, words, message]) => {
  await run(afterGoodRun(name), ...words);
  expect(await gate("good", name)).toMatchObject(refusal(message));
});

test("a failed run is refused on either side, is flagged without a gate, and can be allowed", async () => {
  await run("failed", "node", "main.js", "exit");
  expect(await gate("failed", "good")).toMatchObject(refusal(/first run.*crashed.*--allow-exit 1/));
  const [good, failed] = ["good", "failed"].map((out) => readProfile(project.path(out)));
  expect(() => diffProfiles(good, failed, { maxCallsIncrease: 5 })).toThrow(/crashed/);
  expect(diffProfiles(good, failed).warnings).toEqual([expect.stringContaining("crashed (exit status 1)")]);
  expect(await gate("good", "failed", "--allow-exit", "1")).toMatchObject({ ...PASSED, stderr: "" });
  expect((await gate("good", "failed", "--allow-exit", "2")).status).toBe(2);
});

test.for([
  ["SIGINT", ["node", "main.js", "serve"]],
  ["SIGTERM", ["node", "main.js", "serve"]],
  ["SIGINT", ["node", "main.js", "serve", "0"]],
  ["SIGINT", ["node", "main.js", "serve", "1"]],
  ["SIGINT", ["node", "main.js", "serve", "130"]],
  ["SIGINT", ["npm", "start"]],
] as const)("a server that was stopped compares: %j", async ([signal, words]) => {
  const out = `${signal}-${words.join("-")}`;
  const server = await serve(out, ...words);
  server.child.kill(signal);
  await server.finished;
  expect(readProfile(project.path(out)).outcome?.kind).toBe("stopped");
  expect(await gate(out, out)).toMatchObject(PASSED);
});

test("a run is refused while it goes on, also in a merge, and after its wrapper was killed", async () => {
  const server = await serve("cut", "node", "main.js", "serve");
  try {
    expect(await gate("good", "cut")).toMatchObject(refusal(/is still running/));
    await project.tickflame(["merge", "cut", "--out", "cut-merged"]);
  } finally {
    server.child.kill("SIGKILL");
  }
  await server.finished;
  expect(await gate("good", "cut")).toMatchObject(refusal(/is unfinished.*tickflame was killed/));
  expect(await gate("good", "cut-merged")).toMatchObject(refusal(/Its part cut was still running/));
});

test("a crashed shard is named, through a merge of a merge", async () => {
  await run("shard", "node", "main.js", "throw");
  expect((await project.tickflame(["merge", "good", "shard", "--out", "once"])).stderr).toContain("shard crashed");
  await project.tickflame(["merge", "once", "--out", "twice"]);
  expect(await gate("twice", "good")).toMatchObject(refusal(/Its part shard crashed/));
});

test("a merge of runs/* leaves out a shard that had nothing to do", async () => {
  await run(afterGoodRun("shards"), "--no-sampler", "node", "flat.js");
  const runs = fs.readdirSync(project.path("shards/runs")).map((id) => `shards/runs/${id}`);
  const merged = await project.tickflame(["merge", ...runs, "--out", "all-shards"]);
  expect(merged).toMatchObject({ status: 0, stderr: expect.stringContaining("recorded nothing, and is left out") });
  expect(await gate("good", "all-shards")).toMatchObject(PASSED);
});

test.for([".journal", "run.json"])("a run with a damaged %s is refused", async (ending) => {
  const out = afterGoodRun(`damaged${ending}`);
  const { path } = await recordRun(project, out);
  const file = `${path}/${fs.readdirSync(path).find((name) => name.endsWith(ending))}`;
  fs.truncateSync(file, fs.statSync(file).size - 9);
  expect(await gate("good", out)).toMatchObject(refusal(/damaged/));
});

test("a run that stored no outcome, as in 0.1.0, still compares", async () => {
  const file = `${readProfile(project.path(afterGoodRun("released"))).path}/run.json`;
  const { format, command, root, startedAtMs, host, pid, birth } = JSON.parse(fs.readFileSync(file, "utf8"));
  fs.writeFileSync(file, JSON.stringify({ format, command, root, startedAtMs, host, pid, birth }));
  expect(readProfile(project.path("released")).outcome).toBeNull();
  expect(await gate("released", "good")).toMatchObject({ ...PASSED, stderr: "" });
});

test.for([
  ["whole", "finished"],
  ["child", "finished"],
  ["throw", "crashed"],
  ["exit", "crashed"],
  ["late", "crashed"],
  ["handler", "crashed"],
  ["kill", "crashed"],
])("with no wrapper, the program stores how it really ended: %s", async ([how, kind]) => {
  const { status, signal } = await register(`own-${how}`, "main.js", how);
  expect(readProfile(project.path(`own-${how}`)).outcome).toMatchObject({ kind, exitCode: status, signal });
});

test("with no wrapper, a program that fails to load leaves an empty run", async () => {
  await register(afterGoodRun("own-broken"), "broken.js");
  expect(await gate("good", "own-broken")).toMatchObject(refusal(/own-broken.*is empty.*crashed/));
});

test("a later process that shares the run can crash it", async () => {
  const built = await buildProject(MAIN);
  for (const how of ["whole", "throw"]) await built.node(["build/main.cjs", how], { env: { TICKFLAME_RUN: "shared" } });
  expect(await gate("good", built.path(".tickflame"))).toMatchObject(refusal(/crashed \(exit status 1\)/));
});

test("a report's heading and JSON give the start, the command and the outcome", async () => {
  const startMs = Date.now();
  await run("heading", "node", "main.js", "exit", "a b\u001b");
  const { startedAtMs, outcome } = JSON.parse((await project.tickflame(["report", "heading", "--json"])).stdout);
  expect(startedAtMs).toBeGreaterThanOrEqual(startMs);
  expect(outcome).toEqual({ kind: "crashed", exitCode: 1, signal: null, reason: null });
  const { stdout } = await project.tickflame(["report", "heading"], { env: { TZ: "Etc/GMT-2" } });
  const date = new Date(startedAtMs + 2 * 3_600_000).toISOString().slice(0, 19).replace("T", " ");
  expect(stdout.split("\n")[1]).toBe(`Started ${date}, and exited with status 1: node main.js exit $'a b\\u001b'`);
});
