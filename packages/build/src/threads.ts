// Spreads the files of a build over the cores.
import { createRequire } from "node:module";
import os from "node:os";
import { needsCompiling } from "./layout.ts";
import type { BatchResult, BuildContext, Task } from "./task.ts";
import type * as WorkerModule from "./worker.ts";

// Work is weighed in bytes of JavaScript. A thread must load and warm up its own parser and compiler before it helps.
const BYTES_PER_FILE = 1500;
const COMPILING_FACTOR = 3;
const BYTES_PER_THREAD = 1_500_000;
const BYTES_PER_BATCH = 100_000;

function weightOf(tasks: Task[]): number {
  return tasks.reduce(
    (sum, { source, bytes }) => sum + (bytes + BYTES_PER_FILE) * (needsCompiling(source) ? COMPILING_FACTOR : 1),
    0,
  );
}

function split(tasks: Task[], batchWeight: number): Task[][] {
  const batches: Task[][] = [];
  let room = 0;
  for (const task of tasks) {
    if (room <= 0) {
      batches.push([]);
      room = batchWeight;
    }
    batches[batches.length - 1].push(task);
    room -= weightOf([task]);
  }
  return batches;
}

export async function transformOnAllCores(
  workerFile: string,
  context: BuildContext,
  tasks: Task[],
  onProgress: (done: number) => void,
): Promise<BatchResult[]> {
  const threads = Math.min(os.availableParallelism(), Math.ceil(weightOf(tasks) / BYTES_PER_THREAD));
  const compiled = tasks.filter(({ source }) => needsCompiling(source));
  const plain = tasks.filter(({ source }) => !needsCompiling(source)).sort((a, b) => b.bytes - a.bytes);
  // Each batch of TypeScript reads all that it imports, so there are as few as will keep every thread busy.
  const compiledWeight = Math.max(weightOf(compiled) / threads, BYTES_PER_THREAD / 2);
  const batches = [...split(compiled, compiledWeight), ...split(plain, BYTES_PER_BATCH)];
  const job: WorkerModule.Job = { context, batches, counters: new Int32Array(new SharedArrayBuffer(8)) };

  const { Worker } = await import("node:worker_threads");
  const results: BatchResult[] = [];
  let failure: Error | undefined;
  let wake = (): void => {};
  const workers = Array.from({ length: Math.min(threads, batches.length) - 1 }, () =>
    new Worker(workerFile, { workerData: { tickflameJob: job }, execArgv: [] })
      .on("message", (result: BatchResult) => {
        results.push(result);
        wake();
      })
      .on("error", (error) => {
        failure = error;
        wake();
      }),
  );
  const ticker = setInterval(() => onProgress(Atomics.load(job.counters, 1)), 100);
  try {
    if (weightOf(tasks) > 2 * BYTES_PER_THREAD) onProgress(0);
    const { work }: typeof WorkerModule = createRequire(workerFile)(workerFile);
    for (const result of work(job, onProgress)) results.push(result);
    while (results.length < batches.length) {
      await new Promise<void>((resolve) => (wake = resolve));
      if (failure) throw failure;
    }
    return results;
  } finally {
    clearInterval(ticker);
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}
