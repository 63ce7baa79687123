// The watcher's side of `findLeaks`.
import { setTimeout as delay } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { messageOf, TickflameError } from "@tickflame/profile";
import type { LeakSettings } from "../options.ts";
import type { LeakReport } from "../report.ts";
import { removeFolder } from "./folder.ts";
import { POLL_MS, Watcher } from "./watcher.ts";

export interface WorkerData {
  settings: LeakSettings;
  folder: string;
}

export type Outcome = { report: LeakReport } | { error: string };

async function watch({ settings, folder }: WorkerData): Promise<LeakReport> {
  const watcher = new Watcher(folder, settings);
  const deadlineMs = performance.now() + (settings.timeoutMs ?? Infinity);
  try {
    for (; !watcher.done && performance.now() < deadlineMs; await delay(POLL_MS)) watcher.serve();
  } finally {
    removeFolder(folder);
  }
  if (watcher.done) return watcher.report();
  const timedOut = `The timeout of ${(settings.timeoutMs ?? 0) / 1000} s ran out`;
  const shortfall = watcher.shortfall();
  if (shortfall) throw new TickflameError(`${timedOut} with ${shortfall}. Give findLeaks a longer one.`);
  const report = watcher.report();
  report.warnings.push(`${timedOut}, so only ${report.checkpoints} checkpoints were judged.`);
  return report;
}

const finish = (outcome: Outcome): void => parentPort?.postMessage(outcome);
parentPort?.postMessage("ready");
watch(workerData).then(
  (report) => finish({ report }),
  (error) => finish({ error: messageOf(error) }),
);
