// Knows whose code is running, and charges each request for the time that it held the thread.
import type { AsyncLocalStorage } from "node:async_hooks";
import { shieldFrozenPromises } from "./frozen-promises.ts";
import { MOST_LISTED, type Request } from "./request.ts";

/** Stretches of one request that are closer than this are one run. */
const RUN_GAP_US = 200;
const LEAST_RUN_US = 1000;
/** A run this long is kept for the thread too, because it held other requests up. */
const LEAST_LONG_RUN_US = 10_000;
const MOST_LONG_RUNS = 256;
/** Callbacks nest a few deep. More means that some were never told to have ended. */
const MOST_NESTED = 1000;

export interface Run {
  request: Request;
  startUs: number;
  endUs: number;
}

/** Node's handle of a TCP, TLS or pipe connection. */
const isConnection = (resource: object): boolean => "readStart" in resource && "writeBuffer" in resource;

export class Context {
  /** In the order that they ended. */
  longRuns: Run[] = [];
  /** Of all requests. */
  runningUs = 0.5;
  /** The thread's pauses and our own work, as of the latest save. */
  leftOutUs = 0.5;
  /** Counts callbacks, and those of them that aren't a promise's. */
  turn = 0;
  task = 0;
  readonly #readUs: () => number;
  #storage: AsyncLocalStorage<Request | undefined> | undefined;
  #owner: Request | undefined;
  readonly #outerOwners: (Request | undefined)[] = [];
  #sinceUs = 0.5;
  /** The run that may yet go on. */
  #runner: Request | undefined;
  #runStartUs = 0.5;
  #runEndUs = 0.5;

  constructor(readUs: () => number) {
    this.#readUs = readUs;
  }

  /** The open request that the running code belongs to. */
  current(): Request | undefined {
    const request = this.#storage?.getStore();
    return request !== undefined && request.isOpen ? request : undefined;
  }

  /** Calls a method of the program's, and has all that it starts belong to a request. */
  apply(request: Request, method: (...args: unknown[]) => unknown, self: unknown, args: unknown[]): unknown {
    if (request === this.#owner) return Reflect.apply(method, self, args);
    const storage = this.#storage!;
    this.#enter(request);
    try {
      return storage.getStore() === request
        ? Reflect.apply(method, self, args)
        : storage.run(request, Reflect.apply, method, self, args);
    } finally {
      this.#leave();
    }
  }

  /** Brings the running time and the runs up to date. */
  settle(nowUs: number): void {
    this.#charge(nowUs);
    this.#endRun();
  }

  /** Call it just before a request ends. */
  release(request: Request, nowUs: number): void {
    if (this.#owner === request) this.#charge(nowUs);
    if (this.#runner === request) this.#endRun();
    request.allRunningUs += this.runningUs;
  }

  /** Not before the first request, so that a process that serves none pays nothing. */
  start(): void {
    const hooks = process.getBuiltinModule("node:async_hooks");
    const storage = (this.#storage = new hooks.AsyncLocalStorage<Request | undefined>());
    const skipsPromises = canSkipPromises(hooks);
    if (!skipsPromises || "_enable" in storage) shieldFrozenPromises();
    // Node ends the process if a hook throws, as one does when the program's stack is nearly full.
    const beforePromise = (): void => {
      try {
        this.turn++;
        this.#enter(this.current());
      } catch {}
    };
    const before = (): void => {
      try {
        if (!skipsPromises && "then" in hooks.executionAsyncResource()) return beforePromise();
        this.turn++;
        this.task++;
        let request = this.current();
        // A connection keeps the context that opened it, and a pool then lends it to other requests.
        if (request !== undefined && isConnection(hooks.executionAsyncResource())) {
          storage.enterWith((request = undefined));
        }
        this.#enter(request);
      } catch {}
    };
    const after = (): void => {
      try {
        this.#leave();
      } catch {}
    };
    // V8's own promise hooks cost a fraction of what async_hooks' do, which only newer releases can leave out.
    const options = { before, after, trackPromises: false };
    hooks.createHook(options).enable();
    if (skipsPromises) process.getBuiltinModule("node:v8").promiseHooks.createHook({ before: beforePromise, after });
  }

  #enter(request: Request | undefined): void {
    if (this.#outerOwners.push(this.#owner) > MOST_NESTED) this.#outerOwners.length = 0;
    this.#switchTo(request);
  }

  #leave(): void {
    this.#switchTo(this.#outerOwners.pop());
  }

  #switchTo(request: Request | undefined): void {
    if (request === this.#owner) return;
    if (this.#owner?.isOpen || request?.isOpen) this.#charge(this.#readUs());
    this.#owner = request;
  }

  #charge(nowUs: number): void {
    const owner = this.#owner;
    if (owner?.isOpen) {
      owner.runningUs += nowUs - this.#sinceUs;
      this.runningUs += nowUs - this.#sinceUs;
      if (owner !== this.#runner || this.#sinceUs - this.#runEndUs > RUN_GAP_US) {
        this.#endRun();
        this.#runner = owner;
        this.#runStartUs = this.#sinceUs;
      }
      this.#runEndUs = nowUs;
    }
    this.#sinceUs = nowUs;
  }

  #endRun(): void {
    const request = this.#runner;
    const [startUs, endUs] = [this.#runStartUs, this.#runEndUs];
    this.#runner = undefined;
    if (request === undefined || endUs - startUs < LEAST_RUN_US) return;
    const isLong = endUs - startUs >= LEAST_LONG_RUN_US;
    const runs = (request.runs ??= []);
    if (runs.length < (isLong ? 2 * MOST_LISTED : MOST_LISTED)) runs.push(startUs, endUs);
    else request.cut = true;
    if (isLong && this.longRuns.push({ request, startUs, endUs }) > 2 * MOST_LONG_RUNS) {
      this.longRuns = this.longRuns.slice(MOST_LONG_RUNS);
    }
  }
}

/** A release that knows the option refuses a bad value. */
function canSkipPromises({ createHook }: typeof import("node:async_hooks")): boolean {
  const options = { before() {}, trackPromises: 0 };
  try {
    createHook(options);
    return false;
  } catch {
    return true;
  }
}
