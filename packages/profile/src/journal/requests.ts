// What `--requests` saves. It is all in the snapshot, so it stays bounded however long a server runs.

/** JSON: `RequestsRecord`. A snapshot has any number. */
export const REQUESTS = 31;

export type RequestsRecord = { following: FollowingRecord } | { route: RouteRecord } | { request: RequestRecord };

/** The first, in every thread that would follow a request. */
export interface FollowingRecord {
  /** When the thread saved these records. */
  savedUs: number;
  /** There was no room for some requests that would have been kept. */
  isFull: boolean;
  /** Why some requests may be missing or have no waits. */
  problems: string[];
}

export interface RouteRecord {
  method: string;
  route: string;
  fromFramework: boolean;
  count: number;
  aborted: number;
  open: number;
  totalUs: number;
  leastUs: number;
  maxUs: number;
  /** Pairs of a duration's bucket and its count. See `BUCKET_BIAS`, and `REQUEST_BUCKETS`. */
  histogram: number[];
}

/** A request can last for days. */
export const REQUEST_BUCKETS = 704;

/** In place of the end of what was still under way. */
export const PENDING = -1;
/** A wait was for a call if it ends this soon after it, or with only promises' callbacks in between: in the same task. */
export const PROMPT_US = 2000;

/** Times in these are whole microseconds from the request's start, and `call` and `parent` index its `calls`, or are -1. */
export type CallEntry = [parent: number, functionId: number, startUs: number, endUs: number, endTask: number];
export type WaitEntry = [call: number, siteId: number, startUs: number, endUs: number, endTask: number, ownUs: number];
export type WaitSumEntry = [siteId: number, count: number, totalUs: number, ownUs: number];
export type RunEntry = [startUs: number, endUs: number];
export type OtherRunEntry = [startUs: number, endUs: number, id: number, method: string, route: string];
export type OutboundEntry = [
  call: number,
  startUs: number,
  endUs: number,
  client: "fetch" | "http",
  method: string,
  url: string,
  status: number | null,
  failed: boolean,
];

export interface RequestRecord {
  /** From 1, in the order that the thread's requests began. */
  id: number;
  method: string;
  route: string;
  fromFramework: boolean;
  path: string;
  isSecure: boolean;
  httpVersion: string;
  status: number | null;
  ending: "finished" | "aborted" | "open";
  typical: boolean;
  traceparent: string | null;
  startUs: number;
  /** For an open one: until it was saved. */
  durationUs: number;
  runningUs: number;
  /** The running time of other requests, in its life. */
  othersUs: number;
  /** The thread's pauses and our own work, in its life. */
  unrecordedUs?: number;
  cut: boolean;
  calls: CallEntry[];
  waits: WaitEntry[];
  /** The waits that ended and aren't in `waits`. */
  otherWaits: WaitSumEntry[];
  outbound: OutboundEntry[];
  /** The longer stretches in which it ran, and those in which other requests did. */
  runs: RunEntry[];
  otherRuns: OtherRunEntry[];
}
