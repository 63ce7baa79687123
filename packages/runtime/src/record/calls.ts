// The probes of synchronous functions. `enter`, `exit` and `count` run on every call, and V8 inlines them into the
// program, so each bytecode here counts: they touch only typed arrays, and leave everything else to the slow path.
import { DEPTHS, SLICE } from "@tickflame/profile/journal";
import { SLICE_RESUMED, SLICE_UNFINISHED } from "@tickflame/profile/model";
import * as at from "../memory.ts";
import { clock, countStep, followOpened, isExactSince, observe } from "./clock.ts";
import { recordDuration } from "./durations.ts";
import { beginEvent, commitEvent, tendRing, thresholdsUs } from "./events.ts";
import { buffer, counts, floats, frames, largeTable, stack, stats, words } from "./state.ts";
import { audit, noteEmptying } from "./tick-audit.ts";

/**
 * Only a stack this deep is taken to be near an overflow. A `try` that V8 has seen run is compiled into every function
 * of the program that inlines `exit`, so shallower stacks don't run one.
 */
const DEEP = 1000;

const Floats = Float64Array;
const COUNTS_OFFSET = counts.byteOffset;
const STATS_OFFSET = ON_NODE ? stats.byteOffset : 0;

/** Where each function's outermost frame is, or was: it is still there if the stack says so. */
export const outermostDepths = largeTable(at.MAX_FUNCTIONS);

/** The probes reach the slow path only through this. See `hideSlowPath`. */
export const slowPath = { observe, leave: exitGuarded };

/**
 * Keeps V8 from inlining the slow path into the probes, which would make them too large to inline into the program.
 * V8 gives up on a call that has seen two targets, so each of these calls is shown two that do nothing.
 */
export function hideSlowPath(): void {
  const decoys = [(): boolean => false, (): boolean => false];
  // V8 only starts watching a function after its first few calls.
  for (let call = 0; call < 64; call++) {
    slowPath.observe = slowPath.leave = decoys[call & 1];
    exit(enter(0));
  }
  slowPath.observe = observe;
  slowPath.leave = exitGuarded;
}

/** Returns the new depth, or 0 in a pause. */
export function enter(id: number): number {
  const depth = words[at.DEPTH] + 1;
  if (depth <= words[at.GATE] && !slowPath.observe()) return 0;
  const outer = outermostDepths[id];
  if (outer < depth && stack[outer] === id) {
    counts[2 * id + 1]++;
  } else {
    counts[2 * id]++;
    outermostDepths[id] = depth;
  }
  words[at.PROBES]++;
  stack[depth] = id;
  return (words[at.DEPTH] = depth);
}

export function exit(depth: number): void {
  if (depth > words[at.GATE] && depth === words[at.DEPTH]) {
    words[at.DEPTH] = depth - 1;
  } else if (depth < DEEP) {
    slowPath.leave(depth);
  } else {
    try {
      slowPath.leave(depth);
    } catch {
      // There was no room even for that call.
    }
  }
}

function exitGuarded(depth: number): void {
  try {
    exitSlowly(depth);
  } catch {
    // The program's stack is about to overflow. The frame stays, and its caller's exit removes it.
  }
}

/** A file's counting probe. V8 always inlines a function of up to 27 bytes of bytecode, and this is just within that. */
export function makeCounter(firstFunction: number, functionCount: number): (id: number) => void {
  return counterOf(new Floats(buffer, COUNTS_OFFSET + 16 * firstFunction, 2 * functionCount));
}

function counterOf(own: Float64Array): (id: number) => void {
  return (id) => {
    own[id * 2] += countStep;
  };
}

/** Likewise for the yields of generators that have no frame. They go where a frame counts its resumes. */
export function makeYieldCounter(firstFunction: number): (id: number) => void {
  return yieldCounterOf(new Floats(buffer, STATS_OFFSET + 8 * (firstFunction * at.STATS + at.RESUMES)));
}

function yieldCounterOf(own: Float64Array): (id: number) => void {
  return (id) => {
    own[id * at.STATS] += countStep;
  };
}

export function count(id: number): void {
  counts[2 * id] += countStep;
}

function exitSlowly(depth: number): void {
  if (depth === 0) return;
  if (words[at.GATE] === at.RAISED) observe();
  if (ON_NODE && depth === 1 && audit.floor === 1) {
    noteEmptying();
    if (audit.floor !== 1) followOpened();
  }
  if (depth !== words[at.DEPTH]) {
    // An exit without its enter, or after frames that never exited: a `vm` timeout skips `finally` blocks.
    floats[at.REPAIRS]++;
    if (depth > words[at.DEPTH]) return;
    while (words[at.DEPTH] > depth) pop(SLICE_UNFINISHED);
  }
  pop(0);
}

function recordSlice(depth: number, flags: number): void {
  const frame = depth * at.FRAME;
  const startUs = frames[frame + at.START];
  const lengthUs = floats[at.NOW] - startUs;
  if (lengthUs < thresholdsUs[SLICE] || (lengthUs <= 0 && clock.ticking)) return;
  const resumed = frames[frame + at.STRETCH] === at.RESUMED_STRETCH ? SLICE_RESUMED : 0;
  beginEvent(SLICE, flags | resumed, depth, stack[depth], startUs, floats[at.NOW]);
  commitEvent(SLICE);
}

function pop(flags: number): void {
  const depth = words[at.DEPTH];
  // First, so that if the program's stack has no room for it, the frame is still there for its caller's exit.
  if (depth <= words[at.OPENED]) recordSlice(depth, flags);
  words[at.DEPTH] = depth - 1;
  if (depth >= DEPTHS) return;
  const id = stack[depth];
  const frame = depth * at.FRAME;
  const stretch = frames[frame + at.STRETCH];
  frames[frame + at.STRETCH] = at.SYNCHRONOUS;
  if (depth > words[at.OPENED]) return;

  words[at.OPENED] = depth - 1;
  if (words[at.RESOLVED] === depth) words[at.RESOLVED] = depth - 1;
  if (frames[frame + at.OUTERMOST] === 1) {
    stats[id * at.STATS + at.TOTAL] += floats[at.RUN];
    stats[id * at.STATS + at.INNER_OVERHEAD] += floats[at.OVERHEAD];
    // Rounding must not leave a closed total negative, which would mean that it is open.
    if (stats[id * at.STATS + at.TOTAL] < 0) stats[id * at.STATS + at.TOTAL] = 0;
  }
  followOpened();
  if (stretch === at.SYNCHRONOUS)
    recordDuration(id, floats[at.RUN] - frames[frame + at.RUN_START], isExactSince(frames[frame + at.START]));
  tendRing(SLICE);
}
