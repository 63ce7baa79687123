// Each rule of the layout's linter, seen to fail.
import path from "node:path";
import { expect, test } from "vitest";
import { makeProject, repo } from "./support/project.ts";

const manifest = (...subpaths: string[]) =>
  JSON.stringify({ exports: Object.fromEntries([".", ...subpaths].map((subpath) => [subpath, "./src/index.ts"])) });

/** Everything that comes close to a rule, and is allowed. */
const LAWFUL = {
  "packages/profile/package.json": manifest("./model"),
  "packages/profile/src/index.ts": 'export * from "./read/a.ts";',
  "packages/profile/src/read/a.ts": 'import "../model/b.ts"; import "../shared.ts";',
  "packages/profile/src/model/b.ts": "",
  "packages/profile/test/a.test.ts": 'import "@tickflame/run"; process.env.TICKFLAME_OUT;',
  "packages/run/package.json": manifest(),
  "packages/run/src/environment.ts": 'import "@tickflame/profile/model"; process.env.TICKFLAME_OUT;',
  "packages/run/src/advice.ts": 'export const advice = "Set TICKFLAME_OUT to a folder.";',
  "packages/leaks/package.json": manifest(),
};

async function check(files: Record<string, string>) {
  const project = makeProject({ ...LAWFUL, ...files });
  const tsx = path.join(repo, "node_modules/tsx/dist/cli.mjs");
  const { status, stderr } = await project.node([tsx, path.join(repo, "scripts/check-imports.ts"), project.dir]);
  return { status, problems: stderr.split("\n").filter(Boolean) };
}

test("a lawful layout passes", async () => {
  expect(await check({})).toEqual({ status: 0, problems: [] });
});

test("each rule names the file that breaks it", async () => {
  const faults = [
    ["packages/profile/src/up.ts", 'import "@tickflame/run";', "profile is not above run"],
    ["packages/profile/src/type.ts", 'import type { Run } from "@tickflame/run";', "profile is not above run"],
    ["packages/profile/src/lazy.ts", 'await import("@tickflame/run");', "profile is not above run"],
    ["packages/viewer/page/beside.tsx", 'import "@tickflame/leaks";', "viewer is not above leaks"],
    ["packages/run/src/stranger.ts", 'import "@tickflame/other";', "other is not in the order of packages"],
    ["packages/run/src/deep.ts", 'import "@tickflame/profile/src/read/a.ts";', "profile exports only ., ./model"],
    ["packages/run/src/relative.ts", 'export * from "../../profile/src/index.ts";', "it reaches into profile"],
    ["test/a.test.ts", 'import "../packages/run/src/advice.ts";', "it reaches into run"],
    ["bench/a.ts", 'import "@tickflame/run/advice";', "run exports only ."],
    ["scripts/a.ts", 'import "../packages/run/src/advice.ts";', "it reaches into run"],
    ["packages/other/src/a.ts", "", "has no place in the order"],
    ["packages/run/src/dotted.ts", "process.env.TICKFLAME_OUT;", "names a variable"],
    ["packages/run/src/quoted.ts", 'process.env["TICKFLAME_OUT"];', "names a variable"],
    ["packages/run/src/taken.ts", "const { TICKFLAME_OUT } = process.env;", "names a variable"],
    ["packages/profile/src/cwd.ts", "process.cwd();", "profile only reads"],
  ];
  const { status, problems } = await check(Object.fromEntries(faults));
  expect(status).toBe(1);
  for (const [file, , problem] of faults) {
    expect(problems.filter((line) => line.startsWith(`${file} `))).toEqual([expect.stringContaining(problem)]);
  }
  expect(problems).toHaveLength(faults.length);
});

test("folders that import each other, even by way of a third, are named with the imports that do it", async () => {
  const { status, problems } = await check({
    "packages/profile/src/model/b.ts": 'import "../formats/c.ts";',
    "packages/profile/src/formats/c.ts": 'import "../read/a.ts";',
  });
  expect([status, problems]).toEqual([1, [expect.stringContaining("Folders import each other")]]);
  for (const file of ["read/a.ts", "model/b.ts", "formats/c.ts"]) expect(problems[0]).toContain(`src/${file} imports`);
});
