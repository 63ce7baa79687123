// `process.exit()` and an uncaught error make Node join V8's background threads. If one of those is compiling and finds
// the heap at its limit, it waits for a collection that the main thread will never make, and the process hangs. Our
// last checkpoint allocates and runs fresh code just then, so it makes that rare fault of Node's a common one.
import { threadId } from "node:worker_threads";
import { otherRuntime } from "./other-runtimes.ts";
import { listSystemFolder, readSystemFile } from "./system-files.ts";

/** Node 20 and 22 leave Sparkplug on the main thread, and Maglev off. */
const FIRST_AFFECTED_NODE = 23;
const PAUSE_MS = 1;
/** The program's own workers may keep those threads busy for good. */
const MOST_PAUSES = 500;
/** Where the threads can't be seen. A batch of baseline code takes well under a millisecond. */
const BLIND_PAUSE_MS = 5;

/** Waits until those threads are idle. Node would wait for them too, but a thread in `Atomics.wait` still collects. */
export function letCompilersRest(): void {
  if (threadId !== 0 || otherRuntime || parseInt(process.versions.node) < FIRST_AFFECTED_NODE) return;
  const never = new Int32Array(new SharedArrayBuffer(4));
  const files = listSystemFolder("/proc/self/task")
    .map((id) => `/proc/self/task/${id}/stat`)
    .filter((file) => readSystemFile(file).includes("V8Worker)"));
  if (files.length === 0) return void Atomics.wait(never, 0, 0, BLIND_PAUSE_MS);
  const isBusy = (file: string): boolean => /\) [RD] /.test(readSystemFile(file));
  // One that waits for a collection looks idle, but has interrupted this thread by then, and is busy at the next look.
  for (let pauses = 0, idleLooks = 0; idleLooks < 2 && pauses < MOST_PAUSES;) {
    idleLooks = files.some(isBusy) ? 0 : idleLooks + 1;
    if (idleLooks > 0) continue;
    Atomics.wait(never, 0, 0, PAUSE_MS);
    pauses++;
  }
}
