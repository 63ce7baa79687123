import { messageOf } from "../error.ts";
import type { Profile } from "../model.ts";
import { needsFinishing, writeTopLevelFiles } from "../run/finish.ts";
import { latestRun, locateRun, outDirOf } from "../run/folder.ts";
import { buildProfile, type ReadOptions } from "./build-profile.ts";

/**
 * Reads a recording. `path` is an output folder, meaning its latest run, or one run's folder, or a recording in one
 * file. If the latest run's program was killed, this also writes the trace and the lists that it would have written.
 */
export function readProfile(
  path: string = process.env.TICKFLAME_OUT || ".tickflame",
  options: ReadOptions = {},
): Profile {
  const runPath = locateRun(path);
  const profile = buildProfile(runPath, options);
  const outDir = outDirOf(runPath);
  if (outDir && !profile.running && needsFinishing(runPath) && latestRun(outDir) === runPath) {
    try {
      writeTopLevelFiles(runPath, () => (options.thread ? buildProfile(runPath) : profile));
    } catch (error) {
      profile.warnings.push(`could not write the trace and the candidate list of this run: ${messageOf(error)}`);
    }
  }
  return profile;
}
