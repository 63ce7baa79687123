import { expect } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import type { Project } from "../support/project.ts";

/** A function that the profiler doesn't see, so that its time is its caller's own. */
export const SPIN = `/* tickflame ignore next */
function spin(ms) { const end = performance.now() + ms; while (performance.now() < end); }`;

/** Records `node ARGS` into the folder `out`. */
export async function record(project: Project, out: string, flags: string[], args = ["main.js"]) {
  const result = await project.tickflame(["run", "--out", out, ...flags, "--", "node", ...args]);
  expect(result.status, result.stderr).toBe(0);
  return checkRecording(project.path(out));
}

export async function text(project: Project, ...args: string[]) {
  const result = await project.tickflame(args, { env: { FORCE_COLOR: "0", COLUMNS: "" } });
  expect(result.status, result.stderr).toBe(0);
  return result.stdout;
}

export async function json(project: Project, ...args: string[]) {
  return JSON.parse(await text(project, ...args, "--json"));
}

export function byName(rows: any[]): Record<string, any> {
  return Object.fromEntries(rows.map((row) => [row.name, row]));
}
