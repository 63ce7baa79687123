// Gives the recorder's calls and waits to the requests that they belong to.
import type { NamesTable } from "@tickflame/profile/model";
import type { CallWatcher, WatchedCall } from "../record/call-watcher.ts";
import type { Context } from "./context.ts";
import { Call, NOT_WAITING, type Request, type Wait, type WaitSum, YIELDED } from "./request.ts";

const MOST_STARTED = 10_000;

/** A call that has frames, and leaves the stack and comes back. */
class FramedCall extends Call implements WatchedCall {
  readonly #calls: Calls;
  /** The call that was running when this went on the stack. */
  #outer: Call | undefined;
  #isRunning = true;

  constructor(calls: Calls, request: Request, functionId: number, parent: Call | undefined) {
    super(request, functionId, parent, calls.readUs());
    this.#calls = calls;
    this.#outer = calls.running;
    calls.running = this;
  }

  wait(site: number): void {
    this.#leaveStack();
    if (!this.request.isOpen) return;
    this.sinceUs = this.#calls.readUs();
    const kind = this.#calls.kindOf(site);
    this.site = kind === "yield" ? YIELDED : site;
    if (kind === "yield") this.answer(this.sinceUs, this.#calls.context.task);
    // With `yield*`, the inner generator's values go straight to this one's consumer.
    if (kind !== undefined) this.#calls.noteConsumer(kind === "yield" ? this.parent : this);
  }

  resume(): void {
    if (!this.request.isOpen) return;
    if (this.site >= 0) this.endWait(this.#calls.readUs(), this.#calls.context.task);
    this.site = NOT_WAITING;
    this.#isRunning = true;
    this.#outer = this.#calls.running;
    this.#calls.running = this;
  }

  end(): void {
    this.#leaveStack();
    if (this.request.isOpen) this.close(this.#calls.readUs(), this.#calls.context.task);
  }

  #leaveStack(): void {
    if (this.#isRunning) this.#calls.running = this.#outer;
    this.#isRunning = false;
    this.#outer = undefined;
  }
}

/** A plain function, from when it returned a promise. */
class ReturnedCall extends Call {
  readonly #calls: Calls;
  #noted: { entry: Wait | WaitSum; ownUs: number } | undefined;

  constructor(calls: Calls, request: Request, functionId: number, site: number) {
    super(request, functionId, calls.runningIn(request), calls.readUs());
    this.#calls = calls;
    this.site = site;
    this.sinceUs = this.startUs;
  }

  end(): void {
    if (!this.request.isOpen) return;
    const endUs = this.#calls.readUs();
    const { task } = this.#calls.context;
    const ownUs = this.ownUsAt(endUs, task);
    const noted = this.#noted;
    if (noted) {
      const { entry } = noted;
      entry.ownUs += ownUs - noted.ownUs;
      if ("endUs" in entry) Object.assign(entry, { endUs, endTask: task });
      else entry.totalUs += endUs - this.endUs;
    }
    this.#noted = { entry: noted?.entry ?? this.endWait(endUs, task), ownUs };
    this.close(endUs, task);
  }
}

export class Calls implements CallWatcher {
  readonly readUs: () => number;
  /** The innermost on the stack. */
  running: Call | undefined;
  readonly context: Context;
  readonly #kinds = new Map<number, "yield" | "for await">();
  readonly #generators = new Set<number>();
  /** A loop leaves the stack before it asks for a value, which is when a generator's call begins. */
  #consumer: Call | undefined;
  /** The calls that began in this callback, and their depths. */
  readonly #started: Call[] = [];
  readonly #depths: number[] = [];
  #turn = 0;

  constructor(context: Context, readUs: () => number) {
    this.context = context;
    this.readUs = readUs;
  }

  /** `table` is JSON. */
  addFile(firstFunction: number, firstSite: number, table: string): void {
    if (!/"(?:async generator|for await)"/.test(table)) return;
    const { functions, sites }: NamesTable = JSON.parse(table);
    functions.forEach((entry, id) => entry[5] === "async generator" && this.#generators.add(firstFunction + id));
    sites.forEach(
      ([, , , , kind], id) => (kind === "yield" || kind === "for await") && this.#kinds.set(firstSite + id, kind),
    );
  }

  /** Undefined for any other kind. */
  kindOf(site: number): "yield" | "for await" | undefined {
    return this.#kinds.size > 0 ? this.#kinds.get(site) : undefined;
  }

  noteConsumer(call: Call | undefined): void {
    this.#forgetEarlierCallbacks();
    this.#consumer = call;
  }

  runningIn(request: Request): Call | undefined {
    return this.running?.request === request ? this.running : undefined;
  }

  begin(id: number, depth: number): WatchedCall | undefined {
    const request = this.context.current();
    if (request === undefined) return undefined;
    this.#forgetEarlierCallbacks();
    const isConsumed = this.#consumer?.request === request && this.#generators.has(id);
    const call = new FramedCall(this, request, id, isConsumed ? this.#consumer : this.runningIn(request));
    this.#consumer = undefined;
    this.#noteStart(call, depth);
    return call;
  }

  beginReturned(id: number, depth: number, site: number): Pick<WatchedCall, "end"> | undefined {
    const request = this.context.current();
    if (request === undefined) return undefined;
    const call = new ReturnedCall(this, request, id, site);
    this.#forgetEarlierCallbacks();
    // It wasn't known as a call while it ran, so those that it made were given to its caller.
    while (this.#depths.length > 0 && this.#depths[this.#depths.length - 1] > depth) {
      this.#depths.pop();
      const inner = this.#started.pop()!;
      if (inner.request !== request || inner.parent !== call.parent) continue;
      inner.parent = call;
      call.startUs = inner.startUs;
    }
    this.#noteStart(call, depth);
    return call;
  }

  #forgetEarlierCallbacks(): void {
    if (this.#turn === this.context.turn) return;
    this.#turn = this.context.turn;
    this.#consumer = undefined;
    while (this.#started.pop()) this.#depths.pop();
  }

  #noteStart(call: Call, depth: number): void {
    if (this.#started.length >= MOST_STARTED) return;
    this.#started.push(call);
    this.#depths.push(depth);
  }
}
