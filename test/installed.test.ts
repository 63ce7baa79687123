import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { checkRecording } from "./support/check-trace.ts";
import { copyRepository, installPacked, npm } from "./support/packed.ts";
import { makeProject } from "./support/project.ts";
import type { Project } from "./support/project.ts";

const PROGRAM = `
function quick(n) { return n + 1; }
function slow() { for (const end = performance.now() + 20; performance.now() < end; ); }
let sum = 0;
for (let n = 0; n < 200000; n++) sum = quick(sum);
slow(); slow();
console.log(sum);
`;
const BABEL_BUILD = `
const fs = require("node:fs");
fs.mkdirSync("babel-build", { recursive: true });
fs.writeFileSync("babel-build/main.js", require("@babel/core").transformFileSync("src/main.js").code);
`;
const LIST = ".tickflame/candidates.txt";

async function installFromGit(project: Project) {
  const origin = makeProject();
  copyRepository(origin.dir);
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Test"]]) {
    expect((await origin.run("git", args)).status).toBe(0);
  }
  await npm(project.dir, "install", `git+${pathToFileURL(origin.dir)}`);
}

describe.each([
  ["an npm pack tarball", installPacked],
  ["a git+file:// URL", installFromGit],
])("installed from %s", (_, install) => {
  const project = makeProject({
    "package.json": '{ "name": "app" }',
    "src/main.js": PROGRAM,
    "typed/main.ts": "function typed(n: number): number { return n + 1; }\nconsole.log(typed(1));",
    "build.cjs": BABEL_BUILD,
    "babel.config.json": JSON.stringify({ plugins: [["tickflame/babel", { candidates: LIST }]] }),
  });
  const bin = (name: string, ...args: string[]) => project.run(project.path("node_modules/.bin", name), args);

  beforeAll(async () => {
    await install(project);
    project.link("@babel/core");
  }, 600_000);

  async function expectBothPasses(main: string, build: (isNarrowed: boolean) => ReturnType<Project["run"]>) {
    fs.rmSync(project.path(".tickflame"), { recursive: true, force: true });
    for (const isNarrowed of [false, true]) {
      const built = await build(isNarrowed);
      expect(built.status, built.stderr).toBe(0);
      expect(await project.node([main])).toMatchObject({ status: 0, stdout: "200000\n" });
      checkRecording(project.path(".tickflame"));
      const { mode, functions } = JSON.parse((await bin("tickflame", "report", "--json")).stdout);
      const calls = Object.fromEntries(functions.map((fn: any) => [fn.name, fn.calls]));
      expect([mode, calls]).toEqual(isNarrowed ? ["narrowed", { slow: 2 }] : ["survey", { slow: 2, quick: 200000 }]);
      expect(project.read(isNarrowed ? ".tickflame/candidates_subsequent.txt" : LIST)).toBe("src/main.js|slow\n");
    }
  }

  test("runs both passes through instrument", () =>
    expectBothPasses("build/main.js", (isNarrowed) =>
      bin("instrument", "src/", "--out", "build/", ...(isNarrowed ? ["--candidates", LIST] : [])),
    ));

  test("runs both passes through babel.config", () =>
    expectBothPasses("babel-build/main.js", () => project.node(["build.cjs"])));

  test("compiles TypeScript with no compiler in the project", async () => {
    expect((await bin("tickflame", "instrument", "typed", "--out", "typed-build")).status).toBe(0);
    expect((await project.node(["typed-build/main.js"])).stdout).toBe("2\n");
  });
});
