// The step of a request's waterfall, and the line, that show where its time went.
import { type KeptRequest, printable, type RequestStall, waitKey } from "@tickflame/profile/model";
import type { RequestCause } from "../../src/page-data.ts";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { type Act, listSteps, outlineRequest, type Step } from "./steps.ts";

export function causeOf({ causes, requests }: Recording, request: KeptRequest): RequestCause {
  return causes[requests!.kept.indexOf(request)];
}

/** Completes "Held up by ...". */
export function nameCulprit({ othersMs }: KeptRequest, { heldBy, blockedMs }: RequestStall): string {
  if (heldBy) return printable(`${heldBy.method} ${heldBy.route}`);
  return othersMs > blockedMs / 2 ? "other requests" : "a stall";
}

/** Of several steps at the cause's place: one that is still under way, or else the longest. */
export function stepOfCause(recording: Recording, request: KeptRequest): Step | undefined {
  const { wait, stall } = causeOf(recording, request);
  const steps = listSteps(outlineRequest(recording, request));
  const shows = (act: Act): boolean =>
    act.kind === "wait" ? waitKey(act.wait) === wait : act.kind === "stall" && act.stall.stall === stall;
  const isPending = ({ acts }: Step): number => Number(acts.some(({ pending }) => pending));
  const [found] = steps
    .filter(({ acts }) => acts.some(shows))
    .sort((a, b) => isPending(b) - isPending(a) || b.coveredUs - a.coveredUs);
  return found ?? steps.find(({ acts: [{ kind }] }) => kind !== "running" && kind !== "stall");
}

/** A handler that returns no promise is no step, but it has its route as its label. */
function findHandler({ functions }: Recording, request: KeptRequest): Place | undefined {
  const labelled = functions.filter(({ label }) => label === request.route);
  const found =
    labelled.length > 1 ? labelled.filter(({ name }) => name.includes(request.method.toLowerCase())) : labelled;
  return found.length === 1 ? { ...placeOf(found[0]), request } : undefined;
}

export function placeOfCause(recording: Recording, request: KeptRequest): Place | undefined {
  const { wait } = causeOf(recording, request);
  // A request that is cut may have waited in the part that its waterfall lacks.
  const total = request.waitTotals.find((each) => waitKey(each) === wait);
  if (total) return { file: total.file, line: total.line, functionId: total.functionId, request };
  return stepOfCause(recording, request)?.place ?? findHandler(recording, request);
}
