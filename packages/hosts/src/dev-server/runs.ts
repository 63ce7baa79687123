// Writes what pages send as ordinary runs: one for each page load, with its frames and workers.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { messageOf } from "@tickflame/profile";
import { encodeFileHeader } from "@tickflame/profile/journal";
import * as format from "@tickflame/profile/journal";
import {
  finishRun,
  isOn,
  joinRun,
  latestRun,
  needsFinishing,
  readVariable,
  replaceFile,
  startRun,
} from "@tickflame/run";
import { printNote } from "../plugin-options.ts";

const MOST_JOURNAL_BYTES = 256 * 2 ** 20;
const MOST_THREADS = 1000;
/** Each test file has a frame of its own, in each round of a watch. */
const MOST_THREADS_OF_TESTS = 100_000;
const LEAST_FINISH_DELAY_MS = 100;
/** Writing a long trace holds the server up, so that gets a tenth of its time at most. */
const FINISH_DELAY_FACTOR = 9;

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface Delivery {
  thread: string;
  /** The index in the thread's journal of the body's first record. */
  from: number;
  /** Counts the thread's requests, which may overtake each other. */
  sequence: number;
  /** Records of the journal, and then perhaps those of a snapshot. */
  body: Buffer;
}

interface SavedThread {
  stem: string;
  records: number;
  bytes: number;
  sequence: number;
}

const typeOf = (record: Buffer | undefined): number | undefined => record?.readUInt32LE(0);

function splitRecords(body: Buffer): { journal: Buffer[]; snapshot: Buffer[] } {
  const records: Buffer[] = [];
  for (let start = 0, end; start < body.length; start = end) {
    end = start + format.RECORD_HEADER_BYTES;
    if (end <= body.length) end += Math.ceil(body.readUInt32LE(start + 4) / 8) * 8;
    if (end > body.length || body.readUInt32LE(start) === 0) throw new Refusal(400, "The body is not a recording.");
    records.push(body.subarray(start, end));
  }
  const journal = records.filter((record) => typeOf(record)! < format.FIRST_SNAPSHOT_RECORD);
  return { journal, snapshot: records.filter((record) => typeOf(record)! >= format.FIRST_SNAPSHOT_RECORD) };
}

export class DevRuns {
  readonly outDir: string;
  readonly #root: () => string;
  readonly #threads = new Map<string, SavedThread>();
  readonly #isInTestRun: boolean;
  #current: { path: string; threads: number } | undefined;
  readonly #told = new Set<string>();
  #lastPath: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #finishMs = 0;

  constructor(outDir: string, root: () => string, host?: "test runner") {
    this.outDir = outDir;
    this.#root = root;
    this.#isInTestRun = host !== undefined;
  }

  /** Under `tickflame run` or a test runner there is one run, which they finish. */
  get #givenRun(): string | undefined {
    return this.#isInTestRun || isOn("wrapped") ? readVariable("run") : undefined;
  }

  /** The next thread to appear starts a run. Those that are known stay in theirs. */
  startAnother(): void {
    this.#current = undefined;
  }

  #addThread(key: string): SavedThread {
    if (!this.#current || !fs.existsSync(this.#current.path)) {
      const description = { command: ["vite"], root: this.#root() };
      const id = this.#givenRun;
      this.#lastPath = (id ? joinRun(this.outDir, id, description) : startRun(this.outDir, description)).path;
      this.#current = { path: this.#lastPath, threads: 0 };
      const folder = path.relative(".", this.outDir) || ".";
      if (!isOn("quiet") && !this.#isInTestRun) printNote(`Pages are recorded in ${folder}. See: tickflame report`);
    }
    const most = this.#isInTestRun ? MOST_THREADS_OF_TESTS : MOST_THREADS;
    if (++this.#current.threads > most) throw new Refusal(429, `A run holds ${most} threads at most.`);
    const thread = {
      stem: path.join(this.#current.path, `browser-${randomUUID()}`),
      records: 0,
      bytes: 0,
      sequence: 0,
    };
    fs.writeFileSync(`${thread.stem}.journal`, encodeFileHeader());
    this.#threads.set(key, thread);
    return thread;
  }

  save({ thread: key, from, sequence, body }: Delivery): void {
    const { journal, snapshot } = splitRecords(body);
    const known = this.#threads.get(key);
    const follows = known ? from <= known.records : from === 0 && typeOf(journal[0]) === format.THREAD;
    if (!follows) throw new Refusal(400, "The start of this recording is missing.");
    if (known && !fs.existsSync(`${known.stem}.journal`))
      throw new Refusal(410, "Its run was deleted. Reload the page.");
    const thread = known ?? this.#addThread(key);
    const fresh = journal.slice(thread.records - from);
    const added = Buffer.concat(fresh);
    if (thread.bytes + added.length > MOST_JOURNAL_BYTES) {
      throw new Refusal(413, `A thread's journal may hold ${MOST_JOURNAL_BYTES / 2 ** 20} MB at most.`);
    }
    fs.appendFileSync(`${thread.stem}.journal`, added);
    thread.records += fresh.length;
    thread.bytes += added.length;
    if (sequence > thread.sequence && typeOf(snapshot.at(-1)) === format.SUMMARY) {
      thread.sequence = sequence;
      replaceFile(`${thread.stem}.snapshot`, (write) => [encodeFileHeader(), ...snapshot].forEach(write));
    }
    const delayMs = Math.max(LEAST_FINISH_DELAY_MS, FINISH_DELAY_FACTOR * this.#finishMs);
    this.#timer ??= setTimeout(() => this.finish(), delayMs).unref();
  }

  /** Brings the trace and the candidate list up to date with the latest page. */
  finish(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const runPath = this.#lastPath;
    if (!runPath || this.#givenRun || !fs.existsSync(runPath)) return;
    const startMs = performance.now();
    try {
      // Every reload is a run, so a list that is being edited stays where it is.
      const isDue = latestRun(this.outDir) === runPath && needsFinishing(runPath);
      for (const text of (isDue && finishRun(runPath, "keep")?.notes) || []) {
        if (!this.#told.has(text)) printNote(text);
        this.#told.add(text);
      }
    } catch (error) {
      printNote(`cannot finish the run in ${runPath}: ${messageOf(error)}`);
    }
    this.#finishMs = performance.now() - startMs;
  }
}
