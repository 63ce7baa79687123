import { isLauncher, startsAnotherProgram } from "@tickflame/run";
import { afterEach, expect, test, vi } from "vitest";
import { makeProject } from "../../../test/support/project.ts";

afterEach(() => void vi.restoreAllMocks());

test.for([
  ["../bin/npm", true, true],
  ["../lib/node_modules/npm/bin/npx-cli.js", true, true],
  [".yarn/releases/yarn-4.1.0.cjs", true, true],
  ["node_modules/.bin/tsx", true, true],
  ["node_modules/tsx/dist/cli.mjs", false, true],
  ["node_modules/nodemon/bin/nodemon.js", false, true],
  ["node_modules/.bin/cross-env", false, true],
  ["node_modules/.bin/vite", false, false],
  ["src/yarn.js", false, false],
  ["nodemon.js", false, false],
] as const)("%s: the loader stays out: %s, and leaks does: %s", ([file, forLoader, forLeaks]) => {
  const project = makeProject({ "app/package-lock.json": "{}", [`app/${file}`]: "" });
  vi.spyOn(process, "cwd").mockReturnValue(project.path("app"));
  const entry = project.path("app", file);
  expect([isLauncher(entry), startsAnotherProgram(entry)]).toEqual([forLoader, forLeaks]);
});
