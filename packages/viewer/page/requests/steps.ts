// The rows of a request's waterfall. What it did again and again at one place is one step, with a bar for each time.
import type {
  KeptRequest,
  OutboundCall,
  RequestCall,
  RequestStall,
  RequestWait,
  RequestWaitTotal,
  Stretch,
} from "@tickflame/profile/model";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { placeOfStall } from "../stalls.ts";

export type Act = { startUs: number; endUs: number; pending: boolean; below: Act[] } & (
  | { kind: "call"; call: RequestCall }
  | { kind: "wait"; wait: RequestWait }
  | { kind: "outbound"; outbound: OutboundCall }
  | { kind: "stall"; stall: RequestStall; /** True if it shares a step with the other short ones. */ minor: boolean }
  | { kind: "running" }
);

export interface Step {
  /** Unique within the request, whichever steps are open. */
  key: string;
  depth: number;
  /** In the order that they began. */
  acts: Act[];
  /** Time in which any of them was under way. */
  coveredUs: number;
  /** From 1, for one time of an opened step. */
  ordinal?: number;
  /** In a request that is cut: all the waits at its place, if no other step has any of them. */
  total?: RequestWaitTotal;
  place: Place | undefined;
  children: Step[];
}

/** A busy server has many stalls, and a row for each would push the request's own steps out of view. */
const MOST_STALL_STEPS = 2;

/** What a stall took of a request: the time in which it held the loop, or in which it was held up, whichever is more. */
export const costMsOf = ({ ownMs, blockedMs }: RequestStall): number => Math.max(ownMs, blockedMs);

const byStart = (a: Act, b: Act): number => a.startUs - b.startUs;

function coveredUs(acts: Act[]): number {
  let [total, reached] = [0, -Infinity];
  for (const { startUs, endUs } of acts) {
    total += Math.max(0, endUs - Math.max(startUs, reached));
    reached = Math.max(reached, endUs);
  }
  return total;
}

/** A recording doesn't say which promise a wait was for, so this goes by the times. */
function findWaiter(waits: Act[], act: Act): Act | undefined {
  const overlapUs = (wait: Act): number => Math.min(wait.endUs, act.endUs) - Math.max(wait.startUs, act.startUs);
  // `fetch` gives its response before the body has come, so an outbound call may outlast the wait for it.
  if (act.kind === "outbound") return waits.find((wait) => overlapUs(wait) > (act.endUs - act.startUs) / 2);
  return waits.find((wait) => wait.startUs < act.endUs && act.endUs <= wait.endUs && (wait.pending || !act.pending));
}

function nestActs(request: KeptRequest): Act[] {
  const timesOf = ({
    startUs,
    endUs,
    pending = false,
  }: Omit<Stretch, "pending"> & Partial<Stretch>): Omit<Act, "kind"> => ({
    startUs,
    endUs,
    pending,
    below: [],
  });
  const top: Act[] = [];
  const calls = request.calls.map((call): Act => ({ ...timesOf(call), kind: "call", call }));
  const waitsOf = calls.map((): Act[] => []);
  for (const wait of request.waits) {
    const act: Act = { ...timesOf(wait), kind: "wait", wait };
    waitsOf[wait.call]?.push(act);
    (calls[wait.call]?.below ?? top).push(act);
  }
  function hang(act: Act, call: number): void {
    (call in calls ? (findWaiter(waitsOf[call], act) ?? calls[call]).below : top).push(act);
  }
  // Calls past the last wait that was kept would stand apart from the rest of their loop.
  const lacksWaits = request.waitTotals.reduce((sum, { count }) => sum + count, 0) > request.waits.length;
  const waitsUntilUs = (lacksWaits && request.waits.at(-1)?.startUs) || Infinity;
  // A plain function is known to wait only when it returns, so it comes after the calls that it made.
  request.calls.forEach(({ parent, startUs }, index) => startUs <= waitsUntilUs && hang(calls[index], parent));
  for (const outbound of request.outbound) hang({ ...timesOf(outbound), kind: "outbound", outbound }, outbound.call);
  const stalls = request.stalls
    .toSorted((a, b) => costMsOf(b) - costMsOf(a))
    .map((stall, rank): Act => ({ ...timesOf(stall), kind: "stall", stall, minor: rank >= MOST_STALL_STEPS }));
  // The step is there even if no stretch was long enough to keep.
  const runs = request.runs.length > 0 ? request.runs : [{ startUs: request.startUs, endUs: request.startUs }];
  return [...runs.map((run): Act => ({ ...timesOf(run), kind: "running" })), ...stalls, ...top.sort(byStart)];
}

