// `tickflame/runtime` as Vite's dev server serves it.
export { settle as settle1 } from "./connect.ts";
import { findRuntime } from "./find-runtime.ts";

export const { register1, pause, resume, mark, flush, saveRecording, traceAllocations } = findRuntime();
