import fs from "node:fs";
import { readProfile } from "@tickflame/run";
import { expect, test } from "vitest";
import { makeProject, type Project } from "../support/project.ts";
import { recordRun, SPIN } from "../support/record.ts";

const MAIN = `${SPIN}function slow() { spin(5); }
slow();
if (process.argv[2]) process.kill(process.pid, "SIGKILL");`;
const LIST = "main.js|slow\n";
const EDITED = `${LIST}main.js|mine\n`;

async function surveyed(out = "out") {
  const project = makeProject({ "main.js": MAIN, "flat.js": "1;" });
  project.link("tickflame");
  const profile = await recordRun(project, out);
  return { project, profile };
}

const topLevel = (project: Project, out: string) =>
  fs
    .readdirSync(project.path(out))
    .filter((name) => /^(cand|trace|view)/.test(name))
    .sort();

test.for(["this release", "0.1.0"])("reading a copy of a folder that %s finished writes nothing", async (release) => {
  const { project, profile } = await surveyed();
  if (release === "0.1.0") fs.writeFileSync(`${profile.path}/finished.json`, '{"state":"1700000000000.5"}\n');
  project.write({ "out/candidates.txt": EDITED });
  fs.cpSync(project.path("out"), project.path("copy"), { recursive: true });
  expect(await project.tickflame(["report", "copy"])).toMatchObject({ status: 0, stderr: "" });
  expect(project.read("copy/candidates.txt")).toBe(EDITED);
  expect(topLevel(project, "copy")).toEqual(topLevel(project, "out"));
});

test("a command that finishes a killed run leaves an edited list in place", async () => {
  const { project } = await surveyed();
  await project.node(["--import", "tickflame/register", "main.js", "die"], { env: { TICKFLAME_OUT: "out" } });
  project.write({ "out/candidates.txt": EDITED });
  expect(readProfile(project.path("out")).warnings).toEqual([expect.stringContaining("has been edited, and is left")]);
  expect(["out/candidates.txt", "out/candidates.tickflame.txt"].map(project.read)).toEqual([EDITED, LIST]);
});

test("a new survey replaces its own files, and sets each edited list aside", async () => {
  const { project } = await surveyed();
  expect((await project.tickflame(["run", "--out", "out", "main.js"])).stderr).not.toContain("warning");
  expect(topLevel(project, "out")).toEqual(["candidates.txt", "candidates_debug.txt", "trace.json"]);
  for (const [script, kept, text, fresh] of [
    ["main.js", "candidates.edited.txt", EDITED, LIST],
    ["main.js", "candidates.edited-2.txt", "", LIST],
    ["flat.js", "candidates.edited-3.txt", "# mine\n", ""],
  ]) {
    project.write({ "out/candidates.txt": text });
    expect((await project.tickflame(["run", "--out", "out", script])).stderr).toContain(`Your version is now ${kept}`);
    expect([`out/${kept}`, "out/candidates.txt"].map(project.read)).toEqual([text, fresh]);
  }
  expect(project.read("out/candidates.edited.txt")).toBe(EDITED);
});

const MINE = Object.fromEntries(
  [
    "trace.json",
    "candidates.txt",
    "candidates_subsequent_debug.txt",
    "view.html",
    "node-shim/node",
    "runs/notes.md",
  ].map((name) => [`mine/${name}`, name === "trace.json" ? '{"traceEvents":[\n]}\n' : `my ${name}`]),
);

test.for([
  ["run", ["run", "--out", "mine", "--", "sh", "-c", "NODE_OPTIONS= node main.js"]],
  ["narrow", ["narrow", "--out", "mine", "main.js"]],
  ["merge", ["merge", "out", "--out", "mine"]],
  ["register", undefined],
] as const)("%s leaves a user's files as they are, and says where its own went", async ([, args]) => {
  const { project } = await surveyed();
  project.write(MINE);
  for (let round = 0; round < 2; round++) {
    const { status, stderr } = await (args
      ? project.tickflame([...args])
      : project.node(["--import", "tickflame/register", "main.js"], { env: { TICKFLAME_OUT: "mine" } }));
    expect([status, stderr]).toEqual([0, expect.stringMatching(/trace\.json wasn't written by tickflame/)]);
    const viewed = await project.tickflame(["view", "mine", "--no-open"]);
    expect(viewed.stdout).toBe(`${project.path("mine/view.tickflame.html")}\n`);
  }
  expect(Object.keys(MINE).map(project.read)).toEqual(Object.values(MINE));
  expect(project.read("mine/candidates.tickflame.txt")).toBe(LIST);
  expect(JSON.parse(project.read("mine/trace.tickflame.json")).traceEvents).toContainEqual(
    expect.objectContaining({ ph: "X" }),
  );
  expect(topLevel(project, "mine").filter((name) => name.includes("-2"))).toEqual([]);
  expect(["mine/.gitignore", "mine/runs/.gitignore"].filter(project.exists)).toEqual([]);
});
