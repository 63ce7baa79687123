// A program under `--on-port`: starts it, waits for its port, runs loads against it, and stops it.
import { setTimeout as delay } from "node:timers/promises";
import { messageOf, TickflameError } from "@tickflame/profile";
import { toEnvironment } from "@tickflame/run";
import { choosePort, isDoubtful, type PortListener, urlOf } from "./choose-port.ts";
import { type Ended, launch, type LaunchOptions } from "./launch.ts";
import { Load, type LoadOutput } from "./load.ts";
import type { OnPort } from "./pass.ts";
import { ProcessTree } from "./process-tree.ts";
import { ProgramThreads } from "./program-threads.ts";
import { watchInterrupts } from "./signals.ts";

const POLL_MS = 20;
/** A port is taken once no other has opened for this long, or for the longer time if there is reason to expect one. */
const QUIET_MS = 150;
const DOUBTFUL_MS = 2000;
const FIRST_NOTE_MS = 5000;
/** What the last response set off has happened by then, a crash too. */
const AFTERMATH_MS = 100;
/** A load may end by telling the program to exit. */
const LAST_WORDS_MS = 2000;
const SHUTDOWN_MS = 5000;
const CANNOT_DO_THE_JOB = 2;

const describeExit = ({ status, signal }: Ended): string =>
  signal ? `was ended by ${signal}` : `exited with status ${status}`;

interface Stop {
  atMs: number;
  interruptedBy: NodeJS.Signals | undefined;
  warnings: string[];
}

export class ServedProgram {
  /** Known once `waitForPort` has returned it. */
  server: PortListener | undefined;
  readonly #onPort: OnPort;
  readonly #note: (text: string) => void;
  readonly #threads = new ProgramThreads();
  readonly #interrupts = watchInterrupts();
  #tree: ProcessTree | undefined;
  #exit: Ended | undefined;
  #ownExit: Ended | undefined;
  #toldPorts: number[] = [];
  #neverStarted = false;
  #failure: string | null = null;
  /** Is told what was known as the program was stopped, once it has gone. */
  #onStopped: ((stop: Stop) => void) | undefined;

  constructor(onPort: OnPort, note: (text: string) => void) {
    this.#onPort = onPort;
    this.#note = note;
  }

  /** How the command ended, if it did so before it was stopped. */
  get ownExit(): Ended | undefined {
    return this.#ownExit;
  }

