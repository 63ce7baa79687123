// Gathers what a reader needs to tell whether V8's samples were fair. Its thread, like the helper, may get a core only
// once the program waits.
import type { Profiler } from "node:inspector";
import type { SampleCheck } from "@tickflame/profile/journal";
import { readThreadTimes, type ThreadTimes } from "./thread-times.ts";

/** Where a core is free, samples are about 1,100 µs apart. */
const LATE_GAP_US = 1400;

export class SampleChecker {
  #started: ThreadTimes | undefined;
  #stopped: ThreadTimes | undefined;

  noteStart(): void {
    this.#started = readThreadTimes();
  }

  noteStop(): void {
    this.#stopped = readThreadTimes();
  }

  /** `fromUs` and `toUs` are on V8's clock. */
  check({ startTime, timeDeltas = [] }: Profiler.Profile, fromUs: number, toUs: number): SampleCheck {
    const check: SampleCheck = { gaps: 0, squaredGapsUs: 0, longestGapUs: 0, lateUs: 0 };
    for (let index = 0, timeUs = startTime; index <= timeDeltas.length; index++) {
      const beforeUs = Math.max(timeUs, fromUs);
      timeUs += timeDeltas[index] ?? Infinity;
      const gapUs = Math.round(Math.min(timeUs, toUs) - beforeUs);
      if (gapUs <= 0) continue;
      check.gaps++;
      check.squaredGapsUs += gapUs * gapUs;
      check.longestGapUs = Math.max(check.longestGapUs, gapUs);
      if (gapUs > LATE_GAP_US) check.lateUs += gapUs;
    }
    const [started, stopped] = [this.#started, this.#stopped];
    if (!started || !stopped) return check;
    const since = (key: keyof ThreadTimes): number => Math.round(stopped[key] - started[key]);
    return { ...check, cpuUs: since("cpuUs"), queuedUs: since("queuedUs") };
  }
}
