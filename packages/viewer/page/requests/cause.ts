// Where a request's time went, in a few words, and the step of its waterfall that shows it.
import {
  countOf,
  formatCount,
  formatMs,
  type KeptRequest,
  printable,
  type RequestStall,
} from "@tickflame/profile/model";
import { nameOf } from "../code.ts";
import { formatPlace, type Place, placeOf, type Recording } from "../recording.ts";
import { holderOf } from "../stalls.ts";
import { costMsOf, coveredUs, generalUrl, keyOfWait, listSteps, outlineRequest, type Step } from "./steps.ts";

export interface Cause {
  /** The same for requests that were slow for one reason. */
  key: string;
  text: string;
  step: Step | undefined;
  /** What the source shows first, where that isn't the step's place. */
  place?: Place;
}

/** Begins the key of a request that others held up. */
export const BLOCKED = "blocked";
/** A stall that takes this much of a request says more than the wait that it fell into. */
const STALL_SHARE = 1 / 3;
/** Fewer waits at one place are a few steps, and not a loop. */
const LEAST_LOOP = 3;

const longest = (steps: Step[]): Step | undefined =>
  steps.reduce<Step | undefined>((most, step) => (most && most.coveredUs >= step.coveredUs ? most : step), undefined);

/** The `await` above it says more than the line of a helper such as `sleep`. */
const isReturn = ({ acts: [act] }: Step): boolean => act.kind === "wait" && act.wait.kind === "return";

function causeInPending(request: KeptRequest, steps: Step[]): Cause | undefined {
  const { waitTotals, ending } = request;
  const waiting = listSteps(steps).filter(({ acts }) => acts.some((act) => act.kind === "wait" && act.pending));
  const awaiting = waiting.filter((step) => !isReturn(step));
  const innermost = (awaiting.length > 0 ? awaiting : waiting).reduce<Step | undefined>(
    (a, b) => (a && a.depth >= b.depth ? a : b),
    undefined,
  );
  // A request that is cut may be waiting in the part that its waterfall lacks.
  const total = waitTotals.find(({ pending }) => pending > 0);
  const place = request.cut && total ? { ...total, request } : innermost?.place;
  if (!place) return undefined;
  const text = `${ending === "open" ? "still waiting" : "was waiting"} at ${formatPlace(place)}`;
  return { key: text, text, step: innermost, place };
}

/** The heaviest stack of a turn of the loop that served many requests is no culprit. */
const isCrowded = ({ othersMs, blockedMs }: KeptRequest, stall: RequestStall): boolean =>
  stall.heldBy === null && stall.blockedMs >= stall.ownMs && othersMs > (blockedMs ?? 0) / 2;

/** Completes "Held up by ...". */
export function nameCulprit(request: KeptRequest, stall: RequestStall): string {
  if (stall.heldBy) return printable(`${stall.heldBy.method} ${stall.heldBy.route}`);
  return isCrowded(request, stall) ? "other requests" : "a stall";
}

function causeInStall(recording: Recording, request: KeptRequest, steps: Step[]): Cause | undefined {
  const stalledMs = request.stalls.reduce((sum, stall) => sum + costMsOf(stall), 0);
  // The costliest stall comes first.
  const step = steps.find(({ acts }) => acts[0].kind === "stall");
  const act = step?.acts[0];
  if (act?.kind !== "stall" || stalledMs * 1000 < STALL_SHARE * (request.endUs - request.startUs)) return undefined;
  const { stall } = act;
  const holder = isCrowded(request, stall) ? undefined : holderOf(recording, recording.stalls![stall.stall]);
  const code = holder ? ` in ${nameOf(holder)}` : "";
  const isOwn = stall.ownMs > stall.blockedMs;
  const what = isOwn ? "stalling the event loop" : `held up by ${nameCulprit(request, stall)}`;
  const restMs = stalledMs - costMsOf(stall);
  const rest =
    restMs > stalledMs / 4 ? `, and ${formatMs(restMs)} in ${countOf(request.stalls.length - 1, "other stall")}` : "";
  return { key: `${isOwn ? "own" : BLOCKED}${code}`, text: `${formatMs(costMsOf(stall))} ${what}${code}${rest}`, step };
}

