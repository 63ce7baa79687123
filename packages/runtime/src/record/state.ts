// This thread's memory. These are constants so that V8 can compile their addresses into the probes.
import { memoryBytes, viewMemory } from "../memory.ts";
import type { Probes, Register1 } from "../probes.ts";

const Bytes = typeof SharedArrayBuffer === "function" ? SharedArrayBuffer : ArrayBuffer;

/**
 * For any large table, even one that no other thread reads. V8 charges an ordinary buffer to the program's heap, touched
 * or not, and 8 MB is all the room that a young heap has. It then collects early, and Node 24 may hang as it exits.
 */
export const largeTable = (length: number): Int32Array => new Int32Array(new Bytes(4 * length));

export const buffer: ArrayBufferLike = new Bytes(memoryBytes());
export const memory = viewMemory(buffer);
export const { words, floats, counts, stats, stack, frames, waits, paths, histograms, tallies, senders, ring } = memory;

/** What the recorder needs from its platform. Programs patch built-ins, so none of it may be looked up late. */
export interface Platform {
  /** Milliseconds since the process or the page started. */
  nowMs(): number;
  /** Empties the ring of events. */
  drain(): void;
  /** Whether a helper is ready to tick. */
  canTick(): boolean;
  /** Tells the helper that this thread has asked for ticks. */
  wakeHelper(): void;
  /** Called every few hundred calls on the exact clock: the chance to save, where no helper does. */
  pulse(): void;
  /** On Node: how much of a wait that has just ended the thread spent in stalls. */
  blockedUs(sinceUs: number, waitedUs: number): number;
  /** On Node: the time that the thread has run or been ready to, by the system. NaN if it doesn't say. */
  readBusyUs(): number;
  /** On Node: sees each new file, and may give it other probes. */
  adoptFile(probes: Probes, firstFunction: number, firstSite: number, file: Parameters<Register1>): Probes;
}

/** Filled in once, by the platform's entry point. */
export const platform = {} as Platform;
