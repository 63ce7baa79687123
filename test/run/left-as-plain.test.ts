// Ordinary uses of what the loader wraps or watches, which must neither change nor go unnoticed.
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { permissionFlag } from "../support/node.ts";
import { makeProject } from "../support/project.ts";
import { callsOf } from "../support/record.ts";

const WORK = "function work() { return 1; } work();";

async function asPlain(files: Record<string, string>, nodeFlags: string[] = []) {
  const project = makeProject(files);
  const args = [...nodeFlags, "main.cjs"];
  const [plain, recorded] = await Promise.all([
    project.node(args),
    project.tickflame(["run", "--no-sampler", "--", "node", ...args]),
  ]);
  expect([plain.status, recorded.status, recorded.stdout], plain.stderr + recorded.stderr).toEqual([
    0,
    0,
    plain.stdout,
  ]);
  return checkRecording(project.path(".tickflame"));
}

describe.concurrent("under run", () => {
  test("V8's code cache is of the file's own text, and a file that is only compiled isn't missing", async () => {
    const profile = await asPlain({
      "main.cjs": `const vm = require("node:vm"), { readFileSync } = require("node:fs"), { wrap } = require("node:module");
        const filename = require.resolve("./work.cjs"), text = readFileSync(filename, "utf8");
        const script = new vm.Script(wrap(text), { filename, produceCachedData: true });
        script.runInThisContext()();
        for (const cachedData of [script.cachedData, script.createCachedData(), Buffer.alloc(64)])
          for (const name of [filename, "other"])
            console.log(new vm.Script(wrap(text), { filename: name, cachedData }).cachedDataRejected);
        const compiled = vm.compileFunction(text, [], { filename, produceCachedData: true });
        compiled();
        console.log(Object.keys(script).sort(), Object.keys(compiled));
        console.log(vm.compileFunction(text, [], { filename, cachedData: compiled.cachedData }).cachedDataRejected);
        new vm.Script(text, { filename });`,
      "work.cjs": WORK,
    });
    expect([callsOf(profile), profile.complete, profile.warnings]).toEqual([{ work: 2 }, true, []]);
  });

  test("a stack formatter is put back by its descriptor, as mocking libraries do", async () => {
    await asPlain({
      "main.cjs": `const { trace } = require("./built.cjs");
        Error.prepareStackTrace = () => "first";
        const saved = Object.getOwnPropertyDescriptor(Error, "prepareStackTrace");
        Error.prepareStackTrace = () => "second";
        console.log(trace());
        Object.defineProperty(Error, "prepareStackTrace", saved);
        console.log(trace());
        Object.freeze(Error).prepareStackTrace = () => "third";
        console.log(trace());`,
      "built.cjs": "exports.trace = function trace() { return new Error().stack; };",
      "built.cjs.map": `{ "version": 3, "sources": ["built.ts"], "names": [], "mappings": "AAAA" }`,
    });
  });

  test("a worker with its own execArgv joins after the program has replaced NODE_OPTIONS", async () => {
    const profile = await asPlain({
      "main.cjs": `const { Worker, SHARE_ENV } = require("node:worker_threads");
        delete process.env.NODE_OPTIONS;
        new Worker("./work.cjs", { execArgv: [] });
        console.log(process.env.NODE_OPTIONS);
        process.env.NODE_OPTIONS = "--max-old-space-size=900";
        new Worker("./work.cjs", { execArgv: [], env: SHARE_ENV });
        console.log(process.env.NODE_OPTIONS);`,
      "work.cjs": WORK,
    });
    expect([callsOf(profile), profile.complete]).toEqual([{ work: 2 }, true]);
  });

  test("a file that V8 runs and the parser refuses is a loss, and one that both refuse is none", async () => {
    const files = {
      "main.cjs": `${WORK} try { require("./natives.cjs"); } catch (error) { console.log(error.name); }`,
      "natives.cjs": `${WORK} %NeverOptimizeFunction(work);`,
    };
    const [ran, refused] = await Promise.all([asPlain(files, ["--allow-natives-syntax"]), asPlain(files)]);
    expect([ran.complete, ran.warnings]).toEqual([false, [expect.stringMatching(/^natives\.cjs:1:/)]]);
    expect(refused.complete).toBe(true);
  });

  test("so is an ES module", async () => {
    const files = {
      "main.cjs": `${WORK} (async () => {
        for (const name of ["natives", "torn", "twice"]) await import(\`./\${name}.mjs\`).catch(({ name }) => console.log(name));
      })();`,
      "natives.mjs": `#!/usr/bin/env node
        import fs, {\n  statSync,\n} from "node:fs"; import "node:os"
        export * as path from 'node:path'; export default function work() { return import.meta.url; } work();
        export const done = await %NeverOptimizeFunction(work); export { fs, statSync as stat };`,
      "torn.mjs": "export function torn() { return (1; }",
      "twice.mjs": "export function twice() { return 1; } export { twice };",
    };
    const { complete, warnings } = await asPlain(files, ["--allow-natives-syntax"]);
    expect([complete, warnings]).toEqual([false, [expect.stringMatching(/^natives\.mjs:6:/)]]);
  });

  test.skipIf(process.platform === "win32")(
    "a shell's Node that may not read the loader runs, and is named",
    async () => {
      const project = makeProject({ "main.cjs": `setTimeout(console.log, 400, "ran");` });
      const line = `true && node ${permissionFlag} --allow-fs-read="$PWD" main.cjs`;
      const { status, stdout, stderr } = await project.tickflame(["run", "--", "sh", "-c", line]);
      expect([status, stdout], stderr).toEqual([0, "ran\n"]);
      if (process.platform === "linux") expect(stderr).toMatch(/nothing was recorded\. No Node process .* joined/);
    },
  );

  test("a file that Vitest's vm pool requires past its plugins is named", async () => {
    const project = makeProject({
      "a.test.mjs": `import { createRequire } from "node:module"; import { test } from "vitest";
        test("a", () => void createRequire(import.meta.url)("./work.cjs"));`,
      "work.cjs": WORK,
    });
    project.link("vitest");
    const command = ["node", "node_modules/vitest/vitest.mjs", "run", "--pool=vmThreads"];
    const { status, stderr } = await project.tickflame(["run", "--no-sampler", "--", ...command]);
    expect(status, stderr).toBe(0);
    const { complete, warnings } = checkRecording(project.path(".tickflame"));
    expect([complete, warnings]).toEqual([false, [expect.stringMatching(/^work\.cjs ran without probes/)]]);
  });

  test("a program that puts a file where the output folder was keeps its exit status", async () => {
    const project = makeProject({
      "main.cjs": `const fs = require("node:fs"); fs.rmSync("out", { recursive: true }); fs.writeFileSync("out", ""); process.exitCode = 5;`,
    });
    const { status, stderr } = await project.tickflame(["run", "--no-sampler", "--out", "out", "--", "main.cjs"]);
    expect(status, stderr).toBe(5);
  });
});

// With that variable glibc clears every block, as it otherwise does once it has one to reuse.
test.runIf(process.platform === "linux")("a thread's unused backlog takes no memory", async () => {
  const project = makeProject();
  const contents = `import { makeJournalBuffer } from "../../packages/runtime/src/node/journal-file.ts";
    const before = process.memoryUsage().rss, buffers = Array.from({ length: 4 }, makeJournalBuffer);
    console.log((process.memoryUsage().rss - before) / buffers[0].byteLength);`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  buildSync({ stdin, bundle: true, platform: "node", outfile: project.path("main.cjs") });
  const { stdout } = await project.node(["main.cjs"], { env: { MALLOC_PERTURB_: "1" } });
  expect(parseFloat(stdout)).toBeLessThan(1);
});
