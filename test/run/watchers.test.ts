import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { readProfile } from "@tickflame/run";
import { describe, expect, test } from "vitest";
import { mayStartWatcher } from "@tickflame/hosts";
import { cli, makeProject, nodeBinary, type Project } from "../support/project.ts";

/** It outlasts two checkpoints and the watcher's delay. */
const APP = `function boot() { console.log("boot"); }
boot();
setTimeout(console.log, 1500, "settled");
setInterval(Date.now, 1000);`;
const WATCH = ["--watch-path=.", "--watch-preserve-output", "app.cjs"];
const bootsIn = (out: string) => readProfile(out).functions.find(({ name }) => name === "boot")?.calls;

function makeWatched(files = {}) {
  const temporary = makeProject();
  const project = makeProject({ "app.cjs": APP, "node_modules/.keep": "", ...files });
  const start = (args: string[], env = {}) =>
    project.start(nodeBinary, args, { env: { TMPDIR: temporary.dir, ...env } });
  const leftOver = () => fs.readdirSync(temporary.dir).filter((name) => name.startsWith("tickflame"));
  return { project, start, leftOver };
}

const settled = (started: ReturnType<Project["start"]>) =>
  expect.poll(() => started.output.stdout, { timeout: 60_000 }).toMatch(/settled|Restarting/);

test("a run under node --watch-path starts once, can be read meanwhile, and ends in --out", async () => {
  const { project, start, leftOver } = makeWatched();
  const started = start([cli, "run", "--out", "profile", "--", "node", ...WATCH]);
  try {
    await settled(started);
    await expect.poll(() => bootsIn(project.path("profile")), { timeout: 60_000 }).toBe(1);
  } finally {
    started.child.kill("SIGINT");
  }
  expect((await started.finished).stdout).toBe("boot\nsettled\n");
  expect(leftOver()).toEqual([]);
  expect([bootsIn(project.path("profile")), project.exists("profile/trace.json")]).toEqual([1, true]);
});

test("with no wrapper, the recording goes elsewhere, and the program says where", async () => {
  const { start } = makeWatched();
  const started = start(["--require", path.join(cli, "../register.cjs"), ...WATCH]);
  try {
    await settled(started);
    const out = /is recorded in (\S+)\. /.exec(started.output.stderr)![1];
    await expect.poll(() => bootsIn(out), { timeout: 60_000 }).toBe(1);
  } finally {
    started.child.kill("SIGINT");
  }
  expect((await started.finished).stdout).toBe("boot\nsettled\n");
});

const WHERE = `(function boot() { console.log(process.env.TICKFLAME_OUT); })();`;

test.for([
  ["dev", {}, true],
  ["plain", {}, false],
  ["plain", { TICKFLAME_WATCHED: "1" }, true],
] as const)("a watcher is foreseen through package.json: %s %j", async ([script, env, isAway]) => {
  const scripts = { dev: "run-p dev:*", "dev:api": "nodemon app.cjs", plain: "node app.cjs" };
  const { project, start } = makeWatched({ "package.json": JSON.stringify({ scripts }), "app.cjs": WHERE });
  const { stdout } = await start([cli, "run", "--", "node", "app.cjs", "npm", "run", script], env).finished;
  expect(stdout.startsWith(project.dir)).toBe(!isAway);
  expect(bootsIn(project.path(".tickflame"))).toBe(1);
});

const NAMED_FILES = {
  "spawns.cjs": `spawn(process.execPath, ["--watch-path=.", "app.cjs"]);`,
  "embeds.mjs": `import nodemon from "nodemon";`,
  "mentions.cjs": `// Don't run this under nodemon or pm2.`,
  "still.config.js": `module.exports = { script: "app.cjs", watch: false };`,
  "watching.yml": "script: app.cjs\nwatch: true",
};

// A wrong yes puts the recording where it is lost with a container.
test.for([
  ["node spawns.cjs", true],
  ["node embeds.mjs", true],
  ["node mentions.cjs", false],
  ["npx nodemon@3 app.cjs", true],
  ["node node_modules/nodemon/bin/nodemon.js", true],
  ["node /srv/pm2/nodemon-report.js onchange.test.js", false],
  ["pm2-runtime app.cjs", false],
  ["pm2-runtime still.config.js", false],
  ["pm2-runtime watching.yml", true],
  ["pm2-runtime app.cjs --watch", true],
  ["pm2-dev app.cjs", true],
] as const)("%s starts a watcher: %s", ([line, expected]) => {
  const project = makeProject(NAMED_FILES);
  const words = line.split(" ").map((word) => (word in NAMED_FILES ? project.path(word) : word));
  expect(mayStartWatcher(words, project.path(".tickflame"))).toBe(expected);
});

test("where no temporary folder can be made, the output folder gets the recording", async () => {
  const refuses = `require("node:fs").mkdtempSync = () => { throw new Error("EROFS"); };`;
  const { project, start } = makeWatched({ "app.cjs": WHERE, "refuses.cjs": refuses });
  await start(["--require", "./refuses.cjs", cli, "run", "app.cjs"], { TICKFLAME_WATCHED: "1" }).finished;
  expect(bootsIn(project.path(".tickflame"))).toBe(1);
});

describe.skipIf(os.platform() === "win32")("if tickflame is killed", () => {
  async function killWrapper() {
    const app = `${WHERE} require("tickflame/runtime").flush(); process.kill(process.ppid, "SIGKILL");`;
    const { project, start, leftOver } = makeWatched({ "app.cjs": app, "again.cjs": WHERE });
    const { stdout } = await start([cli, "run", "--", "node", "app.cjs"], { TICKFLAME_WATCHED: "1" }).finished;
    expect(leftOver()).toHaveLength(1);
    return { project, start, leftOver, awayDir: stdout.trim() };
  }

  test("the next reader fetches the recording, and a later one what the watcher has started since", async () => {
    const { project, start, leftOver, awayDir } = await killWrapper();
    const [id] = fs.readdirSync(project.path(".tickflame/runs"));
    await expect.poll(() => [bootsIn(project.path(".tickflame")), leftOver()], { timeout: 60_000 }).toEqual([1, []]);
    const env = { TICKFLAME_OUT: awayDir, TICKFLAME_RUN: id };
    await start(["--require", path.join(cli, "../register.cjs"), "again.cjs"], env).finished;
    expect(readProfile(project.path(".tickflame")).functions.map(({ calls }) => calls)).toEqual([1, 1]);
  });

  test("and the temporary folder has gone, a reader says where the recording was", async () => {
    const { project, awayDir } = await killWrapper();
    fs.rmSync(awayDir, { recursive: true, maxRetries: 5 });
    expect(() => readProfile(project.path(".tickflame"))).toThrow(`${awayDir}, which`);
  });
});
