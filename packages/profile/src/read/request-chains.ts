// Finds the waits of a request that were for other waits of it, where the stack didn't show that, so that the two
// aren't added up.
import { PROMPT_US } from "../journal/requests.ts";
import type { FunctionProfile } from "../model/profile.ts";
import { ROUNDING_US, waitKey } from "../model/request-tree.ts";
import type * as Model from "../model/requests.ts";

type RequestCall = Model.RequestCall & { endTask: number };
type RequestWait = Model.RequestWait & { endTask: number };

function isInside(inner: FunctionProfile | undefined, outer: FunctionProfile | undefined): boolean {
  if (!inner || !outer || inner.file !== outer.file) return false;
  return inner.name.startsWith(`${outer.name}>`) || (inner.line > outer.line && inner.endLine < outer.endLine);
}

/** They are in the order that they began. */
function coveredUs(stretches: Pick<Model.Stretch, "startUs" | "endUs">[]): number {
  let [totalUs, untilUs] = [0, -Infinity];
  for (const { startUs, endUs } of stretches) {
    totalUs += Math.max(endUs - Math.max(startUs, untilUs), 0);
    untilUs = Math.max(untilUs, endUs);
  }
  return totalUs;
}

/**
 * A call that a dependency makes after an await of its own has no caller on the stack: a Koa handler behind a body
 * parser, or a transaction's callback.
 *
 * Changes `parent` and `ownUs`. Lying within a wait proves nothing, so the wait must also have ended straight after the
 * call, or be in a function whose text holds the call's. The waits are in the order that they began.
 */
export function adoptOrphans(calls: RequestCall[], waits: RequestWait[], functions: FunctionProfile[]): void {
  const orphans = calls.filter(({ parent }) => parent < 0).sort((a, b) => a.startUs - b.startUs);
  const adopted = new Map<RequestWait, RequestCall[]>();
  const holds = (wait: RequestWait, call: RequestCall): boolean =>
    wait.startUs <= call.startUs &&
    wait.endUs >= call.endUs &&
    wait.pending >= call.pending &&
    calls[wait.call].startUs < call.startUs &&
    wait.functionId !== call.functionId &&
    // One that was for a call of its own has given that time away.
    wait.ownUs >= call.endUs - call.startUs - ROUNDING_US;
  const wasFor = (wait: RequestWait, call: RequestCall): boolean =>
    wait.endTask === call.endTask ||
    wait.endUs - call.endUs <= PROMPT_US ||
    isInside(functions[call.functionId], functions[wait.functionId]);
  // A wait that was for one such call was also for the others that it holds.
  for (const isFor of [wasFor, (wait: RequestWait) => adopted.has(wait)]) {
    for (const call of orphans) {
      const wait = call.parent < 0 ? waits.findLast((each) => holds(each, call) && isFor(each, call)) : undefined;
      if (!wait) continue;
      call.parent = wait.call;
      if (!adopted.get(wait)?.push(call)) adopted.set(wait, [call]);
    }
  }
  for (const [wait, inner] of adopted) {
    wait.ownUs = Math.max(wait.ownUs - coveredUs(inner.sort((a, b) => a.startUs - b.startUs)), 0);
  }
}

/** The waits that led up to the end of this one: those that the same event ended first, and the steps before them. */
function findSteps(wait: RequestWait, ended: RequestWait[]): RequestWait[] {
  const others = ended.filter(
    (each) => each.endUs > wait.startUs && each.endUs < wait.endUs && waitKey(each) !== waitKey(wait),
  );
  const steps = others.filter(({ endTask }) => endTask === wait.endTask);
  let fromUs = Math.min(...steps.map(({ startUs }) => startUs));
  for (const each of steps.length > 0 ? others.toReversed() : []) {
    if (each.endUs > fromUs || each.endUs < fromUs - PROMPT_US) continue;
    steps.push(each);
    fromUs = each.startUs;
  }
  return steps;
}

/**
 * A promise that is handed on, as in `retry(query())` or `query().then(next)`, is waited for by a call that didn't
 * make it. And a request that finished didn't wait for what was still under way, such as the timer of a time limit,
 * while it waited for something else. Changes `ownUs`.
 */
export function giveUpSharedTime(waits: RequestWait[], hasFinished: boolean): void {
  const ended = waits.filter(({ pending }) => !pending).sort((a, b) => a.endUs - b.endUs);
  for (const wait of waits) {
    if (wait.ownUs <= PROMPT_US || (wait.pending && !hasFinished)) continue;
    const shared = (wait.pending ? ended : findSteps(wait, ended))
      .map(({ startUs, endUs }) => ({ startUs: Math.max(startUs, wait.startUs), endUs }))
      .filter(({ startUs, endUs }) => endUs > startUs)
      .sort((a, b) => a.startUs - b.startUs);
    wait.ownUs = Math.min(wait.ownUs, Math.max(wait.endUs - wait.startUs - coveredUs(shared), 0));
  }
}
