// Finds the times that the event loop didn't turn. Samples can't: a loop that is never idle may still be turning.
import { performance } from "node:perf_hooks";
import { LEAST_STALL_US, type StallRecord } from "@tickflame/profile/journal";
import { leftOutUs } from "./left-out.ts";
import type { SourceHost } from "./time-source.ts";

/** Node runs the timers of one delay as a batch, so ours has a delay that a program seldom does. */
export const BEAT_MS = 11;
/** A wait that has lasted through more stalls than this is blamed only for the latest. */
const MOST_KEPT = 4096;

const timing = performance.nodeTiming;
const readIdleUs = (): number => timing.idleTime * 1000;

export class Stalls {
  readonly #host: SourceHost;
  #latest: StallRecord[] = [];
  #unsaved: StallRecord[] = [];
  #beatUs: number;
  #idleUs = readIdleUs();
  /** Our own work since the last beat, less what the recorder had left out of its totals by then. */
  #ownUs: number;

  constructor(host: SourceHost) {
    this.#host = host;
    this.#beatUs = host.readUs();
    this.#ownUs = -leftOutUs(this.#host.memory, this.#beatUs);
  }

  /** The stall that the thread is in. A loop that has a timer overdue doesn't go idle, so the idle time came first. */
  current(nowUs: number): StallRecord | undefined {
    if (nowUs - this.#beatUs < LEAST_STALL_US) return undefined;
    const startUs = this.#beatUs + readIdleUs() - this.#idleUs;
    const busyUs = Math.min(nowUs - startUs - this.#ownUs - leftOutUs(this.#host.memory, nowUs), nowUs - startUs);
    return busyUs < LEAST_STALL_US ? undefined : { startUs, endUs: nowUs, busyUs };
  }

  /** For work of ours that the recorder doesn't know of. */
  noteOwnWork(us: number): void {
    this.#ownUs += us;
  }

  /** The loop has turned. */
  beat(nowUs: number): void {
    const stall = this.current(nowUs);
    if (stall) {
      this.#unsaved.push(stall);
      if (this.#latest.push(stall) > 2 * MOST_KEPT) this.#latest = this.#latest.slice(MOST_KEPT);
    }
    this.#beatUs = nowUs;
    this.#idleUs = readIdleUs();
    this.#ownUs = -leftOutUs(this.#host.memory, nowUs);
  }

  takeUnsaved(): StallRecord[] {
    return this.#unsaved.splice(0);
  }

  /** How much of a wait that ends now the thread spent in stalls. */
  blockedUs(sinceUs: number, nowUs: number): number {
    const overlap = ({ startUs, endUs, busyUs }: StallRecord): number =>
      Math.min(endUs - Math.max(startUs, sinceUs), busyUs);
    const current = this.current(nowUs);
    let us = current ? overlap(current) : 0;
    for (let index = this.#latest.length - 1; index >= 0 && this.#latest[index].endUs > sinceUs; index--) {
      us += overlap(this.#latest[index]);
    }
    return us;
  }
}
