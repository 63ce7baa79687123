import { execFileSync } from "node:child_process";
import path from "node:path";
import { checkRecording } from "../support/check-trace.ts";
import { nodeBinary, type Project, repo } from "../support/project.ts";

export const tsxCli = path.join(repo, "node_modules/tsx/dist/cli.mjs");

/** Of the Node under test, which need not be the one that runs the tests. */
export const stripsTypes = execFileSync(nodeBinary, ["-p", "!!process.features.typescript"]).includes("true");

/** The latest run's calls by `file|name`, after checking its trace. */
export function callsIn(project: Project, outDir = ".tickflame") {
  const { functions } = checkRecording(project.path(outDir));
  return Object.fromEntries(functions.map(({ file, name, calls }) => [`${file}|${name}`, calls]));
}
