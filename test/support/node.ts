import { execFileSync } from "node:child_process";
import path from "node:path";
import { nodeBinary, repo } from "./project.ts";

export const tsxCli = path.join(repo, "node_modules/tsx/dist/cli.mjs");

/** Of the Node under test, which need not be the one that runs the tests. */
export const stripsTypes = execFileSync(nodeBinary, ["-p", "!!process.features.typescript"]).includes("true");
export const permissionFlag = execFileSync(nodeBinary, ["--help"]).includes(" --permission")
  ? "--permission"
  : "--experimental-permission";
