const ALIGNMENT_TRIES = 5;

/** Returns a reader of `performance.now()`'s time that the program can't fake or watch. */
export function captureExactClock(): () => number {
  // Fake timers replace the global `performance`, but not this one.
  const { performance } = process.getBuiltinModule("node:perf_hooks");
  // Bun has the method on the object itself.
  const now: () => number = (Object.getPrototypeOf(performance).now ?? performance.now).bind(performance);
  // On Node 20 this takes a quarter less time, but the program may have replaced it already.
  const { hrtime } = process;
  if (typeof hrtime !== "function" || !Function.prototype.toString.call(hrtime).includes("binding.hrtime();"))
    return now;

  const firstSecond = hrtime()[0];
  let originMs = Infinity;
  for (let attempt = 0; attempt < ALIGNMENT_TRIES; attempt++) {
    const beforeMs = now();
    const time = hrtime();
    originMs = Math.min(originMs, (time[0] - firstSecond) * 1e3 + time[1] * 1e-6 - beforeMs);
  }
  const shiftMs = -originMs;
  return () => {
    const time = hrtime();
    return (time[0] - firstSecond) * 1e3 + time[1] * 1e-6 + shiftMs;
  };
}
