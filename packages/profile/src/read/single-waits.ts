// What a snapshot says of single waits and calls: the longest of each site, and those that never ended.
import { LONGEST_WAIT_ROWS, STACK_ROWS, WAIT_ROWS, WAITING_ROWS } from "../journal/rows.ts";
import type { OpenCall, SingleWait, Spans, Timeline } from "../model/profile.ts";
import { rowsOf } from "./read-journal.ts";
import { endOfSamplesUs } from "./samples.ts";
import type { ThreadNames } from "./thread-names.ts";

/** An idle thread gets no new snapshot, while its samples go on. Had a wait ended, there would have been one by then. */
const UNSAVED_US = 1_000_000;

export function readSingleWaits(
  names: ThreadNames,
  shiftUs: number,
  ended: Spans,
): Pick<Timeline, "openCalls" | "longestWaits"> {
  const { journal } = names;
  const lastUs = journal.summary?.endUs ?? -Infinity;
  const running = new Set(rowsOf(journal, STACK_ROWS).map((row) => row.functionId));
  const isIdle = running.size === 0 && !journal.damaged;
  const waitedUntilUs = isIdle ? Math.max(lastUs, endOfSamplesUs(journal) - UNSAVED_US) : lastUs;
  const totals = new Map(rowsOf(journal, WAIT_ROWS).map((row) => [row.siteId, row]));
  const longestWaits: SingleWait[] = [];
  function addWait(siteId: number, startUs: number, endUs: number, pending: boolean): void {
    const site = names.site(siteId);
    if (!site || site.kind === "yield" || site.kind === "new" || endUs < startUs) return;
    const { owner, file, line, column, kind } = site;
    const functionId = names.functionId(owner);
    if (owner >= 0 && functionId < 0) return;
    longestWaits.push({
      functionId,
      file,
      line,
      column,
      kind,
      startUs: startUs + shiftUs,
      endUs: endUs + shiftUs,
      pending,
    });
  }
  for (const { siteId, startUs } of rowsOf(journal, LONGEST_WAIT_ROWS)) {
    const maxUs = totals.get(siteId)?.maxUs;
    if (maxUs && startUs <= lastUs) addWait(siteId, startUs, startUs + maxUs, false);
  }

  const waiting = rowsOf(journal, WAITING_ROWS).filter(({ span, startUs }) => span !== 0 && startUs <= lastUs);
  const bySpan = new Map(waiting.map((row) => [row.span, row]));
  // A thread that is running goes on while its snapshot is taken.
  for (let row = 0; bySpan.size > 0 && row < ended.length; row++) bySpan.delete(ended.id[row]);
  const openCalls: OpenCall[] = [];
  const earliestUs = new Map<number, number>();
  for (const { span, functionId, startUs, runningUs, parentFunction, parentSpan, siteId, sinceUs } of bySpan.values()) {
    const isRunning = siteId < 0 && running.has(functionId);
    const isPending = Boolean(totals.get(siteId)?.pendingWaits);
    if (isPending) earliestUs.set(siteId, Math.min(sinceUs, earliestUs.get(siteId) ?? Infinity));
    // A call that ended in a stack overflow may have left its row behind.
    if (names.functionId(functionId) < 0 || !(isPending || isRunning)) continue;
    openCalls.push({
      functionId: names.functionId(functionId),
      startUs: startUs + shiftUs,
      endUs: waitedUntilUs + shiftUs,
      runningUs: runningUs + (isRunning ? Math.max(lastUs - sinceUs, 0) : 0),
      id: span,
      parentFunctionId: names.functionId(parentFunction),
      parentId: parentSpan,
    });
  }
  for (const [siteId, sinceUs] of earliestUs) addWait(siteId, sinceUs, waitedUntilUs, true);
  return { openCalls, longestWaits };
}
