// The runtime of a page or a web worker. It has no files, so the journal stays in memory.
import {
  BROWSER_HOST,
  encodeFileHeader,
  encodeText,
  joinRecords,
  PATH_ROWS,
  THREAD,
  type ThreadRecord,
} from "@tickflame/profile/journal";
import type { Runtime } from "../api.ts";
import * as at from "../memory.ts";
import { tracing } from "../record/allocations.ts";
import { clock, readUs, untimed } from "../record/clock.ts";
import { makeRuntime } from "../record/runtime.ts";
import { buffer, floats, platform, words } from "../record/state.ts";
import { measureResolutionUs } from "../resolution.ts";
import { declarations } from "../save/declarations.ts";
import { copyOpenCalls, drainEvents, encodeSnapshot, encodeTable } from "../save/snapshot.ts";
import { scope } from "./scope.ts";

declare const TICKER_SOURCE: string;

export interface BrowserRuntime extends Runtime {
  saveRecording(filename?: string): Uint8Array;
}

/** Where a recording goes by itself. */
export interface Outlet {
  start(): void;
  flush(): void;
  /** Called every few hundred calls on the exact clock. */
  pulse(): void;
}

export const memory: at.Memory = at.viewMemory(buffer);
export const journal: Uint8Array[] = [];

const CALIBRATION_READINGS = 4000;
const DOWNLOAD_PATIENCE_MS = 60_000;

function drain(): void {
  drainEvents(memory, (record) => journal.push(record));
}

/** Brings the journal up to date, and returns the records of a snapshot. */
export function checkpoint(complete: boolean): Uint8Array[] {
  drain();
  return encodeSnapshot(memory, copyOpenCalls(memory), { complete, ended: false }, () =>
    encodeTable(PATH_ROWS, memory.paths, words[at.NODES]),
  );
}

function describeThread(): string {
  const { document, location } = scope;
  const thread: ThreadRecord = {
    host: BROWSER_HOST,
    // Browsers don't tell which process runs what.
    pid: 1 + Math.floor(Math.random() * 999_999),
    threadId: document ? 0 : 1,
    processName: location?.pathname ?? "browser",
    threadName: document ? "main" : "worker",
    originUs: performance.timeOrigin * 1000,
    wallOriginMs: performance.timeOrigin,
    startUs: floats[at.STARTED],
    exactResolutionUs: measureResolutionUs(readUs),
  };
  return JSON.stringify(thread);
}

/** A call on the exact clock costs mostly its two readings, which are dearer in a browser than on Node. */
function calibrate(): void {
  let leastUs = Infinity;
  for (let batch = 0; batch < 3; batch++) {
    const startUs = readUs();
    for (let reading = 1; reading < CALIBRATION_READINGS; reading++) readUs();
    leastUs = Math.min(leastUs, (readUs() - startUs) / CALIBRATION_READINGS);
  }
  floats[at.EXACT_COST] = Math.max(floats[at.EXACT_COST], 2 * leastUs);
}

function startTicker(): void {
  try {
    const url = URL.createObjectURL(new Blob([TICKER_SOURCE], { type: "text/javascript" }));
    const ticker = new scope.Worker(url, { name: "tickflame" });
    ticker.onmessage = () => (platform.canTick = () => true);
    ticker.postMessage([words, floats]);
  } catch {
    // The page's security policy refuses the worker, so the thread stays on the exact clock.
  }
}

function saveRecording(filename?: string): Uint8Array {
  const bytes = untimed(() => {
    const snapshot = checkpoint(true);
    return joinRecords(journal.length > 0 ? [encodeFileHeader(), ...journal, ...snapshot] : []);
  });
  const link = filename && scope.document?.createElement("a");
  if (link) {
    link.href = URL.createObjectURL(new Blob([bytes]));
    link.download = filename;
    link.click();
    setTimeout(URL.revokeObjectURL, DOWNLOAD_PATIENCE_MS, link.href);
  }
  return bytes;
}

// Taken as this loads, before the program can fake it.
platform.nowMs = performance.now.bind(performance);

export function createRuntime(outlet?: Outlet): BrowserRuntime {
  const append = (type: number, json: string): unknown => journal.push(encodeText(type, json));
  const { saveNames, saveMark, saveClass } = declarations(append);
  let hasNames = false;

  platform.drain = () => untimed(drain);
  platform.canTick = () => false;
  platform.wakeHelper = () => Atomics.notify(words, at.TICKING);
  platform.pulse = () => outlet?.pulse();
  // A page has no way to tell a proxy from its target.
  tracing.lookups = { isProxy: () => false, declareClass: saveClass };
  const runtime = makeRuntime({
    start() {
      if (journal.length === 0) append(THREAD, describeThread());
    },
    saveNames(...file) {
      saveNames(...file);
      if (hasNames) return;
      // The first file has chosen the clock.
      hasNames = true;
      const isTimed = file[3].mode !== "count";
      if (isTimed) calibrate();
      if (isTimed && scope.crossOriginIsolated && clock.policy !== "never") startTicker();
      outlet?.start();
    },
    saveMark,
    flush: () => outlet?.flush(),
    warn: (text) => console.warn(`tickflame: ${text}`),
  });
  return { ...runtime, saveRecording };
}
