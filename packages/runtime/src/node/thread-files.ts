// Writes one thread's journal and snapshot. The thread and the helper each have one of these, and share a lock.
// A write that fails is made up for at the next checkpoint, by either of them.
import path from "node:path";
import { messageOf } from "@tickflame/profile";
import { encodeFileHeader, joinRecords } from "@tickflame/profile/journal";
import { Ledger, type Loss, replaceFileAtOnce, restoreRun, say } from "@tickflame/run";
import { FAILED, LOCK, type Memory } from "../memory.ts";
import { copyFromShelf, versionOf } from "../requests/shelf.ts";
import { drainEvents, type Ending } from "../save/snapshot.ts";
import { type FilesPlace, REPORTED, WARNED } from "./control.ts";
import { JournalFile, type Writer } from "./journal-file.ts";
import { isSettled, takeSnapshot } from "./take-snapshot.ts";

/** A program that has emptied its build folder is about to make it again, and must not find ours in the way. */
const MISSING_GRACE_US = 300_000;
/** The program may be killed before it can say what was lost, so a failure that lasts this long is told. */
const LASTING_US = 3_000_000;
/** Between attempts at a thread's last checkpoint. */
const LAST_WAITS_MS = [10, 50, 200];
const PASSING = ["EMFILE", "ENFILE", "ENOSPC", "EDQUOT", "EBUSY", "EAGAIN", "EIO", "ENOENT", "EPERM"];

/** Whether it is worth starting a recording in spite of this. */
export const mayPass = (error: unknown): boolean => PASSING.includes((error as NodeJS.ErrnoException).code ?? "");

/** Says once for each process that the recording can't be written. */
export function reportFailure(control: Int32Array, error: unknown): void {
  if (Atomics.exchange(control, REPORTED, 1) === 0) {
    say(`cannot write the recording, so what a thread did since its last checkpoint is lost (${messageOf(error)})`);
  }
}

/** Returns the error, if there is one. A stack overflow is the program's, and its caller tries again. */
function attempt(work: () => void): unknown {
  try {
    return void work();
  } catch (error) {
    if (messageOf(error) === "Maximum call stack size exceeded") throw error;
    return error;
  }
}

export class ThreadFiles {
  readonly #place: FilesPlace;
  readonly #memory: Memory;
  readonly #control: Int32Array;
  readonly #journal: JournalFile;
  readonly #ledger: Ledger;
  readonly #losses: Loss[] = [];
  /** Why the last checkpoint isn't wholly in the run's folder. */
  #error: unknown;
  #failingSinceUs: number | undefined;
  #missingSinceUs: number | undefined;
  #shelfVersion = 0;

  constructor(place: FilesPlace, memory: Memory, control: Int32Array, writer: Writer) {
    this.#place = place;
    this.#memory = memory;
    this.#control = control;
    this.#journal = new JournalFile(`${place.stem}.journal`, place.journalBuffer, writer);
    this.#ledger = new Ledger(path.dirname(place.stem));
  }

  get failed(): boolean {
    return this.#memory.words[FAILED] === 1;
  }

