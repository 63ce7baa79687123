import fs from "node:fs";
import { expect } from "vitest";
import { makeProject } from "../support/project.ts";
import type { Project } from "../support/project.ts";

/** Runs `instrument`, which must succeed, and returns its summary. */
export async function build(project: Project, ...args: string[]) {
  const given = args.includes("--out") ? args : ["src", "--out", "build", ...args];
  const { status, stdout, stderr } = await project.tickflame(["instrument", ...given, "--json"]);
  expect(status, stderr).toBe(0);
  return { ...JSON.parse(stdout), stderr };
}

/** Moves `build` into another project, of the other module type, and deletes the sources. */
export function moveAway(project: Project, type: "module" | "commonjs") {
  const other = makeProject({ "package.json": JSON.stringify({ type }) });
  fs.mkdirSync(other.path("deep"));
  fs.renameSync(project.path("build"), other.path("deep/moved #1"));
  fs.rmSync(project.dir, { recursive: true });
  return { other, folder: "deep/moved #1" };
}
