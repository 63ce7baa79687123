// Says of each stall that fell within a request whether it was the request's own, and if not, whose.
import type { KeptRequest, RequestStall } from "../model/requests.ts";
import type { Stall } from "../model/whole-run.ts";

type Span = Pick<RequestStall, "startUs" | "endUs">;

/** A stall's edges are only known to a turn of the loop, so a request that fills this much of it was not held up. */
const OWN_SHARE = 0.8;
const LEAST_US = 1000;

const overlapUs = (one: Span, other: Span): number =>
  Math.max(Math.min(one.endUs, other.endUs) - Math.max(one.startUs, other.startUs), 0);

/** `otherRuns` are the long stretches in which other requests ran. */
export function stallsWithin(
  request: Pick<KeptRequest, "thread" | "startUs" | "endUs" | "runs">,
  otherRuns: (Span & { request: NonNullable<RequestStall["heldBy"]> })[],
  stalls: Stall[],
): RequestStall[] {
  const found: RequestStall[] = [];
  stalls.forEach((stall, index) => {
    if (stall.thread !== request.thread || overlapUs(stall, request) < LEAST_US) return;
    const span = { startUs: Math.max(stall.startUs, request.startUs), endUs: Math.min(stall.endUs, request.endUs) };
    const lengthUs = Math.min(span.endUs - span.startUs, stall.durationMs * 1000);
    const usIn = (runs: Span[]): number => runs.reduce((sum, run) => sum + overlapUs(run, span), 0);
    const ownUs = Math.min(usIn(request.runs), lengthUs);
    const blockedUs = ownUs >= OWN_SHARE * lengthUs ? 0 : lengthUs - ownUs;
    const usOf = (id: string): number => usIn(otherRuns.filter((run) => run.request.id === id));
    const holder = blockedUs > 0 ? otherRuns.find((run) => usOf(run.request.id) > blockedUs / 2) : undefined;
    found.push({
      stall: index,
      ...span,
      ownMs: ownUs / 1000,
      blockedMs: blockedUs / 1000,
      heldBy: holder?.request ?? null,
    });
  });
  return found.sort((a, b) => a.startUs - b.startUs);
}
