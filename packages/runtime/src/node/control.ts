// What the threads of a process and their helper say to each other.
import type { RunManifest } from "@tickflame/run";

// Indexes into the process's shared Int32Array.
/** 0 while the helper starts, then `SERVING`, or `REFUSED` if it can't run. */
export const HELPER = 0;
export const SERVING = 1;
export const REFUSED = 2;
/** The helper sleeps on this. Adding to it wakes the helper. */
export const WAKE = 1;
/** How many messages have been sent to the helper. */
export const SENT = 2;
/** The helper's owner sets this to 1 as it ends. The helper saves every other thread, and sets it to 2. */
export const CLOSING = 3;
/** 1 once a failure to write has been reported. */
export const REPORTED = 4;
/** 1 while the helper has an inspector session with the main thread. */
export const CONNECTED = 5;
/** The helper opens no such session before this second of the process. */
export const HELD_UNTIL_SECOND = 6;
/** While a thread waits for workers to save their samples: 1 more than the id of the thread that they would die with. */
export const COLLECTING = 7;
/** 1 once a failure to write that may still pass has been reported. */
export const WARNED = 8;
/** The main thread sets this to 1 before `execve`. The helper saves the workers, sets it to 2, and then saves nothing. */
export const REPLACING = 9;
export const CONTROL_LENGTH = 10;

export const CHECKPOINT_US = 200_000;
/** `execve` has happened by then, if it is going to. */
export const REPLACING_US = 1_000_000;

/** What both writers of a thread's files go by. */
export interface FilesPlace {
  /** The path of the files, without the extension. */
  stem: string;
  journalBuffer: SharedArrayBuffer;
  requestShelf: SharedArrayBuffer;
  /** To put back, if the program deletes it. */
  manifest: Partial<RunManifest>;
  isMain: boolean;
}

export interface ServedThread {
  buffer: ArrayBufferLike;
  place: FilesPlace;
  /** Its own `threadId`, and those of the threads that it would die with. */
  lineage: number[];
}

export type HelperMessage = { join: ServedThread } | { endedThreadId: number; atUs: number };

export interface HelperData {
  control: Int32Array;
  channel: string;
  owner: ServedThread;
  /** The owner's `performance.timeOrigin`, where threads don't share one. */
  ownerOriginMs: number | undefined;
}

export function wake(control: Int32Array): void {
  Atomics.add(control, WAKE, 1);
  Atomics.notify(control, WAKE);
}
