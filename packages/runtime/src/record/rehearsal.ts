// A thread starts on the exact clock, so the program's hottest functions are optimised before the first tick. V8 compiles
// only the branches that it has seen taken, and takes a member that never changed for a constant. The change of clock
// would then throw away all code that a probe was inlined into. So the probes are shown the ticks beforehand.
import * as at from "../memory.ts";
import { afterReading, type AsyncCall, enterAsync } from "./async-calls.ts";
import { enter, exit, slowPath } from "./calls.ts";
import { clock } from "./clock.ts";
import { words } from "./state.ts";

/** V8 only starts watching a function after its first few calls. */
const ROUNDS = 32;

function changeMembers(call: AsyncCall): void {
  call.runningUs = 0.5;
  call.runningUs = undefined;
  const { hot, tickUs } = clock;
  clock.hot = !hot;
  clock.hot = hot;
  clock.tickUs++;
  clock.tickUs = tickUs;
}

function runFrames(id: number, site: number): void {
  const call = enterAsync(id, site) as AsyncCall;
  enterAsync(id, site).x();
  clock.reading = undefined;
  call.r(call.s(0, 0));
  changeMembers(call);
  call.s(0, 0);
  words[at.GATE] = at.RAISED;
  call.r();
  call.s(0, 0);
  call.x();
  words[at.GATE] = 0;
}

/** For a thread with an empty stack that has never ticked. Readers must ignore the function and the site. */
export function rehearseTicks(id: number, site: number): void {
  const { chargeRunning, chargeWaiting, recordSpan } = afterReading;
  const { observe } = slowPath;
  const decoys = [(): boolean => false, (): boolean => false];
  words[at.GATE] = 0;
  clock.ticking = true;
  try {
    for (let round = 0; round < ROUNDS; round++) {
      const outer = enter(id);
      exit(enter(id));
      exit(outer);
      afterReading.chargeRunning = afterReading.chargeWaiting = afterReading.recordSpan = decoys[round & 1];
      slowPath.observe = decoys[round & 1];
      runFrames(id, site);
    }
  } finally {
    afterReading.chargeRunning = chargeRunning;
    afterReading.chargeWaiting = chargeWaiting;
    afterReading.recordSpan = recordSpan;
    slowPath.observe = observe;
    clock.ticking = false;
    words[at.GATE] = at.RAISED;
    words[at.DEPTH] = words[at.PROBES] = 0;
  }
}
