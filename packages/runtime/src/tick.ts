// One tick of one thread's clock, given by another thread.
import * as at from "./layout.ts";
import type { Memory } from "./memory.ts";

export type TickedMemory = Pick<Memory, "words" | "floats">;

/** The system adds about 0.1 ms. Ticking every 0.1 ms slowed programs by 5 to 15%. */
export const TICK_WAIT_MS = 0.45;
/** A thread with an empty stack that has ignored its ticks for this long gets no more. */
const IDLE_US = 20_000;

/** Sends the thread back to the exact clock. */
export function park({ words }: TickedMemory): void {
  Atomics.store(words, at.TICKING, 0);
  Atomics.store(words, at.GATE, at.RAISED);
}

/** Returns whether the thread wanted a tick. */
export function tickThread(memory: TickedMemory, nowUs: number): boolean {
  const { words, floats } = memory;
  if (Atomics.load(words, at.TICKING) === 0) return false;
  if (nowUs <= floats[at.LAST_TICK]) return true;
  const seen = Atomics.load(words, at.GATE) !== at.RAISED;
  floats[at.TICKS]++;
  floats[at.TICKED] += nowUs - floats[at.LAST_TICK];
  if (seen) floats[at.FIRST_TICK] = nowUs;
  floats[at.LAST_TICK] = nowUs;
  Atomics.store(words, at.GATE, at.RAISED);
  if (!seen && words[at.DEPTH] === 0 && nowUs - floats[at.FIRST_TICK] > IDLE_US) park(memory);
  return true;
}
