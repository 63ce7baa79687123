import fs from "node:fs";
import path from "node:path";
import { nameFunctions } from "@tickflame/transform";
import { expect, test } from "vitest";
import { checkRecording } from "./support/check-trace.ts";
import { type Emitter, instrumentedProject, readFolder } from "./support/emitters.ts";
import { makeProject, repo } from "./support/project.ts";

const jobs = readFolder(path.join(repo, "fixtures/real-packages"));
const acornSource = fs.readFileSync(path.join(repo, "node_modules/acorn/dist/acorn.mjs"), "utf8");

/** The package's files and those of everything that it depends on, where the repository has them. */
function filesOf(name: string, wanted: RegExp, from = ".", files: Record<string, string> = {}): typeof files {
  const folder = path.posix.join(from, "node_modules", name);
  if (!fs.existsSync(path.join(repo, folder))) return filesOf(name, wanted, path.posix.dirname(from), files);
  if (`${folder}/package.json` in files) return files;
  for (const [file, text] of Object.entries(readFolder(path.join(repo, folder)))) {
    if (!file.startsWith("node_modules/") && (file.endsWith(".json") || wanted.test(file)))
      files[`${folder}/${file}`] = text;
  }
  const { dependencies = {} } = JSON.parse(files[`${folder}/package.json`]);
  for (const dependency of Object.keys(dependencies)) filesOf(dependency, wanted, folder, files);
  return files;
}

/** The files that Node can load: other builds of the same code would only cost time. */
const PACKAGES: Record<string, [RegExp, Emitter]> = {
  acorn: [/^dist\/acorn\.mjs$/, "babel"],
  koa: [/\.[cm]?js$/, "text"],
  yaml: [/^dist\/.*\.js$/, "babel"],
  lodash: [/^lodash\.js$/, "text"],
  marked: [/^lib\/marked\.esm\.js$/, "text"],
};

function setUp(name: string) {
  return { "job.mjs": jobs[`${name}.mjs`], "acorn-source.txt": acornSource, ...filesOf(name, PACKAGES[name][0]) };
}

test.each(Object.keys(PACKAGES))("%s, instrumented whole, gives the same results", async (name) => {
  const files = setUp(name);
  const project = instrumentedProject(PACKAGES[name][1], files, { include: "node_modules/**" });
  const plain = await makeProject(files).node(["job.mjs"]);
  expect(plain.status, plain.stderr).toBe(0);
  expect(await project.node(["job.mjs"], { env: { TICKFLAME_QUIET: "1" } })).toEqual(plain);
  const profile = checkRecording(project.path(".tickflame"));
  expect(profile.warnings).toEqual([]);
  expect(profile.functions.filter(({ file }) => file.startsWith(`node_modules/${name}/`)).length).toBeGreaterThan(40);
});

test.each([{ clock: "auto" }, { count: true }])("call counts equal V8's precise coverage, with %o", async (options) => {
  const library = "node_modules/acorn/dist/acorn.mjs";
  const files = setUp("acorn");
  const plain = makeProject(files);
  await plain.node(["job.mjs"], { env: { NODE_V8_COVERAGE: "coverage" } });
  const { result } = JSON.parse(Object.values(readFolder(plain.path("coverage")))[0]);
  const { functions } = result.find(({ url }: { url: string }) => url.endsWith(library));
  // Functions are paired by where they end, since V8 has its own idea of where a method starts.
  const countsByEnd = new Map<number, number>(
    functions.map(({ ranges }: any) => [ranges[0].endOffset, ranges[0].count]),
  );
  const expected = nameFunctions(files[library as keyof typeof files], library)
    .filter(({ skip, end }) => !skip && countsByEnd.get(end))
    .map(({ name, end }) => [name, countsByEnd.get(end)]);

  const project = instrumentedProject("text", files, { ...options, include: library });
  await project.node(["job.mjs"]);
  const counts = checkRecording(project.path(".tickflame")).functions.map(({ name, calls }) => [name, calls]);
  expect(Object.fromEntries(counts)).toEqual(Object.fromEntries(expected));
  expect(expected.length).toBeGreaterThan(200);
});
