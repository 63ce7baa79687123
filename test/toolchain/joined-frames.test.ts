import { test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject } from "../support/project.ts";
import { expectJoined, MIXED_TYPESCRIPT } from "../support/sampled-frames.ts";
import { succeed } from "./example.ts";

async function expectJoinedUnder(files: Record<string, string>, tools: string[], command: string[]) {
  const project = makeProject({ "package.json": "{}", "src/shapes.ts": MIXED_TYPESCRIPT, ...files });
  project.link(...tools);
  await succeed(project.tickflame(["run", "--", "node", ...command]));
  expectJoined(checkRecording(project.path(".tickflame")), "src/shapes.ts");
}

test.for(["forks", "threads"])("under Vitest in %s, each function is where it was written", async (pool) => {
  const spec = `import { test } from "vitest"; import { all } from "./src/shapes"; test("all", all, 100000);`;
  await expectJoinedUnder(
    { "a.test.ts": spec },
    ["vitest"],
    ["node_modules/vitest/vitest.mjs", "run", `--pool=${pool}`],
  );
});

test.for([
  [
    "Babel",
    {
      "babel.config.json":
        '{ "presets": ["@babel/preset-typescript"], "plugins": ["@babel/plugin-transform-modules-commonjs"] }',
    },
  ],
  [
    "another transformer",
    {
      "jest.config.json": '{ "transform": { "\\\\.ts$": "./node_modules/transformer.js" } }',
      "node_modules/transformer.js": `exports.process = (source, fileName) => {
        const compilerOptions = { module: "commonjs", target: "es2022", sourceMap: true };
        const made = require("typescript").transpileModule(source, { fileName, compilerOptions });
        return { code: made.outputText, map: made.sourceMapText };
      };`,
    },
  ],
] as const)("under Jest with %s, each function is where it was written", async ([, files]) => {
  await expectJoinedUnder(
    { "a.test.js": `test("all", () => require("./src/shapes.ts").all(), 100000);`, ...files },
    ["jest", "typescript", "@babel/preset-typescript", "@babel/plugin-transform-modules-commonjs"],
    ["node_modules/jest/bin/jest.js", "--cacheDirectory=node_modules/.jest-cache"],
  );
});
