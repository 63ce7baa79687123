// Serves the threads that give checkpoints, and judges them at the end.
import fs from "node:fs";
import path from "node:path";
import { countOf, TickflameError } from "@tickflame/profile";
import { LEAST_CHECKPOINTS, type LeakSettings, patternsOf } from "../options.ts";
import { type Message, questionsFile, receive, send, type Sender, snapshotFile } from "../protocol.ts";
import type { LeakReport } from "../report.ts";
import { compareLeaks, judge } from "../verdict/judge.ts";
import { WatchedThread } from "./watched-thread.ts";

export const POLL_MS = 5;
/** How long, at least, a thread that lags behind a finished one may keep silent before it is given up. */
const PATIENCE_MS = 5000;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export class Watcher {
  /** The Node processes that have started, less those that were seen to have ended. */
  readonly pids: Set<number> = new Set();
  readonly #threads = new Map<string, WatchedThread>();
  readonly #folder: string;
  readonly #settings: LeakSettings;

  constructor(folder: string, settings: LeakSettings) {
    this.#folder = folder;
    this.#settings = settings;
  }

  /** Of the thread that is furthest, with the warm-up. */
  get checkpoints(): number {
    return Math.max(0, ...[...this.#threads.values()].map(({ checkpoints }) => checkpoints));
  }

  /** True once a thread has given all its checkpoints, and no other seems about to give more. */
  get done(): boolean {
    const threads = [...this.#threads.values()];
    const slowestMs = Math.max(PATIENCE_MS / 3, ...threads.map(({ longestSilenceMs }) => longestSilenceMs));
    const isAwaited = ({ done, sender, lastHeardMs }: WatchedThread): boolean =>
      !done && isRunning(sender.pid) && performance.now() - lastHeardMs < 3 * slowestMs;
    return threads.some(({ done }) => done) && !threads.some(isAwaited);
  }

  /**
   * Whether a checkpoint that was asked for at `askedMs` has come: from some thread, and from all that gave the one
   * asked for at `beforeMs`, unless they seem to have ended.
   */
  hasAnswered(askedMs: number, beforeMs: number): boolean {
    const threads = [...this.#threads.values()];
    const isAwaited = ({ done, sender, lastHeardMs, longestSilenceMs }: WatchedThread): boolean =>
      !done &&
      lastHeardMs > beforeMs &&
      lastHeardMs < askedMs &&
      isRunning(sender.pid) &&
      performance.now() - askedMs < Math.max(PATIENCE_MS, 3 * longestSilenceMs);
    return (
      threads.some(({ lastHeardMs, checkpoints }) => checkpoints > 0 && lastHeardMs > askedMs) &&
      !threads.some(isAwaited)
    );
  }

  /** Handles the messages that have come. */
  serve(): void {
    const names = fs.readdirSync(this.#folder).filter((name) => name.endsWith(".message"));
    for (const name of names.sort()) this.#handle(receive(path.join(this.#folder, name)));
    for (const pid of this.pids) if (!isRunning(pid)) this.pids.delete(pid);
  }

  #handle(message: Message & { sender: Sender }): void {
    const { sender } = message;
    if (message.type === "started") return void this.pids.add(sender.pid);
    if (message.type === "failed") {
      throw new TickflameError(`Process ${sender.pid} could not take a heap snapshot: ${message.reason}`);
    }
    const thread = this.#threads.get(sender.key) ?? new WatchedThread(sender, this.#settings);
    this.#threads.set(sender.key, thread);
    if (message.type === "skipped") thread.skip();
    else if (message.type === "answers") thread.hear(message);
    else {
      const questions = thread.read(snapshotFile(this.#folder, sender), message.locals);
      fs.rmSync(snapshotFile(this.#folder, sender));
      send(questionsFile(this.#folder, sender), questions);
    }
  }

  /** Says how the checkpoints fall short, or gives undefined if some thread has enough. */
  shortfall(): string | undefined {
    const most = Math.max(0, ...[...this.#threads.values()].map(({ judged }) => judged));
    if (most >= LEAST_CHECKPOINTS) return undefined;
    const { warmup, warmupGivesWay } = this.#settings;
    const needed = warmupGivesWay || warmup === 0 ? "" : ` after the warm-up of ${warmup}`;
    const where = this.#threads.size > 1 ? " in any one process or thread" : "";
    return `${countOf(this.checkpoints, "checkpoint")}${where}, and at least ${LEAST_CHECKPOINTS} are needed${needed}`;
  }

  /** Judges the threads that have enough checkpoints. There must be one. */
  report(): LeakReport {
    const all = [...this.#threads.values()];
    const threads = all.filter(({ judged }) => judged >= LEAST_CHECKPOINTS);
    const checkpoints = Math.min(...threads.map(({ judged }) => judged));
    const report: LeakReport = { format: 1, leaks: [], checkpoints, warnings: this.#unmatchedPatterns(threads) };
    for (const { history, locator, window, sender } of threads) {
      const { leaks, nearMisses } = judge(history, locator, window, this.#settings);
      report.leaks.push(...leaks.map((leak) => ({ ...leak, pid: sender.pid, threadId: sender.threadId })));
      report.leaks.sort(compareLeaks);
      if (leaks.length > 0 || nearMisses.length === 0) continue;
      const names = [...new Set(nearMisses)].join(", ");
      report.warnings.push(
        `Grew, but not as a leak does: ${names}. More iterations will show whether that levels off.`,
      );
    }
    const unjudged = all.length - threads.length;
    if (unjudged > 0) {
      const others = countOf(unjudged, "other process or thread", "other processes or threads");
      report.warnings.push(`${others} gave too few checkpoints to be judged.`);
    }
    return report;
  }

  /** A misspelt name would otherwise pass for a class that doesn't leak. */
  #unmatchedPatterns(threads: WatchedThread[]): string[] {
    if (this.#settings.strict.length + this.#settings.class.length === 0) return [];
    const names = threads.flatMap(({ history, locator }) =>
      history.groups.map(({ heapClass }) => locator.locate(heapClass)),
    );
    const known = names.map(({ name, file }) => ({ name, file: file ?? "" }));
    return (["strict", "class"] as const)
      .flatMap((option) => patternsOf(this.#settings, option).unmatched(known))
      .map(({ text, origin }) => `${origin} ${text.replace(/^\*\|/, "")} matches no class in the program.`);
  }
}
