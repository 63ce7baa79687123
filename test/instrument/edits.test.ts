// What becomes of changes made in an output folder, and of a build that ran out of room.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { cli, makeProject, nodeBinary, type Project } from "../support/project.ts";
import { build } from "./build.ts";

const KEPT = "build/tickflame-runtime/edited";
const program = (word: string) => `function say() { console.log("${word}"); }\nsay();\n`;
const SOURCES = { "src/main.js": program("one"), "src/lib/other.js": program("other"), "src/data.json": "[1]" };

async function builtProject() {
  const project = makeProject(SOURCES);
  await build(project);
  return project;
}

/** Keeps the file's size, which is the least that an edit can show. */
function edit(project: Project, file: string) {
  const text = `${project.read(file).slice(0, -1)}~`;
  project.write({ [file]: text });
  return text;
}

function copyBuild(project: Project) {
  fs.renameSync(project.path("build"), project.path("first"));
  fs.cpSync(project.path("first"), project.path("build"), { recursive: true });
}

/** The manifest as version 0.1.0 wrote it. */
function forgetDigests(project: Project) {
  const file = "build/tickflame-runtime/manifest.json";
  project.write({
    [file]: JSON.stringify(JSON.parse(project.read(file)), (key, it) => (/digest$/i.test(key) ? undefined : it)),
  });
}

describe.each([
  ["with digests", () => {}],
  ["without digests", forgetDigests],
])("in a build %s", (_, prepare) => {
  const FILES = ["main.js", "main.js.map", "data.json", "package.json", "tickflame-runtime/runtime.cjs"];

  test("each kind of edited output is kept and named when it is replaced", async () => {
    const project = await builtProject();
    prepare(project);
    const texts = FILES.map((file) => edit(project, `build/${file}`));
    const { stderr, warnings } = await build(project);
    expect(FILES.map((file) => project.read(`${KEPT}/${file}.1`))).toEqual(texts);
    expect(stderr).toContain(KEPT);
    expect(warnings.join()).toContain("build/data.json");
    expect((await project.node(["build/main.js"])).stdout).toBe("one\n");
    expect((await build(project)).stderr).toBe("");
  });

  test("an edited output and its map outlive their source", async () => {
    const project = await builtProject();
    prepare(project);
    const files = ["lib/other.js", "lib/other.js.map"];
    const texts = files.map((file) => edit(project, `build/${file}`));
    fs.rmSync(project.path("src/lib"), { recursive: true });
    expect((await build(project)).stderr).toMatch(/edited.*other\.js|other\.js.*edited/);
    const find = (file: string) =>
      project.read(project.exists(`build/${file}`) ? `build/${file}` : `${KEPT}/${file}.1`);
    expect(files.map(find)).toEqual(texts);
  });

  test("a copy of the folder is no edit, and nor is a change of source", async () => {
    const project = await builtProject();
    prepare(project);
    project.write({ "src/main.js": program("two") });
    expect((await build(project)).stderr).toBe("");
    copyBuild(project);
    expect((await build(project)).stderr).toBe("");
    expect(project.exists(KEPT)).toBe(false);
  });
});

test("a second edit doesn't replace the first, even with its time put back and its source changed", async () => {
  const project = await builtProject();
  const first = edit(project, "build/main.js");
  expect((await build(project)).stderr).toContain(
    `build/main.js was edited, and is now rebuilt. The edited file is ${KEPT}/main.js.1`,
  );
  const { atime, mtime } = fs.statSync(project.path("build/main.js"));
  project.write({
    "build/main.js": project.read("build/main.js").replace("one", "own"),
    "src/main.js": program("two"),
  });
  fs.utimesSync(project.path("build/main.js"), atime, mtime);
  await build(project);
  expect(project.read(`${KEPT}/main.js.1`)).toBe(first);
  expect(project.read(`${KEPT}/main.js.2`)).toContain('"own"');
});

describe.skipIf(process.platform === "win32")("after a build that had no room", () => {
  /** The limit is in blocks of 512 bytes. */
  async function buildWithin(project: Project, blocks: number) {
    const script = `ulimit -f ${blocks}; exec "$@"`;
    const result = await project.run("sh", [
      "-c",
      script,
      "sh",
      nodeBinary,
      cli,
      "instrument",
      "src",
      "--out",
      "build",
    ]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(/Cannot write to --out "build": EFBIG/) });
    return result;
  }

  test.each([
    ["its manifest", 0],
    ["the runtime", 20],
    ["a large source", 1500],
  ])("for %s, the next one carries on", async (_, blocks) => {
    const project = makeProject({ ...SOURCES, "src/large.js": `${program("large")}// ${"x".repeat(1e6)}` });
    await buildWithin(project, blocks);
    expect((await build(project)).stderr).toBe("");
    expect((await project.node(["build/large.js"])).stdout).toBe("large\n");
    expect(fs.readdirSync(project.path("build/tickflame-runtime")).join()).not.toMatch(/edited|manifest\.json\./);
  });

  test("what version 0.1.0 left is taken up too, but not a folder that only has that name", async () => {
    const project = makeProject({ ...SOURCES, "build/tickflame-runtime/manifest.json.new": "" });
    await build(project);
    expect(project.exists("build/tickflame-runtime/manifest.json.new")).toBe(false);
    project.write({ "mine/tickflame-runtime/notes.txt": "" });
    expect((await project.tickflame(["instrument", "src", "--out", "mine"])).status).toBe(2);
  });

  test("edits made before and after it are kept", async () => {
    const project = await builtProject();
    const before = edit(project, "build/main.js");
    project.write({ "src/lib/other.js": `${program("large")}// ${"x".repeat(1e6)}`, "src/data.json": "[2]" });
    expect((await buildWithin(project, 1500)).stderr).toContain(`${KEPT}/main.js.1`);
    const after = edit(project, "build/data.json");
    expect((await build(project)).stderr).toContain("build/data.json");
    expect([project.read(`${KEPT}/main.js.1`), project.read(`${KEPT}/data.json.1`)]).toEqual([before, after]);
  });
});
