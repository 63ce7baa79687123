type Method = (this: unknown, ...args: unknown[]) => unknown;

/** Replaces a method, and keeps its name, length and enumerability. */
export function wrapMethod(owner: object, key: string, wrap: (original: Method) => Method): void {
  const original: unknown = Reflect.get(owner, key);
  if (typeof original !== "function") return;
  const value = wrap(original as Method);
  Object.setPrototypeOf(value, Object.getPrototypeOf(original));
  Object.defineProperties(value, { name: { value: original.name }, length: { value: original.length } });
  const enumerable = Object.getOwnPropertyDescriptor(owner, key)?.enumerable ?? false;
  Reflect.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}

/**
 * Calls `finish` when the thread's program has run its last code, and perhaps once more. An `exit` listener of ours
 * would run before the program's later ones, and the program could see it and remove it.
 */
export function afterExitListeners(finish: () => void, isOurWorker: (worker: unknown) => boolean): void {
  wrapMethod(process, "emit", (emit) => {
    return function (...args) {
      if (args[0] === "worker" && isOurWorker(args[1])) return false;
      try {
        return Reflect.apply(emit, this, args);
      } finally {
        if (args[0] === "exit" && Reflect.get(process, "_exiting")) finish();
      }
    };
  });
  // `process.exit()` inside an `exit` listener comes straight here.
  wrapMethod(process, "reallyExit", (reallyExit) => {
    return function (...args) {
      finish();
      return Reflect.apply(reallyExit, this, args);
    };
  });
}

/**
 * Calls `save` before the thread sends a signal to its own process or aborts it, after which no code runs. Many
 * programs end so: a handler cleans up, removes itself and raises its signal again.
 */
export function beforeSelfKill(save: () => void): void {
  // `process.kill` checks its arguments and then calls this, so its own errors and stack traces stay as they are.
  wrapMethod(process, "_kill", (kill) => {
    return function (...args) {
      const pid = Number(args[0]);
      // A pid of 0 or less is a process group, which may be this one's. Signal 0 only asks.
      if (args[1] !== 0 && (pid === process.pid || pid <= 0)) save();
      return Reflect.apply(kill, this, args);
    };
  });
  wrapMethod(process, "abort", (abort) => {
    return function (...args) {
      save();
      return Reflect.apply(abort, this, args);
    };
  });
}
