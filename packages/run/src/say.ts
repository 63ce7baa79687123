import { writeSync } from "node:fs";
import { printable } from "@tickflame/profile";

/** Taken before the program can mock it. */
const write = writeSync;

/** Writes a line to stderr from inside the program, without touching `process.stderr`, which it may be watching. */
export function say(text: string): void {
  try {
    write(2, `tickflame: ${printable(text)}\n`);
  } catch {
    // There is nowhere left to complain.
  }
}
