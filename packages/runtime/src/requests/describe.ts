// A request as its record.
import * as format from "@tickflame/profile/journal";
import type { Context } from "./context.ts";
import { pathOfTarget } from "./paths.ts";
import { type Call, MOST_LISTED, type Request, YIELDED } from "./request.ts";

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
const MOST_OTHER_RUNS = 50;

/** What can change after a request has ended. */
export type Heading = Pick<format.RequestRecord, "route" | "fromFramework" | "typical">;

/** `nowUs` ends an open request. `nameOf` gives another request's route. */
export function describeRequest(
  request: Request,
  nowUs: number,
  { longRuns, runningUs, leftOutUs }: Context,
  nameOf: (other: Request) => string,
): Omit<format.RequestRecord, keyof Heading> {
  const { arrival, startUs, live } = request;
  const endUs = request.isOpen ? nowUs : request.endUs;
  const time = (us: number): number => (us === format.PENDING ? us : Math.max(Math.round(us - startUs), 0));

  // Where it is stuck matters most, so those calls are listed even if they came too late for a place.
  const waiting = live.filter(({ site }) => site >= 0).sort((a, b) => a.startUs - b.startUs);
  const calls = [...request.calls, ...waiting.filter(({ index }) => index < 0).slice(0, MOST_LISTED)];
  const indexes = new Map(calls.map((call, index) => [call, index]));
  const indexOf = (call: Call | undefined): number => (call ? (indexes.get(call) ?? -1) : -1);
  const awaiters = new Set(live.filter(({ site }) => site !== YIELDED).map(({ parent }) => parent));
  const pendingWait = (call: Call): format.WaitEntry => {
    const ownUs = awaiters.has(call) ? 0 : Math.round(call.ownUsAt(endUs, format.PENDING));
    return [indexOf(call), call.site, time(call.sinceUs), format.PENDING, format.PENDING, ownUs];
  };
  const runs = request.runs ?? [];
  return {
    id: request.id,
    method: arrival.method,
    path: pathOfTarget(arrival.target),
    isSecure: arrival.isSecure,
    httpVersion: arrival.httpVersion,
    status: request.status,
    ending: request.ending,
    traceparent: typeof arrival.traceparent === "string" ? (TRACEPARENT.exec(arrival.traceparent)?.[0] ?? null) : null,
    startUs,
    durationUs: endUs - startUs,
    runningUs: request.runningUs,
    othersUs: Math.max(request.allRunningUs + (request.isOpen ? runningUs : 0) - request.runningUs, 0),
    unrecordedUs: Math.max(Math.round(request.unrecordedUs + (request.isOpen ? leftOutUs : 0)), 0),
    cut: request.cut,
    calls: calls.map((call) => [
      indexOf(call.parent),
      call.functionId,
      time(call.startUs),
      time(call.endUs),
      call.endTask,
    ]),
    waits: [
      ...request.waits.map((wait): format.WaitEntry => {
        return [wait.call.index, wait.site, time(wait.startUs), time(wait.endUs), wait.endTask, Math.round(wait.ownUs)];
      }),
      ...waiting.filter((call) => indexes.has(call)).map(pendingWait),
    ],
    otherWaits: [...(request.otherWaits ?? [])].map(([site, sum]) => [site, sum.count, sum.totalUs, sum.ownUs]),
    outbound: (request.outbound ?? []).map(({ call, client, method, url, status, failed, ...times }) => {
      const isUnread = times.endUs === format.PENDING && request.ending === "finished";
      const untilUs = isUnread ? times.answeredUs : times.endUs;
      return [indexOf(call), time(times.startUs), time(untilUs), client, method, url, status, failed];
    }),
    runs: runs.flatMap((us, at): format.RunEntry[] => (at % 2 === 0 ? [[time(us), time(runs[at + 1])]] : [])),
    otherRuns: longRuns
      .filter((run) => run.request !== request && run.endUs > startUs && run.startUs < endUs)
      .sort((a, b) => b.endUs - b.startUs - (a.endUs - a.startUs))
      .slice(0, MOST_OTHER_RUNS)
      .map(({ request: other, ...run }) => {
        return [time(run.startUs), time(run.endUs), other.id, other.arrival.method, nameOf(other)];
      }),
  };
}