/** Addresses that differ only in a part with a digit are taken for one. */
export function generalUrl(url: string): string {
  return url.replace(/(?<!\/)\/(?!v\d+(?:\/|$))[^/]*\d[^/]*/g, "/…");
}

const keyOfWait = ({ functionId, line, column }: RequestWait | RequestWaitTotal): string =>
  `wait ${functionId} ${line} ${column}`;

function keyOf(act: Act): string {
  if (act.kind === "call") return `call ${act.call.functionId}`;
  if (act.kind === "wait") return keyOfWait(act.wait);
  if (act.kind === "outbound") return `${act.outbound.method} ${generalUrl(act.outbound.url)}`;
  return act.kind === "stall" && !act.minor ? `stall ${act.stall.stall}` : act.kind;
}

function placeOfAct(recording: Recording, act: Act): Place | undefined {
  if (act.kind === "wait") return { file: act.wait.file, line: act.wait.line, functionId: act.wait.functionId };
  if (act.kind === "stall") return placeOfStall(recording, recording.stalls![act.stall.stall]);
  const fn = act.kind === "call" ? recording.functions[act.call.functionId] : undefined;
  return fn && placeOf(fn);
}

function findTotal({ waits, waitTotals }: KeptRequest, acts: Act[]): RequestWaitTotal | undefined {
  const key = keyOf(acts[0]);
  const total = acts[0].kind === "wait" ? waitTotals.find((each) => keyOfWait(each) === key) : undefined;
  return total && waits.filter((wait) => keyOfWait(wait) === key).length === acts.length ? total : undefined;
}

/** A repeated step has the steps below all of its times, merged. If its key is in `opened` it has each time instead. */
export function outlineRequest(recording: Recording, request: KeptRequest, opened?: ReadonlySet<string>): Step[] {
  function makeStep(acts: Act[], name: string, parent: Step | undefined, ordinal?: number): Step {
    const { kind } = acts[0];
    const own = kind === "stall" && acts.length > 1 ? undefined : placeOfAct(recording, acts[0]);
    const place = own ?? (kind === "call" ? undefined : parent?.place);
    const step: Step = {
      key: `${parent?.key ?? ""}\n${name}`,
      depth: parent ? parent.depth + 1 : 0,
      acts,
      coveredUs: coveredUs(acts),
      ordinal,
      total: request.cut && !ordinal ? findTotal(request, acts) : undefined,
      place: place && { ...place, request },
      children: [],
    };
    step.children =
      acts.length > 1 && opened?.has(step.key)
        ? acts.map((act, index) => makeStep([act], `${index}`, step, index + 1))
        : fold(acts.flatMap(({ below }) => below).sort(byStart), step);
    return step;
  }
  function fold(acts: Act[], parent?: Step): Step[] {
    const groups = new Map<string, Act[]>();
    for (const act of acts) {
      const key = keyOf(act);
      if (!groups.get(key)?.push(act)) groups.set(key, [act]);
    }
    return [...groups].map(([key, group]) => makeStep(group.sort(byStart), key, parent));
  }
  return fold(nestActs(request));
}

export const canOpen = ({ acts }: Step): boolean => acts.length > 1 && acts[0].kind !== "running";

/** Parents first. */
export function listSteps(steps: Step[]): Step[] {
  return steps.flatMap((step) => [step, ...listSteps(step.children)]);
}
