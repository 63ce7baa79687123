// `--requests`: follows a thread's incoming requests, and saves what it has of them a few times a second.
import { setInterval } from "node:timers";
import { messageOf } from "@tickflame/profile/model";
import type { CallWatcher } from "../record/call-watcher.ts";
import type { SourceHost, TimeSource } from "../sources/index.ts";
import { Calls } from "./calls.ts";
import { Context } from "./context.ts";
import { hasLostConnection, type Lifetimes, watchServers } from "./incoming.ts";
import { watchOutbound } from "./outbound.ts";
import { Records } from "./records.ts";
import { type Arrival, removeFrom, Request } from "./request.ts";
import { Routes } from "./routes.ts";

/** Node runs the timers of one delay as a batch, so ours has a delay that a program seldom does. */
const SAVE_MS = 97;
/** Saving takes at most one part in this many of the thread's time. */
const SAVING_SHARE = 100;
const LONGEST_UNSAVED_US = 800_000;

export interface FollowerHost extends Pick<SourceHost, "clock" | "readUs" | "asOwnWork"> {
  /** Starts the thread's recording, if it hasn't started. */
  start(): void;
  watchCalls(watcher: CallWatcher): void;
  /** How long the thread was stalled in a time that has just ended, or 0 without the sampler. */
  blockedUs(sinceUs: number, nowUs: number): number;
  /** The thread's pauses and our own work, summed up to now. */
  leftOutUs(nowUs: number): number;
  /** Calls `encode` and stores the result, unless the helper is saving and it may not wait. */
  store(mayWait: boolean, encode: () => Uint8Array[]): void;
}

export class Follower implements TimeSource, Lifetimes {
  readonly calls: Calls;
  readonly #host: FollowerHost;
  readonly #context: Context;
  readonly #routes = new Routes();
  readonly #records: Records;
  readonly #open: Request[] = [];
  #lastId = 0;
  #hasNews = true;
  #dueUs = 0;
  /** An interrupt can come half-way through a change. */
  #isBusy = false;

  constructor(host: FollowerHost) {
    this.#host = host;
    this.#context = new Context(host.readUs);
    this.#records = new Records(this.#routes, this.#context);
    this.calls = new Calls(this.#context, host.readUs);
    watchServers(this.#context, this);
    setInterval(host.asOwnWork, SAVE_MS, () => {
      // One whose body had been read has no event left to tell.
      for (const request of this.#open.filter(hasLostConnection)) this.end(request, null);
      this.#saveIfDue();
    }).unref();
  }

  begin(arrival: Arrival): Request | undefined {
    if (this.#host.clock.paused) return undefined;
    if (this.#lastId === 0) {
      this.#host.start();
      this.#host.watchCalls(this.calls);
      this.#context.start();
      watchOutbound(this.#context, this.calls);
    }
    const request = new Request(++this.#lastId, arrival, this.#host.readUs());
    request.allRunningUs = -this.#context.runningUs;
    request.unrecordedUs = -this.#host.leftOutUs(request.startUs);
    request.slot = this.#open.push(request) - 1;
    this.#hasNews = true;
    return request;
  }

  end(request: Request, status: number | null): void {
    const nowUs = this.#host.readUs();
    this.#isBusy = true;
    try {
      this.#context.release(request, nowUs);
      request.endUs = nowUs;
      request.unrecordedUs += this.#host.leftOutUs(nowUs);
      request.status = status;
      request.ending = status === null ? "aborted" : "finished";
      removeFrom(this.#open, request);
      this.#routes.routeOf(request).add(request, this.#host.blockedUs);
    } catch (error) {
      this.#noteProblem(`a request was not counted (${messageOf(error)})`);
    }
    request.message = request.koaContext = undefined;
    this.#hasNews = true;
    this.#isBusy = false;
  }

  collect(): void {
    this.#save(true);
  }

  /** For a thread that is stuck. */
  interrupt(): void {
    if (this.#lastId > 0) this.#saveIfDue();
  }

  #noteProblem(text: string): void {
    if (this.#records.problems.length === 0) this.#records.problems.push(text.slice(0, 500));
  }

  #saveIfDue(): void {
    if ((this.#hasNews || this.#open.length > 0) && this.#host.readUs() >= this.#dueUs) this.#save(false);
  }

  #save(mayWait: boolean): void {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      this.#host.store(mayWait, () => {
        const nowUs = this.#host.readUs();
        this.#context.settle(nowUs);
        this.#context.leftOutUs = this.#host.leftOutUs(nowUs);
        const records = this.#records.encode(this.#open, nowUs);
        this.#hasNews = false;
        this.#dueUs = nowUs + Math.min((this.#host.readUs() - nowUs) * SAVING_SHARE, LONGEST_UNSAVED_US);
        return records;
      });
    } finally {
      this.#isBusy = false;
    }
  }
}
