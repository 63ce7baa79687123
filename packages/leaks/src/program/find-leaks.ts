import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import { TickflameError } from "@tickflame/profile";
import { type LeakOptions, type LeakSettings, resolveOptions } from "../options.ts";
import type { LeakReport } from "../report.ts";
import { openFolder, removeFolder } from "../watch/folder.ts";
import type { Outcome, WorkerData } from "../watch/worker.ts";
import { Checkpointer } from "./checkpointer.ts";

const { access } = fs.promises;
/** Two searches at once would count each other's objects. */
let queue: Promise<unknown> = Promise.resolve();

/** A function of its own, so that no register of the loop keeps what `iteration` returned. */
async function runOnce(iteration: (index: number) => unknown, index: number): Promise<void> {
  await iteration(index);
}

async function search(iteration: (index: number) => unknown, settings: LeakSettings): Promise<LeakReport> {
  const agent = openFolder(settings);
  const checkpointer = new Checkpointer(agent);
  // The analysis has a heap of its own, and no preloads.
  const workerData: WorkerData = { settings, folder: agent.folder };
  const worker = new Worker(path.join(__dirname, "leaks-worker.cjs"), { workerData, execArgv: [], env: {} });
  try {
    await once(worker, "message");
    const state = { isOver: false, wake: (): void => {} };
    const outcome = once(worker, "message") as Promise<[Outcome]>;
    const end = (): void => {
      state.isOver = true;
      state.wake();
    };
    outcome.then(end, end);
    for (let index = 0; !checkpointer.done && !state.isOver; index++) {
      // The timeout has to end an iteration that never does. Promise.race would pile reactions up on `outcome`.
      await new Promise<void>((resolve, reject) => {
        state.wake = resolve;
        runOnce(iteration, index).then(resolve, reject);
      });
      // A turn of the event loop lets callbacks and finalizers run. Fake timers leave this way to one alone.
      await access(agent.folder).catch(() => {});
      checkpointer.take();
    }
    const [result] = await outcome;
    if ("error" in result) throw new TickflameError(result.error);
    return result.report;
  } finally {
    checkpointer.close();
    await worker.terminate();
    removeFolder(agent.folder);
  }
}

/**
 * Calls `iteration` again and again, with a checkpoint after each call, and resolves to what keeps growing.
 * It rejects with whatever `iteration` throws, and with a `TickflameError` if it cannot tell.
 */
export async function findLeaks(iteration: (index: number) => unknown, options: LeakOptions = {}): Promise<LeakReport> {
  if (typeof iteration !== "function") {
    throw new TickflameError(`findLeaks takes the function to repeat, not ${inspect(iteration)}.`);
  }
  if (typeof options !== "object" || options === null) {
    throw new TickflameError(`findLeaks takes an object of options, not ${inspect(options)}.`);
  }
  const settings = resolveOptions(options, "findLeaks option ");
  const result = queue.then(() => search(iteration, settings));
  queue = result.then(
    () => {},
    () => {},
  );
  return result;
}
