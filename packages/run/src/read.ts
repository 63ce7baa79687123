import { messageOf, type Profile, type ReadOptions } from "@tickflame/profile";
import { reachRun } from "./away.ts";
import { needsFinishing, writeTopLevelFiles } from "./finish.ts";
import { givenOutDir, latestRun, outDirOf } from "./folder.ts";
import { openWithDoubts } from "./merge.ts";
import { openProfile } from "./open.ts";

/**
 * Reads a recording. `path` is an output folder, meaning its latest run, or one run's folder, or a recording in one
 * file. If the latest run's program was killed, this also writes the trace and the lists that it would have written.
 * Throws, with the reason, if the run recorded nothing or its command never started.
 */
export function readProfile(path: string = givenOutDir(), options: ReadOptions = {}): Profile {
  const runPath = reachRun(path);
  const profile = openWithDoubts(runPath, options);
  const outDir = outDirOf(runPath);
  if (outDir && !profile.running && needsFinishing(runPath) && latestRun(outDir) === runPath) {
    try {
      const read = (): Profile => (options.thread ? openProfile(runPath) : profile);
      const { notes } = writeTopLevelFiles(runPath, read, "keep");
      if (options.thread) profile.warnings.push(...notes);
    } catch (error) {
      profile.warnings.push(`could not write the trace and the candidate list of this run: ${messageOf(error)}`);
    }
  }
  return profile;
}
