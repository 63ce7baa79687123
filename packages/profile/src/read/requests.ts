// The threads' records of requests, to the model.
import { bucketMiddleUs } from "../journal/buckets.ts";
import { PENDING, type RequestRecord, type RouteRecord } from "../journal/requests.ts";
import type * as Model from "../model/requests.ts";
import { placeOutbound, waitKey } from "../model/request-tree.ts";
import type { Stall } from "../model/whole-run.ts";
import { adoptOrphans, giveUpSharedTime } from "./request-chains.ts";
import { stallsWithin } from "./request-stalls.ts";
import type { ThreadNames } from "./thread-names.ts";
import type { FunctionProfile } from "../model/profile.ts";

export interface RequestThread {
  names: ThreadNames;
  shiftUs: number;
  /** Goes before its requests' numbers, where several threads have requests. */
  idPrefix: string;
}

type WaitPlace = Pick<Model.RequestWait, "functionId" | "file" | "line" | "column" | "kind">;

const routeKey = ({ method, route }: { method: string; route: string }): string => `${method} ${route}`;

function percentileMs(parts: RouteRecord[], count: number, share: number): number {
  const buckets = parts.flatMap(({ histogram }) =>
    histogram.flatMap((bucket, at) => (at % 2 === 0 ? [{ bucket, count: histogram[at + 1] }] : [])),
  );
  let rank = Math.ceil(share * count);
  const leastUs = Math.min(...parts.map((part) => part.leastUs));
  const maxUs = Math.max(...parts.map((part) => part.maxUs));
  if (rank === count) return maxUs / 1000;
  const found = buckets.sort((a, b) => a.bucket - b.bucket).find((each) => (rank -= each.count) <= 0);
  return Math.min(Math.max(bucketMiddleUs(found?.bucket ?? 0), leastUs), maxUs) / 1000;
}

function sumRoutes(records: RouteRecord[]): Model.RouteTimes[] {
  const groups = new Map<string, RouteRecord[]>();
  for (const record of records) {
    const key = routeKey(record);
    if (!groups.get(key)?.push(record)) groups.set(key, [record]);
  }
  const routes = [...groups.values()].map((parts): Model.RouteTimes => {
    const sum = (key: "count" | "aborted" | "open" | "totalUs"): number =>
      parts.reduce((total, part) => total + part[key], 0);
    const count = sum("count");
    const ended = parts.filter((part) => part.count > 0);
    const [p50Ms, p99Ms, maxMs] = [0.5, 0.99, 1].map((share) => (count > 0 ? percentileMs(ended, count, share) : null));
    return {
      method: parts[0].method,
      route: parts[0].route,
      fromFramework: parts.some((part) => part.fromFramework),
      count,
      aborted: sum("aborted"),
      open: sum("open"),
      totalMs: sum("totalUs") / 1000,
      p50Ms,
      p99Ms,
      maxMs,
    };
  });
  return routes.sort((a, b) => b.totalMs - a.totalMs || b.open - a.open);
}

function waitPlace(names: ThreadNames, siteId: number): WaitPlace[] {
  const site = names.site(siteId);
  if (!site || site.kind === "yield" || site.kind === "new") return [];
  const { file, line, column, kind } = site;
  return [{ functionId: names.functionId(site.owner), file, line, column, kind }];
}

function sumWaits(waits: Model.RequestWait[], others: Model.RequestWaitTotal[]): Model.RequestWaitTotal[] {
  const singles = waits.map(({ functionId, file, line, column, kind, ...wait }): Model.RequestWaitTotal => {
    const times = { totalMs: wait.ownUs / 1000, inclusiveMs: (wait.endUs - wait.startUs) / 1000 };
    return { functionId, file, line, column, kind, count: 1, ...times, pending: Number(wait.pending) };
  });
  const sums = new Map<string, Model.RequestWaitTotal>();
  for (const each of [...singles, ...others]) {
    const sum = sums.get(waitKey(each));
    if (!sum) sums.set(waitKey(each), each);
    else for (const key of ["count", "totalMs", "inclusiveMs", "pending"] as const) sum[key] += each[key];
  }
  return [...sums.values()].sort((a, b) => b.totalMs - a.totalMs);
}

