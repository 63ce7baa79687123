// `tickflame/runtime` in pages and web workers.
// @ts-expect-error It is the bundle of install.ts.
import "./recorder.js";
import type { BrowserRuntime } from "./runtime.ts";

declare const __tickflame__: BrowserRuntime;

export const { register1, pause, resume, mark, flush, saveRecording, traceAllocations } = __tickflame__;
