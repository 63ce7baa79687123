// The awaits of a module's top level. That is no function, so it has waits and nothing else.
import * as at from "../memory.ts";
import type { Frame } from "../probes.ts";
import { clock, observeExactly } from "./clock.ts";
import { floats, platform, waits } from "./state.ts";

export function makeTopLevelFrame(firstSite: number): Frame {
  /** Of the site where the module is waiting, or -1. */
  let row = -1;
  let sinceUs = 0;
  let sinceRunUs = 0;
  return {
    s(value, site) {
      if (row >= 0 || clock.paused) return value;
      sinceUs = observeExactly();
      sinceRunUs = floats[at.RUN];
      row = (firstSite + site) * at.WAITS;
      waits[row + at.BEGUN_WAITS]++;
      return value;
    },
    r(value) {
      if (row < 0) return value;
      observeExactly();
      const waitedUs = floats[at.RUN] - sinceRunUs;
      waits[row + at.BLOCKED] += platform.blockedUs(sinceUs, waitedUs);
      waits[row + at.WAITED] += waitedUs;
      if (waitedUs > waits[row + at.LONGEST_WAIT]) waits[row + at.LONGEST_WAIT] = waitedUs;
      waits[row + at.ENDED_WAITS]++;
      row = -1;
      return value;
    },
    x() {},
  };
}
