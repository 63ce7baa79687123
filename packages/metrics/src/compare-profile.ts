import type { Profile } from "@tickflame/profile";
import { type FileMetrics, type FunctionReference, isPolymorphic, type ProfileComparison, TOP_LEVEL } from "./model.ts";

const keyOf = ({ file, name }: { file: string; name: string }): string => `${file}\0${name}`;

/** Sets the analysis beside a recording. Functions are matched by file and name. */
export function compareProfile(
  files: FileMetrics[],
  profile: Profile,
  warn: (text: string) => void,
): ProfileComparison {
  const ran = new Map(profile.functions.map((fn) => [keyOf(fn), fn]));
  const idle = new Set(profile.idleFunctions.map(keyOf));
  const recordedFiles = new Set([...profile.functions, ...profile.idleFunctions].map(({ file }) => file));
  const comparison: ProfileComparison = { id: profile.id, hotSites: [], neverRan: [], notInstrumented: [], misses: [] };
  const matched = new Set<string>();
  for (const { file, functions } of files) {
    for (const { name, line, reachable, instrumentable, sites } of functions) {
      if (name === TOP_LEVEL) continue;
      const reference: FunctionReference = { file, name, line };
      const recorded = ran.get(keyOf(reference));
      if (!recorded) {
        // A recording says nothing about a function that wasn't instrumented. A file that never ran isn't in it at all.
        const wasWatched = idle.has(keyOf(reference)) || (profile.mode !== "narrowed" && !recordedFiles.has(file));
        if (reachable) comparison[instrumentable && wasWatched ? "neverRan" : "notInstrumented"].push(reference);
        continue;
      }
      const { calls, selfMs } = recorded;
      matched.add(keyOf(reference));
      if (!reachable) comparison.misses.push({ ...reference, calls });
      for (const site of sites) {
        if (isPolymorphic(site.metric)) comparison.hotSites.push({ ...site, file, function: name, calls, selfMs });
      }
    }
  }
  comparison.hotSites.sort((a, b) => b.calls - a.calls || (b.selfMs ?? 0) - (a.selfMs ?? 0));

  profile.warnings.forEach((text) => warn(text));
  const analysed = new Set(files.map(({ file }) => file));
  const gone = profile.functions.filter((fn) => analysed.has(fn.file) && !matched.has(keyOf(fn)));
  if (gone.length > 0) {
    const example = `${gone[0].file}|${gone[0].name}`;
    warn(
      `The source has changed since the recording: it no longer has ${gone.length} of the functions that ran, such as ${example}.`,
    );
  } else if (matched.size === 0) {
    const example = profile.functions.length > 0 ? ` Its files are named like ${profile.functions[0].file}.` : "";
    warn(`No function of this project ran in the recording ${profile.path}.${example} Check --profile and --root.`);
  }
  if (profile.mode === "narrowed")
    warn("The recording is a narrowed run, so it covers only its candidates. A survey covers all.");
  return comparison;
}
