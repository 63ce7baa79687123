import fs from "node:fs";
import { expect, test } from "vitest";
import { copyExample, expectRun, expectSurvey, packedCli, runCount, succeed } from "./example.ts";

const CALLS = {
  "src/spelling.ts|least": 250_048,
  "src/spelling.ts|editDistance": 4,
  "src/spelling.ts|suggest": 2,
  "src/spelling.ts|suggest>find": 3,
  "src/spelling.ts|suggestAfterPause": 1,
  "src/spelling.ts|suggestAfterPause>new Promise": 1,
};
const SLOW = "src/spelling.ts|editDistance";

const vitest = (pool: string) => [
  "node_modules/vitest/vitest.mjs",
  "run",
  `--pool=${pool}`,
  "--maxWorkers=2",
  "--testTimeout=100000",
];

test("the Vite plugin does both passes, in forks and in threads", async () => {
  const project = await copyExample("vitest");
  const { stderr } = await succeed(project.node(vitest("forks")));
  const narrowed = expectSurvey(project, CALLS, SLOW);
  expect(stderr.match(/candidates? in \.tickflame/g)).toHaveLength(1);

  await succeed(project.node(vitest("threads")));
  expect(project.exists(".tickflame/candidates_subsequent.txt")).toBe(true);
  expectRun(project, "narrowed", narrowed);
  expect(runCount(project)).toBe(2);
});

test("tickflame run counts once where the config has the plugin too, and needs no config", async () => {
  const project = await copyExample("vitest");
  await packedCli(project, ["run", "--", "node", ...vitest("threads")]);
  const narrowed = expectSurvey(project, CALLS, SLOW);

  fs.rmSync(project.path("vitest.config.ts"));
  await packedCli(project, ["run", "--candidates", ".tickflame/candidates.txt", "--", "node", ...vitest("forks")]);
  expectRun(project, "narrowed", narrowed);
  expect(runCount(project)).toBe(2);
});
