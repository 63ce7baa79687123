import assert from "node:assert/strict";
import fs from "node:fs";
import type { Project } from "../project.ts";
import type { Release, Row } from "../row.ts";

const CALLS = {
  "src/cart.js:1 price": 300,
  "src/cart.js:4 Cart.constructor": 1,
  "src/cart.js:8 Cart.total": 3,
  "src/main.js:3 main": 1,
};
const ASKED = { TICKFLAME_PRODUCTION: "1" };
const IN_PRODUCTION = { NODE_ENV: "production" };

/** Builds in turn with probes and without, so that each finds the caches of one that was the opposite. */
async function checkBuilds(project: Project, tool: string): Promise<void> {
  await project.run(["node", "build.mjs", tool, "plain"]);
  const plain = await project.run(["node", "dist/main.cjs"]);
  const builds: [kind: string, env: NodeJS.ProcessEnv, hasProbes: boolean][] = [
    ["development", {}, true],
    ["production", {}, false],
    ["production", ASKED, true],
    ["production", {}, false],
    ["production", { ...IN_PRODUCTION, ...ASKED }, true],
    ["production", IN_PRODUCTION, false],
    ["production", { ...IN_PRODUCTION, ...ASKED }, true],
  ];
  for (const [kind, env, hasProbes] of builds) {
    fs.rmSync(project.path(".tickflame"), { recursive: true, force: true });
    const { stderr } = await project.run(["node", "build.mjs", tool, kind], { env });
    const what = `A ${kind} build with ${JSON.stringify(env)}`;
    assert.equal(project.read("dist/main.cjs").includes("tickflame"), hasProbes, `${what}: probes are ${!hasProbes}.`);
    if (kind === "production") assert.match(stderr, hasProbes ? /WARNING: this production/ : /is not instrumented/);
    project.expectSameOutput(plain, await project.run(["node", "dist/main.cjs"]));
    if (hasProbes) project.expectCalls(project.profile(), CALLS);
  }
}

function rowOf(name: string, title: string, oldest: Release, newest: Release): Row {
  return { name, title, fixture: "bundled", oldest, newest, check: (project) => checkBuilds(project, name) };
}

const rows: Row[] = [
  rowOf(
    "babel-loader",
    "babel-loader",
    { packages: ["babel-loader@9.1", "@babel/core@7.22", "webpack@5.80"] },
    { packages: ["babel-loader@latest", "@babel/core@latest", "webpack@latest"], node: "22.18" },
  ),
  rowOf("webpack", "webpack", { packages: ["webpack@5.80"] }, { packages: ["webpack@latest"] }),
  rowOf("esbuild", "esbuild", { packages: ["esbuild@0.18"] }, { packages: ["esbuild@latest"] }),
  rowOf(
    "rollup",
    "Rollup",
    { packages: ["rollup@3.29", "@rollup/plugin-terser@0.4"] },
    { packages: ["rollup@latest", "@rollup/plugin-terser@latest"] },
  ),
];

export default rows;
