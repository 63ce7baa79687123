// One thread's part in a run: its files, its helper, and the end of the run. This runs in a realm of its own.
import { subscribe } from "node:diagnostics_channel";
import path from "node:path";
import { threadId } from "node:worker_threads";
import { encodeText } from "@tickflame/profile/journal";
import * as format from "@tickflame/profile/journal";
import {
  findRoot,
  givenOutDir,
  isLeftToOwner,
  isOn,
  joinRun,
  type Loss,
  makeManifest,
  makeRunId,
  placeRun,
  readManifest,
  readVariable,
  type RunManifest,
  runStartedBy,
  say,
  setVariables,
  storeOwnExit,
} from "@tickflame/run";
import * as at from "../memory.ts";
import type { CopyFacts, CopySize } from "../record/copies.ts";
import type { CallWatcher } from "../record/call-watcher.ts";
import type { Sink } from "../record/runtime.ts";
import { Follower } from "../requests/follower.ts";
import { makeShelf, putOnShelf } from "../requests/shelf.ts";
import { declarations } from "../save/declarations.ts";
import { callsOf } from "../save/snapshot.ts";
import { CHECKPOINT_US, REPLACING_US, REPORTED, wake } from "./control.ts";
import { afterExitListeners, beforeSelfKill, beforeTerminate } from "./exit-hook.ts";
import type * as Finisher from "./finisher.ts";
import { whyNoRoomFor } from "./headroom.ts";
import { HelperLink } from "./helper-link.ts";
import { describeThread } from "./identity.ts";
import { makeJournalBuffer } from "./journal-file.ts";
import { isDenoWebWorker, otherRuntime, watchOtherEndings } from "./other-runtimes.ts";
import type { Realm } from "./realm.ts";
import { mayPass, reportFailure, ThreadFiles } from "./thread-files.ts";
import { watchCopies } from "./watch-copies.ts";
import { settle } from "./take-snapshot.ts";
import {
  copySiteNamer,
  leftOutUs,
  Sampler,
  type SourceHost,
  TIME_SOURCES,
  type TimeSource,
  readBusyUs,
} from "../sources/index.ts";
import { isOnSampleClock, messageOf, type RecordingSettings } from "@tickflame/profile/model";
import type { Sources } from "../api.ts";

/** What the session gets from the program's realm. */
export interface Recorder extends Omit<SourceHost, "memory" | "append"> {
  buffer: ArrayBufferLike;
  observeExactly(): number;
  peekUs(): number;
  untimed<T>(work: () => T): T;
  recordCopy(copy: CopyFacts, size: CopySize): void;
  watchCalls(watcher: CallWatcher): void;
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
  readBusyUs(): number;
  wakeHelper(): void;
  pulse(): void;
  saveClass(id: number, name: string, source: string): void;
  settle(): void;
  /** Returns false if the thread has no recording to note it in. */
  noteLoss(loss: Loss): boolean;
  /** Returns false if the thread never started to record. */
  finish(): boolean;
  readRecording(): Uint8Array;
  watchCopies(): void;
  /** Only the first call does anything. */
  followRequests(): Follower;
}

const LOCK_PATIENCE_MS = 5000;
/** A signal to oneself has arrived by then, and the process may live on. */
const SELF_KILL_US = 200_000;

const LOST_WORKER: Loss = {
  problem: "A worker could not write its recording, so what it ran is missing.",
  advice:
    "The program's stderr has the cause. A worker that starts after process.setuid needs a folder that it may write to.",
};

