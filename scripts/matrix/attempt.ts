// Runs one row on one release, and says how it went. It never throws.
import fs from "node:fs";
import path from "node:path";
import { messageOf } from "@tickflame/profile";
import type { TestedNode } from "../command-line.ts";
import { folderOf, install } from "./install.ts";
import { stopProcesses } from "./processes.ts";
import { Project } from "./project.ts";
import type { Release, Row } from "./row.ts";

export interface Setting {
  /** A release runs on the first that is new enough. */
  nodes: TestedNode[];
  workFolder: string;
  tarball: string;
}

export interface Result {
  /** As installed, or as asked for if it didn't come to that. */
  versions: string[];
  node?: string;
  verdict: "passed" | "failed" | "not run";
  reason?: string;
}

/** The name under node_modules of `jest@29`, `@babel/core` or `old@npm:vite@6`. */
const nameOf = (specifier: string): string => specifier.replace(/(?!^)@.*/, "");

function isOnPath(program: string): boolean {
  return process.env.PATH!.split(path.delimiter).some((folder) => fs.existsSync(path.join(folder, program)));
}

export async function attempt(row: Row, release: Release, log: string, setting: Setting): Promise<Result> {
  let versions = release.packages;
  const node = setting.nodes.find(
    ({ version }) => version.localeCompare(release.node ?? "0", "en", { numeric: true }) >= 0,
  );
  if (!node) return { versions, verdict: "not run", reason: `It needs Node ${release.node}. Name one with --node.` };
  const missing = row.programs?.find((program) => !isOnPath(program));
  if (missing) return { versions, verdict: "not run", reason: `It needs ${missing} on the PATH.` };

  const project = new Project(folderOf(row, release, setting.workFolder), node.binary, log);
  try {
    fs.writeFileSync(log, `In ${project.dir}\n`);
    await install(project, row, release, setting.tarball);
    versions = release.packages.map(nameOf).map((name) => `${name} ${project.versionOf(name)}`);
    await row.check(project);
    const unchecked = (["calls", "output"] as const).find((what) => !project.compared.has(what));
    if (unchecked) throw new Error(`The row compared no ${unchecked}.`);
    return { versions, node: node.version, verdict: "passed" };
  } catch (error) {
    return { versions, node: node.version, verdict: "failed", reason: `${messageOf(error)}\nIts output is in ${log}` };
  } finally {
    await stopProcesses();
  }
}
