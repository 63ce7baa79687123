// How a run's command ended: stored by whoever saw it.
import path from "node:path";
import { replaceText } from "./files.ts";
import { readManifest } from "./folder.ts";

export type Exit = { exitCode: number; signal: null } | { exitCode: null; signal: string };

/** For a process with no wrapper to see it end. It may be called again, and never throws. */
export function storeOwnExit(runPath: string, exit: Exit): void {
  try {
    const manifest = readManifest(runPath);
    if (manifest.pid !== process.pid) return;
    replaceText(path.join(runPath, "run.json"), `${JSON.stringify({ ...manifest, ended: exit })}\n`);
  } catch {
    // The run then reads as one whose end nobody saw.
  }
}
