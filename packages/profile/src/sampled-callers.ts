// Who called the code that has no probes.
import { framePlaces, isOwnSource, type Place, placeOf } from "./frame-places.ts";
import { inclusiveTimes } from "./model/inclusive-times.ts";
import type { Profile } from "./model/profile.ts";
import { CUT_NAME, GC_NAME } from "./model/whole-run.ts";

/** The part of a function's self time that samples put in one package's code. */
export interface SampledCallees {
  package: string;
  selfMs: number;
  /** What the function called there, for most of that time. */
  entry: Place;
}

export interface SampledCallers {
  /** The direct caller under which most of a sampled function's time was spent. */
  callerOf(frameId: number): Place | null;
  /** The same for the nearest function of the user's own. Null if more of the time had none. */
  ownCallerOf(frameId: number): Place | null;
  /** The heaviest first. */
  calleesOf(functionId: number): SampledCallees[];
}

const NOBODY = -1;

/** Sums of time by pairs of frames. */
class PairTimes {
  readonly #times = new Map<number, Map<number, number>>();

  add(frame: number, other: number, us: number): void {
    if (us === 0) return;
    const times = this.#times.get(frame) ?? new Map<number, number>();
    this.#times.set(frame, times.set(other, (times.get(other) ?? 0) + us));
  }

  /** The heaviest first. */
  of(frame: number): [other: number, us: number][] {
    return [...(this.#times.get(frame) ?? [])].sort((a, b) => b[1] - a[1]);
  }
}

export function sampledCallers(profile: Profile): SampledCallers {
  const places = framePlaces(profile);
  const probedCount = profile.functions.length;
  const [direct, own, callees] = [new PairTimes(), new PairTimes(), new PairTimes()];
  for (const { wholePaths } of profile.sampled ? profile.threads : []) {
    const { length, parent, functionId: ids, selfUs } = wholePaths;
    const inclusiveUs = inclusiveTimes(wholePaths);
    /** By node: the nearest frames above it of two kinds, and the frame by which its path entered its package. */
    const [ownAbove, probedAbove, entry] = [0, 1, 2].map(() => new Int32Array(length).fill(NOBODY));
    for (let node = 1; node < length; node++) {
      const [id, above] = [ids[node], parent[node]];
      const caller = ids[above];
      if (above > 0) {
        ownAbove[node] = isOwnSource(places[caller]) && caller !== id ? caller : ownAbove[above];
        probedAbove[node] = caller < probedCount ? caller : probedAbove[above];
      }
      own.add(id, ownAbove[node], selfUs[node]);
      if (id < probedCount) continue;
      // Node's code is a part of the sampled code that called it.
      const isWithin =
        caller >= probedCount && (places[caller].package === places[id].package || places[id].origin === "builtin");
      entry[node] = isWithin && places[caller].name !== CUT_NAME ? entry[above] : id;
      if (caller !== id) direct.add(id, caller, inclusiveUs[node]);
      if (probedAbove[node] !== NOBODY) callees.add(probedAbove[node], entry[node], selfUs[node]);
    }
  }

  function heaviest(times: PairTimes, frameId: number): Place | null {
    const [caller = NOBODY] = times.of(frameId)[0] ?? [];
    return caller === NOBODY ? null : placeOf(places[caller]);
  }
  return {
    callerOf: (frameId) => heaviest(direct, frameId),
    // Whoever a collection interrupts didn't call it.
    ownCallerOf: (frameId) => (places[frameId].name === GC_NAME ? null : heaviest(own, frameId)),
    calleesOf(functionId) {
      const byPackage = new Map<string, SampledCallees>();
      for (const [id, us] of callees.of(functionId)) {
        const sum = byPackage.get(places[id].package) ?? {
          package: places[id].package,
          selfMs: 0,
          entry: placeOf(places[id]),
        };
        sum.selfMs += us / 1000;
        byPackage.set(sum.package, sum);
      }
      return [...byPackage.values()].sort((a, b) => b.selfMs - a.selfMs);
    },
  };
}
