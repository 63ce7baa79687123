import v8 from "node:v8";

/** Where `tickflame leaks` puts its handler. The program may have another copy of tickflame than the command has. */
export const CHECKPOINT_KEY: symbol = Symbol.for("tickflame.leaks.checkpoint");

/**
 * Marks the end of one iteration. Under `tickflame leaks` it collects garbage and counts what is alive before it
 * returns. Anywhere else it does nothing.
 */
export function checkpoint(): void {
  // A test runner's sandbox has a `globalThis` of its own, but shares Node's modules.
  (v8 as unknown as Record<symbol, (() => void) | undefined>)[CHECKPOINT_KEY]?.();
}
