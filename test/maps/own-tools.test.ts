// What the program's own tools see under `run`: its stack traces, its coverage, and its heap.
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { callsIn, recordingOf } from "../support/record.ts";

describe.concurrent("a minified build's stack traces", () => {
  const APP = `import { findSourceMap } from "node:module";
    function check(n) {
      if (n > 1) throw new Error("too many");
    }
    const order = (n) => [n].map((each) => check(each));
    async function submit() {
      await null;
      order(2);
    }
    async function main() {
      await submit();
    }
    const lookUp = (site) => findSourceMap(site.getFileName())?.findEntry(site.getLineNumber() - 1, site.getColumnNumber() - 1);
    const ownFormat = (_, sites) => sites.filter((site) => /app\\./.test(site.getFileName()))
      .map((site) => "app.js " + (lookUp(site)?.originalLine ?? site.getColumnNumber())).join("\\n");
    const formats = [Error.prepareStackTrace, ownFormat, () => load("source-map-support").install()];
    /* tickflame ignore next */
    export async function print() {
      for (const format of formats) {
        if (format === formats[2]) format();
        else console.log((Error.prepareStackTrace = format) === Error.prepareStackTrace);
        const stack = await main().catch((error) => error.stack);
        console.log(stack.split("\\n").filter((line) => /app\\./.test(line)).join("\\n"));
      }
    }
    print();`;

  test.for([
    ["cjs", true, []],
    ["esm", "inline", ["--only", "*|*"]],
  ] as const)("are as without probes, as %s with the map %s", async ([format, sourcemap, flags]) => {
    const project = makeProject({ "src/app.js": APP, "load.cjs": "globalThis.load = require;" });
    project.link("source-map-support");
    const outfile = `dist/app.${format === "esm" ? "mjs" : "cjs"}`;
    const options = { format, sourcemap, outfile, minifyWhitespace: true, platform: "node" } as const;
    buildSync({ ...options, entryPoints: ["src/app.js"], absWorkingDir: project.dir });
    for (const nodeFlags of [[], ["--enable-source-maps"]]) {
      const args = [...nodeFlags, "--require", "./load.cjs", outfile];
      const plain = await project.node(args);
      expect(plain.stdout).toMatch(/at check \(.*src\/app\.js:3:/);
      expect((await project.tickflame(["run", ...flags, "--", "node", ...args])).stdout).toBe(plain.stdout);
      expect(callsIn(project)).toMatchObject({ "src/app.js|check": 3 });
    }
  });
});

describe.concurrent("coverage", () => {
  const FILES = {
    "lib.mjs":
      "export function used(n) {\n  if (n) return 1;\n  return 2;\n}\nexport function unused() {\n  return 3;\n}\n",
    "a.test.mjs": `import test from "node:test"; import { used } from "./lib.mjs"; test("a", () => { used(1); });`,
  };

  test("of Node's test runner is unchanged, and the run says why it has no calls", async () => {
    const [project, args] = [makeProject(FILES), ["--test", "--experimental-test-coverage", "a.test.mjs"]];
    const rowOf = ({ stdout }) => /lib\.mjs .*/.exec(stdout)?.[0].replace(/ +/, " ");
    const [plain, recorded] = [await project.node(args), await project.tickflame(["run", "--", "node", ...args])];
    expect(rowOf(plain)).toContain("50.00");
    expect(rowOf(recorded)).toBe(rowOf(plain));
    expect(recorded.stderr).toContain("Record without --experimental-test-coverage");
    expect(JSON.parse((await project.tickflame(["report", "--json"])).stdout).complete).toBe(false);
  });

  test("through NODE_V8_COVERAGE is warned of", async () => {
    const project = makeProject(FILES);
    const { stderr } = await project.tickflame(["run", "--", "a.test.mjs"], { env: { NODE_V8_COVERAGE: "coverage" } });
    expect(stderr).toMatch(/warning: V8's coverage .* differ/);
    expect(callsIn(project)).toMatchObject({ "lib.mjs|used": 1 });
  });
});

describe.concurrent("a file that a small heap can't instrument", () => {
  const functions = Array.from(
    { length: 3000 },
    (_, i) => `function f${i}(x) { return [x, ${i}].map((y) => y > ${i} ? y + 1 : y); }`,
  );
  const FILES = {
    "large.cjs": `${functions.join("\n")}\nexports.result = f0(0).length;`,
    "job.cjs": `function job() { console.log(require("./large.cjs").result); } job();`,
    "main.cjs": `new (require("node:worker_threads").Worker)("./job.cjs", { resourceLimits: { maxOldGenerationSizeMb: 32 } });`,
  };

  test.for([["main.cjs"], ["--max-old-space-size=32", "job.cjs"]])("runs, and is named, under %s", async (args) => {
    const project = makeProject(FILES);
    const { stdout, stderr } = await project.tickflame(["run", "--", "node", ...args]);
    expect([stdout, stderr]).toEqual(["2\n", expect.stringMatching(/warning: large\.cjs: .*more memory/)]);
    expect(recordingOf(project).profile.functions.map(({ name }) => name)).toEqual(["job"]);
    if (args.length === 1) return;
    // The refusal must not have been cached.
    await project.tickflame(["run", "--", "node", "job.cjs"]);
    expect(callsIn(project)).toMatchObject({ "large.cjs|f0": 1 });
  });
});
