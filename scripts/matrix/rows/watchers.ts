import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Project } from "../project.ts";
import type { Row } from "../row.ts";

const callsOf = (starts: number): Record<string, number> => ({
  "src/app.js:1 price": 20 * starts,
  "src/app.js:5 boot": starts,
});

/** The program's own lines, from one start and from a second that an edit causes. */
async function startAndEdit(project: Project, command: string[], env?: NodeJS.ProcessEnv): Promise<string> {
  const started = project.start(command, { env });
  await started.printed(/app: settled|(?:app: started[^]*){2}/);
  fs.appendFileSync(project.path("src/app.js"), "\n");
  await started.printed(/(?:app: settled[^]*){2}|(?:app: started[^]*){3}/);
  return (await started.stop()).stdout.match(/app: .*/g)!.join("\n");
}

/** Neither folder is one that a watcher leaves out by itself. */
async function checkWatcher(project: Project, command: string[], env?: NodeJS.ProcessEnv): Promise<void> {
  const plain = await startAndEdit(project, command, env);
  for (const out of ["profile", "."]) {
    const recorded = await startAndEdit(project, ["tickflame", "run", "--out", out, "--", ...command], env);
    project.expectSameOutput(plain, recorded);
    project.expectCalls(project.profile(out), callsOf(2));
  }
}

/** `pm2 start` leaves nothing of tickflame's in the daemon, and the command that the message gives records. */
async function checkDaemon(project: Project, env: NodeJS.ProcessEnv): Promise<void> {
  try {
    const { stderr } = await project.run(["tickflame", "run", "--", "pm2", "start", "src/app.js"], { env });
    assert.doesNotMatch((await project.run(["pm2", "jlist"], { env })).stdout, /TICKFLAME_|register\.cjs/);
    const recipe = /nothing was recorded\. .*daemon.*: (.*) SCRIPT_OR_CONFIG/.exec(stderr)?.[1];
    assert.ok(recipe, `There is no recipe in:\n${stderr}`);
    const line = `${recipe} src/app.js --instances 2`;
    const started = project.start(["sh", "-c", line], { env: { ...env, TMPDIR: env.PM2_HOME } });
    await started.printed(/(?:app: settled[^]*){2}/);
    await started.stop();
    project.expectCalls(project.profile(), callsOf(2));

    await project.run(["pm2", "kill"], { env });
    const script =
      "pm2 start src/app.js -i 2 && until [ $(cat $PM2_HOME/logs/app-out* | grep -c settled) -ge 2 ]; do sleep 0.2; done";
    fs.rmSync(path.join(env.PM2_HOME!, "logs"), { recursive: true });
    assert.match(stderr, /TICKFLAME_DAEMON=1/);
    await project.run(["tickflame", "run", "--", "sh", "-c", `${script}; pm2 kill`], {
      env: { ...env, TICKFLAME_DAEMON: "1" },
    });
    project.expectCalls(project.profile(), callsOf(2));
  } finally {
    await project.run(["pm2", "kill"], { env });
  }
}

const rows: Row[] = [
  {
    name: "node-watch",
    title: "`node --watch`, `--watch-path`",
    fixture: "watchers",
    newest: { packages: [] },
    async check(project) {
      await checkWatcher(project, ["node", "--watch", "src/app.js"]);
      await checkWatcher(project, ["node", "--watch-path=.", "src/app.js"]);
    },
  },
  {
    name: "nodemon",
    title: "nodemon",
    fixture: "watchers",
    oldest: { packages: ["nodemon@2"] },
    newest: { packages: ["nodemon@latest"] },
    check: (project) => checkWatcher(project, ["nodemon", "--no-update-notifier", "--ext", "*", "src/app.js"]),
  },
  {
    name: "pm2",
    title: "pm2",
    fixture: "watchers",
    oldest: { packages: ["pm2@5"] },
    newest: { packages: ["pm2@latest"] },
    async check(project) {
      // The path of a socket must be short. Discrete mode skips the check for updates.
      const PM2_HOME = fs.mkdtempSync(path.join(os.tmpdir(), "pm2-"));
      const env = { PM2_HOME, PM2_DISCRETE_MODE: "true", PM2_DISABLE_VERSION_CHECK: "true" };
      try {
        await checkWatcher(project, ["pm2-runtime", "src/app.js", "--watch"], env);
        await checkDaemon(project, env);
      } finally {
        fs.rmSync(PM2_HOME, { recursive: true, force: true });
      }
    },
  },
];

export default rows;
