// What is particular to a journal with samples.
import { PATH_ROWS } from "../journal/rows.ts";
import { isOnSampleClock } from "../model/names-table.ts";
import { type Journal, tableOf } from "./read-journal.ts";

/** The interval that V8 aims for. */
export const SAMPLE_US = 1000;

/** A thread's first file sets its clock. */
export function usesSampleClock({ names }: Journal): boolean {
  return names.length > 0 && isOnSampleClock(names[0].settings);
}

export function endOfSamplesUs({ samples }: Journal): number {
  const { startUs = -Infinity, runs = [] } = samples.at(-1) ?? {};
  return runs.reduce((us, value, index) => (index % 2 === 1 ? us + value : us), startUs);
}

/** The thread's ids of the functions that are twice on some call path, where format 1 has the samples as its tree. */
export function findRecursive(journal: Journal): Set<number> {
  const { width, at } = PATH_ROWS;
  const rows = tableOf(journal, PATH_ROWS);
  const children = Array.from({ length: rows.length / width }, (): number[] => []);
  for (let node = 1; node < children.length; node++) children[rows[node * width + at.parentNode]].push(node);
  const [recursive, onPath] = [new Set<number>(), new Set<number>()];
  // A negative node stands for leaving it.
  for (const pending = children[0] ?? []; pending.length > 0;) {
    const node = pending.pop()!;
    const id = rows[Math.abs(node) * width + at.functionId];
    if (node < 0) onPath.delete(id);
    else if (onPath.has(id)) recursive.add(id);
    else if (onPath.add(id)) pending.push(-node);
    for (const child of children[node] ?? []) pending.push(child);
  }
  return recursive;
}
