// What tells of a thread's time beside its probes. A new source is a file here, and a line in `TIME_SOURCES`.
import type { Memory } from "../memory.ts";

/** What a source gets from its thread. Times are microseconds on the thread's own clock. */
export interface SourceHost {
  memory: Memory;
  clock: { readonly paused: boolean };
  readUs(): number;
  /** Runs `work` under a frame of the recorder, by which a sample is known to be ours. */
  asOwnWork(work: () => void): void;
  recordCollection(kind: number, startUs: number, endUs: number): void;
  /** Adds a record to the journal. */
  append(type: number, json: string): void;
}

export interface TimeSource {
  /** Saves what it has gathered. A checkpoint follows. */
  collect(isLast: boolean): void;
  /** Called when a pause begins or ends. */
  notePaused?(): void;
}
