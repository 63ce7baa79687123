// What stands in for a runtime that could not load, so that instrumented code still runs. Hoisted, like index.ts.
import type { NodeRuntime } from "./api.ts";
import type { Frame, Probes } from "./probes.ts";

export function inertRuntime(failure: string): NodeRuntime {
  const nothing = (): void => {};
  const same = <T>(value: T): T => value;
  const frame: Frame = { s: same, r: same, x: nothing };
  const probes: Probes = { e: () => 0, b: () => 0, x: nothing, c: nothing, a: () => frame, n: same };
  return {
    failure1: failure,
    register1: () => probes,
    untimed1: (work) => work(),
    pause: nothing,
    resume: nothing,
    mark: nothing,
    flush: nothing,
    traceAllocations: nothing,
    settle1: nothing,
    finish1: () => false,
    readRecording1: () => new Uint8Array(0),
  };
}
