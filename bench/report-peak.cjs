// Preloaded into every benchmarked process, to report its peak memory after the runtime has finished its run.
if (require("node:worker_threads").isMainThread) {
  const file = process.env.BENCH_PEAK_FILE;
  const { existsSync, readFileSync, writeFileSync } = require("node:fs");
  const report = () => {
    // On Linux `maxRSS` starts at the parent's.
    const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
    writeFileSync(file, /VmHWM:\s*(\d+)/.exec(status)?.[1] ?? String(process.resourceUsage().maxRSS));
  };
  process.on("exit", () => {
    report();
    // This runs once all of `emit` has returned, unless the program called `process.exit()`.
    queueMicrotask(report);
  });
  const { reallyExit } = process;
  process.reallyExit = (code) => {
    report();
    reallyExit.call(process, code);
  };
}
