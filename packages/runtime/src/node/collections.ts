import { constants, type PerformanceEntry, PerformanceObserver } from "node:perf_hooks";
import type { Recorder } from "./session.ts";

/** In the order of `COLLECTION_KINDS`. */
const KINDS = [
  constants.NODE_PERFORMANCE_GC_MINOR,
  constants.NODE_PERFORMANCE_GC_MAJOR,
  constants.NODE_PERFORMANCE_GC_INCREMENTAL,
  constants.NODE_PERFORMANCE_GC_WEAKCB,
];

/** Records garbage collections. Node reports them from the event loop; the result takes those that are on their way. */
export function watchCollections(recorder: Recorder): () => void {
  function record(entries: PerformanceEntry[]): void {
    for (let index = 0; index < entries.length && !recorder.clock.paused; index++) {
      const { startTime, duration, detail } = entries[index] as PerformanceEntry & { detail: { kind: number } };
      // V8's other young-generation collector has a kind of its own.
      const kind = Math.max(KINDS.indexOf(detail.kind), 0);
      recorder.recordCollection(kind, startTime * 1000, (startTime + duration) * 1000);
    }
  }
  const observer = new PerformanceObserver((list) => record(list.getEntries()));
  observer.observe({ type: "gc" });
  return () => record(observer.takeRecords());
}
