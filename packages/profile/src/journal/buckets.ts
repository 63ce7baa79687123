// The buckets of a histogram of durations. See `BUCKET_BIAS`.
import { BUCKET_BIAS } from "./format.ts";

const asFloat = /* @__PURE__ */ new Float32Array(1);
const asBits = /* @__PURE__ */ (() => new Int32Array(asFloat.buffer))();

/** Out of range for a duration that the histogram doesn't reach. */
export function bucketOf(us: number): number {
  asFloat[0] = us;
  return (asBits[0] >> 19) - BUCKET_BIAS;
}

export function bucketMiddleUs(bucket: number): number {
  asBits[0] = ((bucket + BUCKET_BIAS) << 19) + (1 << 18);
  return asFloat[0];
}
