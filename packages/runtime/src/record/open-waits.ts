// A row of shared memory for each async call that has waited and not ended, so that a checkpoint can tell of it. The rows
// hold numbers alone: an abandoned call is still collected. A page has none.
import { WAITING_ROWS } from "@tickflame/profile/journal";
import { MAX_WAITING, WAITING } from "../memory.ts";
import { largeTable, memory, words } from "./state.ts";

export const NO_ROW = -1;

const waiting = /* @__PURE__ */ (() => memory.waiting)();
/** A stack of the rows that were given back, after its height. */
const free = /* @__PURE__ */ largeTable(MAX_WAITING + 1);

/** Returns where the row starts, or `NO_ROW` if all are taken. Those that began first keep theirs. */
export function takeRow(span: number, id: number, startUs: number, parentFunction: number, parentSpan: number): number {
  if (free[0] === 0 && words[WAITING] === MAX_WAITING) return NO_ROW;
  const row = free[0] > 0 ? free[free[0]--] : words[WAITING]++ * WAITING_ROWS.width;
  waiting[row + WAITING_ROWS.at.functionId] = id;
  waiting[row + WAITING_ROWS.at.startUs] = startUs;
  waiting[row + WAITING_ROWS.at.parentFunction] = parentFunction;
  waiting[row + WAITING_ROWS.at.parentSpan] = parentSpan;
  // Last, because it tells the helper that the row is in use.
  waiting[row + WAITING_ROWS.at.span] = span;
  return row;
}

export function noteWait(row: number, site: number, sinceUs: number, runningUs: number): void {
  waiting[row + WAITING_ROWS.at.siteId] = site;
  waiting[row + WAITING_ROWS.at.sinceUs] = sinceUs;
  waiting[row + WAITING_ROWS.at.runningUs] = runningUs;
}

export function noteResumed(row: number, sinceUs: number): void {
  waiting[row + WAITING_ROWS.at.siteId] = -1;
  waiting[row + WAITING_ROWS.at.sinceUs] = sinceUs;
}

export function freeRow(row: number): void {
  waiting[row + WAITING_ROWS.at.span] = 0;
  free[++free[0]] = row;
}
