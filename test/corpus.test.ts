import path from "node:path";
import { formatFunctionKey } from "@tickflame/profile";
import { nameFunctions } from "@tickflame/transform";
import ts from "typescript";
import { beforeAll, describe, expect, test } from "vitest";
import { checkRecording } from "./support/check-trace.ts";
import { EMITTERS, instrumentedProject, readFolder } from "./support/emitters.ts";
import { makeProject, type Project, repo } from "./support/project.ts";

const corpus = readFolder(path.join(repo, "fixtures/corpus"));
const scripts = Object.keys(corpus).filter((file) => /\.[cm]?[jt]sx?$/.test(file));
const cases = Object.keys(corpus)
  .filter((file) => file.endsWith(".expected"))
  .map((file) => scripts.find((script) => script.replace(/\.\w+$/, ".expected") === file)!);

/** Every other function, so that instrumented and plain ones call each other. */
const everyOther = scripts.flatMap((file) =>
  nameFunctions(corpus[file], file)
    .filter(({ skip }) => !skip)
    .filter((_, index) => index % 2 === 0)
    .map(({ name }) => formatFunctionKey({ file, name })),
);

const MODES = {
  "the exact clock": { clock: "exact" },
  "the tick clock and --requests": { clock: "tick", requests: true },
  "--count": { count: true },
  "a narrowed list": { only: everyOther },
};

const compiledName = (file: string) => file.replace(/\.mts$/, ".mjs").replace(/\.tsx?$/, ".js");

function compileTypeScript(project: Project) {
  for (const file of scripts.filter((script) => script.startsWith("ts/"))) {
    const own = JSON.parse(corpus[path.posix.join(path.posix.dirname(file), "tsconfig.json")] ?? "{}").compilerOptions;
    const module = file.endsWith(".mts") ? "ESNext" : "CommonJS";
    const { options } = ts.convertCompilerOptionsFromJson({ target: "ES2022", jsx: "react", module, ...own }, ".");
    const { outputText } = ts.transpileModule(project.read(file), { fileName: file, compilerOptions: options });
    project.write({ [compiledName(file)]: outputText });
  }
}

const run = (project: Project, file: string) =>
  project.node([project.path(compiledName(file))], {
    cwd: path.dirname(file),
    env: { TICKFLAME_OUT: project.path("out", file), TICKFLAME_QUIET: "1" },
  });

/** The expected texts are Node 20's. Where another version prints something else, its own plain run decides. */
async function expectedOutput(file: string, actual: string) {
  const recorded = corpus[file.replace(/\.\w+$/, ".expected")];
  if (actual === recorded || (process.versions.node.startsWith("20.") && !process.env.TICKFLAME_TEST_NODE))
    return recorded;
  const plain = makeProject(corpus);
  compileTypeScript(plain);
  return (await run(plain, file)).stdout;
}

describe.each(EMITTERS)("the corpus through the %s emitter", (emitter) => {
  describe.each(Object.entries(MODES))("with %s", (_, options) => {
    let project: Project;
    beforeAll(() => {
      project = instrumentedProject(emitter, corpus, options);
      compileTypeScript(project);
    });

    test.concurrent.each(cases)("%s", async (file) => {
      const { stdout, stderr, status } = await run(project, file);
      expect({ stdout, stderr, status }).toEqual({ stdout: await expectedOutput(file, stdout), stderr: "", status: 0 });
      const folder = path.basename(file).startsWith("main.") ? `${path.dirname(file)}/` : file;
      const isInstrumented = scripts.some(
        (script) => script.startsWith(folder) && project.read(script).includes("tickflame1_"),
      );
      expect(project.exists(path.join("out", file))).toBe(isInstrumented);
      if (isInstrumented) checkRecording(project.path("out", file));
    });
  });
});
