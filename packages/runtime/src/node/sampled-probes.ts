import type { Probes } from "../probes.ts";
import { unrecordedFrame } from "../record/async-calls.ts";
import { count } from "../record/calls.ts";
import { untimed } from "../record/clock.ts";
import { unrecordedProbes } from "../record/files.ts";
import { makeSwitchedProbe } from "../record/brief.ts";
import type { Sampling } from "./sampling.ts";

/** A file's probes on the sample clock. A function's first call tells where it is, and every call is counted. */
export function makeSampledProbes(firstFunction: number, functionCount: number, sampling: Sampling): Probes {
  const c = makeSwitchedProbe(firstFunction, functionCount, (id, own) => {
    untimed(() => sampling.locateCaller(id, c));
    own.counted = true;
    count(id);
    return 0;
  });
  // A file that was built for another clock is only counted.
  function e(id: number): number {
    count(firstFunction + id);
    return 0;
  }
  return { ...unrecordedProbes, c, e, b: e, a: (id) => (e(id), unrecordedFrame) };
}
