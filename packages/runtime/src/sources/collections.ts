import { constants, type PerformanceEntry, PerformanceObserver } from "node:perf_hooks";
import type { SourceHost, TimeSource } from "./time-source.ts";

/** In the order of `COLLECTION_KINDS`. */
const KINDS = [
  constants.NODE_PERFORMANCE_GC_MINOR,
  constants.NODE_PERFORMANCE_GC_MAJOR,
  constants.NODE_PERFORMANCE_GC_INCREMENTAL,
  constants.NODE_PERFORMANCE_GC_WEAKCB,
];

/** Records garbage collections. Node reports them from the event loop; collecting takes those that are on their way. */
export function watchCollections(host: SourceHost): TimeSource {
  function record(entries: PerformanceEntry[]): void {
    for (let index = 0; index < entries.length && !host.clock.paused; index++) {
      const { startTime, duration, detail } = entries[index] as PerformanceEntry & { detail: { kind: number } };
      // V8's other young-generation collector has a kind of its own.
      const kind = Math.max(KINDS.indexOf(detail.kind), 0);
      host.recordCollection(kind, startTime * 1000, (startTime + duration) * 1000);
    }
  }
  const observer = new PerformanceObserver((list) => record(list.getEntries()));
  observer.observe({ type: "gc" });
  return { collect: () => record(observer.takeRecords()) };
}
