// Processes of a run that are still there when its command has ended. Only Linux tells.
import fs from "node:fs";
import { VARIABLES } from "@tickflame/run";

export function leftRunning(runId: string): number[] {
  const isInRun = (pid: string): boolean => {
    try {
      // A helper, such as esbuild's, takes a moment to follow its parent. A shell may be about to become Node.
      if (!/(?:node(?:js)?|sh)$/.test(fs.readlinkSync(`/proc/${pid}/exe`))) return false;
      return fs.readFileSync(`/proc/${pid}/environ`, "utf8").includes(`${VARIABLES.run}=${runId}\0`);
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  };
  const pids = process.platform === "linux" ? fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.filter(isInRun).map(Number);
}