  /** Resolves after `stop`. The status is that of the whole job, and the duration leaves out shutting down. */
  async launch(command: string[], options: LaunchOptions): Promise<Ended> {
    const { folder, pids } = this.#threads;
    const onGroupStart = (pid: number): void => {
      this.#tree = new ProcessTree(pid, pids, [folder]);
      options.onGroupStart?.(pid);
    };
    const env = { ...options.env, ...toEnvironment({ onPort: folder }) };
    const stopped = new Promise<Stop>((resolve) => (this.#onStopped = resolve));
    const startMs = performance.now();
    try {
      this.#exit = await launch(command, { ...options, env, onGroupStart });
    } catch (error) {
      this.#neverStarted = true;
      throw error;
    }
    const { atMs, interruptedBy, warnings } = await stopped;
    const [failure, interrupts] = [this.#failure, this.#interrupts];
    const crash = failure && this.#ownExit?.status !== 0 ? this.#ownExit : undefined;
    const ours =
      interruptedBy && !failure
        ? { status: null, signal: interruptedBy }
        : { status: failure ? CANNOT_DO_THE_JOB : 0, signal: null };
    const { status, signal } = crash ?? ours;
    return {
      status,
      signal,
      strays: this.#exit.strays,
      durationMs: atMs - startMs,
      load: { port: this.server?.port ?? null, failure, crashed: crash !== undefined, warnings },
      get interruptedBy() {
        return interrupts[0] ?? null;
      },
    };
  }

  #fail(message: string): never {
    throw new TickflameError((this.#failure = message));
  }

  #orInterrupted(isCancelled?: () => boolean): () => boolean {
    return () => this.#neverStarted || this.#interrupts.length > 0 || isCancelled?.() === true;
  }

  /** Waits a moment, and returns the program's end if that has come. A server in the background may outlive its command. */
  async look(): Promise<Ended | undefined> {
    await delay(POLL_MS);
    this.#threads.read();
    this.#tree?.update();
    if (this.#exit && (this.#exit.status !== 0 || !this.#tree?.isRunning)) this.#ownExit = this.#exit;
    return this.#ownExit;
  }

  get #ports(): PortListener[] {
    return this.#threads.listeners.filter((listener): listener is PortListener => listener.port !== null);
  }

  #portsBesides(known: number[]): number[] {
    return [...new Set(this.#ports.map(({ port }) => port))].filter((port) => !known.includes(port));
  }

  /** Sentences on what the program does in place of listening. */
  #describeWait(): string {
    const { sawNode, listeners } = this.#threads;
    const [ports, socket] = [this.#portsBesides([]), listeners.find(({ port }) => port === null)];
    if (ports.length > 0) return ` It listens on ${ports.join(" and ")}.`;
    if (socket) return ` It listens on the socket ${socket.address}, which is not a port.`;
    return sawNode ? "" : " No Node program has started, and only a server of Node's own is seen.";
  }

  #choose(isLastChance: boolean): PortListener | undefined {
    const { port: wanted } = this.#onPort;
    const environmentPort = wanted ?? Number(process.env.PORT);
    const ports = this.#ports.filter(({ port }) => port === (wanted ?? port));
    const best = choosePort(ports, environmentPort);
    const expectsMore = best && (isDoubtful(best, environmentPort) || this.#threads.awaitsSibling);
    const isQuiet = performance.now() - this.#threads.changedMs >= (expectsMore ? DOUBTFUL_MS : QUIET_MS);
    return isQuiet || isLastChance ? best : undefined;
  }

  /** Undefined after Ctrl-C, or if `isOver` says so first. Throws if the program ends, or doesn't listen in time. */
  async waitForPort(isOver?: () => boolean): Promise<PortListener | undefined> {
    const isCancelled = this.#orInterrupted(isOver);
    const { port: wanted, timeoutMs } = this.#onPort;
    const aPort = wanted === undefined ? "a port" : `port ${wanted}`;
    const startMs = performance.now();
    let [noteMs, openedMs] = [FIRST_NOTE_MS, Infinity];
    for (;;) {
      const exit = await this.look();
      if (isCancelled()) return undefined;
      if (exit) {
        const fact = `The program ${describeExit(exit)} before it listened on ${aPort}`;
        this.#fail(`${fact}, so the load did not run.${this.#describeWait()}`);
      }
      const waitedMs = performance.now() - startMs;
      // A program that keeps starting threads or servers is never quiet.
      openedMs = this.#ports.length > 0 ? Math.min(openedMs, waitedMs) : Infinity;
      this.server = this.#choose(waitedMs > Math.min(timeoutMs, openedMs + 2 * DOUBTFUL_MS));
      if (this.server) return this.#announce(this.server);
      const limit = `${timeoutMs / 1000} s`;
      if (waitedMs > timeoutMs) {
        const fact = `The program did not listen on ${aPort} within ${limit}, so the load did not run.`;
        this.#fail(fact + (this.#describeWait() || " If it needs longer, raise --port-timeout."));
      }
      if (waitedMs > noteMs && (wanted !== undefined || openedMs === Infinity)) {
        this.#note(`waiting up to ${limit} for the program to listen on ${aPort}.${this.#describeWait()}`);
        noteMs = waitedMs * 4;
      }
    }
  }

  #announce(server: PortListener): PortListener {
    const others = this.#portsBesides([server.port]);
    this.#toldPorts = [server.port, ...others];
    const hint = `The program also listens on ${others.join(" and ")}: to choose, add --port.`;
    const needsHint = others.length > 0 && this.#onPort.port === undefined;
    this.#note(`running the load with PORT=${server.port}, for ${urlOf(server)}.${needsHint ? ` ${hint}` : ""}`);
    return server;
  }

  async #follow(load: Load, isCancelled: () => boolean): Promise<void> {
    const { port } = this.server!;
    let [exitMs, doneMs] = [Infinity, Infinity];
    while (performance.now() < doneMs + AFTERMATH_MS) {
      const exit = await this.look();
      if (isCancelled()) return;
      const nowMs = performance.now();
      if (exit) exitMs = Math.min(exitMs, nowMs);
      if (load.ending) doneMs = Math.min(doneMs, nowMs);
      if (exit && (exit.status !== 0 || load.ending?.failure || (!load.ending && nowMs > exitMs + LAST_WORDS_MS))) {
        this.#fail(`The program ${describeExit(exit)} during the load.`);
      }
    }
    if (load.ending?.failure) this.#fail(`The load ${load.ending.failure}: ${this.#onPort.command}`);
    // A supervisor such as nodemon outlives the server's crash.
    const { servedPids, pids } = this.#threads;
    if (![...(servedPids.get(port) ?? [])].some((pid) => pids.has(pid))) {
      while (!(await this.look()) && !isCancelled() && performance.now() < doneMs + LAST_WORDS_MS);
      if (this.#ownExit?.status === 0 || isCancelled()) return;
      const subject = this.#ownExit
        ? `The program ${describeExit(this.#ownExit)}`
        : `The process on port ${port} ended`;
      this.#fail(`${subject} during the load.`);
    }
  }

  /** Runs the load to its end, or until Ctrl-C or `isOver`. Throws if the load or the program fails. */
  async runLoad(output: LoadOutput, isOver?: () => boolean): Promise<void> {
    let load: Load;
    try {
      load = new Load(this.#onPort.command, this.server!, output);
    } catch (error) {
      this.#fail(`The load could not start (${messageOf(error)}): ${this.#onPort.command}`);
    }
    try {
      await this.#follow(load, this.#orInterrupted(isOver));
    } finally {
      await load.stop(this.#interrupts[0] ?? "SIGTERM", () => this.#interrupts.length > 1);
    }
  }

  /** Why the load, which went well by its own account, may have missed. Some tools exit with 0 whatever happens. */
  get doubts(): string[] {
    const { server } = this;
    if (!server) return [];
    const later = this.#onPort.port === undefined ? this.#portsBesides(this.#toldPorts) : [];
    const missed = `The program got no connection. Check that the load goes to ${urlOf(server)}, and that single quotes keep your shell from expanding $PORT.`;
    const opened = `The program opened port ${later.join(" and ")} after the load had begun on ${server.port}. To wait for a port, add --port.`;
    return [...(this.#threads.reached ? [] : [missed]), ...(later.length > 0 ? [opened] : [])];
  }

  /** Has the program save its recording, and ends it with all that it started. A second Ctrl-C cuts that short. */
  async stop(): Promise<void> {
    const isHurried = (): boolean => this.#interrupts.length > 1;
    const [interruptedBy] = this.#interrupts;
    const stop = {
      atMs: performance.now(),
      interruptedBy,
      warnings: interruptedBy || this.#failure ? [] : this.doubts,
    };
    try {
      await this.#threads.save(isHurried);
    } finally {
      const signal = this.#interrupts[0] ?? this.#threads.stopSignal;
      const hasEnded = (await this.#tree?.stop(signal, SHUTDOWN_MS, isHurried)) ?? true;
      this.#threads.close();
      if (!hasEnded && !isHurried())
        this.#note(`the program was still running ${SHUTDOWN_MS / 1000} s after ${signal}, and was killed.`);
      this.#onStopped?.(stop);
    }
  }
}
