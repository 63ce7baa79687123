import assert from "node:assert/strict";
import { readProfile } from "@tickflame/run";
import type { Project } from "../project.ts";
import type { Row } from "../row.ts";

const CALLS = {
  "src/main.js:5 fib": 6 * 242_785,
  "src/main.js:9 spin": 6,
  "src/main.js:14 work": 2,
  "src/main.js:21 work>new Promise": 6,
  "src/main.js:26 next": 2,
};
const DENO = ["deno", "run", "--no-lock"];
const PERMISSIONS = ["--allow-env", "--allow-read", "--allow-sys=hostname", "--allow-write"];

const optionsFor = (project: Project, env: NodeJS.ProcessEnv = {}): { env: NodeJS.ProcessEnv } => ({
  env: { DENO_NO_UPDATE_CHECK: "1", DENO_DIR: project.path("deno-cache"), ...env },
});

async function checkTimes(project: Project, runtime: string[]): Promise<void> {
  const plain = await project.run([...runtime, "src/main.js"], optionsFor(project));
  for (const folder of ["build", "bundle"]) {
    const options = optionsFor(project, { TICKFLAME_OUT: `${folder}-out` });
    project.expectSameOutput(plain, await project.run([...runtime, `${folder}/main.js`], options));
    const profile = project.profile(`${folder}-out`);
    project.expectCalls(profile, CALLS);
    assert.equal(profile.clock, "tick");
    assert.equal(new Set(profile.threads.map(({ processKey }) => processKey)).size, 1);
    const trueMs = Number(project.read("main.ms")) + Number(project.read("worker.ms"));
    const { totalMs } = profile.functions.find(({ name }) => name === "spin")!;
    assert.ok(Math.abs(totalMs! - trueMs) < 0.1 * trueMs, `spin took ${trueMs} ms, and was given ${totalMs} ms.`);
  }
}

/** The runtimes differ in which listeners they call, so the plain run says how many steps there are. */
async function checkEndings(project: Project, runtime: string[]): Promise<void> {
  for (const ending of ["none", "exit", "native", "throw", "reject"]) {
    const options = optionsFor(project, { TICKFLAME_OUT: ending });
    const plain = await project.start([...runtime, "src/endings.js", ending], options).finished;
    const built = await project.start([...runtime, "build/endings.js", ending], options).finished;
    project.expectSameOutput(`${plain.status} ${plain.stdout}`, `${built.status} ${built.stdout}`);
    const steps = plain.stdout.match(/step/g)!.length;
    const profile = project.profile(ending);
    project.expectCalls(profile, { "src/endings.js:3 step": steps });
    assert.match(built.stderr, new RegExp(`tickflame: ${steps} calls? of`));
    assert.equal(profile.outcome?.exitCode, plain.status);
  }
}

async function check(project: Project, runtime: string[]): Promise<void> {
  await project.run(["instrument", "src", "--out", "build"]);
  await project.run(["node", "build.mjs"]);
  await checkTimes(project, runtime);
  await checkEndings(project, runtime);
  const wishes = optionsFor(project, { TICKFLAME_SAMPLER: "1", TICKFLAME_REQUESTS: "1" });
  const { stderr } = await project.run([...runtime, "build/endings.js"], wishes);
  assert.match(stderr, /requests are followed only on Node[^]*the sampler is off.*it needs Node/);
  const wrapped = await project.start(["tickflame", "run", "--", ...runtime, "src/endings.js"], optionsFor(project))
    .finished;
  assert.match(wrapped.stderr, /Only Node can be instrumented as it loads.*instrument/);
}

/** By the manual's recipe, since `bun test` calls no `exit` listener. */
async function checkBunTest(project: Project): Promise<void> {
  const imports = 'import { afterAll, test } from "bun:test";';
  project.write("saves.js", `${imports} import { flush } from "tickflame/runtime"; afterAll(flush);`);
  for (const name of ["a", "b"])
    project.write(`suite/${name}.test.js`, `${imports} function ${name}() { return 1; } test("", ${name});`);
  await project.run(["instrument", "suite", "--out", "built-suite"]);
  await project.run(
    ["bun", "test", "--preload=./saves.js", "./built-suite"],
    optionsFor(project, { TICKFLAME_OUT: "suite-out" }),
  );
  project.expectCalls(
    readProfile(project.path("suite-out")),
    { "suite/a.test.js:1 a": 1, "suite/b.test.js:1 b": 1 },
    /^suite\//,
  );
}

const rows: Row[] = [
  {
    name: "bun",
    title: "Bun",
    fixture: "other-runtimes",
    oldest: { packages: ["bun@1.5.0", "esbuild@latest"] },
    newest: { packages: ["bun@latest", "esbuild@latest"] },
    async check(project) {
      await check(project, ["bun"]);
      await checkBunTest(project);
    },
  },
  {
    name: "deno",
    title: "Deno",
    fixture: "other-runtimes",
    oldest: { packages: ["deno@2.8", "esbuild@latest"] },
    newest: { packages: ["deno@latest", "esbuild@latest"] },
    async check(project) {
      await check(project, [...DENO, ...PERMISSIONS]);
      const { stderr } = await project.run([...DENO, "build/endings.js"], optionsFor(project));
      assert.ok(stderr.includes(PERMISSIONS.join(" ")), stderr);
    },
  },
];

export default rows;
