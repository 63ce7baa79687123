// Where a request's time went, in a few words, and the step of its waterfall that shows it.
import { countOf, formatCount, formatMs, type KeptRequest, printable } from "@tickflame/profile/model";
import { nameOf } from "../code.ts";
import { formatPlace, type Recording } from "../recording.ts";
import { holderOf } from "../stalls.ts";
import { generalUrl, listSteps, outlineRequest, type Step } from "./steps.ts";

export interface Cause {
  /** The same for requests that were slow for one reason. */
  key: string;
  text: string;
  step: Step | undefined;
}

/** A stall that takes this much of a request says more than the wait that it fell into. */
const STALL_SHARE = 1 / 3;
/** Fewer waits at one place are a few steps, and not a loop. */
const LEAST_LOOP = 3;

const longest = (steps: Step[]): Step | undefined =>
  steps.reduce<Step | undefined>((most, step) => (most && most.coveredUs >= step.coveredUs ? most : step), undefined);

function causeInPending(request: KeptRequest, steps: Step[]): Cause | undefined {
  const { waitTotals, ending } = request;
  const waiting = listSteps(steps).filter(({ acts }) => acts.some((act) => act.kind === "wait" && act.pending));
  const innermost = waiting.reduce<Step | undefined>((a, b) => (a && a.depth >= b.depth ? a : b), undefined);
  // A request that is cut may be waiting in the part that its waterfall lacks.
  const total = waitTotals.find(({ pending }) => pending > 0);
  const place = request.cut && total ? { ...total, request } : innermost?.place;
  if (!place) return undefined;
  const text = `${ending === "open" ? "still waiting" : "was waiting"} at ${formatPlace(place)}`;
  return { key: text, text, step: place === innermost?.place ? innermost : innermost && { ...innermost, place } };
}

function causeInStall(recording: Recording, request: KeptRequest, steps: Step[]): Cause | undefined {
  const stalls = steps.filter(({ acts }) => acts[0].kind === "stall");
  const stalledUs = stalls.reduce((sum, step) => sum + step.coveredUs, 0);
  const step = longest(stalls);
  const act = step?.acts[0];
  if (act?.kind !== "stall" || stalledUs < STALL_SHARE * (request.endUs - request.startUs)) return undefined;
  const { ownMs, blockedMs, heldBy, stall } = act.stall;
  const holder = holderOf(recording, recording.stalls![stall]);
  const code = holder ? ` in ${nameOf(holder)}` : "";
  if (ownMs > blockedMs) return { key: `own${code}`, text: `${formatMs(ownMs)} stalling the event loop${code}`, step };
  const culprit = heldBy ? printable(`${heldBy.method} ${heldBy.route}`) : "a stall";
  return { key: `blocked${code}`, text: `${formatMs(blockedMs)} held up by ${culprit}${code}`, step };
}

/** Goes down while one step has most of its parent's time, and stops at a loop. */
function causeInWaits(steps: Step[]): Cause | undefined {
  let found: Step | undefined;
  let step = longest(steps.filter(({ acts }) => acts[0].kind !== "stall" && acts[0].kind !== "running"));
  while (step) {
    if (step.acts[0].kind !== "call") found = step;
    if (found === step && step.acts.length >= LEAST_LOOP) break;
    const next = longest(step.children);
    step = next && (!found || next.coveredUs >= step.coveredUs / 2) ? next : undefined;
  }
  if (!found) return undefined;
  const { acts, place, coveredUs } = found;
  const [act, time, where] = [acts[0], formatMs(coveredUs / 1000), place ? ` at ${formatPlace(place)}` : ""];
  if (act.kind !== "outbound")
    return { key: where, text: `${time} in ${countOf(acts.length, "wait")}${where}`, step: found };
  const { method, url } = act.outbound;
  const target = printable(`${method} ${acts.length > 1 ? generalUrl(url) : url}`);
  const times = acts.length > 1 ? `${formatCount(acts.length)} × ` : "";
  return { key: `outbound${where}`, text: `${time}${where}, for ${times}${target}`, step: found };
}

function explain(recording: Recording, request: KeptRequest): Cause {
  const steps = outlineRequest(recording, request);
  const pending = request.ending === "finished" ? undefined : causeInPending(request, steps);
  const known = pending ?? causeInStall(recording, request, steps);
  if (known) return known;
  const waiting = causeInWaits(steps);
  const [waitedUs, ranUs] = [waiting?.step?.coveredUs ?? 0, request.runningMs * 1000];
  const first = waiting?.step ?? steps.find(({ place }) => place);
  if (waiting && waitedUs >= ranUs) return waiting;
  if (waiting || ranUs >= (request.endUs - request.startUs) / 2) {
    return { key: "running", text: `${formatMs(request.runningMs)} running`, step: first };
  }
  return { key: "unknown", text: "waited outside any await of yours, as for a callback or a stream", step: first };
}

const causes = new WeakMap<KeptRequest, Cause>();

export function findCause(recording: Recording, request: KeptRequest): Cause {
  if (!causes.has(request)) causes.set(request, explain(recording, request));
  return causes.get(request)!;
}
