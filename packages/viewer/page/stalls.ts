import { printable, type Stall, TOP_NAME } from "@tickflame/profile/model";
import { type Code, isSampled, isWebAssembly, nameOf } from "./code.ts";
import { type Place, placeOf, type Recording } from "./recording.ts";

/**
 * The frame to name a stall by: the innermost of the project's own, unless that is top-level code, which starts
 * everything. Otherwise the innermost that has a source file and that WebAssembly didn't call, since
 * `wasm-function[3122]` says little, and so does the glue code around it.
 */
export function holderOf({ code }: Recording, { stack, durationMs }: Stall): Code | undefined {
  // Where the time is spread thin, the heaviest stack ends in functions that ran for little of it.
  const frames = stack.map((id) => code[id]).filter(({ totalMs }) => (totalMs ?? Infinity) >= durationMs / 4);
  const outside = frames.slice(frames.findLastIndex(isWebAssembly) + 1);
  const isOwn = (frame: Code): boolean => !isSampled(frame) || (frame.origin === "own" && frame.name !== TOP_NAME);
  const hasFile = (frame: Code): boolean => isSampled(frame) && frame.origin !== "builtin" && frame.line !== null;
  return frames.find(isOwn) ?? outside.find(hasFile) ?? frames[0] ?? code[stack.at(-1) ?? -1];
}

export function nameStall(recording: Recording, stall: Stall): string {
  return holderOf(recording, stall)?.name ?? "(no samples)";
}

export function placeOfStall(recording: Recording, stall: Stall): Place | undefined {
  const holder = holderOf(recording, stall);
  return holder && { ...placeOf(holder), stall };
}

/** A few frames from each end of the stack, innermost first. */
export function outlineStack({ code, packages }: Recording, { stack }: Stall): string[] {
  const lines = stack.map((id) => `${nameOf(code[id])} · ${printable(packages[id])}`);
  if (lines.length > 11) lines.splice(5, lines.length - 10, `… ${lines.length - 10} more`);
  return lines;
}
