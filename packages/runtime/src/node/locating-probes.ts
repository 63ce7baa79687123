import type { Probes } from "../probes.ts";
import { makeSwitches } from "../record/brief.ts";

/** A file's probes, with which each function tells its place at its first call. V8 compiles the check away after that. */
export function makeLocatingProbes(
  probes: Probes,
  functionCount: number,
  locate: (id: number, probe: (id: number) => unknown) => void,
): Probes {
  const switches = makeSwitches(functionCount);
  function locating<Result>(inner: (id: number, kind?: number) => Result): (id: number, kind?: number) => Result {
    return function probe(id, kind?: number) {
      if (!switches[id].flipped) {
        locate(id, probe);
        switches[id].flipped = true;
      }
      return inner(id, kind);
    };
  }
  return {
    e: locating(probes.e),
    b: locating(probes.b),
    c: locating(probes.c),
    a: locating(probes.a),
    x: probes.x,
    n: probes.n,
    t: probes.t,
    w: probes.w,
    y: probes.y,
  };
}
