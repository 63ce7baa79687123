import fs from "node:fs";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { permissionFlag } from "../support/node.ts";
import { makeProject, nodeBinary } from "../support/project.ts";
import { callsOf, recordFiles, recordRun } from "../support/record.ts";

const CHILD = "function child() { return 1; } child();";
/** Long enough for a busy wrapper to look. */
const STRAY = "setTimeout(() => {}, 400);";

test("a Node that a shell or a script starts with an env of its own joins", async () => {
  const project = makeProject({
    "main.js": `const { execSync, spawn, spawnSync } = require("node:child_process");
      const env = { PATH: process.cwd() + "/bin:" + process.env.PATH, RUNTIME: process.execPath };
      execSync('"$RUNTIME" child.js', { env });
      spawnSync("node", ["child.js"], { env, shell: true });
      spawnSync("tool", { env });
      spawn("sh", ["replace.sh"], { env });
      process.env = { PATH: env.PATH };
      execSync("node child.js && node --version");`,
    "bin/tool": `#!/usr/bin/env node\nrequire("../child.js");`,
    "replace.sh": "export NODE_OPTIONS=--no-warnings\nnode child.js",
    "child.js": CHILD,
  });
  fs.chmodSync(project.path("bin/tool"), 0o755);
  const profile = await recordRun(project, ".tickflame", ["--no-sampler"]);
  expect([callsOf(profile), profile.complete, profile.warnings]).toEqual([{ child: 5 }, true, []]);
});

test.runIf(process.platform === "linux")("one that didn't join is named, and the run is not complete", async () => {
  const { profile } = await recordFiles({
    "main.js": `const { exec, execFile } = require("node:child_process");
      function start() {
        exec('env -i "' + process.execPath + '" cleared.js');
        exec('NODE_OPTIONS= "' + process.execPath + '" replaced.js');
        execFile(process.execPath, ["${permissionFlag}", "--allow-fs-read=" + __dirname, "confined.js"], (error, stdout) =>
          require("node:assert").equal(stdout, "ran\\n", error));
      }
      start();`,
    "cleared.js": STRAY,
    "replaced.js": STRAY,
    "confined.js": `${STRAY} console.log("ran");`,
  });
  expect(profile.complete).toBe(false);
  const named = profile.warnings.map((text) => /did not join the run.* (\w+\.js)\./.exec(text)?.[1]);
  expect(named.sort()).toEqual(["cleared.js", "confined.js", "replaced.js"]);
});

test("with no wrapper, a command that says it clears the environment is named", async () => {
  const project = makeProject({
    "main.js": `function start() { require("node:child_process").execSync('env -i "${nodeBinary}" child.js'); } start();`,
    "child.js": CHILD,
  });
  project.link("tickflame");
  const { stderr } = await project.node(["-r", "tickflame/register", "main.js"]);
  expect(stderr).toMatch(/did not join the run.*child\.js/);
  expect(checkRecording(project.path(".tickflame")).complete).toBe(false);
});
