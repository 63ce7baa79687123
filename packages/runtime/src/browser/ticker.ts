// The web worker that ticks one thread's clock. It never returns to its event loop, and ends with that thread.
import { LAST_TICK, TICKING } from "../layout.ts";
import { TICK_WAIT_MS, type TickedMemory, tickThread } from "../tick.ts";
import { scope } from "./scope.ts";

function run(memory: TickedMemory): void {
  const { words, floats } = memory;
  for (;;) {
    Atomics.wait(words, TICKING, 0);
    // Each worker's clock has its own zero. The thread has just stored its time, so the ticks count on from that.
    const offsetUs = floats[LAST_TICK] - performance.now() * 1000;
    do Atomics.wait(words, TICKING, 1, TICK_WAIT_MS);
    while (tickThread(memory, performance.now() * 1000 + offsetUs));
  }
}

scope.addEventListener("message", ({ data }) => {
  scope.postMessage("ready");
  run(data);
});
