import { isProgramClass } from "../heap/classes.ts";
import { HeapHistory } from "../heap/history.ts";
import type { Local } from "../heap/reach.ts";
import { LEAST_CHECKPOINTS, type LeakSettings } from "../options.ts";
import type { Message, Questions, Sender } from "../protocol.ts";
import { ClassLocator } from "../verdict/locate.ts";
import type { Window } from "../verdict/rule.ts";

/** What is known of one thread that gives checkpoints. */
export class WatchedThread {
  readonly sender: Sender;
  readonly history: HeapHistory = new HeapHistory(__dirname);
  readonly locator: ClassLocator;
  /** Finished ones, with the warm-up. */
  checkpoints = 0;
  lastHeardMs: number = performance.now();
  longestSilenceMs = 0;
  readonly #settings: LeakSettings;
  readonly #askedScripts = new Set<number>();
  #skipped = 0;

  constructor(sender: Sender, settings: LeakSettings) {
    this.sender = sender;
    this.#settings = settings;
    this.locator = new ClassLocator(settings.root);
  }

  get done(): boolean {
    return this.checkpoints >= this.#settings.warmup + this.#settings.iterations;
  }

  /** The snapshots to judge, which may be too few. */
  get window(): Window {
    const { warmup, warmupGivesWay } = this.#settings;
    const spare = Math.max(0, this.history.length - LEAST_CHECKPOINTS);
    return { first: warmupGivesWay ? Math.min(warmup, spare) : warmup - this.#skipped, last: this.history.length - 1 };
  }

  get judged(): number {
    return Math.max(0, this.window.last - this.window.first + 1);
  }

  skip(): void {
    this.#skipped++;
    this.#finishCheckpoint();
  }

  /** Reads a snapshot, and says what else is needed of the thread while it stands still. */
  read(snapshotFile: string, locals: Local[]): Questions {
    this.history.add(snapshotFile, locals);
    const index = this.history.length - 1;
    const scriptIds: number[] = [];
    for (const { heapClass, tallies } of this.history.groups) {
      const script = isProgramClass(heapClass) ? heapClass.start?.script : undefined;
      if (!script?.file || this.#askedScripts.has(script.id)) continue;
      // Nearly every script has closures, but only one whose number changes can be reported.
      const hasChanged = index > 0 && tallies[index]?.count !== tallies[index - 1]?.count;
      if (heapClass.kind === "closure" && !hasChanged && !this.#needsMap(script.file)) continue;
      this.#askedScripts.add(script.id);
      scriptIds.push(script.id);
    }
    return { scriptIds, objectIds: this.history.collections.chooseToMeasure(index) };
  }

  /** A retainer path may name any closure, and the line of one in the project's own code has to be right. */
  #needsMap(file: string): boolean {
    return !/[\\/]node_modules[\\/]/.test(file);
  }

  hear({ sources, lengths }: Extract<Message, { type: "answers" }>): void {
    for (const [id, source] of sources) this.locator.setSource(id, source);
    for (const [id, length] of lengths) this.history.collections.setLength(this.history.length - 1, id, length);
    this.#finishCheckpoint();
  }

  #finishCheckpoint(): void {
    const nowMs = performance.now();
    this.checkpoints++;
    this.longestSilenceMs = Math.max(this.longestSilenceMs, nowMs - this.lastHeardMs);
    this.lastHeardMs = nowMs;
  }
}
