// The awaits of a module's top level. That is no function, so it has waits and nothing else.
import * as at from "../memory.ts";
import type { Frame } from "../probes.ts";
import { clock, peekUs } from "./clock.ts";
import { recordWaitLatency } from "./latencies.ts";
import { freeRow, NO_ROW, noteWait, takeRow } from "./open-waits.ts";
import { floats, memory, platform, waits } from "./state.ts";

/** What `floats[RUN]` will be at a time that it hasn't reached. */
const runUsAt = (nowUs: number): number => floats[at.RUN] + (nowUs - floats[at.NOW]);

export function makeTopLevelFrame(firstSite: number): Frame {
  /** Of the site where the module is waiting, or -1. */
  let row = -1;
  let openRow = NO_ROW;
  let sinceUs = 0;
  let sinceRunUs = 0;
  return {
    s(value, site) {
      if (row >= 0 || clock.paused) return value;
      sinceUs = peekUs();
      sinceRunUs = runUsAt(sinceUs);
      row = (firstSite + site) * at.WAITS;
      waits[row + at.BEGUN_WAITS]++;
      // It has no span, and no call has a negative one.
      openRow = takeRow(-1 - firstSite, -1, sinceUs, -1, 0);
      if (openRow !== NO_ROW) noteWait(openRow, firstSite + site, sinceUs, 0);
      return value;
    },
    r(value) {
      if (row < 0) return value;
      const runUs = runUsAt(peekUs());
      const waitedUs = runUs > sinceRunUs ? runUs - sinceRunUs : 0;
      waits[row + at.BLOCKED] += platform.blockedUs(sinceUs, waitedUs);
      waits[row + at.WAITED] += waitedUs;
      if (waitedUs > waits[row + at.LONGEST_WAIT]) {
        waits[row + at.LONGEST_WAIT] = waitedUs;
        memory.longestWaitStarts[row / at.WAITS] = sinceUs;
      }
      if (openRow !== NO_ROW) freeRow(openRow);
      waits[row + at.ENDED_WAITS]++;
      recordWaitLatency(row / at.WAITS, waitedUs, true, 1);
      row = -1;
      return value;
    },
    x() {},
  };
}
