// These install fixed releases from npm. The newest are in the matrix, where a break doesn't fail unrelated work.
import { execFileSync } from "node:child_process";
import { beforeAll, describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { packedTarball } from "../support/packed.ts";
import { makeProject, nodeBinary, type Project } from "../support/project.ts";
import { expectJoined, MIXED_TYPESCRIPT } from "../support/sampled-frames.ts";
import { expectRun, packedCli, packedProject, succeed } from "./example.ts";

const major = parseInt(execFileSync(nodeBinary, ["-p", "process.versions.node"], { encoding: "utf8" }));

const testOf = (name: string, times: number) => `import { expect, test } from "vitest";
  import { sum } from "../src/sum.ts";
  test("${name}", () => { for (let i = 0; i < ${times}; i++) expect(sum(i, 2)).toBe(i + 2); });`;

const FILES = {
  "package.json": '{ "private": true, "type": "module" }',
  "src/sum.ts": "export function sum(a: number, b: number): number { return a + b; }",
  "inline/a.test.ts": testOf("a", 1),
  "extending/b.test.ts": testOf("b", 20),
  "own/c.test.ts": testOf("c", 300),
  "own/vitest.config.js": "export default { test: { name: 'own' } };",
  "joined/shapes.ts": MIXED_TYPESCRIPT,
  "joined/shapes.check.ts": `import { test } from "vitest"; import { all } from "./shapes"; test("all", all);`,
  "joined.config.js": "export default { test: { include: ['joined/*.check.ts'] } };",
  "projects.config.js": `export default { test: { projects: [
    { test: { name: "inline", include: ["inline/*.test.ts"], pool: "threads" } },
    { extends: true, test: { name: "extending", include: ["extending/*.test.ts"], pool: "forks" } },
    "./own",
  ] } };`,
  "start.js": `import * as vite from "vite";
    const { startVitest } = await import("vitest/node");
    await (await startVitest("test", ["own"], { watch: false })).close();
    console.log(Object.keys(vite).length > 20, vite.createServer.name, "default" in vite);`,
};
const VITEST = ["node", "node_modules/vitest/vitest.mjs", "run", "--maxWorkers=2", "--testTimeout=100000"];

async function fromNpm(...packages: string[]) {
  const project = makeProject(FILES);
  const flags = ["--prefix=.", "--no-audit", "--no-fund", "--no-package-lock"];
  const { NODE_EXTRA_CA_CERTS } = process.env;
  await succeed(
    project.run("npm", ["install", ...flags, await packedTarball(), ...packages], { env: { NODE_EXTRA_CA_CERTS } }),
  );
  return project;
}

describe.for([
  // Vitest 5 needs Node 22.
  ["a later Vitest and Vite 8.4", () => fromNpm(major < 22 ? "vitest@4.1.12" : "vitest@5.1.2", "vite@8.4.6")],
  ["the lock file's Vitest and Vite", () => packedProject(FILES, ["vitest", "vite"])],
  ["Vitest 3 and Vite 6", () => fromNpm("vitest@3", "vite@6")],
] as const)("run gives exact counts with %s", ([, install]) => {
  let project: Project;
  beforeAll(async () => void (project = await install()));

  function expectCalls({ stderr }: { stderr: string }, calls: number) {
    expect(stderr).not.toMatch(/^tickflame: warning/im);
    expectRun(project, "survey", { "src/sum.ts|sum": calls });
  }

  test.for([["--pool=forks"], ["--pool=threads"], ["--config=projects.config.js"]])("and %s", async ([flag]) => {
    expectCalls(await packedCli(project, ["run", "--", ...VITEST, flag]), 321);
  });

  test("and code without probes is where it was written", async () => {
    await packedCli(project, ["run", "--", ...VITEST, "--config=joined.config.js"]);
    expectJoined(checkRecording(project.path(".tickflame")), "joined/shapes.ts");
  });

  test("from a script that imports Vite first, and a tickflame outside the project", async () => {
    const result = await succeed(project.tickflame(["run", "--", "node", "start.js"]));
    expect(result.stdout).toContain("true createServer false");
    expectCalls(result, 300);
  });
});
