// What is particular to a journal of the sample clock.
import { type NamesRecord, PATH_ROW, PATH_ROWS } from "../journal/format.ts";
import { type Journal, rowsOf } from "./read-journal.ts";

/** The interval that V8 aims for. */
export const SAMPLE_US = 1000;

export function isSampled({ settings }: NamesRecord): boolean {
  return settings.clock === "sample" && settings.mode !== "count";
}

/** A thread's first file sets its clock. */
export function usesSampleClock({ names }: Journal): boolean {
  return names.length > 0 && isSampled(names[0]);
}

/** The thread's ids of the functions that are twice on some call path. */
export function findRecursive(journal: Journal): Set<number> {
  const rows = rowsOf(journal, PATH_ROWS);
  const recursive = new Set<number>();
  for (let at = PATH_ROW; at + PATH_ROW <= rows.length; at += PATH_ROW) {
    const id = rows[at + 1];
    if (recursive.has(id)) continue;
    // A parent comes before its children, unless the file is damaged.
    for (let below = at, above = rows[at] * PATH_ROW; above < below; below = above, above = rows[above] * PATH_ROW) {
      if (rows[above + 1] === id) recursive.add(id);
    }
  }
  return recursive;
}
