// One thread's part in a run: its files, its helper, and the end of the run. This runs in a realm of its own.
import path from "node:path";
import { threadId } from "node:worker_threads";
import { encodeFileHeader, encodeText } from "@tickflame/profile/journal";
import * as format from "@tickflame/profile/journal";
import {
  describeFinished,
  findRoot,
  finishRun,
  givenOutDir,
  isLeftToOwner,
  isOn,
  joinRun,
  makeRunId,
  readVariable,
  runStartedBy,
  say,
  setVariables,
  storeOwnExit,
} from "@tickflame/run";
import * as at from "../memory.ts";
import type { CopySize } from "../record/copies.ts";
import type { Sink } from "../record/runtime.ts";
import { declarations } from "../save/declarations.ts";
import { callsOf } from "../save/snapshot.ts";
import { watchCollections } from "./collections.ts";
import { CHECKPOINT_US, wake } from "./control.ts";
import { afterExitListeners, beforeSelfKill } from "./exit-hook.ts";
import { HelperLink } from "./helper-link.ts";
import { describeThread } from "./identity.ts";
import type { Realm } from "./realm.ts";
import { makeSampling, type Replayer, type Sampling } from "./sampling.ts";
import { reportFailure, ThreadFiles } from "./thread-files.ts";
import { watchCopies } from "./watch-copies.ts";
import { settle } from "./take-snapshot.ts";

/** What the session gets from the program's realm. */
export interface Recorder extends Replayer {
  buffer: ArrayBufferLike;
  observeExactly(): number;
  untimed<T>(work: () => T): T;
  recordCopy(kind: number, startUs: number, endUs: number, cpuUs: number, size: CopySize): void;
  recordCollection(kind: number, startUs: number, endUs: number): void;
}

export interface Session extends Sink {
  sampling: Sampling;
  drain(): void;
  canTick(): boolean;
  wakeHelper(): void;
  pulse(): void;
  saveClass(id: number, name: string, source: string): void;
  settle(): void;
  /** Returns false if the thread never started to record. */
  finish(): boolean;
  readRecording(): Uint8Array;
  watchCopies(): void;
}

const LOCK_PATIENCE_MS = 5000;

export function openSession(recorder: Recorder, realm: Realm, helperSource: string): Session {
  const memory = at.viewMemory(recorder.buffer);
  const helper = new HelperLink();
  const sampling = makeSampling(recorder, memory);
  let files: ThreadFiles | undefined;
  let runPath = "";
  let started = false;
  let takeCollections: (() => void) | undefined;
  let checkpointUs = 0;
  let finishedAt: string | undefined;

  function write(work: (files: ThreadFiles) => void): void {
    const open = files;
    open?.locked(LOCK_PATIENCE_MS, () => work(open));
  }

  function append(type: number, json: string): void {
    write((open) => open.append(encodeText(type, json)));
  }

  function checkpoint(ending: { complete: boolean; ended: boolean }): void {
    sampling.collect(ending.ended);
    takeCollections?.();
    checkpointUs = recorder.readUs();
    write((open) => {
      if (ending.ended) memory.words[at.ENDED] = 1;
      open.checkpoint(() => memory.floats[at.NOW], ending);
    });
  }

  function flush(): void {
    checkpoint({ complete: false, ended: false });
  }

  /** Joins the run that the environment names, or starts one and names it there for this process's children. */
  function enterRun(): string {
    if (helper.inheritedRunPath) return helper.inheritedRunPath;
    const outDir = path.resolve(realm.startFolder, givenOutDir());
    // A child that was given an `env` of its own looks for its parent's run. Sibling workers that find no run work
    // out the same id, from their process.
    const id =
      readVariable("run") ?? runStartedBy(outDir, process.ppid) ?? makeRunId(realm.wallOriginMs, String(process.pid));
    const command = ["node", ...Array.from(process.execArgv), ...Array.from(process.argv).slice(1)];
    const run = joinRun(outDir, id, { command, root: findRoot(undefined, realm.startFolder) });
    setVariables({ out: outDir, run: run.id });
    return run.path;
  }

  /** Only a probe changes this. */
  const progress = (): string => `${memory.floats[at.NOW]} ${callsOf(memory)}`;

  function finish(exitCode: number = Number(process.exitCode ?? 0)): void {
    // Before the check below, because a later `exit` listener may change the status and call no probe.
    if (threadId === 0) storeOwnExit(runPath, { exitCode, signal: null });
    if (finishedAt === progress()) return;
    const quiet = finishedAt !== undefined || isOn("quiet");
    try {
      recorder.untimed(() => {
        checkpoint({ complete: true, ended: true });
        helper.close();
        if (files?.failed || helper.inheritedRunPath || isLeftToOwner(runPath)) return;
        const finished = finishRun(runPath);
        if (finished && !quiet) describeFinished(finished, realm.startFolder).forEach(say);
      });
    } catch (error) {
      reportFailure(helper.control, error);
    }
    finishedAt = progress();
  }

  function start(): void {
    if (started) return;
    started = true;
    try {
      runPath = enterRun();
      const stem = path.join(runPath, `${process.pid}-${threadId}-${Math.random().toString(36).slice(2, 8)}`);
      files = new ThreadFiles(stem, memory, helper.control);
      write((open) => open.append(encodeFileHeader()));
      append(format.THREAD, JSON.stringify(describeThread(realm, memory.floats[at.STARTED], recorder.readUs)));
      if (files.failed) return;
      helper.connect(recorder.buffer, stem, runPath, helperSource, recorder.readUs);
      afterExitListeners(finish, (worker) => worker === helper.worker);
      beforeSelfKill((fatalSignal) => {
        recorder.untimed(flush);
        if (fatalSignal) storeOwnExit(runPath, { exitCode: null, signal: fatalSignal });
      });
      takeCollections = watchCollections(recorder);
    } catch (error) {
      reportFailure(helper.control, error);
    }
  }

  return {
    start,
    sampling,
    ...declarations(append),
    settle: () => settle(memory),
    finish() {
      if (files) finish();
      return files !== undefined;
    },
    readRecording() {
      checkpoint({ complete: memory.words[at.DEPTH] === 0, ended: false });
      let bytes: Uint8Array = new Uint8Array(0);
      write((open) => (bytes = open.read()));
      return bytes;
    },
    flush,
    warn: say,
    drain() {
      write((open) => open.drain());
      // If nothing can be written, the events are dropped.
      if (!files || files.failed) memory.words[at.RING_READ] = memory.words[at.RING_WRITE];
    },
    canTick: () => helper.serving,
    wakeHelper: () => wake(helper.control),
    pulse() {
      if (helper.serving || memory.floats[at.NOW] - Math.max(checkpointUs, memory.floats[at.STARTED]) < CHECKPOINT_US)
        return;
      recorder.untimed(flush);
    },
    watchCopies: () => watchCopies(recorder, realm.programGlobal, start),
  };
}
