// One request and its calls, as they happen. Every request pays for this, and few are kept, so it only takes notes.
import { PENDING, PROMPT_US } from "@tickflame/profile/journal";

/** Of each of a request's lists. Waits past this are only summed. */
export const MOST_LISTED = 400;
/** A call that never ends must not be held for ever by a request that never does. */
const MOST_LIVE = 5000;
/** In place of a site. */
export const NOT_WAITING = -1;
export const YIELDED = -2;

export interface Wait {
  readonly call: Call;
  readonly site: number;
  readonly startUs: number;
  endUs: number;
  endTask: number;
  ownUs: number;
}

export interface WaitSum {
  count: number;
  totalUs: number;
  ownUs: number;
}

export interface Outbound {
  readonly request: Request;
  readonly call: Call | undefined;
  readonly client: "fetch" | "http";
  readonly method: string;
  readonly url: string;
  readonly startUs: number;
  /** When the response's headers came, for a body that nobody reads. */
  answeredUs: number;
  endUs: number;
  status: number | null;
  failed: boolean;
}

/** What Node says of a request as it arrives. */
export interface Arrival {
  method: string;
  /** As it was sent. */
  target: string;
  isSecure: boolean;
  httpVersion: string;
  traceparent: unknown;
}

export class Request {
  readonly id: number;
  readonly arrival: Arrival;
  readonly startUs: number;
  endUs = PENDING;
  ending: "finished" | "aborted" | "open" = "open";
  status: number | null = null;
  runningUs = 0;
  /** The running time of all requests in its life. While it is open, that before its start, negated. */
  allRunningUs = 0;
  /** Pauses and our own work, likewise. */
  unrecordedUs = 0;
  /** Until it ends: Node's request, on which Express leaves its route, and Koa's context. */
  message: object | undefined = undefined;
  koaContext: object | undefined = undefined;
  /** The framework's pattern, once it is known. */
  pattern: string | undefined = undefined;
  /** Where it is among the open requests. */
  slot = -1;
  cut = false;
  readonly calls: Call[] = [];
  readonly waits: Wait[] = [];
  /** The calls that haven't ended, in no order. */
  readonly live: Call[] = [];
  /** By site. */
  otherWaits: Map<number, WaitSum> | undefined = undefined;
  outbound: Outbound[] | undefined = undefined;
  /** Starts and ends, in turn. */
  runs: number[] | undefined = undefined;

  constructor(id: number, arrival: Arrival, startUs: number) {
    this.id = id;
    this.arrival = arrival;
    this.startUs = startUs;
  }

  get isOpen(): boolean {
    return this.ending === "open";
  }
}

/** Takes a member out of a list in which each knows its slot. */
export function removeFrom<Member extends { slot: number }>(list: Member[], member: Member): void {
  if (member.slot < 0) return;
  const last = list.pop()!;
  if (last !== member) list[(last.slot = member.slot)] = last;
  member.slot = -1;
}

export class Call {
  readonly request: Request;
  readonly functionId: number;
  parent: Call | undefined;
  startUs: number;
  endUs = PENDING;
  endTask = PENDING;
  /** Where it is in the request's `calls`, or -1, and in its `live`. */
  index = -1;
  slot = -1;
  site = NOT_WAITING;
  sinceUs = 0;
  /** When a call that it started last ended or yielded. */
  childEndUs = 0;
  childEndTask = 0;

  constructor(request: Request, functionId: number, parent: Call | undefined, startUs: number) {
    this.request = request;
    this.functionId = functionId;
    this.parent = parent;
    this.startUs = startUs;
    if (request.calls.length < MOST_LISTED) this.index = request.calls.push(this) - 1;
    else request.cut = true;
    if (request.live.length < MOST_LIVE) this.slot = request.live.push(this) - 1;
  }

  /** A wait that ends straight after one of its calls was for that call, whose own waits have the time. */
  ownUsAt(endUs: number, task: number): number {
    const isPrompt = task === this.childEndTask || endUs - this.childEndUs <= PROMPT_US;
    const wasForChild = isPrompt && this.childEndUs > this.sinceUs;
    return endUs - (wasForChild ? this.childEndUs : this.sinceUs);
  }

  /** Returns the wait, or the sum that it went into. */
  endWait(endUs: number, endTask: number): Wait | WaitSum {
    const { request, site, sinceUs } = this;
    const ownUs = this.ownUsAt(endUs, endTask);
    this.site = NOT_WAITING;
    // A wait ends after those that it waited for, so the outer ones of a long request get room of their own.
    const { length } = request.waits;
    if (
      this.index >= 0 &&
      (length < MOST_LISTED || (length < 2 * MOST_LISTED && sinceUs < request.waits[length - 1].startUs))
    ) {
      return (request.waits[length] = { call: this, site, startUs: sinceUs, endUs, endTask, ownUs });
    }
    request.cut = true;
    const sums = (request.otherWaits ??= new Map());
    const sum: WaitSum = sums.get(site) ?? sums.set(site, { count: 0, totalUs: 0, ownUs: 0 }).get(site);
    sum.count++;
    sum.totalUs += endUs - sinceUs;
    sum.ownUs += ownUs;
    return sum;
  }

  /** It has ended or yielded. */
  answer(nowUs: number, task: number): void {
    if (!this.parent) return;
    this.parent.childEndUs = nowUs;
    this.parent.childEndTask = task;
  }

  close(endUs: number, task: number): void {
    this.endUs = endUs;
    this.endTask = task;
    this.answer(endUs, task);
    removeFrom(this.request.live, this);
  }
}
