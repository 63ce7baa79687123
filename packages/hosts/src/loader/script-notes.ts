// Tells the sampler how the text that runs differs from each file of the project.
import { findMapComment } from "@tickflame/profile/map-comment";
import type { loadNotes1 } from "@tickflame/runtime";
import type { Rewritten } from "./load-cache.ts";

export type LoadNotes = NonNullable<ReturnType<typeof loadNotes1>>;

const IN_DEPENDENCY = /[\\/]node_modules[\\/]/;

export function scriptNoter(
  notesNow: () => Pick<LoadNotes, "noteScript"> | undefined,
): (filename: string, source: string, result: Rewritten) => void {
  const madeLengths = new Map<string, number>();
  return (filename, source, { code, shifts, hasOwnMap, instrumented }) => {
    const notes = notesNow();
    // A file may pass again, as the text that we made of it.
    if (!notes || IN_DEPENDENCY.test(filename) || madeLengths.get(filename) === source.length) return;
    if (code !== undefined) madeLengths.set(filename, code.length);
    const given = findMapComment(source);
    const mapUrl = (code === undefined ? given : findMapComment(code))?.url;
    notes.noteScript(filename, {
      length: source.length,
      hadMap: given !== undefined,
      mapUrl,
      shifts: hasOwnMap ? undefined : shifts,
      isInstrumented: instrumented,
    });
  };
}
