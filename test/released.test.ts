// What a release made, or offered, still works. fixtures/released/README.md says where the fixtures come from.
import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import {
  askActionKeys,
  askExports,
  askFlags,
  askJson,
  keysOf,
  RECORDINGS,
  tickflame,
} from "../scripts/release/questions.ts";
import { installPacked } from "./support/packed.ts";
import { makeProject, type Project, repo } from "./support/project.ts";
import { callsIn, runBuilt } from "./support/record.ts";

const released = path.join(repo, "fixtures/released");
const versions = fs.readdirSync(released).filter((name) => /^\d/.test(name));

/** By group, the names that are gone. */
function lost(before: Record<string, string[]>, now: Record<string, string[]>) {
  return Object.entries(before).flatMap(([group, names]) =>
    names.filter((name) => !now[group]?.includes(name)).map((name) => `${group}: ${name}`),
  );
}

describe.each(versions)("version %s", (version) => {
  const fixture = (file: string) => JSON.parse(fs.readFileSync(path.join(released, version, file), "utf8"));
  const [answers, surface] = [fixture("answers.json"), fixture("surface.json")];
  const callsReported = (name: string) =>
    Object.fromEntries(answers[`report recordings/${name}`].functions.map((fn) => [`${fn.file}|${fn.name}`, fn.calls]));

  function makeApp() {
    const project = makeProject();
    for (const from of ["app", version]) fs.cpSync(path.join(released, from), project.dir, { recursive: true });
    return project;
  }
  async function installedApp() {
    const project = makeApp();
    await installPacked(project);
    return project;
  }

  let app: Project;
  beforeAll(async () => void (app = await installedApp()), 600_000);

  test.each(Object.keys(answers))("%s gives the same figures", async (line) => {
    // A warning's wording isn't promised.
    const { warnings: _, ...figures } = answers[line];
    const answer = await askJson(app.dir, line);
    expect(answer).toMatchObject(figures);
    expect(keysOf(answer)).toEqual(expect.arrayContaining(keysOf(answers[line])));
  });

  test("its recordings have no warning, and reading them changes none of their lists and journals", async () => {
    for (const name of RECORDINGS) {
      expect(await askJson(app.dir, `report recordings/${name}`)).toMatchObject({ complete: true, warnings: [] });
    }
    const recordings = path.join(released, version, "recordings");
    const files = fs.readdirSync(recordings, { recursive: true, encoding: "utf8" });
    const kept = files.filter((file) => /\.(?:txt|journal|snapshot)$/.test(file));
    const differs = (file: string) =>
      !fs.readFileSync(app.path("recordings", file)).equals(fs.readFileSync(path.join(recordings, file)));
    expect(kept).toContain(path.join("survey", "candidates.txt"));
    expect(kept.filter(differs)).toEqual([]);
  });

  test("its instrumented build runs, and is read", async () => {
    const project = makeApp();
    expect(await runBuilt(project, "instrumented/main.js")).toMatchObject({ stdout: "110\n" });
    expect(callsIn(project)).toEqual(callsReported("survey"));
  });

  test("its instrumented build joins today's run", async () => {
    const project = makeApp();
    const { status, stdout, stderr } = await project.tickflame(["run", "--", "node", "instrumented/main.js"]);
    expect([status, stdout], stderr).toEqual([0, "110\n"]);
    expect(callsIn(project)).toEqual(callsReported("survey"));
  });

  test("its output folder is built into again, and an edit there is kept", async () => {
    const project = makeApp();
    const edited = `${project.read("instrumented/worker.js")}// mine\n`;
    project.write({ "instrumented/worker.js": edited });
    const { status, stderr } = await project.tickflame(["instrument", "src", "--out", "instrumented"]);
    expect([status, stderr]).toEqual([0, expect.stringContaining("instrumented/worker.js was edited")]);
    expect(project.read("instrumented/tickflame-runtime/edited/worker.js.1")).toBe(edited);
    expect((await runBuilt(project, "instrumented/main.js")).calls).toEqual(callsReported("survey"));
  });

  test.each(["transformed", "babel"])("its output in %s/ runs on today's runtime", async (folder) => {
    const { stdout, calls } = await runBuilt(app, `${folder}/main.js`);
    expect({ stdout, calls }).toEqual({ stdout: "110\n", calls: callsReported("survey") });
  });

  test("its candidate list narrows a run to the same functions, in its own output folder", async () => {
    const project = await installedApp();
    const flags = "--candidates recordings/survey/candidates.txt --out recordings/survey";
    await tickflame(project.dir, `run ${flags} -- node src/main.js`);
    expect(callsIn(project, "recordings/survey")).toEqual(callsReported("narrowed"));
  });

  test("every flag of every command is still there", async () => {
    expect(lost(surface.flags, await askFlags(app.dir))).toEqual([]);
  });

  test("every entry, export and type is still there", async () => {
    expect(lost(surface.exports, await askExports(app.dir))).toEqual([]);
  });

  test("every JSON key of the commands that do work is still there", { timeout: 300_000 }, async () => {
    expect(lost(surface.keys, await askActionKeys((await installedApp()).dir))).toEqual([]);
  });
});
