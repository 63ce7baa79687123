import fs from "node:fs";
import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { expect } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { installPacked } from "../support/packed.ts";
import { makeProject, type Project, repo } from "../support/project.ts";

const NOT_SOURCE = /^(?:node_modules|build|dist|coverage|\.tickflame|package-lock\.json)$/;

/** A project with the packed tickflame, and with these tools from the repository. */
export async function packedProject(files: Record<string, string>, tools: string[]) {
  const project = makeProject(files);
  await installPacked(project);
  project.link(...tools.filter((name) => !project.exists(`node_modules/${name}`)));
  return project;
}

/** A copy of a project of `examples/`, with the packages that its manifest names. */
export async function copyExample(name: string) {
  const folder = path.join(repo, "examples", name);
  const manifest = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  const project = await packedProject({}, Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }));
  fs.cpSync(folder, project.dir, { recursive: true, filter: (from) => !NOT_SOURCE.test(path.basename(from)) });
  return project;
}

export async function succeed(running: ReturnType<Project["node"]>) {
  const result = await running;
  expect(result.status, result.stdout + result.stderr).toBe(0);
  return result;
}

export const packedCli = (project: Project, args: string[]) =>
  succeed(project.node(["node_modules/tickflame/dist/cli.cjs", ...args]));

/** Calls by `file|name`, for the functions under `src/`. */
export function sourceCalls({ functions }: Profile): Record<string, number> {
  const own = functions.filter(({ file }) => file.startsWith("src/"));
  return Object.fromEntries(own.map(({ file, name, calls }) => [`${file}|${name}`, calls]));
}

export const runCount = (project: Project) => fs.readdirSync(project.path(".tickflame/runs")).length;

/** Checks that the latest run is a whole survey, and returns the calls that a second pass must then record. */
export function expectSurvey(project: Project, calls: Record<string, number>, slow: string) {
  // First, because reading a run would write a list that is missing.
  const list = project.read(".tickflame/candidates.txt").split("\n");
  expect(list).toContain(slow);
  expectRun(project, "survey", calls);
  return Object.fromEntries(Object.entries(calls).filter(([key]) => list.includes(key)));
}

export function expectRun(project: Project, mode: string, calls: Record<string, number>) {
  const profile = checkRecording(project.path(".tickflame"));
  expect(sourceCalls(profile)).toEqual(calls);
  expect(profile).toMatchObject({ mode, complete: true });
  return profile;
}
