// dist/instrument-worker.cjs. The main thread loads it too, but only once a file needs transforming.
import { isMainThread, parentPort, workerData } from "node:worker_threads";
import type { BatchResult, BuildContext, Task } from "./task.ts";
import { FileTransformer } from "./transform-files.ts";

export interface Job {
  context: BuildContext;
  batches: Task[][];
  /** Shared by all threads: the next batch to take, and the number of files done. */
  counters: Int32Array;
}

const NEXT_BATCH = 0;
const FILES_DONE = 1;

/** Takes batches until none is left, so that a thread with heavy files takes fewer. */
export function* work({ context, batches, counters }: Job, onProgress?: (done: number) => void): Iterable<BatchResult> {
  const transformer = new FileTransformer(context);
  const onFile = (): void => {
    const done = Atomics.add(counters, FILES_DONE, 1) + 1;
    onProgress?.(done);
  };
  for (let tasks; (tasks = batches[Atomics.add(counters, NEXT_BATCH, 1)]);) yield transformer.transform(tasks, onFile);
}

if (!isMainThread && workerData?.tickflameJob) {
  for (const result of work(workerData.tickflameJob)) parentPort?.postMessage(result);
}
