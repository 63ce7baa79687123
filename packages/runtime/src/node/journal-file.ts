// One thread's journal, which the thread and the helper both write, under the thread's lock. What they know of it is in
// a buffer that they share, with the records that couldn't be written yet. So either can make up for a failed write.
import { closeSync, fstatSync, ftruncateSync, openSync, readSync, statSync, unlinkSync } from "node:fs";
import { encodeFiller, joinRecords, RECORD_HEADER_BYTES } from "@tickflame/profile/journal";
import { readOpenFile, writeAll } from "@tickflame/run";

/** Pages that aren't touched cost nothing. Events may fill half of it, since the rest can't be done without. */
const BACKLOG_BYTES = 2 ** 24;
const COPY_BYTES = 2 ** 20;

// Indexes into the shared numbers.
/** Where the file's last whole record ends. Writes go there, and so over whatever a failed one has left. */
const WRITTEN = 0;
const BACKLOG = 1;
/** How many files have been made under the journal's name. */
const GENERATION = 2;
const INODE = 3;
/** The main thread's descriptor, and the helper's. A worker's can be closed at any moment, so it isn't lent. */
const LENT = { main: 4, helper: 5 };
const CHECKPOINTS = 6;
const DROPPED_EVENTS = 7;
/** Two slots for snapshots, each a start and a size, and the one that has the newer. */
const SLOTS = 8;
const LAST_SLOT = 12;
const NUMBERS = 13;

export type Writer = "main" | "worker" | "helper";

/** One that could grow gets fresh pages from the system. Any other of this size is one that malloc may reuse, and clear. */
export function makeJournalBuffer(): SharedArrayBuffer {
  const bytes = 8 * NUMBERS + BACKLOG_BYTES;
  return new SharedArrayBuffer(bytes, { maxByteLength: bytes });
}

export class JournalFile {
  readonly #file: string;
  readonly #shared: Float64Array;
  readonly #backlog: Uint8Array;
  readonly #writer: Writer;
  #descriptor: number | undefined;
  #generation = 0;

  constructor(file: string, buffer: SharedArrayBuffer, writer: Writer) {
    this.#file = file;
    this.#shared = new Float64Array(buffer, 0, NUMBERS);
    this.#backlog = new Uint8Array(buffer, 8 * NUMBERS, BACKLOG_BYTES);
    this.#writer = writer;
  }

  /** With the backlog. */
  get length(): number {
    return this.#shared[WRITTEN] + this.#shared[BACKLOG];
  }

  get hasBacklog(): boolean {
    return this.#shared[BACKLOG] > 0;
  }

  get wasMade(): boolean {
    return this.#shared[GENERATION] > 0;
  }

  get droppedEvents(): boolean {
    return this.#shared[DROPPED_EVENTS] === 1;
  }

  countCheckpoint(): number {
    return ++this.#shared[CHECKPOINTS];
  }

  #adopt(descriptor: number): number {
    this.close();
    [this.#descriptor, this.#generation] = [descriptor, this.#shared[GENERATION]];
    if (this.#writer !== "worker") this.#shared[LENT[this.#writer]] = descriptor;
    return descriptor;
  }

  /** An open file can still be written when it can't be opened, as after `setuid`. */
  open(): number {
    if (this.#descriptor !== undefined && this.#generation === this.#shared[GENERATION]) return this.#descriptor;
    try {
      if (!this.wasMade) throw new Error(`${this.#file} could not be made`);
      return this.#adopt(openSync(this.#file, "r+"));
    } catch (error) {
      const lent = [this.#shared[LENT.main], this.#shared[LENT.helper]].find((each) => this.#isJournal(each));
      if (lent === undefined) throw error;
      return lent;
    }
  }

  #isJournal(descriptor: number): boolean {
    try {
      return descriptor > 0 && fstatSync(descriptor).ino === this.#shared[INODE];
    } catch {
      return false;
    }
  }

  /** False too if it can't be told. */
  isMissing(): boolean {
    try {
      return !this.wasMade || !statSync(this.#file, { throwIfNoEntry: false });
    } catch {
      return false;
    }
  }

  /** Makes the file, with all that the deleted one had. */
  make(): void {
    const old = this.wasMade ? this.open() : undefined;
    const fresh = openSync(this.#file, "w+");
    try {
      const chunk = new Uint8Array(Math.min(COPY_BYTES, this.#shared[WRITTEN]));
      for (let at = 0; old !== undefined && at < this.#shared[WRITTEN]; at += chunk.length) {
        writeAll(fresh, chunk.subarray(0, readSync(old, chunk, 0, chunk.length, at)), at);
      }
    } catch (error) {
      closeSync(fresh);
      unlinkSync(this.#file);
      throw error;
    }
    this.#shared[INODE] = fstatSync(fresh).ino;
    this.#shared[GENERATION]++;
    this.#adopt(fresh);
  }

  #write(bytes: Uint8Array): void {
    writeAll(this.open(), bytes, this.#shared[WRITTEN]);
    this.#shared[WRITTEN] += bytes.length;
  }

  /** Throws if it can't be written, and then nothing has changed. */
  append(record: Uint8Array): void {
    this.catchUp();
    this.#write(record);
  }

  catchUp(): void {
    if (!this.hasBacklog) return;
    this.#write(this.#backlog.subarray(0, this.#shared[BACKLOG]));
    this.#shared[BACKLOG] = 0;
  }

  /** Keeps a record for `catchUp`. Returns false if there is no room, and the journal is of no use without it. */
  keep(record: Uint8Array, isEvents: boolean): boolean {
    const end = this.#shared[BACKLOG] + record.length;
    if (end > (isEvents ? BACKLOG_BYTES / 2 : BACKLOG_BYTES)) {
      if (isEvents) this.#shared[DROPPED_EVENTS] = 1;
      return isEvents;
    }
    this.#backlog.set(record, this.#shared[BACKLOG]);
    this.#shared[BACKLOG] = end;
    return true;
  }

  /** Cuts off the part of a record that a failed write, or a thread that was terminated, has left. */
  trim(): void {
    const descriptor = this.open();
    if (fstatSync(descriptor).size > this.#shared[WRITTEN]) ftruncateSync(descriptor, this.#shared[WRITTEN]);
  }

  /**
   * For a snapshot that can't have a file of its own. Two slots take turns, so the journal doesn't grow with each, and
   * a kill during the write leaves the one before.
   */
  holdSnapshot(records: Uint8Array[]): void {
    const slot = 1 - this.#shared[LAST_SLOT];
    const at = SLOTS + 2 * slot;
    const bytes = records.reduce((sum, record) => sum + record.length, 0);
    const filled = (size: number): Uint8Array => joinRecords([...records, encodeFiller(size - bytes)]);
    if (bytes + RECORD_HEADER_BYTES <= this.#shared[at + 1]) {
      writeAll(this.open(), filled(this.#shared[at + 1]), this.#shared[at]);
    } else {
      this.append(filled(2 * bytes));
      this.#shared.set([this.#shared[WRITTEN] - 2 * bytes, 2 * bytes], at);
    }
    this.#shared[LAST_SLOT] = slot;
  }

  read(): Uint8Array[] {
    const written = this.wasMade ? [readOpenFile(this.open()).subarray(0, this.#shared[WRITTEN])] : [];
    return [...written, this.#backlog.subarray(0, this.#shared[BACKLOG])];
  }

  close(): void {
    if (this.#writer !== "worker") this.#shared[LENT[this.#writer]] = 0;
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