export function openSession(recorder: Recorder, realm: Realm, code: Sources): Session {
  const memory = at.viewMemory(recorder.buffer);
  const helper = new HelperLink();
  const isWebWorker = isDenoWebWorker(realm.programGlobal);
  const host: SourceHost = { ...recorder, memory, append };
  const sources: TimeSource[] = [];
  let sampler: Sampler | undefined;
  let follower: Follower | undefined;
  const requestShelf = makeShelf();
  let finisher: typeof Finisher | undefined;
  let triedSampler = false;
  /** On the sample clock only async calls are on the recorder's stack. */
  let isSampled = false;
  let isWriting = false;
  let isNameless = false;
  let files: ThreadFiles | undefined;
  let runPath = "";
  let started = false;
  let checkpointUs = 0;
  let finishedAt: string | undefined;

  function write(work: (files: ThreadFiles) => void, mayWait: boolean = true): void {
    const open = files;
    isWriting = true;
    try {
      open?.locked(mayWait ? LOCK_PATIENCE_MS : undefined, () => work(open));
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

  /** Returns the snapshot's records. */
  function checkpoint(ending: { complete: boolean; ended: boolean }, isForGood: boolean = ending.ended): Uint8Array[] {
    for (const source of sources) source.collect(ending.ended);
    checkpointUs = recorder.readUs();
    let records: Uint8Array[] = [];
    write((open) => {
      if (isForGood) memory.words[at.ENDED] = 1;
      records = open.checkpoint(() => memory.floats[at.NOW], ending);
    });
    return records;
  }

  /** A worker that can't write has no way to say so in the run, so the main thread does. */
  function noteLostWorkers(): void {
    if (threadId === 0 && helper.control[REPORTED] === 1) write((open) => open.noteLosses(LOST_WORKER));
  }

  /** No code runs after `execve`. The sampler has to stop first, or its next signal would kill the new program. */
  function saveBeforeReplacing(): void {
    helper.saveBeforeReplacing(recorder.readUs() + REPLACING_US);
    checkpoint({ complete: true, ended: true }, false);
    noteLostWorkers();
    if (sampler)
      void Promise.resolve().then(() => say("warning: the sampler stopped for a process.execve that failed"));
  }

  function flush(): void {
    checkpoint({ complete: false, ended: false });
  }

  /** Joins the run that the environment names, or starts one and names it there for this process's children. */
  function enterRun(): [runPath: string, manifest: Partial<RunManifest>] {
    if (helper.inheritedRunPath) return [helper.inheritedRunPath, readManifest(helper.inheritedRunPath)];
    const outDir = path.resolve(realm.startFolder, givenOutDir());
    // A child that was given an `env` of its own looks for its parent's run. Sibling workers that find no run work
    // out the same id, from their process.
    const id =
      readVariable("run") ?? runStartedBy(outDir, process.ppid) ?? makeRunId(realm.wallOriginMs, String(process.pid));
    const program = otherRuntime === "Deno" ? ["deno", "run"] : [otherRuntime ? "bun" : "node"];
    const command = [...program, ...Array.from(process.execArgv), ...Array.from(process.argv).slice(1)];
    const description = { command, root: findRoot(undefined, realm.startFolder) };
    try {
      joinRun(outDir, id, description);
    } catch (error) {
      // Each checkpoint tries again.
      if (!mayPass(error)) throw error;
    }
    const run = placeRun(outDir, id);
    setVariables({ out: outDir, run: run.id });
    const stored = readManifest(run.path);
    return [run.path, stored.format ? stored : makeManifest(description)];
  }

  /** Only a probe changes this. */
  const progress = (): string => `${memory.floats[at.NOW]} ${callsOf(memory)}`;

  function finish(exitCode: number = Number(process.exitCode ?? 0)): void {
    const storeExit = (): void =>
      void (threadId === 0 && !isWebWorker && storeOwnExit(runPath, { exitCode, signal: null }));
    // A later `exit` listener may change the status and call no probe.
    if (finishedAt === progress()) return storeExit();
    const quiet = finishedAt !== undefined || isOn("quiet");
    try {
      recorder.observeExactly();
      recorder.untimed(() => {
        checkpoint({ complete: true, ended: true });
        helper.close();
        noteLostWorkers();
        storeExit();
        if (files?.failed || helper.inheritedRunPath || isWebWorker || isLeftToOwner(runPath)) return;
        finisher ??= realm.evaluate<typeof Finisher>(code.finisher);
        finisher.finishAndTell(runPath, realm.startFolder, quiet);
      });
    } catch (error) {
      if (finishedAt === undefined)
        say(`cannot write the trace and the list (${messageOf(error)}). Run: tickflame report`);
    }
    finishedAt = progress();
  }

  function start(): void {
    if (started) return;
    started = true;
    try {
      let manifest: Partial<RunManifest>;
      [runPath, manifest] = enterRun();
      const stem = path.join(runPath, `${process.pid}-${threadId}-${Math.random().toString(36).slice(2, 8)}`);
      const place = { stem, manifest, journalBuffer: makeJournalBuffer(), requestShelf, isMain: threadId === 0 };
      files = new ThreadFiles(place, memory, helper.control, place.isMain ? "main" : "worker");
      write((open) => open.begin());
      introduceThread();
      if (files.failed) return;
      helper.connect(recorder.buffer, place, runPath, code.helper, recorder.readUs);
      afterExitListeners(watchOtherEndings(finish, realm.programGlobal), (worker) => worker === helper.worker);
      beforeSelfKill((fatalSignal) => {
        recorder.untimed(flush);
        helper.holdOff(recorder.readUs() + SELF_KILL_US);
        if (fatalSignal) storeOwnExit(runPath, { exitCode: null, signal: fatalSignal });
      });
      // Node publishes this once it has checked the arguments.
      subscribe("process.execve", () => recorder.untimed(saveBeforeReplacing));
      if (otherRuntime) return;
      beforeTerminate((id) => recorder.untimed(() => helper.noteTerminating(id, recorder.readUs)));
      sources.push(...TIME_SOURCES.map((open) => open(host)));
    } catch (error) {
      reportFailure(helper.control, error);
    }
  }

  function startSampler(settings: RecordingSettings, ownFolder?: string): void {
    isSampled ||= isOnSampleClock(settings);
    if (triedSampler || !files || files.failed) return;
    triedSampler = true;
    const rest = isOnSampleClock(settings) ? "calls are only counted" : "the probes record alone";
    const shortage = otherRuntime ? `it needs Node, and this is ${otherRuntime}` : whyNoRoomFor("sampler");
    if (shortage) return say(`warning: the sampler is off, so ${rest} (${shortage})`);
    try {
      const root = findRoot(undefined, realm.startFolder);
      sources.push((sampler = new Sampler(host, { settings, root, ownFolder, originUs: realm.originUs })));
    } catch (error) {
      say(`warning: the sampler needs Node's inspector, so ${rest} (${messageOf(error)})`);
    }
  }

  function followRequests(): Follower {
    if (follower) return follower;
    follower = new Follower({
      ...recorder,
      start,
      blockedUs: (sinceUs, nowUs) => sampler?.stalls.blockedUs(sinceUs, nowUs) ?? 0,
      leftOutUs: (nowUs) => leftOutUs(memory, nowUs),
      store: (mayWait, encode) => write(() => putOnShelf(requestShelf, encode()), mayWait),
    });
    sources.push(follower);
    return follower;
  }

  return {
    start,
    followRequests,
    get sampler() {
      return sampler;
    },
    startSampler,
    interrupt() {
      if (isWriting) return;
      sampler?.interrupt();
      follower?.interrupt();
    },
    notePaused: () => sources.forEach((source) => source.notePaused?.()),
    ...declarations(append),
    settle: () => settle(memory),
    noteLoss(loss) {
      write((open) => open.noteLosses(loss));
      return files !== undefined && !files.failed;
    },
    finish() {
      if (files) finish();
      return files !== undefined;
    },
    readRecording() {
      const snapshot = checkpoint({ complete: memory.words[at.DEPTH] === 0, ended: false });
      let bytes: Uint8Array = new Uint8Array(0);
      write((open) => (bytes = open.read(snapshot)));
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
    readBusyUs,
    wakeHelper: () => wake(helper.control),
    pulse() {
      if (helper.serving || memory.floats[at.NOW] - Math.max(checkpointUs, memory.floats[at.STARTED]) < CHECKPOINT_US)
        return;
      recorder.untimed(flush);
    },
    watchCopies: () =>
      watchCopies(
        recorder,
        realm.programGlobal,
        start,
        (wrapper) => (isSampled ? sampler?.places.findInnermost(wrapper) : undefined),
        copySiteNamer(host, () => sampler?.places),
      ),
  };
}