/** Goes down while one step has most of its parent's time, and stops at a loop. */
function causeInWaits(steps: Step[]): Cause | undefined {
  let found: Step | undefined;
  let step = longest(steps.filter(({ acts }) => acts[0].kind !== "stall" && acts[0].kind !== "running"));
  while (step) {
    const isLoop = step.acts.length >= LEAST_LOOP;
    if (step.acts[0].kind !== "call" && (!found || isLoop || !isReturn(step))) found = step;
    if (found === step && isLoop) break;
    const next = longest(step.children);
    step = next && (!found || next.coveredUs >= step.coveredUs / 2) ? next : undefined;
  }
  if (!found) return undefined;
  const { acts, place } = found;
  const [act, time, where] = [acts[0], formatMs(found.coveredUs / 1000), place ? ` at ${formatPlace(place)}` : ""];
  if (act.kind !== "outbound")
    return { key: where, text: `${time} in ${countOf(acts.length, "wait")}${where}`, step: found };
  const { method, url } = act.outbound;
  const target = printable(`${method} ${acts.length > 1 ? generalUrl(url) : url}`);
  const times = acts.length > 1 ? `${formatCount(acts.length)} × ` : "";
  return { key: `outbound${where}`, text: `${time}${where}, for ${times}${target}`, step: found };
}

/** A handler that returns no promise is no step, but it has its route as its label. */
function findHandler({ functions }: Recording, request: KeptRequest): Place | undefined {
  const labelled = functions.filter(({ label }) => label === request.route);
  const found =
    labelled.length > 1 ? labelled.filter(({ name }) => name.includes(request.method.toLowerCase())) : labelled;
  return found.length === 1 ? { ...placeOf(found[0]), request } : undefined;
}

/** The steps of a request that is cut have only its beginning, so this goes by its totals. */
function causeInTotals(request: KeptRequest, steps: Step[]): Cause | undefined {
  const { waitTotals, runningMs, startUs, endUs } = request;
  const most = waitTotals.at(0);
  if (!most || most.totalMs < runningMs) return undefined;
  // The loop is the outermost wait that is repeated about as often.
  const loop = waitTotals
    .filter(({ count }) => count >= most.count / 2 && most.count >= LEAST_LOOP)
    .reduce((outer, each) => (each.inclusiveMs > outer.inclusiveMs ? each : outer), most);
  const [waits, where] = [countOf(loop.count, "wait"), ` at ${formatPlace(loop)}`];
  const overlap = loop.inclusiveMs * 1000 > endUs - startUs;
  const text = overlap ? `${waits} side by side${where}` : `${formatMs(loop.inclusiveMs)} in ${waits}${where}`;
  const step = listSteps(steps).find(
    ({ acts: [act] }) => act.kind === "wait" && keyOfWait(act.wait) === keyOfWait(loop),
  );
  return { key: where, text, step, place: { ...loop, request } };
}

function explain(recording: Recording, request: KeptRequest): Cause {
  const steps = outlineRequest(recording, request);
  const pending = request.ending === "finished" ? undefined : causeInPending(request, steps);
  const known =
    pending ?? causeInStall(recording, request, steps) ?? (request.cut ? causeInTotals(request, steps) : undefined);
  if (known) return known;
  const waiting = causeInWaits(steps);
  const [waitedUs, ranUs] = [waiting?.step?.coveredUs ?? 0, request.runningMs * 1000];
  const first = waiting?.step ?? steps.find(({ place }) => place);
  const followed = steps.flatMap(({ acts }) => (acts[0].kind === "stall" || acts[0].kind === "running" ? [] : acts));
  const elsewhereUs =
    request.endUs - request.startUs - ranUs - coveredUs(followed.sort((a, b) => a.startUs - b.startUs));
  const place = first?.place ?? findHandler(recording, request);
  if (!request.cut && elsewhereUs > Math.max(waitedUs, ranUs)) {
    const text = "waited at no await of yours: for a callback, a dependency or the client";
    return { key: "elsewhere", text, step: first, place };
  }
  if ((!request.cut || request.waitTotals.length === 0) && waiting && waitedUs >= ranUs) return waiting;
  return { key: "running", text: `${formatMs(request.runningMs)} running`, step: first, place };
}

const causes = new WeakMap<KeptRequest, Cause>();

export function findCause(recording: Recording, request: KeptRequest): Cause {
  if (!causes.has(request)) causes.set(request, explain(recording, request));
  return causes.get(request)!;
}

export function placeOfCause(recording: Recording, request: KeptRequest): Place | undefined {
  const { place, step } = findCause(recording, request);
  return place ?? step?.place;
}
