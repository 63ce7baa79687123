// Says in a line what made a request slow, and picks the requests of a run that are worth a line.
import { describeHolder, describePlace } from "./findings-text.ts";
import type { Profile } from "./model/profile.ts";
import { countOf, formatMs } from "./model/quantities.ts";
import { waitKey } from "./model/request-tree.ts";
import type { KeptRequest, RouteTimes } from "./model/requests.ts";
import { type RequestRow, requestRow, type RequestStallRow, type RequestStep, requestSteps } from "./request-rows.ts";
import { type StallRow, stallRows } from "./stall-rows.ts";

export interface Cause {
  /** The same for requests that were slow for one reason. */
  key: string;
  text: string;
  /** By other code than the request's. */
  isHeldUp?: boolean;
  /** What shows it best: a wait by its `waitKey`, or a stall by its index in the profile. */
  wait?: string;
  stall?: number;
}

type WaitStep = RequestStep & { type: "wait" };

const MANY_REQUESTS = "many other requests in one turn of the loop";
const MOST_ROUTES = 3;
const MOST_CAUSES = 3;
/** A request is slow if it takes this many times its route's median, and this much more. */
const SLOW_FACTOR = 2;
const SLOW_MS = 10;
/** On ticks, a moment of our own work can be given a whole one. */
const LEAST_UNRECORDED_MS = 10;

const durationMsOf = ({ startUs, endUs }: KeptRequest): number => (endUs - startUs) / 1000;
const ownWallMs = (step: WaitStep): number =>
  step.inclusiveMs > 0 ? (step.totalMs * step.wallMs) / step.inclusiveMs : 0;
export const routeName = ({ method, route }: { method: string; route: string }): string => `${method} ${route}`;

/** `render (report.js:3), in request 7, GET /report` */
export function describeCulprit({ stall, request, blockedMs }: RequestStallRow, { othersMs }: RequestRow): string {
  if (request) return `${describeHolder(stall)}, in request ${request.id}, ${routeName(request)}`;
  // The heaviest stack of a turn that served many requests is no culprit.
  return othersMs > blockedMs / 2 ? MANY_REQUESTS : describeHolder(stall);
}

/** Undefined where it is too little to speak of. */
export function describeUnrecorded({ unrecordedMs }: Pick<KeptRequest, "unrecordedMs">): string | undefined {
  const text = "of a pause() or tickflame's own work, such as instrumenting a file";
  return unrecordedMs >= LEAST_UNRECORDED_MS ? `${formatMs(unrecordedMs)} ${text}` : undefined;
}

/** The wait that was for this one, and for one that is repeated, the outermost wait that is repeated as often. */
function outerOf(steps: RequestStep[], step: WaitStep): WaitStep | undefined {
  let [outer, depth]: [WaitStep | undefined, number] = [undefined, step.depth];
  for (const each of steps.slice(0, steps.indexOf(step)).toReversed()) {
    if (each.depth >= depth || each.type !== "wait") continue;
    depth = each.depth;
    if (!outer || (step.count > 1 && each.count >= step.count / 2)) outer = each;
  }
  return outer;
}

/** A loop says more than what it repeats, and an `await` more than the `return` of a helper such as `sleep`. */
function tellingWait(steps: RequestStep[], step: WaitStep): string {
  const outer = outerOf(steps, step);
  const saysMore =
    outer && (step.kind === "return" || (step.count > 1 && outer.count >= step.count / 2 && outer.count > 1));
  return waitKey(saysMore ? outer : step);
}

/** The wait itself, and what it called out to or was called from. */
function describeWait(steps: RequestStep[], step: WaitStep): string {
  const [outer, next] = [outerOf(steps, step), steps.at(steps.indexOf(step) + 1)];
  const call = next?.type === "outbound" && next.depth > step.depth ? ` for ${next.method} ${next.url}` : "";
  const from = outer && !call ? `, from ${describePlace(outer)}` : "";
  return `at ${describePlace(step)}${call}${from}`;
}

