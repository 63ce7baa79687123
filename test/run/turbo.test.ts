// The matrix has the real Turborepo. This has its rule for the environment, so that a break shows in every run.
import fs from "node:fs";
import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";

test.skipIf(process.platform === "win32")("a task that gets only NODE_OPTIONS joins the run, uncached", async () => {
  const project = makeProject({
    turbo: `#!/bin/sh\necho "$TURBO_CACHE"\ncd app && exec env -i PATH="$PATH" NODE_OPTIONS="$NODE_OPTIONS" node task.cjs`,
    "app/task.cjs": `function wanted() { return 1; } function other() { return 2; } wanted(); other();
      console.log(process.env.TICKFLAME_PRODUCTION, process.env.NODE_OPTIONS.includes("conditions"));`,
  });
  fs.chmodSync(project.path("turbo"), 0o755);
  const env = { TICKFLAME_PRODUCTION: "1", TURBO_CACHE: "remote:rw" };
  const { stdout, stderr } = await project.tickflame(["run", "--json", "--only", "*|wanted", "./turbo"], { env });
  expect(stderr).toMatch(/^local:,remote:\nundefined false\n/);
  expect(JSON.parse(stdout)).toMatchObject({ warnings: [], functions: [{ file: "app/task.cjs", name: "wanted" }] });
  expect(project.exists("app/.tickflame")).toBe(false);
});

test.skipIf(process.platform === "win32")("a flag that fills the cache is warned of once", async () => {
  const project = makeProject({
    "node_modules/.bin/turbo": `#!/usr/bin/env node
      require("node:child_process").spawnSync("./native/turbo", process.argv.slice(2));`,
    "native/turbo": "",
  });
  fs.chmodSync(project.path("node_modules/.bin/turbo"), 0o755);
  const { stderr } = await project.tickflame(["run", "node_modules/.bin/turbo", "test", "--cache=local:rw"]);
  expect(stderr.match(/Turborepo stores/g)).toHaveLength(1);
});
