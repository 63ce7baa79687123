// Each file of lib/ is loaded in a way of its own, and its function is called once.
import { execFileSync } from "node:child_process";
import { mergeRuns } from "@tickflame/run";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, nodeBinary } from "../support/project.ts";
import { callsOf } from "../support/record.ts";

const hasSyncHooks = execFileSync(nodeBinary, ["-p", "!!module.constructor.registerHooks"]).includes("true");

const commonJs = (...names: string[]) =>
  Object.fromEntries(
    names.map((name) => [`lib/${name}.js`, `module.exports = function ${name}() { return "${name}"; };`]),
  );
const modules = (...names: string[]) =>
  Object.fromEntries(
    names.map((name) => [`lib/${name}.mjs`, `export default function ${name}() { return "${name}"; }`]),
  );
const once = (...names: string[]) => Object.fromEntries(names.map((name) => [name, 1]));

const TOOLS = `const fs = require("node:fs"), vm = require("node:vm"), Module = require("node:module");
  const file = (name) => __dirname + "/lib/" + name, text = (name) => fs.readFileSync(file(name), "utf8");
  const call = (wrapper) => { const module = {}; wrapper({}, require, module); console.log(module.exports()); };`;

/** The program must print the same with the loader as without. */
async function record(files: Record<string, string>, flags: string[], nodeFlags: string[] = []) {
  const project = makeProject(files);
  const args = ["--no-warnings", ...nodeFlags, Object.keys(files)[0]];
  const [plain, result] = await Promise.all([
    project.node(args),
    project.tickflame(["run", "--include", "lib", ...flags, "--", "node", ...args]),
  ]);
  expect([plain.status, result.status, result.stdout], plain.stderr + result.stderr).toEqual([0, 0, plain.stdout]);
  return { ...result, project, profile: checkRecording(project.path(".tickflame")) };
}

test("a CommonJS module that is compiled with vm is instrumented, and other uses of vm raise no alarm", async () => {
  const { profile } = await record(
    {
      "main.cjs": `${TOOLS}
        call(vm.runInThisContext(Module.wrap(text("wrapped.js")), file("wrapped.js")));
        call(vm.compileFunction(text("compiled.js"), ["exports", "require", "module"], { filename: file("compiled.js") }));
        for (const name of ["bare.js", "absent.js", "page.html", "../tool.js"]) vm.runInNewContext("(() => 1)()", {}, file(name));
        for (const label of [file("wrapped.js"), "lib/mocked.js"]) vm.runInThisContext("(() => 1)()", label);
        console.log(new vm.Script("1").constructor === vm.Script, vm.createScript("1") instanceof vm.Script);
        try { new vm.Script("(", "x.js"); } catch (error) { console.log(error.stack.split("\\n", 5)); }

        // As v8-compile-cache does, with what a run before has left.
        Module.prototype._compile = function (source, filename) {
          const cachedData = new vm.Script(Module.wrap(source)).createCachedData();
          const script = new vm.Script(Module.wrap(source), { filename, cachedData });
          console.log(Boolean(script.cachedDataRejected));
          script.runInThisContext()(this.exports, require, this);
        };
        console.log(require("./lib/cached.js")(), require("./lib/bare.js"));
        require.cache[file("mocked.js")] = Object.assign(new Module(file("mocked.js")), { exports: 1, loaded: true });
        console.log(require("./lib/mocked.js"));`,
      ...commonJs("wrapped", "compiled", "cached", "mocked"),
      "lib/bare.js": "module.exports = 5;",
      "lib/page.html": "<p>",
      "tool.js": "(() => 1)()",
    },
    [],
  );
  expect([callsOf(profile), profile.complete, profile.warnings]).toEqual([
    once("wrapped", "compiled", "cached"),
    true,
    [],
  ]);
});

test("a file that can't be instrumented where it is compiled is named, and the run and its merge are incomplete", async () => {
  const { profile, project, stderr } = await record(
    {
      "main.cjs": `${TOOLS}
        require("./lib/plain.js")();
        call(new vm.Script(Module.wrap(text("apart.js")), file("apart.js")).runInNewContext());
        call(vm.runInThisContext(Module.wrap("/* compiled */" + text("changed.js")), file("changed.js")));
        new vm.SourceTextModule(text("linked.mjs"), { identifier: "file://" + file("linked.mjs") });
        new (require("node:worker_threads").Worker)("./worker.cjs");
        require.extensions[".js"] = (module, name) => new Function("module", fs.readFileSync(name, "utf8"))(module);
        console.log(require("./lib/evaluated.js")());`,
      "worker.cjs": `${TOOLS} vm.runInNewContext(text("script.js"), { module: {} }, file("script.js"))();`,
      ...commonJs("plain", "apart", "changed", "evaluated", "script"),
      ...modules("linked"),
    },
    ["--count"],
    ["--experimental-vm-modules"],
  );
  const warnings = [
    expect.stringMatching(
      /^lib\/apart.js, lib\/changed.js, lib\/linked.mjs, lib\/script.js ran without probes.*node:vm/,
    ),
    expect.stringMatching(/^lib\/evaluated.js ran without probes.*require\.extensions/),
  ];
  expect([callsOf(profile), profile.complete, profile.warnings]).toEqual([once("plain"), false, warnings]);
  expect(stderr.match(/ran without probes/g)).toHaveLength(2);
  expect(stderr).not.toContain("cut short");
  expect(mergeRuns([profile.path], project.path("merged")).profile).toMatchObject({ complete: false, warnings });
});

test("an ES module is instrumented behind the program's own fs.promises.readFile, and behind its hooks", async () => {
  const { profile } = await record(
    {
      "main.mjs": `import fs from "node:fs"; import Module from "node:module"; import { readBySelf } from "./hooks.mjs";
        const use = async (name) => console.log((await import("./lib/" + name + ".mjs")).default());
        const { readFile } = fs.promises;
        const wrapper = (fs.promises.readFile = async (...args) => {
          const bytes = await readFile(...args);
          console.log(bytes.length);
          return bytes;
        });
        await use("wrapped");
        console.log(fs.promises.readFile === wrapper);
        fs.promises.readFile = async (url) => fs.readFileSync(url, "utf8");
        await Promise.all([use("replaced"), import("./lib/importer.mjs")]);
        fs.promises.readFile = readFile;
        if (Module.registerHooks) {
          Module.registerHooks({ load: readBySelf("first") });
          const second = Module.registerHooks({ load: readBySelf("second") });
          await use("first"); await use("second");
          second.deregister();
        }
        Module.register("./hooks.mjs", import.meta.url);
        await use("threaded");`,
      "hooks.mjs": `import fs from "node:fs";
        export const readBySelf = (name) => (url, context, next) => url.endsWith(name + ".mjs")
          ? { format: "module", source: fs.readFileSync(new URL(url)), shortCircuit: true } : next(url, context);
        export const load = readBySelf("threaded");`,
      "lib/importer.mjs": `import imported from "./imported.mjs"; imported();`,
      ...modules("wrapped", "replaced", "imported", "first", "second", "threaded"),
    },
    ["--no-sampler"],
  );
  const calls = once("wrapped", "replaced", "imported", "threaded", ...(hasSyncHooks ? ["first", "second"] : []));
  expect([callsOf(profile), profile.complete, profile.warnings]).toEqual([calls, true, []]);
});
