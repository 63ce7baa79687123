import type { Copy, CopyTotal } from "@tickflame/profile/model";
import { type Place, placeOf, type Recording } from "./recording.ts";

export interface LargestCopy {
  copy: Copy;
  /** Indexes into the threads, and into that thread's copies. */
  thread: number;
  index: number;
  /** How many of the sender's copies the timeline has. */
  count: number;
}

const keyOf = ({ kind, functionId }: Copy | CopyTotal): string => `${kind} ${functionId}`;
const found = new WeakMap<Recording, Map<string, LargestCopy>>();

function listLargest({ threads }: Recording): Map<string, LargestCopy> {
  const largest = new Map<string, LargestCopy>();
  for (const [thread, { copies }] of threads.entries()) {
    for (const [index, copy] of copies.entries()) {
      const known = largest.get(keyOf(copy));
      const most = known && known.copy.bytes >= copy.bytes ? known : { copy, thread, index };
      largest.set(keyOf(copy), { ...most, count: (known?.count ?? 0) + 1 });
    }
  }
  return largest;
}

export function largestCopy(recording: Recording, total: CopyTotal): LargestCopy | undefined {
  if (!found.has(recording)) found.set(recording, listLargest(recording));
  return found.get(recording)!.get(keyOf(total));
}

/** Its line, or where that isn't known, its sender. */
export function placeOfCopy(
  { functions }: Recording,
  { functionId, site }: Pick<Copy, "functionId" | "site">,
): Place | undefined {
  const sender = functions[functionId ?? -1];
  if (!site) return sender && placeOf(sender);
  return { ...site, functionId: sender?.file === site.file ? functionId : null };
}

/** That of the largest. */
export function placeOfCopies(recording: Recording, total: CopyTotal): Place | undefined {
  return placeOfCopy(recording, largestCopy(recording, total)?.copy ?? { ...total, site: null });
}
