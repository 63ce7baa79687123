import { wrapMethod } from "../wrap-method.ts";
import { letCompilersRest } from "./compiler-threads.ts";
import { otherRuntime } from "./other-runtimes.ts";

/** Is given the exit status where `process.exitCode` doesn't hold it. */
type Finish = (exitCode?: number) => void;

/** Node's status when an `uncaughtException` listener throws. */
const HANDLER_FAILED = 7;
const SIGKILL = 9;

const isExiting = (): boolean => Reflect.get(process, "_exiting") === true;

/** `process.exit()` ends in this, and inside an `exit` listener comes straight here. */
function beforeReallyExit(finish: Finish): void {
  wrapMethod(process, "reallyExit", (reallyExit) => {
    return function (...args) {
      finish(typeof args[0] === "number" ? args[0] : undefined);
      letCompilersRest();
      return Reflect.apply(reallyExit, this, args);
    };
  });
}

/** Calls `notice` whenever the process's listeners are looked up, which any `emit` does first. */
function onListenerLookup(notice: () => void): void {
  let listeners: unknown = Reflect.get(process, "_events");
  Reflect.defineProperty(process, "_events", {
    get() {
      notice();
      return listeners;
    },
    set(replacement: unknown) {
      listeners = replacement;
    },
  });
}

/**
 * Calls `finish` when the thread's program has run its last code, and perhaps again. A standing `exit` listener of ours
 * would run before the program's later ones, and the program could see it and remove it.
 */
export function afterExitListeners(finish: Finish, isOurWorker: (worker: unknown) => boolean): void {
  let noticed = false;
  function finishNowAndLater(): void {
    finish();
    // When the event loop has run out, a wrapper around ours and the listeners' microtasks are still to come.
    void Promise.resolve().then(() => finish());
  }
  wrapMethod(process, "emit", (emit) => {
    return function (...args) {
      if (args[0] === "worker" && isOurWorker(args[1])) return false;
      const isLast = args[0] === "exit" && isExiting();
      noticed ||= isLast;
      try {
        return Reflect.apply(emit, this, args);
      } finally {
        if (isLast) finishNowAndLater();
      }
    };
  });
  beforeReallyExit(finish);
  if (otherRuntime) return;
  // After an uncaught error no microtask runs, and this is the last function to return.
  wrapMethod(process, "_fatalException", (handle) => {
    return function (...args) {
      let handled: unknown;
      try {
        return (handled = Reflect.apply(handle, this, args));
      } finally {
        // If an `uncaughtException` listener throws, the process ends with no `exit` event.
        if (!handled) {
          finish(handled === undefined ? HANDLER_FAILED : undefined);
          letCompilersRest();
        }
      }
    };
  });
  // signal-exit keeps the methods that it finds as it loads, and later puts its own in place of whatever wraps them.
  onListenerLookup(() => {
    if (noticed || !isExiting()) return;
    noticed = true;
    process.on("exit", finishNowAndLater);
    beforeReallyExit(finish);
  });
}

/**
 * Calls `save` before the thread sends a signal to its own process or aborts it, after which no code runs. Many
 * programs end so: a handler cleans up, removes itself and raises its signal again. `save` is given the signal
 * if no handler can survive it.
 */
export function beforeSelfKill(save: (fatalSignal?: string) => void): void {
  // `process.kill` checks its arguments and then calls this, so its own errors and stack traces stay as they are.
  wrapMethod(process, "_kill", (kill) => {
    return function (...args) {
      const pid = Number(args[0]);
      // A pid of 0 or less is a process group, which may be this one's. Signal 0 only asks.
      const isFatal = args[1] === SIGKILL && (pid === process.pid || pid === 0);
      if (args[1] !== 0 && (pid === process.pid || pid <= 0)) save(isFatal ? "SIGKILL" : undefined);
      return Reflect.apply(kill, this, args);
    };
  });
  wrapMethod(process, "abort", (abort) => {
    return function (...args) {
      save("SIGABRT");
      return Reflect.apply(abort, this, args);
    };
  });
}

/** Calls `save` before the thread terminates a worker, after which that runs no more code. */
export function beforeTerminate(save: (threadId: number) => void): void {
  wrapMethod(process.getBuiltinModule("node:worker_threads").Worker.prototype, "terminate", (terminate) => {
    return function (...args) {
      save((this as { threadId?: number } | undefined)?.threadId ?? -1);
      return Reflect.apply(terminate, this, args);
    };
  });
}
