import { expect } from "vitest";
import type { Project } from "./project.ts";

/** What a command prints, without colour. It must succeed. */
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
