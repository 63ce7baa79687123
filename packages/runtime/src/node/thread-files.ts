// Writes one thread's journal and snapshot. The thread and the helper each have one of these, and share a lock.
import { closeSync, openSync, statSync } from "node:fs";
import { messageOf } from "@tickflame/profile";
import { encodeFileHeader, FILE_HEADER_BYTES, joinRecords } from "@tickflame/profile/journal";
import { readBytes, replaceFile, say, writeAll } from "@tickflame/run";
import { FAILED, LOCK, type Memory } from "../memory.ts";
import { drainEvents, type Ending } from "../save/snapshot.ts";
import { REPORTED } from "./control.ts";
import { isSettled, takeSnapshot } from "./take-snapshot.ts";

/** Says once for each process that the recording can't be written. */
export function reportFailure(control: Int32Array, error: unknown): void {
  if (Atomics.exchange(control, REPORTED, 1) === 0) {
    say(`cannot write the recording, so the program runs on without it (${messageOf(error)})`);
  }
}

export class ThreadFiles {
  readonly #stem: string;
  readonly #memory: Memory;
  readonly #control: Int32Array;
  #journal: number | undefined;

  constructor(stem: string, memory: Memory, control: Int32Array) {
    this.#stem = stem;
    this.#memory = memory;
    this.#control = control;
  }

  get failed(): boolean {
    return this.#memory.words[FAILED] === 1;
  }

  /** Runs `work` with the lock, which it takes by force after `patienceMs`. With no patience it may not run at all. */
  locked(patienceMs: number | undefined, work: () => void): void {
    const { words } = this.#memory;
    for (let waitedMs = 0; Atomics.compareExchange(words, LOCK, 0, 1) !== 0; waitedMs++) {
      if (patienceMs === undefined) return;
      if (waitedMs >= patienceMs) break;
      Atomics.wait(words, LOCK, 1, 1);
    }
    try {
      if (!this.failed) work();
    } catch (error) {
      // A stack overflow is the program's, and passes. The write is tried again later.
      if (messageOf(error) === "Maximum call stack size exceeded") throw error;
      words[FAILED] = 1;
      reportFailure(this.#control, error);
    } finally {
      words[LOCK] = 0;
    }
  }

  append(record: Uint8Array): void {
    this.#journal ??= openSync(`${this.#stem}.journal`, "a");
    writeAll(this.#journal, record);
  }

  drain(): void {
    drainEvents(this.#memory, (record) => this.append(record));
  }

  /** Returns the size of the snapshot. `between` is called between the slow steps. */
  checkpoint(nowUs: () => number, ending: Ending, between?: () => void): number {
    this.drain();
    const journalBytes = statSync(`${this.#stem}.journal`).size;
    const complete = ending.complete || isSettled(this.#memory);
    const records = [encodeFileHeader(), ...takeSnapshot(this.#memory, nowUs, { ...ending, complete, journalBytes })];
    between?.();
    // The events go first, so that no snapshot on disk is newer than its journal.
    this.drain();
    replaceFile(`${this.#stem}.snapshot`, (write) => {
      for (const record of records) {
        write(record);
        between?.();
      }
    });
    return records.reduce((bytes, record) => bytes + record.length, 0);
  }

  /** The journal and the last snapshot, as a recording in one file. */
  read(): Uint8Array {
    const snapshot = readBytes(`${this.#stem}.snapshot`).subarray(FILE_HEADER_BYTES);
    return joinRecords([readBytes(`${this.#stem}.journal`), snapshot]);
  }

  close(): void {
    if (this.#journal !== undefined) closeSync(this.#journal);
    this.#journal = undefined;
  }
}
