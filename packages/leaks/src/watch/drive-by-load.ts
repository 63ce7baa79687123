// Under `--on-port` the wrapper asks for the checkpoints: after each run of the load, or by time while it runs.
import fs from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { ServedProgram } from "@tickflame/hosts";
import { formatMs } from "@tickflame/profile";
import { type AgentSettings, requestFile } from "../protocol.ts";
import { POLL_MS, type Watcher } from "./watcher.ts";

/** A search that will take longer than this says so. */
const LONG_SEARCH_MS = 60_000;

export interface Driver {
  program: ServedProgram;
  watcher: Watcher;
  agent: AgentSettings;
  stdoutToStderr?: boolean;
  isOver(): boolean;
  onNote(text: string): void;
}

/** Resolves when there are no more checkpoints to ask for. Rejects if the program doesn't listen, or a load fails. */
export async function driveByLoad(driver: Driver): Promise<void> {
  const { program, watcher, agent, onNote } = driver;
  let [asked, askedMs, loads, hasStopped] = [0, 0, 0, false];
  const isOver = (): boolean => hasStopped || driver.isOver() || program.ownExit !== undefined;

  /** Its report is much the same each time. */
  function runLoad(): Promise<void> {
    const first = driver.stdoutToStderr ? "stderr" : "inherited";
    return program.runLoad(loads++ === 0 ? first : "held", () => hasStopped || driver.isOver());
  }

  async function takeCheckpoint(): Promise<void> {
    if (isOver()) return;
    const beforeMs = askedMs;
    askedMs = performance.now();
    fs.writeFileSync(requestFile(agent.folder, ++asked), "");
    while (!isOver() && !watcher.hasAnswered(askedMs, beforeMs)) await program.look();
  }

  async function afterEachLoad(): Promise<void> {
    while (asked < agent.total && !isOver()) {
      const startMs = performance.now();
      await runLoad();
      const loadMs = performance.now() - startMs;
      if (asked === 0 && !isOver() && loadMs * agent.total > LONG_SEARCH_MS) {
        onNote(
          `The load took ${formatMs(loadMs)}, and runs ${agent.total} times, with a checkpoint after each. ` +
            "A few hundred requests are enough, as with autocannon -a 200.",
        );
      }
      await takeCheckpoint();
    }
  }

  async function byTime(everyMs: number): Promise<void> {
    while (asked < agent.total && !isOver()) {
      const dueMs = performance.now() + everyMs;
      while (performance.now() < dueMs && !isOver()) await delay(POLL_MS);
      await takeCheckpoint();
    }
  }

  async function keepLoading(): Promise<void> {
    while (!isOver()) await runLoad();
  }

  if (!(await program.waitForPort(driver.isOver))) return;
  if (agent.everyMs === undefined) return afterEachLoad();
  const both = [byTime(agent.everyMs), keepLoading()].map((work) => work.finally(() => (hasStopped = true)));
  await Promise.allSettled(both);
  await Promise.all(both);
}