function whereItWaits(steps: RequestStep[]): Cause | undefined {
  const pending = steps.filter((step): step is WaitStep => step.type === "wait" && step.pending > 0);
  const [step] = pending.sort((a, b) => b.depth - a.depth || b.inclusiveMs - a.inclusiveMs);
  return step && { key: waitKey(step), text: `waiting ${describeWait(steps, step)}`, wait: tellingWait(steps, step) };
}

/** What took most of the time by which it was slower than `typical`, or with none, most of its time. */
export function causeOf(
  profile: Profile,
  request: KeptRequest,
  stalls: StallRow[] | null,
  typical?: KeptRequest,
): Cause {
  const steps = requestSteps(profile, request);
  const waiting = request.ending === "finished" ? undefined : whereItWaits(steps);
  if (waiting) return waiting;
  const row = requestRow(profile, request, stalls);
  const usual = typical && typical !== request ? requestSteps(profile, typical) : [];
  const waits = steps.filter((step) => step.type === "wait");
  const blockedMs = row.blockedMs ?? 0;
  const [blocking] = row.stalls.toSorted((a, b) => b.blockedMs - a.blockedMs);
  // A stall's stack is this request's only if most of the stall was.
  const own = row.stalls.find(({ ownMs, stall }) => ownMs > Math.max(row.runningMs, stall.durationMs) / 2);
  // A stall lies within the waits, and is taken to fall on them evenly.
  const unblocked = 1 - blockedMs / Math.max(row.durationMs - row.runningMs, blockedMs, 1e-9);
  const explainedMs = steps.filter(({ depth }) => depth === 0).reduce((sum, step) => sum + step.wallMs, row.runningMs);
  const elsewhere =
    profile.mode === "narrowed"
      ? "at no await of a listed function"
      : "at no await of yours: for a callback, a dependency or the client";
  const causes: (Cause & { ms: number })[] = [
    {
      key: "running",
      ms: row.runningMs - (usual.length > 0 ? typical!.runningMs : 0),
      text: `${formatMs(row.runningMs)} running${own ? `, in ${describeHolder(own.stall)}` : ""}`,
      stall: own && stalls!.indexOf(own.stall),
    },
    ...waits.map((step) => {
      const same = usual.filter((each): each is WaitStep => each.type === "wait" && waitKey(each) === waitKey(step));
      const times = step.count > 1 ? `in ${countOf(step.count, "wait")}` : "waiting";
      const ms = ownWallMs(step) * unblocked - Math.max(0, ...same.map(ownWallMs));
      return {
        key: waitKey(step),
        ms,
        text: `${formatMs(ownWallMs(step))} ${times} ${describeWait(steps, step)}`,
        wait: tellingWait(steps, step),
      };
    }),
    ...steps.flatMap((step) => {
      if (step.type === "wait" || step.depth > 0) return [];
      const text = `${formatMs(step.wallMs)} in ${countOf(step.count, "call")} to ${step.method} ${step.url}`;
      return [{ key: "outbound", ms: step.wallMs * unblocked, text }];
    }),
    {
      key: "elsewhere",
      ms: (row.durationMs - explainedMs) * unblocked,
      text: `${formatMs(row.durationMs - explainedMs)} ${elsewhere}`,
    },
  ];
  const unrecorded = describeUnrecorded(request);
  if (unrecorded) {
    // It may lie within any of the others.
    for (const cause of causes) cause.ms -= request.unrecordedMs;
    causes.push({ key: "unrecorded", ms: request.unrecordedMs, text: unrecorded, isHeldUp: true });
  }
  if (blockedMs > 0) {
    const culprit = describeCulprit(blocking, row);
    const heldMs = Math.min(blocking.blockedMs, blockedMs);
    const others = countOf(row.stalls.filter((each) => each.blockedMs > 0).length - 1, "other stall");
    const rest = heldMs < 0.9 * blockedMs ? `, and ${formatMs(blockedMs - heldMs)} by ${others}` : "";
    const text = `${formatMs(heldMs)} held up by ${culprit}${rest}`;
    const key = culprit === MANY_REQUESTS ? "crowded" : `blocked ${describeHolder(blocking.stall)}`;
    causes.push({ key, ms: blockedMs, text, isHeldUp: true, stall: stalls!.indexOf(blocking.stall) });
  }
  const { ms: _ms, ...cause } = causes.reduce((most, each) => (each.ms > most.ms ? each : most));
  return cause;
}

