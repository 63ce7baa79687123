// Bad runs that nobody was there to store, and runs that recorded different files.
import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { makeProject, nodeBinary } from "../support/project.ts";

const project = makeProject({
  "main.js": `function work() { return require("./other.js")(); }
    work();
    if (process.argv[2] === "stay") {
      setInterval(() => {}, 1000);
      require("tickflame/runtime").flush();
      console.log("ready");
    }`,
  "other.js": "module.exports = function other() { return 1; };",
});
project.link("tickflame");
const run = (...words: string[]) => project.tickflame(["run", ...words]);
const gate = (...runs: string[]) => project.tickflame(["diff", ...runs, "--max-calls-increase", "5"]);
const copyOfGood = (out: string) => fs.cpSync(project.path("good"), project.path(out), { recursive: true });
beforeAll(async () => void (await run("--out", "good", "main.js")));

test.for([
  ["value", "--clock fast --out value -- node main.js", /'fast' is invalid/],
  ["unknown", "--speed 3 --out=unknown -- node main.js", /unknown option '--speed'/],
  ["no-dashes", "--budget x --out no-dashes node main.js --out good", /'x' is invalid/],
  ["root", "--root missing --out root -- node main.js", /missing, which is not a folder/],
] as const)("a refused flag leaves a run that never started: %s", async ([out, words, reason]) => {
  copyOfGood(out);
  expect((await run(...words.split(" "))).status).toBe(2);
  const { status, stderr } = await gate("good", out);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/\(node main\.js.*\) never started/)]);
  expect(stderr).toMatch(reason);
});

test("asking for help, or giving no command, is no run", async () => {
  copyOfGood("help");
  await run("--out", "help", "--help", "main.js");
  await run("--out", "help");
  expect((await gate("good", "help")).status).toBe(0);
});

async function endUnwrapped(out: string, signal: NodeJS.Signals) {
  const args = ["--require", "tickflame/register", "main.js", "stay"];
  const program = project.start(nodeBinary, args, { env: { TICKFLAME_OUT: out } });
  await program.printed("ready");
  program.child.kill(signal);
  await program.finished;
}

test("with no wrapper, a killed run is refused beside one that ended by itself", async () => {
  await endUnwrapped("killed", "SIGKILL");
  expect(await gate("good", "killed")).toMatchObject({ status: 2, stderr: expect.stringMatching(/second.*killed or/) });
  expect(await gate("killed", "good")).toMatchObject({ status: 2, stderr: expect.stringMatching(/first.*killed or/) });
});

test("with no wrapper, two runs of a server that were stopped still compare", async () => {
  for (const out of ["server-1", "server-2"]) await endUnwrapped(out, "SIGINT");
  const doubt = expect.stringContaining("stopped or crashed is unknown");
  expect(await gate("server-1", "server-2")).toMatchObject({ status: 0, stderr: doubt });
});

test("diff warns of runs that chose different files, and only of those", async () => {
  for (const out of ["part-1", "part-2"]) await run("--out", out, "--include", "main.js", "main.js");
  expect((await gate("good", "part-1")).stderr).toContain("differ in --include or --exclude");
  expect(await gate("part-1", "part-2")).toMatchObject({ status: 0, stderr: "" });
});
