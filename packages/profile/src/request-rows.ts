// Requests as `report` gives them.
import { framePlaces, type Place, placeOf } from "./frame-places.ts";
import type { Profile } from "./model/profile.ts";
import { requestTree, type RequestTreeRow } from "./model/request-tree.ts";
import type { KeptRequest, OutboundCall, RequestStall, RequestWaitTotal, RouteTimes } from "./model/requests.ts";
import type { StallRow } from "./stall-rows.ts";

export interface RequestWaitRow extends Omit<RequestWaitTotal, "functionId"> {
  /** Of the function that waited. */
  name: string;
  label: string | null;
}

export interface OutboundRow extends Pick<OutboundCall, "client" | "method" | "url" | "status" | "failed" | "pending"> {
  /** From the start of the request. */
  startMs: number;
  durationMs: number;
}

export interface RequestStallRow extends Pick<RequestStall, "ownMs" | "blockedMs"> {
  /** From the start of the request. */
  startMs: number;
  /** The other request that held the loop, if one did. */
  request: RequestStall["heldBy"];
  stall: StallRow;
}

type Lists = "calls" | "waits" | "waitTotals" | "outbound" | "runs" | "stalls";

export interface RequestRow extends Omit<KeptRequest, Lists | "startUs" | "endUs"> {
  startMs: number;
  durationMs: number;
  waits: RequestWaitRow[];
  outbound: OutboundRow[];
  stalls: RequestStallRow[];
}

export interface RequestsReport {
  routes: RouteTimes[];
  /** Every request that was kept, the longest first. */
  slowest: RequestRow[];
}

type TreeTimes = Pick<RequestTreeRow, "depth" | "count" | "inclusiveMs" | "wallMs" | "pending">;
export type RequestStep =
  | ({ type: "wait" } & TreeTimes & RequestWaitRow)
  | ({ type: "outbound"; statuses: number[]; failed: number } & TreeTimes & Pick<OutboundRow, "method" | "url">);

export interface RequestDetail extends RequestRow {
  tree: RequestStep[];
  /** What was innermost on the timeline in its longer running stretches. The most time first. */
  hottest: (Place & { selfMs: number })[];
}

const MOST_HOTTEST = 10;

function waitRow({ functions }: Profile, total: RequestWaitTotal): RequestWaitRow {
  const { functionId, file, line, column, kind, count, totalMs, inclusiveMs, pending } = total;
  const { name = "(unknown)", label = null } = functions[functionId] ?? {};
  return { file, line, column, kind, name, label, count, totalMs, inclusiveMs, pending };
}

/** `stalls` are the profile's, in its order. */
export function requestRow(profile: Profile, request: KeptRequest, stalls: StallRow[] | null): RequestRow {
  const { calls: _calls, waits: _waits, runs: _runs, waitTotals, outbound, startUs, endUs, ...facts } = request;
  return {
    ...facts,
    startMs: startUs / 1000,
    durationMs: (endUs - startUs) / 1000,
    waits: waitTotals.map((total) => waitRow(profile, total)),
    outbound: outbound.map(({ call: _call, startUs: fromUs, endUs: toUs, ...call }) => ({
      ...call,
      startMs: (fromUs - startUs) / 1000,
      durationMs: (toUs - fromUs) / 1000,
    })),
    stalls: request.stalls.map(({ ownMs, blockedMs, heldBy, stall, startUs: fromUs }) => ({
      startMs: (fromUs - startUs) / 1000,
      ownMs,
      blockedMs,
      request: heldBy,
      stall: stalls![stall],
    })),
  };
}

export function requestSteps(profile: Profile, request: KeptRequest): RequestStep[] {
  return requestTree(request).map((row): RequestStep => {
    const { depth, count, inclusiveMs, wallMs, pending } = row;
    if (row.type === "wait") return { type: "wait", depth, wallMs, ...waitRow(profile, row) };
    const [{ method, url }] = row.calls;
    const statuses = [...new Set(row.calls.flatMap(({ status }) => status ?? []))];
    const failed = row.calls.filter((call) => call.failed).length;
    return { type: "outbound", depth, method, url, count, inclusiveMs, wallMs, pending, statuses, failed };
  });
}

/** Both are in order of time. */
function withoutGaps(runs: KeptRequest["runs"], gaps: KeptRequest["runs"]): KeptRequest["runs"] {
  return runs.flatMap(({ startUs, endUs }) => {
    const inside = gaps.filter((gap) => gap.endUs > startUs && gap.startUs < endUs);
    const starts = [startUs, ...inside.map((gap) => gap.endUs)];
    return starts.map((fromUs, index) => ({
      startUs: fromUs,
      endUs: Math.max(inside[index]?.startUs ?? endUs, fromUs),
    }));
  });
}

function hottestIn(profile: Profile, request: KeptRequest): RequestDetail["hottest"] {
  if (request.runs.length === 0 || profile.clock === null) return [];
  const { slices, unrecorded = [] } = profile.threads[request.thread].readWholeTimeline();
  const { length, functionId, startUs, endUs, depth } = slices;
  const runs = withoutGaps(request.runs, unrecorded);
  const [fromUs, toUs] = [runs[0].startUs, runs.at(-1)!.endUs];
  const selfUs = new Map<number, number>();
  const add = (id: number, us: number): unknown => selfUs.set(id, (selfUs.get(id) ?? 0) + us);
  const open: number[] = [];
  for (let row = 0; row < length && startUs[row] < toUs; row++) {
    open[depth[row]] = functionId[row];
    if (endUs[row] <= fromUs) continue;
    const within = runs.map((run) =>
      Math.max(Math.min(run.endUs, endUs[row]) - Math.max(run.startUs, startUs[row]), 0),
    );
    const us = within.reduce((sum, each) => sum + each);
    add(functionId[row], us);
    if (depth[row] > 0) add(open[depth[row] - 1], -us);
  }
  const places = framePlaces(profile);
  return [...selfUs]
    .filter(([id, us]) => us >= 500 && id in places)
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_HOTTEST)
    .map(([id, us]) => ({ ...placeOf(places[id]), selfMs: us / 1000 }));
}

export function requestDetail(profile: Profile, request: KeptRequest, stalls: StallRow[] | null): RequestDetail {
  const row = requestRow(profile, request, stalls);
  return { ...row, tree: requestSteps(profile, request), hottest: hottestIn(profile, request) };
}

/** By its id, or by the trace id of its `traceparent`, which several may share. */
export function findRequests({ requests }: Profile, given: string): KeptRequest[] {
  const id = given.trim().replace(/^#/, "").toLowerCase();
  return (requests?.kept ?? []).filter(
    (each) => each.id === id || each.traceparent === id || each.traceparent?.split("-")[1] === id,
  );
}
