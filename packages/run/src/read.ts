import { messageOf, type Profile, type ReadOptions } from "@tickflame/profile";
import { needsFinishing, writeTopLevelFiles } from "./finish.ts";
import { givenOutDir, latestRun, locateRun, outDirOf } from "./folder.ts";
import { openProfile } from "./open.ts";

/**
 * Reads a recording. `path` is an output folder, meaning its latest run, or one run's folder, or a recording in one
 * file. If the latest run's program was killed, this also writes the trace and the lists that it would have written.
 */
export function readProfile(path: string = givenOutDir(), options: ReadOptions = {}): Profile {
  const runPath = locateRun(path);
  const profile = openProfile(runPath, options);
  const outDir = outDirOf(runPath);
  if (outDir && !profile.running && needsFinishing(runPath) && latestRun(outDir) === runPath) {
    try {
      writeTopLevelFiles(runPath, () => (options.thread ? openProfile(runPath) : profile));
    } catch (error) {
      profile.warnings.push(`could not write the trace and the candidate list of this run: ${messageOf(error)}`);
    }
  }
  return profile;
}
