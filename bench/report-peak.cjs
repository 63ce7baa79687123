// Preloaded into every benchmarked process, to report its peak memory after all its exit listeners have run.
if (require("node:worker_threads").isMainThread) {
  const file = process.env.BENCH_PEAK_FILE;
  const { writeFileSync } = require("node:fs");
  let emit = process.emit;
  // An accessor keeps this outermost, even when the runtime wraps `process.emit` later.
  Object.defineProperty(process, "emit", {
    configurable: true,
    set(replacement) {
      emit = replacement;
    },
    get() {
      const inner = emit;
      return function (event, ...rest) {
        const result = inner.call(this, event, ...rest);
        if (event === "exit") writeFileSync(file, String(process.resourceUsage().maxRSS));
        return result;
      };
    },
  });
}
