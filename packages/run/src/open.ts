import { buildProfile, type Profile, type ReadOptions } from "@tickflame/profile";
import { listJournals, readManifest } from "./folder.ts";
import { isAlive } from "./liveness.ts";

/** The model of one run as it is on disk. It writes nothing. */
export function openProfile(runPath: string, options?: ReadOptions): Profile {
  const { root = null, command = [] } = readManifest(runPath);
  const journals = listJournals(runPath);
  return buildProfile({ path: runPath, root, command, outcome: null, warnings: [], journals, isAlive }, options);
}