  /** Whether a checkpoint is due although no probe has run. */
  get isBehind(): boolean {
    if (this.#shelfVersion !== versionOf(this.#place.requestShelf)) return true;
    return this.#error !== undefined || this.#journal.hasBacklog || this.#journal.isMissing();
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
      const error = this.failed ? undefined : attempt(work);
      if (error === undefined) return;
      words[FAILED] = 1;
      reportFailure(this.#control, error);
    } finally {
      words[LOCK] = 0;
    }
  }

  /** For the thread. Throws if there is no hope of a recording. */
  begin(): void {
    const error = attempt(() => this.#make());
    if (error !== undefined && !mayPass(error)) throw error;
    this.append(encodeFileHeader());
  }

  /** The files have to be open before the program deletes them or drops its rights. The other writer may have made them anew. */
  takeHold(): void {
    attempt(() => this.#journal.open());
    if (this.#place.isMain && !this.#journal.isMissing()) attempt(() => this.#ledger.open());
  }

  #make(): void {
    this.#journal.make();
    attempt(() => this.#ledger.add({ journal: `${path.basename(this.#place.stem)}.journal` }));
    if (!this.#place.isMain) this.#ledger.close();
  }

  /** Makes the run's folder and the journal again if they have gone. */
  #restore(nowUs: number, isUrgent: boolean): void {
    if (this.#journal.isMissing()) {
      this.#missingSinceUs ??= nowUs;
      if (!isUrgent && this.#journal.wasMade && nowUs - this.#missingSinceUs < MISSING_GRACE_US) return;
      restoreRun(path.dirname(this.#place.stem), this.#place.manifest);
      this.#make();
    }
    this.#missingSinceUs = undefined;
  }

  append(record: Uint8Array, isEvents: boolean = false): void {
    const error = attempt(() => this.#journal.append(record));
    if (error !== undefined && !this.#journal.keep(record, isEvents)) throw error;
  }

  /** A loss that can't be written now is tried again at the thread's own checkpoints. */
  noteLosses(...losses: Loss[]): void {
    this.#losses.push(...losses);
    while (this.#losses.length > 0 && !attempt(() => this.#ledger.add(this.#losses[0]))) this.#losses.shift();
  }

  drain(): void {
    drainEvents(this.#memory, (record) => this.append(record, true));
  }

  /** Returns the first error that leaves something unsaved. */
  #store(records: Uint8Array[], between?: () => void): unknown {
    const unwritten = attempt(() => this.#journal.catchUp());
    const refused = attempt(() =>
      replaceFileAtOnce(`${this.#place.stem}.snapshot`, (write) => {
        for (const record of [encodeFileHeader(), ...records]) {
          write(record);
          between?.();
        }
      }),
    );
    const unheld = refused && attempt(() => this.#journal.holdSnapshot(records));
    attempt(() => this.#journal.trim());
    const isGone = refused && this.#journal.isMissing();
    return unwritten ?? unheld ?? (isGone ? refused : undefined);
  }

  /** Returns the snapshot's records. Only the helper's routine checkpoints give `between`, for between the slow steps. */
  checkpoint(nowUs: () => number, ending: Ending, between?: () => void): Uint8Array[] {
    const startUs = nowUs();
    const restore = (): unknown => attempt(() => this.#restore(startUs, between === undefined));
    this.takeHold();
    const missing = restore();
    this.drain();
    const records = takeSnapshot(this.#memory, nowUs, {
      ...ending,
      complete: ending.complete || isSettled(this.#memory),
      journalBytes: this.#journal.length,
      sequence: this.#journal.countCheckpoint(),
      droppedEvents: this.#journal.droppedEvents,
    });
    this.#shelfVersion = versionOf(this.#place.requestShelf);
    if (this.#shelfVersion > 0) records.unshift(copyFromShelf(this.#place.requestShelf));
    between?.();
    // The events go first, so that no snapshot on disk is newer than its journal.
    this.drain();
    this.#error = missing ?? this.#store(records, between);
    for (const waitMs of ending.ended ? LAST_WAITS_MS : []) {
      if (this.#error === undefined) break;
      Atomics.wait(this.#memory.words, LOCK, 1, waitMs);
      this.#error = restore() ?? this.#store(records);
    }
    this.noteLosses();
    if (ending.ended && this.#error !== undefined) throw this.#error;
    this.#warnIfLasting(startUs);
    return records;
  }

  #warnIfLasting(nowUs: number): void {
    this.#failingSinceUs = this.#error === undefined ? undefined : (this.#failingSinceUs ?? nowUs);
    if (nowUs - (this.#failingSinceUs ?? nowUs) > LASTING_US && Atomics.exchange(this.#control, WARNED, 1) === 0) {
      say(`cannot write the recording for now, and will keep trying (${messageOf(this.#error)})`);
    }
  }

  /** The journal and a snapshot, as a recording in one file. */
  read(snapshot: Uint8Array[]): Uint8Array {
    return joinRecords([...this.#journal.read(), ...snapshot]);
  }

  close(): void {
    this.#journal.close();
    this.#ledger.close();
  }
}
