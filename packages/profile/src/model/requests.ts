// What `--requests` adds to a profile. Times named `...Us` count from the start of the run.
import type { WaitSite } from "./profile.ts";

export interface Requests {
  /** The most total time first. */
  routes: RouteTimes[];
  /** The longest first. */
  kept: KeptRequest[];
}

/** Stands for the routes that there was no room for. */
export const OTHER_ROUTES = "(other)";

/** A request lasts from when Node has read its headers until it has handed the last of the response to the system. */
export interface RouteTimes {
  method: string;
  route: string;
  /** True if `route` is a framework's pattern, and false if it is a guess from the paths. */
  fromFramework: boolean;
  /** Requests that ended, the aborted ones too. The times cover these. */
  count: number;
  aborted: number;
  /** Requests that hadn't ended when the recording did. */
  open: number;
  totalMs: number;
  /** The percentiles are within 3%. All three are null if no request ended. */
  p50Ms: number | null;
  p99Ms: number | null;
  maxMs: number | null;
}

export type RequestEnding = "finished" | "aborted" | "open";

/** A time within a request. What was still under way when the request ended is cut off there, and `pending`. */
export interface Stretch {
  startUs: number;
  endUs: number;
  pending: boolean;
}

/** One call of an async function, or of a plain one that returned a promise. */
export interface RequestCall extends Stretch {
  /** An index into `calls`, or -1. */
  parent: number;
  /** -1 if its name is lost. */
  functionId: number;
}

type WaitPlace = Pick<WaitSite, "functionId" | "file" | "line" | "column" | "kind">;

export interface RequestWait extends Stretch, WaitPlace {
  /** An index into `calls`. */
  call: number;
  /** Less the time in which it only waited for another of the request's calls. */
  ownUs: number;
}

/** All of a request's waits at one place, those that were `pending` too. */
export interface RequestWaitTotal extends WaitPlace {
  count: number;
  /** The sum of `ownUs`, so that a chain of waits counts once. Waits that ran side by side each count. */
  totalMs: number;
  /** With the time in which they waited for other calls. */
  inclusiveMs: number;
  pending: number;
}

export interface OutboundCall extends Stretch {
  /** An index into `calls`, or -1. */
  call: number;
  client: "fetch" | "http";
  method: string;
  /** With no query or credentials. */
  url: string;
  /** Null if no response came. */
  status: number | null;
  failed: boolean;
}

/** The part of one stall that fell within a request. */
export interface RequestStall extends Omit<Stretch, "pending"> {
  /** An index into `Profile.stalls`. */
  stall: number;
  /** Time in which the request itself held the loop, and in which it was held up. */
  ownMs: number;
  blockedMs: number;
  /** The other request that held the loop, if one did. Its `id` may not have been kept. */
  heldBy: Pick<KeptRequest, "id" | "method" | "route"> | null;
}

export interface KeptRequest {
  /** Unique within the run. */
  id: string;
  /** An index into `Profile.threads`. */
  thread: number;
  method: string;
  route: string;
  fromFramework: boolean;
  /** With no query. */
  path: string;
  scheme: "http" | "https";
  /** Such as `1.1` or `2`. */
  httpVersion: string;
  /** Null unless it finished. */
  status: number | null;
  ending: RequestEnding;
  /** True for the one of its route that is kept for being near the median. */
  typical: boolean;
  traceparent: string | null;
  startUs: number;
  endUs: number;
  /** Time in which the thread ran its code, its dependencies' included. */
  runningMs: number;
  /** Time in which the thread ran other requests' code. */
  othersMs: number;
  /** Time in which the thread was paused or did tickflame's work. It is a part of the running time and the waits. */
  unrecordedMs: number;
  /** Time in which a stall that wasn't its own held the thread. Null in a run without the sampler. */
  blockedMs: number | null;
  /** The most `totalMs` first. They cover every wait, even where `cut`. */
  waitTotals: RequestWaitTotal[];
  /** True if the next four have only the first of what it did. Each is in the order that they began. */
  cut: boolean;
  calls: RequestCall[];
  waits: RequestWait[];
  outbound: OutboundCall[];
  /** The longer stretches of `runningMs`. */
  runs: Omit<Stretch, "pending">[];
  stalls: RequestStall[];
}
