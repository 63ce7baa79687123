// The web worker that ticks one thread's clock. It never returns to its event loop, and ends with that thread.
import { LAST_TICK, TICKING } from "../layout.ts";
import { TICK_WAIT_MS, tickThread } from "../tick.ts";
import { scope } from "./scope.ts";

function run([words, floats]: [Int32Array, Float64Array]): void {
  for (;;) {
    Atomics.wait(words, TICKING, 0);
    // Each worker's clock has its own zero. The thread has just stored its time, so the ticks count on from that.
    const offsetUs = floats[LAST_TICK] - performance.now() * 1000;
    do Atomics.wait(words, TICKING, 1, TICK_WAIT_MS);
    while (tickThread({ words, floats }, performance.now() * 1000 + offsetUs));
  }
}

scope.addEventListener("message", ({ data }) => {
  scope.postMessage("ready");
  run(data);
});
