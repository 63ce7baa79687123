// `tickflame/runtime` in pages and web workers.
import { findRuntime } from "./find-runtime.ts";

export const { register1, pause, resume, mark, flush, saveRecording } = findRuntime();

export function traceAllocations(constructor: unknown, on: boolean = true): void {
  findRuntime().traceAllocations(constructor, on);
}
