// One thread's part in a run: its files, its helper, and the end of the run. This runs in a realm of its own.
import path from "node:path";
import { threadId } from "node:worker_threads";
import { encodeFileHeader, encodeText } from "@tickflame/profile/journal";
import * as format from "@tickflame/profile/journal";
import {
  findRoot,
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
import { CHECKPOINT_US, wake } from "./control.ts";
import { afterExitListeners, beforeSelfKill, beforeTerminate } from "./exit-hook.ts";
import type * as Finisher from "./finisher.ts";
import { HelperLink } from "./helper-link.ts";
import { describeThread } from "./identity.ts";
import type { Realm } from "./realm.ts";
import { reportFailure, ThreadFiles } from "./thread-files.ts";
import { watchCopies } from "./watch-copies.ts";
import { settle } from "./take-snapshot.ts";
import { Sampler, type SourceHost, TIME_SOURCES, type TimeSource } from "../sources/index.ts";
import { isOnSampleClock, messageOf, type RecordingSettings } from "@tickflame/profile/model";
import type { Sources } from "../api.ts";

/** What the session gets from the program's realm. */
export interface Recorder extends Omit<SourceHost, "memory" | "append"> {
  buffer: ArrayBufferLike;
  observeExactly(): number;
  untimed<T>(work: () => T): T;
  recordCopy(kind: number, startUs: number, endUs: number, cpuUs: number, size: CopySize): void;
}

export interface Session extends Sink {
  /** Undefined unless it has started. */
  readonly sampler: Sampler | undefined;
  /** Only the first call tries. */
  startSampler(settings: RecordingSettings, ownFolder?: string): void;
  interrupt(): void;
  notePaused(): void;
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
/** A signal to oneself has arrived by then, and the process may live on. */
const SELF_KILL_US = 200_000;

export function openSession(recorder: Recorder, realm: Realm, code: Sources): Session {
  const memory = at.viewMemory(recorder.buffer);
  const helper = new HelperLink();
  const host: SourceHost = { ...recorder, memory, append };
  const sources: TimeSource[] = [];
  let sampler: Sampler | undefined;
  let finisher: typeof Finisher | undefined;
  let triedSampler = false;
  let isWriting = false;
  let isNameless = false;
  let files: ThreadFiles | undefined;
  let runPath = "";
  let started = false;
  let checkpointUs = 0;
  let finishedAt: string | undefined;

  function write(work: (files: ThreadFiles) => void): void {
    const open = files;
    isWriting = true;
    try {
      open?.locked(LOCK_PATIENCE_MS, () => work(open));
    } finally {
      isWriting = false;
    }
  }

  /** A worker learns the name of its script only after its preloads, and then describes itself again. */
  function introduceThread(): void {
    isNameless = threadId !== 0 && process.argv[1] === undefined;
    append(format.THREAD, JSON.stringify(describeThread(realm, memory.floats[at.STARTED], recorder.readUs)));
  }

  function append(type: number, json: string): void {
    if (isNameless && process.argv[1] !== undefined) introduceThread();
    write((open) => open.append(encodeText(type, json)));
  }

  function checkpoint(ending: { complete: boolean; ended: boolean }): void {
    for (const source of sources) source.collect(ending.ended);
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
        finisher ??= realm.evaluate<typeof Finisher>(code.finisher);
        finisher.finishAndTell(runPath, realm.startFolder, quiet);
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
      introduceThread();
      if (files.failed) return;
      helper.connect(recorder.buffer, stem, runPath, code.helper, recorder.readUs);
      afterExitListeners(finish, (worker) => worker === helper.worker);
      beforeSelfKill((fatalSignal) => {
        recorder.untimed(flush);
        helper.holdOff(recorder.readUs() + SELF_KILL_US);
        if (fatalSignal) storeOwnExit(runPath, { exitCode: null, signal: fatalSignal });
      });
      sources.push(...TIME_SOURCES.map((open) => open(host)));
    } catch (error) {
      reportFailure(helper.control, error);
    }
  }

  function startSampler(settings: RecordingSettings, ownFolder?: string): void {
    if (triedSampler || !files || files.failed) return;
    triedSampler = true;
    try {
      const root = findRoot(undefined, realm.startFolder);
      sources.push((sampler = new Sampler(host, { settings, root, ownFolder, originUs: realm.originUs })));
      beforeTerminate((id) => recorder.untimed(() => helper.collectFromWorkers(id)));
    } catch (error) {
      const rest = isOnSampleClock(settings) ? "calls are only counted" : "the probes record alone";
      say(`warning: the sampler needs Node's inspector, so ${rest} (${messageOf(error)})`);
    }
  }

  return {
    start,
    get sampler() {
      return sampler;
    },
    startSampler,
    interrupt() {
      if (!isWriting) sampler?.interrupt();
    },
    notePaused: () => sources.forEach((source) => source.notePaused?.()),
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
