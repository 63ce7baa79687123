// Calls of async functions and generators, which leave the stack while they are suspended.
import { SPAN } from "@tickflame/profile/journal/format";
import * as at from "../memory.ts";
import type { Frame } from "../probes.ts";
import { active, enter, exit } from "./calls.ts";
import { clock, observe } from "./clock.ts";
import { recordDuration } from "./durations.ts";
import { addField, beginEvent, endEvent, thresholdsUs } from "./events.ts";
import { floats, frames, stack, stats, waits, words } from "./state.ts";

/** The last span id given out, and that of the innermost async call on the stack. */
const spans = { last: 0, current: 0 };

const RUNNING = -1;
const DONE = -2;

/** Only the program's own suspended function refers to this, so an abandoned call is collected with it. */
class AsyncCall implements Frame {
  declare private readonly id: number;
  declare private readonly firstSite: number;
  declare private readonly span: number;
  declare private readonly parentSpan: number;
  declare private readonly parentFunction: number;
  declare private readonly startUs: number;
  /** 0 while it is off the stack. */
  declare private depth: number;
  /** Where it is suspended, or `RUNNING`, or `DONE`. */
  declare private site: number;
  declare private outerSpan: number;
  /** When it last suspended or resumed. */
  declare private sinceUs: number;
  declare private runningUs: number;

  constructor(id: number, firstSite: number, depth: number) {
    this.id = id;
    this.firstSite = firstSite;
    this.span = ++spans.last;
    this.parentSpan = this.outerSpan = spans.current;
    this.parentFunction = depth > 1 ? stack[depth - 1] : -1;
    this.startUs = floats[at.NOW];
    this.depth = depth;
    this.site = RUNNING;
    this.sinceUs = floats[at.RUN];
    this.runningUs = 0;
    spans.current = this.span;
    frames[depth * at.FRAME + at.STRETCH] = 1;
  }

  s<T>(value: T, site: number): T {
    if (this.site !== RUNNING) return value;
    this.leave();
    this.site = this.firstSite + site;
    waits[this.site * at.WAITS + at.PENDING]++;
    return value;
  }

  r<T>(value?: T): T | undefined {
    if (this.site < 0) return value;
    const depth = words[at.DEPTH] + 1;
    const recording = depth > words[at.GATE] || observe();
    this.endWait();
    if (recording) {
      stats[this.id * at.STATS + at.RESUMES]++;
      active[this.id]++;
      words[at.PROBES]++;
      stack[depth] = this.id;
      frames[depth * at.FRAME + at.STRETCH] = 2;
      this.depth = words[at.DEPTH] = depth;
      this.outerSpan = spans.current;
      spans.current = this.span;
    }
    return value;
  }

  x(): void {
    if (this.site === DONE) return;
    try {
      this.end();
    } catch {
      // The program's stack is about to overflow, and the program must not see that here.
    }
  }

  private end(): void {
    if (this.site === RUNNING) {
      this.leave();
    } else {
      if (words[at.GATE] === at.RAISED) observe();
      this.endWait();
    }
    this.site = DONE;
    const exact = !clock.ticking;
    if (exact || this.runningUs > 0) recordDuration(this.id, this.runningUs, exact);
    const lengthUs = floats[at.NOW] - this.startUs;
    if (lengthUs >= thresholdsUs[SPAN] && (exact || lengthUs > 0)) {
      beginEvent(SPAN, 0, 0, this.id, this.startUs, floats[at.NOW]);
      addField(this.runningUs);
      addField(this.span);
      addField(this.parentFunction);
      addField(this.parentSpan);
      endEvent(SPAN);
    }
  }

  private leave(): void {
    const depth = this.depth;
    if (depth !== 0) {
      exit(depth);
      frames[depth * at.FRAME + at.STRETCH] = 0;
      this.depth = 0;
      spans.current = this.outerSpan;
      this.runningUs += floats[at.RUN] - this.sinceUs;
      // The call may never end, and still be the longest.
      if (this.runningUs > stats[this.id * at.STATS + at.MAX]) stats[this.id * at.STATS + at.MAX] = this.runningUs;
    }
    this.sinceUs = floats[at.RUN];
  }

  private endWait(): void {
    const row = this.site * at.WAITS;
    const waitedUs = floats[at.RUN] - this.sinceUs;
    this.site = RUNNING;
    this.sinceUs = floats[at.RUN];
    waits[row + at.PENDING]--;
    waits[row + at.ENDED_WAITS]++;
    if (waitedUs === 0) return;
    waits[row + at.WAITED] += waitedUs;
    if (waitedUs > waits[row + at.LONGEST_WAIT]) waits[row + at.LONGEST_WAIT] = waitedUs;
    stats[this.id * at.STATS + at.WAIT] += waitedUs;
  }
}
// Without `Object.prototype` behind it, no setter or frozen member of the program's can affect the assignments above.
Object.setPrototypeOf(AsyncCall.prototype, null);

/** The frame of a call that isn't recorded. */
export const unrecordedFrame: Frame = { s: (value) => value, r: (value) => value, x() {} };

export function enterAsync(id: number, firstSite: number): Frame {
  const depth = enter(id);
  return depth === 0 ? unrecordedFrame : new AsyncCall(id, firstSite, depth);
}
