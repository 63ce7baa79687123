// A child process: runs some tests plain and instrumented, with the built package and its real runtime recording.
import { createRequire } from "node:module";
import path from "node:path";
import { type Build, runTest } from "./realm.ts";
import { readTestCases } from "./test-file.ts";

export interface BatchRequest {
  suite: string;
  files: string[];
  emitter: "text" | "babel";
  options: { count?: boolean; clock?: "sample"; requests?: boolean; allocations?: string };
}

export interface BatchResult {
  runs: number;
  passedPlain: number;
  passedInstrumented: number;
  /** Valid tests that the transform couldn't parse, and so ran as they are. */
  unparsed: string[];
  failures: { test: string; reason: string }[];
}

const require = createRequire(import.meta.url);

function instrumenter({ suite, emitter, options }: BatchRequest): Build["compile"] {
  const selection = { ...options, root: suite };
  if (emitter === "text") {
    const { transform } = require("tickflame");
    return (source, filename, sourceType) =>
      transform(source, { ...selection, filename, sourceType, sourceMap: false }).code;
  }
  const { transformSync } = require("@babel/core");
  const plugins = [[require("tickflame/babel"), selection]];
  const parserOpts = { plugins: ["explicitResourceManagement", "deferredImportEvaluation", "sourcePhaseImports"] };
  const shared = {
    plugins,
    parserOpts,
    babelrc: false,
    configFile: false,
    browserslistConfigFile: false,
    highlightCode: false,
  };
  return (source, filename, sourceType) => transformSync(source, { ...shared, filename, sourceType }).code;
}

async function runBatch(request: BatchRequest): Promise<BatchResult> {
  const result: BatchResult = { runs: 0, passedPlain: 0, passedInstrumented: 0, unparsed: [], failures: [] };
  const instrument = instrumenter(request);
  const refused = new Set<string>();
  const compile: Build["compile"] = (source, file, sourceType) => {
    try {
      return instrument(source, file, sourceType);
    } catch (error) {
      const { name, code } = error as NodeJS.ErrnoException;
      if (name !== "TickflameError" && code !== "BABEL_PARSE_ERROR") throw new Error(`transform crashed: ${error}`);
      refused.add(file);
      return source;
    }
  };
  const plain: Build = { compile: (source) => source, harness: new Map() };
  const instrumented: Build = { compile, runtime: require("tickflame/runtime"), harness: new Map() };
  const harness = path.join(request.suite, "harness");
  for (const test of request.files.flatMap(readTestCases)) {
    const name = `${path.relative(request.suite, test.file)} (${test.variant})`;
    result.runs++;
    if ((await runTest(test, plain, harness)) !== undefined) continue;
    result.passedPlain++;
    refused.clear();
    const reason = await runTest(test, instrumented, harness);
    if (reason === undefined) result.passedInstrumented++;
    else result.failures.push({ test: name, reason });
    if (refused.has(test.file) && !test.failsEarly) result.unparsed.push(name);
  }
  return result;
}

// Tests leave promises rejected on purpose.
process.on("unhandledRejection", () => {});
process.once("message", async (request: BatchRequest) => {
  process.send!(await runBatch(request), () => process.connected && process.disconnect());
});
