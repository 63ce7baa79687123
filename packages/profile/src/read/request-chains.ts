// A call that a dependency makes after an await of its own has no caller on the stack: a Koa handler behind a body
// parser, or a transaction's callback. This finds the wait that was for it, so that the two aren't added up.
import { PROMPT_US } from "../journal/requests.ts";
import type { FunctionProfile } from "../model/profile.ts";
import type * as Model from "../model/requests.ts";

type RequestCall = Model.RequestCall & { endTask: number };
type RequestWait = Model.RequestWait & { endTask: number };

function isInside(inner: FunctionProfile | undefined, outer: FunctionProfile | undefined): boolean {
  if (!inner || !outer || inner.file !== outer.file) return false;
  return inner.name.startsWith(`${outer.name}>`) || (inner.line > outer.line && inner.endLine < outer.endLine);
}

/** The calls are in the order that they began. */
function coveredUs(calls: RequestCall[]): number {
  let [totalUs, untilUs] = [0, -Infinity];
  for (const { startUs, endUs } of calls) {
    totalUs += Math.max(endUs - Math.max(startUs, untilUs), 0);
    untilUs = Math.max(untilUs, endUs);
  }
  return totalUs;
}

/**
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
    wait.ownUs >= call.endUs - call.startUs - 2;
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
