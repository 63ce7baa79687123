import * as at from "../memory.ts";

/** All the time up to `nowUs` that the recorder leaves out of its totals: pauses, and our own work. */
export function leftOutUs({ floats, words }: at.Memory, nowUs: number): number {
  return (words[at.UNTIMED] === 1 ? nowUs : floats[at.NOW]) - floats[at.RUN] + floats[at.STOLEN];
}
