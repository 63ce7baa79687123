import { COPY, COPY_EVENT, COPY_ROWS, LARGEST_COPY } from "@tickflame/profile/journal";
import { DEPTH, MAX_SENDERS, SENDERS } from "../memory.ts";
import { beginEvent, endEvent, NEVER_US, setField, thresholdsUs } from "./events.ts";
import { senders, stack, words } from "./state.ts";

/** One copy. Times are on the thread's clock. */
export interface CopyFacts {
  /** An index into `COPY_KINDS`. */
  kind: number;
  /** Where the stack doesn't tell: the function's id, or -1 for none. */
  sender: number | undefined;
  /** The id of its line's record, or 0. */
  site: number;
  /** When we began to measure it. */
  measuredUs: number;
  startUs: number;
  endUs: number;
  /** -1 if it is unknown. */
  cpuUs: number;
}

export interface CopySize {
  objects: number;
  bytes: number;
  transferredBytes: number;
  partial: boolean;
}

const { width, at } = COPY_ROWS;
const rows: Record<number, number | undefined> = Object.create(null);
/** By row. */
const largestBytes: Record<number, number | undefined> = Object.create(null);

function rowOf(sender: number, kind: number): number {
  const known = rows[2 * (sender + 1) + kind];
  if (known !== undefined) return known;
  // The last two rows are for "no function", which takes the rest.
  if (sender >= 0 && words[SENDERS] >= MAX_SENDERS - 2) return rowOf(-1, kind);
  const row = words[SENDERS] * width;
  senders[row + at.functionId] = sender;
  senders[row + at.copyKind] = kind;
  words[SENDERS]++;
  return (rows[2 * (sender + 1) + kind] = row);
}

export function recordCopy(copy: CopyFacts, size: CopySize): void {
  const { kind, site, measuredUs, startUs, endUs, cpuUs } = copy;
  const sender = copy.sender ?? (words[DEPTH] > 0 ? stack[words[DEPTH]] : -1);
  const row = rowOf(sender, kind);
  senders[row + at.copies]++;
  senders[row + at.objects] += size.objects;
  senders[row + at.bytes] += size.bytes;
  senders[row + at.transferredBytes] += size.transferredBytes;
  senders[row + at.totalUs] += endUs - startUs;
  senders[row + at.partialCopies] += size.partial ? 1 : 0;
  const isLargest = size.bytes > (largestBytes[row] ?? -1);
  if (isLargest) largestBytes[row] = size.bytes;
  if (isLargest ? thresholdsUs[COPY] === NEVER_US : endUs - startUs < thresholdsUs[COPY]) return;
  beginEvent(COPY, isLargest ? kind | LARGEST_COPY : kind, 0, site, startUs, endUs);
  setField(COPY_EVENT.functionId, sender);
  setField(COPY_EVENT.objects, size.objects);
  setField(COPY_EVENT.bytes, size.bytes);
  setField(COPY_EVENT.transferredBytes, size.transferredBytes);
  setField(COPY_EVENT.cpuUs, cpuUs);
  setField(COPY_EVENT.measuring, 2 * ((startUs - measuredUs) >>> 0) + (size.partial ? 1 : 0));
  endEvent(COPY);
}
