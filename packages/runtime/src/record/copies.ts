import { COPY, COPY_ROW } from "@tickflame/profile/journal";
import { DEPTH, MAX_SENDERS, SENDERS } from "../memory.ts";
import { addField, beginEvent, endEvent, thresholdsUs } from "./events.ts";
import { senders, stack, words } from "./state.ts";

export interface CopySize {
  objects: number;
  bytes: number;
  transferredBytes: number;
  partial: boolean;
}

const rows: Record<number, number | undefined> = Object.create(null);

function rowOf(sender: number, kind: number): number {
  const known = rows[2 * (sender + 1) + kind];
  if (known !== undefined) return known;
  // The last two rows are for "no function", which takes the rest.
  if (sender >= 0 && words[SENDERS] >= MAX_SENDERS - 2) return rowOf(-1, kind);
  const row = words[SENDERS] * COPY_ROW;
  senders[row] = sender;
  senders[row + 1] = kind;
  words[SENDERS]++;
  return (rows[2 * (sender + 1) + kind] = row);
}

/** `kind` indexes `COPY_KINDS`, and `cpuUs` is -1 if it is unknown. */
export function recordCopy(kind: number, startUs: number, endUs: number, cpuUs: number, size: CopySize): void {
  const sender = words[DEPTH] > 0 ? stack[words[DEPTH]] : -1;
  const row = rowOf(sender, kind);
  senders[row + 2]++;
  senders[row + 3] += size.objects;
  senders[row + 4] += size.bytes;
  senders[row + 5] += size.transferredBytes;
  senders[row + 6] += endUs - startUs;
  senders[row + 7] += size.partial ? 1 : 0;
  if (endUs - startUs < thresholdsUs[COPY]) return;
  beginEvent(COPY, kind, 0, 0, startUs, endUs);
  addField(sender);
  addField(size.objects);
  addField(size.bytes);
  addField(size.transferredBytes);
  addField(cpuUs);
  addField(size.partial ? 1 : 0);
  endEvent(COPY);
}
