// Holds a thread's samples against its processor time, which is exact.
import type { TickErrors } from "../journal/format.ts";
import { OWN_WORK, type SamplesRecord } from "../journal/samples.ts";
import type { RawSamples } from "./raw-samples.ts";

export interface SampleErrors extends TickErrors {
  /** The part of `missedUs` that is certain, and was taken for idle time. */
  hiddenUs: number;
  /** The time that the samples found the thread at work. */
  seenUs: number;
}

/** Each sample wakes an idle thread, which costs it between these two, by the machine. */
const LEAST_WAKING_US = 10;
const MOST_WAKING_US = 60;
/** Under this share of a record's time, waits inside functions can't hide much work. */
const WAITING_SHARE = 0.1;

function timesOf({ runs }: SamplesRecord, { frames, frameOf }: RawSamples): { busyUs: number; idleUs: number } {
  let [busyUs, idleUs] = [0, 0];
  // The time before the profile started is not in the check.
  for (let at = runs[0] === OWN_WORK ? 2 : 0; at < runs.length; at += 2) {
    if (frames[frameOf[runs[at]]]?.[0] === "(idle)") idleUs += runs[at + 1];
    else busyUs += runs[at + 1];
  }
  return { busyUs, idleUs };
}

export function findSampleErrors(records: SamplesRecord[], raw: RawSamples): SampleErrors {
  const errors = { gapUs: raw.intervalUs, longestGapUs: raw.intervalUs, missedUs: 0, hiddenUs: 0, seenUs: 0 };
  let [gaps, squaredGapsUs] = [0, 0];
  for (const record of records) {
    const { check } = record;
    if (!check) continue;
    const { busyUs, idleUs } = timesOf(record, raw);
    gaps += check.gaps;
    squaredGapsUs += check.squaredGapsUs;
    errors.longestGapUs = Math.max(errors.longestGapUs, check.longestGapUs);
    errors.seenUs += busyUs;
    const { cpuUs, queuedUs = 0, lateUs } = check;
    const idleShare = idleUs / (idleUs + busyUs || 1);
    if (cpuUs === undefined) {
      errors.missedUs += lateUs * idleShare;
      continue;
    }
    const unseenUs = (wakingUs: number): number =>
      Math.min(Math.max(cpuUs - busyUs - check.gaps * idleShare * wakingUs, 0), idleUs);
    errors.missedUs += unseenUs(LEAST_WAKING_US);
    errors.hiddenUs += unseenUs(MOST_WAKING_US);
    // Time in the queue for a core is a part of the work that it held up, and is missed with it.
    const readyUs = cpuUs + queuedUs;
    if (busyUs - readyUs > WAITING_SHARE * (busyUs + idleUs)) {
      // A late sample that finds a function asleep gives it the work that came before.
      errors.missedUs += Math.min(lateUs, readyUs);
    } else if (idleShare > WAITING_SHARE) {
      errors.missedUs += Math.min(lateUs, queuedUs, Math.max(readyUs - busyUs, 0));
    }
  }
  errors.gapUs = Math.max(errors.gapUs, Math.sqrt(squaredGapsUs / (gaps || 1)));
  return errors;
}
