import fs from "node:fs";
import { buildSync, transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { stripsTypes, tsxCli } from "../support/node.ts";
import { makeProject, type Project } from "../support/project.ts";
import { instrument } from "../support/record.ts";
import {
  BUSY,
  expectJoined,
  expectNoneOfOurs,
  IGNORED,
  MIXED_TYPESCRIPT,
  sampledIn,
} from "../support/sampled-frames.ts";

const MAIN = `${MIXED_TYPESCRIPT}all();\n`;

async function run(project: Project, command: string[], flags: string[] = []) {
  const { status, stderr } = await project.tickflame(["run", ...flags, "--", ...command]);
  expect(status, stderr).toBe(0);
  return checkRecording(project.path(".tickflame"));
}

describe.for(["module", "commonjs"])("TypeScript of type %s is where it was written", (type) => {
  const files = { "package.json": JSON.stringify({ type }), "src/main.ts": MAIN };

  test.for([
    ["as a lone file", ["src/main.ts"]],
    ["under tsx", ["node", tsxCli, "src/main.ts"]],
  ] as const)("%s", async ([, command]) => expectJoined(await run(makeProject(files), [...command]), "src/main.ts"));

  test.runIf(stripsTypes)("with Node's type stripping", async () => {
    const main = type === "module" ? MAIN : MAIN.replaceAll("export ", "");
    expectJoined(await run(makeProject({ ...files, "src/main.ts": main }), ["node", "src/main.ts"]), "src/main.ts");
  });

  test("in a build that `instrument` made", async () => {
    const project = makeProject(files);
    project.link("tickflame");
    await instrument(project);
    const [built] = fs.readdirSync(project.path("build")).filter((name) => /^main\.[jt]s$/.test(name));
    expectJoined(await run(project, ["node", `build/${built}`]), "src/main.ts");
  });
});

describe("under a compiler that hooks Node", () => {
  const compile = (sourceMap: boolean, module: string) => `require("typescript").transpileModule(
    require("node:fs").readFileSync(file, "utf8"),
    { fileName: file, compilerOptions: { module: "${module}", target: "es2022", inlineSourceMap: ${sourceMap} } }).outputText`;
  function projectWith(sourceMap: boolean) {
    const project = makeProject({
      "main.ts": MAIN,
      "node_modules/hook.cjs": `require.extensions[".ts"] = (module, file) => module._compile(${compile(sourceMap, "commonjs")}, file);`,
      "node_modules/hooks.mjs": `import { createRequire } from "node:module";
        const require = createRequire(import.meta.url);
        export function load(url, context, next) {
          if (!url.endsWith(".ts")) return next(url, context);
          const file = require("node:url").fileURLToPath(url);
          return { format: "module", shortCircuit: true, source: ${compile(sourceMap, "esnext")} };
        }`,
      "node_modules/register.mjs": `import { register } from "node:module"; register("./hooks.mjs", import.meta.url);`,
    });
    project.link("typescript");
    return project;
  }
  const HOOKS = [
    ["--require", "./node_modules/hook.cjs"],
    ["--import", "./node_modules/register.mjs"],
  ];

  test.for(HOOKS)("with %s, the map is followed", async (flags) => {
    expectJoined(await run(projectWith(true), ["node", ...flags, "main.ts"]), "main.ts");
  });

  test.for(HOOKS)("with %s and no map, there is no line", async (flags) => {
    const profile = await run(projectWith(false), ["node", ...flags, "main.ts"]);
    const names = IGNORED.map((text) => text.replace(/\d+$/, "null"));
    expect(sampledIn(profile, "main.ts").sort()).toEqual(["(top):1", ...names].sort());
  });
});

describe("a bundle", () => {
  function bundle(options: object) {
    const project = makeProject({
      "src/main.ts": `import { library } from "library";\nimport { own } from "./own";\nimport { skipped } from "./skipped";
        own(); skipped(); library();`,
      "src/own.ts": `\nexport function own() { ${BUSY} }`,
      "src/skipped.ts": `\n\nexport function skipped(\ninner = (a?: number) => { ${BUSY} }) { inner(); }`,
      "node_modules/library/index.js": `\n\n\nfunction insideLibrary() { ${BUSY} }\nexports.library = insideLibrary;`,
    });
    const build = { entryPoints: ["src/main.ts"], outfile: "out/app.js", bundle: true, platform: "node" as const };
    buildSync({ ...build, absWorkingDir: project.dir, ...options });
    return project;
  }

  test.for([
    [{ sourcemap: true }, []],
    [{ sourcemap: true, minify: true }, []],
    [{ sourcemap: "inline", minify: true }, []],
    [{ sourcemap: true, minify: true }, ["--enable-source-maps"]],
  ] as const)("made with %j and run with %j shows its sources", async ([options, nodeFlags]) => {
    const [project, command] = [bundle(options), ["node", ...nodeFlags, "out/app.js"]];
    const excluded = await run(project, command, ["--exclude", "out/**"]);
    expect(sampledIn(excluded, "src/skipped.ts").sort()).toEqual(["inner:4", "skipped:3"]);
    const profile = await run(project, command);
    expect(profile.functions.find(({ file }) => file === "src/own.ts")?.longestRunMs).toBeGreaterThan(0);
    expect(sampledIn(profile, "src/own.ts")).toEqual([]);
    // A default value has no probes.
    expect(sampledIn(profile, "src/skipped.ts")).toEqual(["inner:4"]);
    expect(excluded.sampled).toContainEqual(
      expect.objectContaining({ name: "insideLibrary", line: 4, package: "library", origin: "dependency" }),
    );
    expect(excluded.breakdown!.dependenciesMs).toBeGreaterThan(10);
    expect(sampledIn(profile, "out/app.js")).toContain("(top):1");
    expectNoneOfOurs(profile);
  });

  test.for(["{ not JSON", '{"version":3,"sources":[],"mappings":""}', '{"version":3,"mappings":7}', "null"])(
    "whose map is %s keeps its own places",
    async (map) => {
      const project = bundle({ sourcemap: true });
      project.write({ "out/app.js.map": map });
      const profile = await run(project, ["node", "out/app.js"], ["--exclude", "out/**"]);
      const line = project.read("out/app.js").split("function insideLibrary")[0].split("\n").length;
      expect(sampledIn(profile, "out/app.js")).toContain(`insideLibrary:${line}`);
    },
  );
});

test("a dependency keeps V8's names and places, though it has a map", async () => {
  const source = `\n\nfunction original() { ${BUSY} }\nexports.run = () => original();`;
  const options = { minify: true, format: "cjs", sourcemap: "inline", sourcefile: "index.ts" } as const;
  const project = makeProject({
    "main.js": `require("dep").run();`,
    "node_modules/dep/index.js": transformSync(source, options).code,
  });
  const { sampled } = await run(project, ["node", "--enable-source-maps", "main.js"]);
  const hottest = sampled!.filter((fn) => fn.package === "dep").sort((a, b) => b.selfMs - a.selfMs)[0];
  expect(hottest).toMatchObject({ file: "node_modules/dep/index.js", line: 1, name: expect.stringMatching(/^.$/) });
});

test("a function without probes has its own column, whatever probes are before it", async () => {
  const line = `function one() { ${BUSY} } /* tickflame ignore next */ function two() { ${BUSY} } one(); two();`;
  const { sampled } = await run(makeProject({ "main.js": `// é\r\n${line}` }), ["node", "main.js"]);
  expect(sampled!.find(({ name }) => name === "two")).toMatchObject({ line: 2, column: line.indexOf("two(") + 3 });
});

test("a script that only borrows a file's name gets none of its lines", async () => {
  const project = makeProject({
    "main.js": `require("node:vm").runInThisContext("\\n\\n\\n(function made() { ${BUSY} })()", __dirname + "/short.js");`,
    "short.js": "// One line.",
  });
  expect(sampledIn(await run(project, ["node", "main.js"]), "short.js")).toContain("made:null");
});