export const isOfRoute = (route: RouteTimes, request: KeptRequest): boolean =>
  request.method === route.method && request.route === route.route;

export interface TellingRequest {
  request: KeptRequest;
  role: "typical" | "slow" | "aborted" | "open";
  cause: Cause;
}

/** A route's typical request, then the longest for each reason that some were slow, and one that didn't finish. */
export function tellingRequests(profile: Profile, route: RouteTimes, stalls: StallRow[] | null): TellingRequest[] {
  const kept = profile.requests!.kept.filter((request) => isOfRoute(route, request));
  const typical = kept.find((request) => request.typical);
  const leastMs = Math.max(SLOW_FACTOR * (route.p50Ms ?? 0), (route.p50Ms ?? 0) + SLOW_MS);
  const found = new Map<string, TellingRequest>();
  for (const request of kept) {
    const role = request.ending === "finished" ? "slow" : request.ending;
    if (request === typical || (role === "slow" && durationMsOf(request) < leastMs)) continue;
    const cause = causeOf(profile, request, stalls, typical);
    const key = role === "slow" ? cause.key : role;
    if (!found.has(key)) found.set(key, { request, role, cause });
  }
  const [slow, others] = [true, false].map((isSlow) =>
    [...found.values()].filter(({ role }) => (role === "slow") === isSlow),
  );
  const first: TellingRequest[] = typical
    ? [{ request: typical, role: "typical", cause: causeOf(profile, typical, stalls) }]
    : [];
  // Stalls hold up every route, and must not crowd out what is wrong with this one.
  const [, ...alsoHeldUp] = slow.filter(({ cause }) => cause.isHeldUp);
  const chosen = [...slow.filter((each) => !alsoHeldUp.includes(each)), ...alsoHeldUp].slice(0, MOST_CAUSES);
  return [...first, ...slow.filter((each) => chosen.includes(each)), ...others];
}

function describeRoute(route: RouteTimes): string {
  const { count, p50Ms, p99Ms, maxMs, aborted, open } = route;
  const times = count > 1 ? `p50 ${formatMs(p50Ms)}, p99 ${formatMs(p99Ms)}, max ${formatMs(maxMs)}` : formatMs(maxMs);
  const facts = [
    count > 0 && `${countOf(count, "request")}, ${times}`,
    aborted && `${aborted} aborted`,
    open && `${open} open`,
  ];
  return `${routeName(route)}: ${facts.filter(Boolean).join(", ")}`;
}

/** What a run can't say of its requests. */
export function requestCaveats({ mode, stalls }: Profile): string[] {
  return [
    ...(mode === "narrowed" ? ["A narrowed run has the waits of its listed functions alone."] : []),
    ...(stalls ? [] : ["Without the sampler, time that a stall cost a request shows as waiting."]),
  ];
}

/** For a summary: the routes with the most time, with the longest requests, and with some that didn't finish. */
export function requestLines(profile: Profile): string[] {
  if (!profile.requests) return [];
  const { routes } = profile.requests;
  if (routes.length === 0) return ["No HTTP request reached a server of Node's in this run."];
  const most = (size: (route: RouteTimes) => number): RouteTimes[] =>
    routes
      .filter((route) => size(route) > 0)
      .sort((a, b) => size(b) - size(a))
      .slice(0, MOST_ROUTES);
  const chosen = new Set([
    ...most((route) => route.totalMs),
    ...most((route) => route.maxMs ?? 0),
    ...most((route) => route.open + route.aborted),
  ]);
  const stalls = stallRows(profile);
  const lines = [...chosen].flatMap((route) => [
    describeRoute(route),
    ...tellingRequests(profile, route, stalls).map(
      ({ request, role, cause }) => `  ${role} #${request.id}, ${formatMs(durationMsOf(request))}: ${cause.text}`,
    ),
  ]);
  const rest = routes.length > chosen.size ? [`and ${countOf(routes.length - chosen.size, "more route")}`] : [];
  return [...lines, ...rest, ...requestCaveats(profile)];
}
