// The wrapper's side of node/port-protocol.ts: what the program's threads have said, and orders to them.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf, TickflameError } from "@tickflame/profile";
import { FINISH, type Listener, ORDERS_FILE, SAVE, STATES_FILE, type ThreadState } from "../node/port-protocol.ts";
import { isRunning, POLL_MS } from "./process-tree.ts";

/** For a thread that serves, which may have a backlog of requests. */
const SERVER_PATIENCE_MS = 10_000;
/** Any other may be blocked for good, as a pool's idle worker is. A worker may also have ended. */
const OTHER_PATIENCE_MS = 500;
const MAIN_PATIENCE_MS = 2000;

export class ProgramThreads {
  readonly folder: string;
  /** The Node processes that are running, and their children. */
  readonly pids: Set<number> = new Set();
  /** By port, the processes that have ever listened on it. */
  readonly servedPids: Map<number | null, Set<number>> = new Map();
  /** When a thread last started, or opened or closed a server. */
  changedMs: number = performance.now();
  /** Whether any Node process has started, and whether any server has had a connection. */
  sawNode = false;
  reached = false;
  /** The last to change its servers comes last. */
  readonly #states = new Map<string, ThreadState>();
  readonly #statesFile: number;
  readonly #ordersFile: number;
  #unread = Buffer.alloc(0);

  constructor() {
    try {
      this.folder = fs.mkdtempSync(path.resolve(os.tmpdir(), "tickflame-port-"));
      this.#statesFile = fs.openSync(path.join(this.folder, STATES_FILE), "w+");
      this.#ordersFile = fs.openSync(path.join(this.folder, ORDERS_FILE), "w");
    } catch (error) {
      throw new TickflameError(`--on-port cannot make a folder: ${messageOf(error)}. Set TMPDIR to a writable one.`);
    }
  }

  get states(): ThreadState[] {
    return [...this.#states.values()];
  }

  get listeners(): Listener[] {
    return this.states.flatMap(({ listeners }) => listeners);
  }

  /** Whether a process is yet to listen that is like one that does, as the workers of a cluster are. */
  get awaitsSibling(): boolean {
    const mains = this.states.filter(({ threadId }) => threadId === 0);
    const serving = mains.filter(({ listeners }) => listeners.length > 0);
    return mains.some(
      (one) =>
        !serving.includes(one) &&
        serving.some(({ parentPid, entry }) => parentPid === one.parentPid && entry === one.entry),
    );
  }

  read(): void {
    const bytes = Buffer.concat([this.#unread, fs.readFileSync(this.#statesFile)]);
    const end = bytes.lastIndexOf("\n") + 1;
    this.#unread = bytes.subarray(end);
    for (const line of bytes.toString("utf8", 0, end).split("\n")) {
      try {
        if (line) this.#hear(JSON.parse(line));
      } catch {
        // A full disk cut the line short.
      }
    }
    for (const pid of this.pids) if (!isRunning(pid)) this.pids.delete(pid);
    for (const [key, { pid }] of this.#states) if (!this.pids.has(pid)) this.#states.delete(key);
  }

  #hear(state: ThreadState): void {
    const key = `${state.pid} ${state.threadId}`;
    if (JSON.stringify(state.listeners) !== JSON.stringify(this.#states.get(key)?.listeners)) {
      this.#states.delete(key);
      this.changedMs = performance.now();
    }
    this.#states.set(key, state);
    for (const pid of [state.pid, ...state.children]) this.pids.add(pid);
    for (const { port } of state.listeners)
      this.servedPids.set(port, (this.servedPids.get(port) ?? new Set<number>()).add(state.pid));
    this.sawNode = true;
    this.reached ||= state.reached;
  }

  /** Returns the threads that didn't obey in time. */
  async #order(order: number, isHurried: () => boolean): Promise<ThreadState[]> {
    fs.writeSync(this.#ordersFile, ".");
    const startMs = performance.now();
    const patienceMs = ({ listeners, threadId }: ThreadState): number => {
      if (order === FINISH) return threadId === 0 ? MAIN_PATIENCE_MS : 0;
      if (listeners.length > 0) return SERVER_PATIENCE_MS;
      return threadId === 0 ? MAIN_PATIENCE_MS : OTHER_PATIENCE_MS;
    };
    for (; ; await delay(POLL_MS)) {
      this.read();
      const late = this.states.filter(({ obeyed }) => obeyed < order);
      if (isHurried() || late.every((state) => performance.now() - startMs >= patienceMs(state))) return late;
    }
  }

  /** Has every thread end its recording. Call it once. */
  async save(isHurried: () => boolean): Promise<void> {
    const late = await this.#order(SAVE, isHurried);
    if (late.some(({ threadId }) => threadId !== 0)) await this.#order(FINISH, isHurried);
  }

  /** SIGTERM, unless the program is only ready for Ctrl-C. It is known once the threads have saved. */
  get stopSignal(): NodeJS.Signals {
    const handlers = this.states.map(({ handles }) => handles).filter((handles) => handles.length > 0);
    const count = (signal: string): number => handlers.filter((handles) => handles.includes(signal)).length;
    return count("SIGINT") > count("SIGTERM") ? "SIGINT" : "SIGTERM";
  }

  close(): void {
    fs.closeSync(this.#statesFile);
    fs.closeSync(this.#ordersFile);
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}
