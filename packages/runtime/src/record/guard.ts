// Probes for a dependency's functions in a narrowed pass. No survey counted their calls, so nobody knows what timing
// them costs. Each switches, for good, to a bare counter once it proves too frequent for the work that it does.
import * as at from "../memory.ts";
import type { Frame, Probes } from "../probes.ts";
import { unrecordedFrame } from "./async-calls.ts";
import { makeSwitches, type Switch } from "./brief.ts";
import { count, enter } from "./calls.ts";
import { clock } from "./clock.ts";
import { counts, floats, stats } from "./state.ts";
import { enterSuspending } from "./waiting-calls.ts";

/** Of calls and resumes. Timing this many, and tracing them, costs about 10 ms. */
const LEAST_STRETCHES = 10_000;
/** Once the thread has timed this many for all such functions, the rest get a shorter trial. */
const SHARED_STRETCHES = 15_000;
const LEAST_LATER_STRETCHES = 500;
/** Self times don't overlap, so above this all the probes together cost a small share of the run. */
const LEAST_SELF_US = 10;
/** A function that only passes on this much work is worth its probes too. */
const LEAST_TOTAL_US = 200;

const trial = { stretches: 0 };

function review(id: number, own: Switch): void {
  const row = id * at.STATS;
  const stretches = counts[2 * id] + counts[2 * id + 1] + stats[row + at.RESUMES];
  const least = ++trial.stretches > SHARED_STRETCHES ? LEAST_LATER_STRETCHES : LEAST_STRETCHES;
  if (!clock.hot || stretches < least || stats[row + at.SELF] >= stretches * LEAST_SELF_US) return;
  // While a call is open, the total has had its start subtracted.
  const totalUs = stats[row + at.TOTAL] + (stats[row + at.TOTAL] < 0 ? floats[at.RUN] : 0);
  if (totalUs >= stretches * LEAST_TOTAL_US) return;
  stats[row + at.BRIEF] = 1;
  own.flipped = true;
}

/** One call of a generator can resume millions of times, so a frame has to let go too. */
class GuardedFrame implements Frame {
  declare readonly id: number;
  declare readonly own: Switch;
  declare frame: Frame;

  constructor(id: number, own: Switch) {
    this.id = id;
    this.own = own;
    this.frame = unrecordedFrame;
  }

  s<T>(value: T, site: number, yields?: number): T {
    if (this.frame === unrecordedFrame) return value;
    this.frame.s(value, site, yields);
    review(this.id, this.own);
    // Only here is the call sure to be off the stack.
    if (this.own.flipped) this.frame = unrecordedFrame;
    return value;
  }

  r<T>(value?: T, site?: number, keep?: number): T | undefined {
    return this.frame.r(value, site, keep);
  }

  x(): void {
    this.frame.x();
  }
}
Object.setPrototypeOf(GuardedFrame.prototype, null);

export function guardProbes(probes: Probes, firstFunction: number, functionCount: number, firstSite: number): void {
  const switches = makeSwitches(functionCount);
  probes.e = (id) => {
    if (switches[id].flipped) {
      count(firstFunction + id);
      return 0;
    }
    review(firstFunction + id, switches[id]);
    return enter(firstFunction + id);
  };
  probes.a = (id, kind) => {
    if (switches[id].flipped) {
      count(firstFunction + id);
      return unrecordedFrame;
    }
    review(firstFunction + id, switches[id]);
    const guarded = new GuardedFrame(firstFunction + id, switches[id]);
    // Last, so that a stack overflow cannot come between entering the call and the `try` that leaves it.
    guarded.frame = enterSuspending(firstFunction + id, firstSite, kind);
    return guarded;
  };
}