function readRequest(
  record: RequestRecord,
  { names, shiftUs, idPrefix }: RequestThread,
  thread: number,
  { functions, stalls }: { functions: FunctionProfile[]; stalls: Stall[] | null },
): Model.KeptRequest {
  const { method, route, fromFramework, path, httpVersion, status, ending, typical, traceparent, cut } = record;
  const startUs = record.startUs + shiftUs;
  const endUs = startUs + record.durationUs;
  const stretch = (fromUs: number, toUs: number): Model.Stretch => ({
    startUs: Math.min(startUs + fromUs, endUs),
    endUs: toUs === PENDING ? endUs : Math.min(startUs + toUs, endUs),
    pending: toUs === PENDING,
  });
  const byStart = (a: Model.Stretch, b: Model.Stretch): number => a.startUs - b.startUs;
  const calls = record.calls.map(([parent, id, from, to, endTask]) => ({
    endTask,
    parent,
    functionId: names.functionId(id),
    ...stretch(from, to),
  }));
  const waits = record.waits
    .flatMap(([call, site, from, to, endTask, ownUs]) =>
      waitPlace(names, site).map((place) => {
        const times = stretch(from, to);
        return { ...place, call, ...times, endTask, ownUs: Math.min(ownUs, times.endUs - times.startUs) };
      }),
    )
    .sort(byStart);
  adoptOrphans(calls, waits, functions);
  giveUpSharedTime(waits, ending === "finished");
  const outbound = record.outbound.map(([call, from, to, client, verb, url, answer, failed]): Model.OutboundCall => {
    return { call, client, method: verb, url, status: answer, failed, ...stretch(from, to) };
  });
  for (const each of outbound) if (each.call < 0) each.call = placeOutbound(each, waits)?.call ?? -1;
  const others = record.otherWaits.flatMap(([site, count, totalUs, ownUs]) =>
    waitPlace(names, site).map((place) => ({
      ...place,
      count,
      totalMs: ownUs / 1000,
      inclusiveMs: totalUs / 1000,
      pending: 0,
    })),
  );
  const runs = record.runs.map(([from, to]) => ({ startUs: startUs + from, endUs: Math.min(startUs + to, endUs) }));
  const otherRuns = record.otherRuns.map(([from, to, id, verb, name]) => ({
    ...stretch(from, to),
    request: { id: `${idPrefix}${id}`, method: verb, route: name },
  }));
  const hasSampler = stalls !== null && names.journal.sampler.length > 0;
  const within = hasSampler ? stallsWithin({ thread, startUs, endUs, runs }, otherRuns, stalls) : [];
  const blockedMs = within.reduce((sum, each) => sum + each.blockedMs, 0);
  return {
    id: `${idPrefix}${record.id}`,
    thread,
    method,
    route,
    fromFramework,
    path,
    scheme: record.isSecure ? "https" : "http",
    httpVersion,
    status,
    ending,
    typical,
    traceparent,
    startUs,
    endUs,
    othersMs: record.othersUs / 1000,
    unrecordedMs: Math.min(record.unrecordedUs ?? 0, record.durationUs) / 1000,
    runningMs: record.runningUs / 1000,
    blockedMs: hasSampler ? Math.min(blockedMs, Math.max(record.durationUs - record.runningUs, 0) / 1000) : null,
    waitTotals: sumWaits(waits, others),
    cut,
    calls: calls.map(({ endTask: _task, ...call }) => call),
    waits: waits.map(({ endTask: _task, ...wait }) => wait),
    outbound,
    runs,
    stalls: within,
  };
}

/** Each thread has a typical request of a route, and its own median may be far from that of all. */
function leaveOneTypical(routes: Model.RouteTimes[], kept: Model.KeptRequest[]): void {
  const mediansMs = new Map(routes.map((route) => [routeKey(route), route.p50Ms ?? 0]));
  const offMs = (request: Model.KeptRequest): number =>
    Math.abs((request.endUs - request.startUs) / 1000 - (mediansMs.get(routeKey(request)) ?? 0));
  const taken = new Set<string>();
  for (const request of kept.filter(({ typical }) => typical).sort((a, b) => offMs(a) - offMs(b))) {
    request.typical = !taken.has(routeKey(request));
    taken.add(routeKey(request));
  }
}

/** Null if no thread would have followed a request. */
export function readRequests(
  threads: RequestThread[],
  run: { functions: FunctionProfile[]; stalls: Stall[] | null },
  warnings: string[],
): Model.Requests | null {
  const records = threads.flatMap(({ names }) => names.journal.requests);
  const following = records.flatMap((record) => ("following" in record ? [record.following] : []));
  if (following.length === 0) return null;
  warnings.push(...new Set(following.flatMap(({ problems }) => problems)));
  if (following.some(({ isFull }) => isFull)) {
    warnings.push("a thread's kept requests filled their room, so fewer of each route were kept; the counts cover all");
  }
  const kept = threads.flatMap((thread, index) =>
    thread.names.journal.requests.flatMap((record) =>
      "request" in record ? [readRequest(record.request, thread, index, run)] : [],
    ),
  );
  const routes = sumRoutes(records.flatMap((record) => ("route" in record ? [record.route] : [])));
  leaveOneTypical(routes, kept);
  return {
    routes,
    kept: kept.sort((a, b) => b.endUs - b.startUs - (a.endUs - a.startUs)),
  };
}
