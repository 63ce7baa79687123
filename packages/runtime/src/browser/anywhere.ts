// `tickflame/runtime` for a bundle that doesn't say where it will run.
import * as node from "../index.ts";
import { findRuntime } from "./find-runtime.ts";

const runtime = typeof process === "object" && process.versions?.node ? node : findRuntime();

export const { register1, pause, resume, mark, flush, saveRecording } = runtime;

export function traceAllocations(constructor: new () => unknown, on: boolean = true): void {
  runtime.traceAllocations(constructor, on);
}
