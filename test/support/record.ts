import fs from "node:fs";
import type { Profile } from "@tickflame/profile";
import { expect } from "vitest";
import { checkRecording } from "./check-trace.ts";
import { makeProject, type Project } from "./project.ts";

/** Source of `spin(ms)`, which isn't instrumented. It returns how long it really took, so no test needs a quiet machine. */
export const SPIN = `/* tickflame ignore next */
function spin(ms) { const start = performance.now(); let now; while ((now = performance.now()) < start + ms); return now - start; }
`;

export async function instrument(project: Project, flags: string[] = []) {
  const result = await project.tickflame(["instrument", "src", "--out", "build", ...flags]);
  expect(result.status, result.stderr).toBe(0);
}

/** A project whose sources are instrumented into `build/`. A lone source becomes `main.cjs`. */
export async function buildProject(sources: string | Record<string, string>, flags: string[] = []) {
  const files = typeof sources === "string" ? { "main.cjs": sources } : sources;
  const project = makeProject(Object.fromEntries(Object.entries(files).map(([name, text]) => [`src/${name}`, text])));
  project.link("tickflame");
  await instrument(project, flags);
  return project;
}

export function recordingOf(project: Project) {
  const profile = checkRecording(project.path(".tickflame"));
  return { profile, fn: (name: string) => functionNamed(profile, name) };
}

/** Instruments, runs `build/main.cjs` with plain Node, and checks the recording. */
export async function record(
  sources: string | Record<string, string>,
  flags: string[] = [],
  nodeFlags: string[] = [],
  env = {},
) {
  const project = await buildProject(sources, flags);
  const result = await project.node([...nodeFlags, "build/main.cjs"], { env });
  const written = project.exists(".tickflame/trace.json");
  expect(written, result.stderr).toBe(true);
  return { project, ...result, ...recordingOf(project) };
}

/** Records `node ARGS` under `tickflame run`, which must succeed, and checks the recording. */
export async function recordRun(project: Project, out = ".tickflame", flags: string[] = [], args = ["main.js"]) {
  const result = await project.tickflame(["run", "--out", out, ...flags, "--", "node", ...args]);
  expect(result.status, result.stderr).toBe(0);
  return checkRecording(project.path(out));
}

/** `recordRun` of the first of `files`, in a new project. */
export async function recordFiles(files: Record<string, string>, flags: string[] = []) {
  const project = makeProject(files);
  project.link("tickflame");
  return { project, profile: await recordRun(project, ".tickflame", flags, [Object.keys(files)[0]]) };
}

/** Runs a program that is instrumented already, which must succeed. It need not record anything. */
export async function runBuilt(project: Project, ...args: string[]) {
  fs.rmSync(project.path(".tickflame"), { recursive: true, force: true });
  const { status, stdout, stderr } = await project.node(args);
  expect(status, stderr).toBe(0);
  return { stdout, stderr, calls: project.exists(".tickflame") ? callsIn(project) : {} };
}

export function functionNamed(profile: Profile, name: string) {
  const found = profile.functions.find((fn) => fn.name === name);
  if (!found) throw new Error(`No ${name} among ${profile.functions.map((fn) => fn.name)}`);
  return found;
}

export const callsOf = (profile: Profile) => Object.fromEntries(profile.functions.map((fn) => [fn.name, fn.calls]));

/** The latest run's calls by `file|name`, after checking its recording. */
export function callsIn(project: Project, outDir = ".tickflame") {
  const { functions } = checkRecording(project.path(outDir));
  return Object.fromEntries(functions.map(({ file, name, calls }) => [`${file}|${name}`, calls]));
}

/** A thread's slices, parents first, indented by depth. */
export function outline(profile: Profile, thread = 0) {
  const { slices } = profile.threads[thread].readTimeline();
  return Array.from(slices.functionId, (id, row) => " ".repeat(slices.depth[row]) + profile.functions[id].name);
}
