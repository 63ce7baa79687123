// One route's times, and the few of its requests that are kept.
import {
  bucketMiddleUs,
  bucketOf,
  LEAST_STALL_US,
  REQUEST_BUCKETS,
  type RouteRecord,
} from "@tickflame/profile/journal";
import type { Request } from "./request.ts";

/** One stall holds up many requests, which must not crowd out those that were slow by themselves. */
const MOST_KEPT = { slow: 10, heldUp: 3, aborted: 3 };
/** The slowest of this minute and of the last are kept too, or a cold start could hide all that came later. */
const MINUTE_US = 60e6;
const MEDIAN_EVERY = 64;
/** A typical request is replaced by a later one that is this near the median, at most once in each second. */
const NEAR = 0.05;
const TYPICAL_EVERY_US = 1e6;

export interface Kept {
  readonly durationUs: number;
  readonly endUs: number;
  /** Until it has been encoded. */
  request: Request | undefined;
  /** Its record as JSON, less what may yet change: the route, and whether it is the typical one. */
  json: string;
  /** The whole record, and what it was made with. */
  encoded: { heading: string; bytes: Uint8Array } | undefined;
}

export class Route {
  readonly method: string;
  readonly name: string;
  fromFramework: boolean;
  typical: Kept | undefined;
  /** Its record, until another request ends. */
  encoded: Uint8Array | undefined;
  #count = 0;
  #aborted = 0;
  #totalUs = 0;
  #leastUs = Infinity;
  #maxUs = 0;
  #medianUs = 0;
  readonly #histogram = new Float64Array(REQUEST_BUCKETS);
  /** The longest first. */
  readonly #lists: Record<keyof typeof MOST_KEPT, Kept[]> = { slow: [], heldUp: [], aborted: [] };
  #thisMinute: Kept | undefined;
  #lastMinute: Kept | undefined;

  constructor(method: string, name: string, fromFramework: boolean) {
    this.method = method;
    this.name = name;
    this.fromFramework = fromFramework;
  }

  /** `blockedUs` says how long the thread was stalled in a time that has just ended. */
  add(request: Request, blockedUs: (sinceUs: number, nowUs: number) => number): void {
    const { startUs, endUs } = request;
    const durationUs = endUs - startUs;
    this.#histogram[Math.min(Math.max(bucketOf(durationUs), 0), REQUEST_BUCKETS - 1)]++;
    this.#count++;
    this.#totalUs += durationUs;
    this.#leastUs = Math.min(this.#leastUs, durationUs);
    this.#maxUs = Math.max(this.#maxUs, durationUs);
    this.encoded = undefined;

    const kept: Kept = { durationUs, endUs, request, json: "", encoded: undefined };
    if (request.ending === "aborted") {
      this.#aborted++;
      return this.#rank("aborted", kept);
    }
    const isHeldUp = durationUs > LEAST_STALL_US / 2 && blockedUs(startUs, endUs) - request.runningUs > durationUs / 2;
    this.#rank(isHeldUp ? "heldUp" : "slow", kept);
    if (this.#thisMinute && Math.floor(this.#thisMinute.endUs / MINUTE_US) < Math.floor(endUs / MINUTE_US)) {
      [this.#lastMinute, this.#thisMinute] = [this.#thisMinute, undefined];
    }
    if (durationUs > (this.#thisMinute?.durationUs ?? -1)) this.#thisMinute = kept;
    this.#offerTypical(kept);
  }

  /** Takes over another route's requests. */
  absorb(other: Route): void {
    other.#histogram.forEach((count, bucket) => (this.#histogram[bucket] += count));
    this.#count += other.#count;
    this.#aborted += other.#aborted;
    this.#totalUs += other.#totalUs;
    this.#leastUs = Math.min(this.#leastUs, other.#leastUs);
    this.#maxUs = Math.max(this.#maxUs, other.#maxUs);
    for (const list of ["slow", "heldUp", "aborted"] as const)
      other.#lists[list].forEach((kept) => this.#rank(list, kept));
    if (other.typical) this.#offerTypical(other.typical);
    this.encoded = undefined;
  }

  kept(): Kept[] {
    const all = [...Object.values(this.#lists).flat(), this.#thisMinute, this.#lastMinute, this.typical];
    return [...new Set(all)].filter((kept) => kept !== undefined);
  }

  forget(dropped: Set<Kept>): void {
    const stays = (kept: Kept | undefined): Kept | undefined => (kept && dropped.has(kept) ? undefined : kept);
    for (const list of ["slow", "heldUp", "aborted"] as const) this.#lists[list] = this.#lists[list].filter(stays);
    [this.#thisMinute, this.#lastMinute, this.typical] = [this.#thisMinute, this.#lastMinute, this.typical].map(stays);
  }

  describe(): RouteRecord {
    const histogram: number[] = [];
    this.#histogram.forEach((count, bucket) => count > 0 && histogram.push(bucket, count));
    const times = { totalUs: this.#totalUs, leastUs: Math.min(this.#leastUs, this.#maxUs), maxUs: this.#maxUs };
    const { method, name: route, fromFramework } = this;
    return { method, route, fromFramework, count: this.#count, aborted: this.#aborted, open: 0, ...times, histogram };
  }

  #rank(name: keyof typeof MOST_KEPT, kept: Kept): void {
    const list = this.#lists[name];
    let at = list.length;
    while (at > 0 && list[at - 1].durationUs < kept.durationUs) at--;
    if (at === MOST_KEPT[name]) return;
    list.splice(at, 0, kept);
    if (list.length > MOST_KEPT[name]) list.pop();
  }

  #offerTypical(kept: Kept): void {
    if (this.#count < MEDIAN_EVERY || this.#count % MEDIAN_EVERY === 0 || this.#medianUs === 0) this.#findMedian();
    const offUs = Math.abs(kept.durationUs - this.#medianUs);
    const { typical } = this;
    const isFresher = typical && offUs < NEAR * this.#medianUs && kept.endUs - typical.endUs > TYPICAL_EVERY_US;
    if (!typical || isFresher || offUs < Math.abs(typical.durationUs - this.#medianUs)) this.typical = kept;
  }

  #findMedian(): void {
    let bucket = 0;
    for (let seen = this.#histogram[0]; 2 * seen < this.#count; seen += this.#histogram[bucket]) bucket++;
    this.#medianUs = bucketMiddleUs(bucket);
  }
}
