// A thread's side of the helper: starting it, or joining the one that an ancestor started.
import { subscribe } from "node:diagnostics_channel";
import { performance } from "node:perf_hooks";
import { BroadcastChannel, getEnvironmentData, setEnvironmentData, threadId, Worker } from "node:worker_threads";
import { say } from "@tickflame/run";
import * as signals from "./control.ts";
import { whyNoRoomFor } from "./headroom.ts";
import { otherRuntime } from "./other-runtimes.ts";

/** What a thread hands down to the workers that it starts, even to those with their own `env`. */
interface Inheritance {
  control: Int32Array;
  channel: string;
  lineage: number[];
  runPath: string;
}

/** It ends in the version of the memory layout, because a worker may have the runtime of another release. */
const INHERITANCE_KEY = "tickflame.helper.4";
const START_PATIENCE_MS = 2000;
const CLOSE_PATIENCE_MS = 5000;
const COLLECT_PATIENCE_MS = 300;
const FOR_GOOD_US = 2e15;

/** Taken before `--copies` can wrap it. */
const postUnwatched = BroadcastChannel.prototype.postMessage;

export class HelperLink {
  readonly #inherited = getEnvironmentData(INHERITANCE_KEY) as Inheritance | undefined;
  /** On Bun and Deno a helper can't take messages as it ticks, so each thread has its own. */
  readonly #shared = otherRuntime ? undefined : this.#inherited;
  readonly #channel = this.#shared?.channel ?? `tickflame ${threadId} ${Math.random()}`;
  readonly control = this.#shared?.control ?? new Int32Array(new SharedArrayBuffer(4 * signals.CONTROL_LENGTH));
  /** The helper, in the thread that started it. */
  worker: Worker | undefined;
  #unserved = false;
  /** By worker: when this thread first asked to terminate it. */
  readonly #terminatedUs = new Map<number, number>();

  get inheritedRunPath(): string | undefined {
    return this.#inherited?.runPath;
  }

  get serving(): boolean {
    return this.control[signals.HELPER] === signals.SERVING && !this.#unserved;
  }

  connect(
    buffer: ArrayBufferLike,
    place: signals.FilesPlace,
    runPath: string,
    source: string,
    nowUs: () => number,
  ): void {
    const lineage = [threadId, ...(this.#inherited?.lineage ?? [])];
    if (this.#shared) {
      // A message sent before the helper listens would be lost. It started before this worker did, so it isn't far.
      Atomics.wait(this.control, signals.HELPER, 0, START_PATIENCE_MS);
      if (!this.#send({ join: { buffer, place, lineage } })) this.#unserved = true;
    } else {
      this.#start({ buffer, place, lineage }, source);
    }
    const inheritance: Inheritance = { control: this.control, channel: this.#channel, lineage, runPath };
    setEnvironmentData(INHERITANCE_KEY, inheritance);
    if (otherRuntime) return;
    // A terminated worker runs no more code, so only its parent can say that its open calls have stopped.
    subscribe("worker_threads", (message) => {
      const { worker } = message as { worker: Worker };
      const endedThreadId = worker.threadId;
      worker.prependOnceListener("exit", () => {
        this.#send({ endedThreadId, atUs: this.#terminatedUs.get(endedThreadId) ?? nowUs() });
        this.#terminatedUs.delete(endedThreadId);
      });
    });
  }

  /** The worker stops at once, but its `exit` event waits for this thread's loop to turn. */
  noteTerminating(id: number, nowUs: () => number): void {
    this.collectFromWorkers(id);
    if (id >= 0 && !this.#terminatedUs.has(id)) this.#terminatedUs.set(id, nowUs());
  }

  /** Has the helper take the last checkpoint of the workers that are about to die with this thread. */
  close(): void {
    if (!this.worker || !this.serving) return this.holdOff(FOR_GOOD_US);
    this.collectFromWorkers(threadId);
    this.holdOff(FOR_GOOD_US);
    if (this.control[signals.SENT] === 0) return;
    Atomics.compareExchange(this.control, signals.CLOSING, 0, 1);
    signals.wake(this.control);
    Atomics.wait(this.control, signals.CLOSING, 1, CLOSE_PATIENCE_MS);
  }

  /** The same before `execve`, which may yet fail, so the helper stays. */
  saveBeforeReplacing(untilUs: number): void {
    this.collectFromWorkers(threadId);
    this.holdOff(untilUs);
    Atomics.store(this.control, signals.REPLACING, 1);
    signals.wake(this.control);
    if (this.serving) Atomics.wait(this.control, signals.REPLACING, 1, CLOSE_PATIENCE_MS);
  }

  /** Returns once the workers that would die with a thread have saved their samples, or have had their chance. */
  collectFromWorkers(endingId: number): void {
    // A worker that has exited has the id -1.
    if (!this.serving || !(endingId >= 0) || this.control[signals.SENT] === 0) return;
    Atomics.store(this.control, signals.COLLECTING, endingId + 1);
    signals.wake(this.control);
    Atomics.wait(this.control, signals.COLLECTING, endingId + 1, COLLECT_PATIENCE_MS);
  }

  /** Returns once the helper has no inspector session with this thread, if it is the main one, and will have none. */
  holdOff(untilUs: number): void {
    if (threadId !== 0) return;
    const second = Math.max(Math.ceil(untilUs / 1e6), this.control[signals.HELD_UNTIL_SECOND]);
    Atomics.store(this.control, signals.HELD_UNTIL_SECOND, second);
    // The session ends by an interrupt of this thread, which V8 takes as a function is entered: here, the last `wake`.
    for (let round = 0; round < 2; round++) {
      signals.wake(this.control);
      Atomics.wait(this.control, signals.CONNECTED, 1, CLOSE_PATIENCE_MS / 2);
    }
  }

  #start(owner: signals.ServedThread, source: string): void {
    const shortage = whyNoRoomFor("helper");
    if (shortage) {
      this.control[signals.HELPER] = signals.REFUSED;
      return say(`warning: the helper thread is off, so every call is timed exactly, which is slower (${shortage})`);
    }
    const ownerOriginMs = otherRuntime && performance.timeOrigin;
    const workerData: signals.HelperData = { control: this.control, channel: this.#channel, owner, ownerOriginMs };
    try {
      // With no arguments and no environment it loads none of the program's preloads. With streams of its own,
      // starting it doesn't create `process.stdout`.
      const options = { eval: true, execArgv: [], env: {}, stdout: true, stderr: true, name: "tickflame", workerData };
      this.worker = new Worker(source, options);
      this.worker.on("error", () => Atomics.store(this.control, signals.HELPER, signals.REFUSED)).unref();
    } catch {
      // The permission model refuses workers.
      this.control[signals.HELPER] = signals.REFUSED;
    }
  }

  #send(message: signals.HelperMessage): boolean {
    if (!this.serving) return false;
    const channel = new BroadcastChannel(this.#channel);
    postUnwatched.call(channel, message);
    channel.close();
    Atomics.add(this.control, signals.SENT, 1);
    signals.wake(this.control);
    return true;
  }
}
