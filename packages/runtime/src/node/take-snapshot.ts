// A snapshot of a thread that may be running meanwhile, or stuck, with time that it hasn't charged to anything yet.
import * as format from "@tickflame/profile/journal";
import * as at from "../memory.ts";
import { callsOf, copyOpenCalls, encodeSnapshot, type Ending, type OpenCalls } from "../save/snapshot.ts";

/** If the thread charges more than this while its totals are being read, they are read again. */
const TOLERATED_DRIFT_US = 50_000;

function readOpenCalls(memory: at.Memory, nowUs: () => number): OpenCalls {
  for (let attempt = 0; ; attempt++) {
    const open = copyOpenCalls(memory);
    if (memory.floats[at.NOW] !== open.observedUs && attempt < 3) continue;
    const endUs = Math.max(nowUs(), open.observedUs);
    return {
      ...open,
      endUs,
      pendingUs: memory.words[at.UNTIMED] === 1 ? 0 : Math.max(endUs - open.observedUs - memory.floats[at.STOLEN], 0),
    };
  }
}

/** The tree, with the uncharged time on the path of the open calls. */
function encodePaths({ words, paths }: at.Memory, open: OpenCalls): Uint8Array {
  const { recordType, width, at: field } = format.PATH_ROWS;
  const nodes = words[at.NODES];
  const added: format.Row<typeof format.PATH_ROWS>[] = [];
  const resolved = Math.min(open.resolved, open.ids.length - 1);
  let node = open.frames[resolved * at.FRAME + at.NODE];
  // A child comes after its parent, so one pass finds as much of the path as exists.
  for (let depth = resolved + 1, next = node + 1; depth < open.ids.length; depth++, next++) {
    const functionId = open.ids[depth];
    while (
      next < nodes &&
      (paths[next * width + field.parentNode] !== node || paths[next * width + field.functionId] !== functionId)
    )
      next++;
    if (next >= nodes) added.push({ parentNode: node, functionId, selfUs: 0, cutUs: 0 });
    node = next;
  }
  const parts = [paths.subarray(0, nodes * width), format.flattenRows(format.PATH_ROWS, added)];
  return format.encodeNumbers(recordType, parts, (numbers) => {
    if (node > 0) numbers[node * width + field.selfUs] += open.pendingUs;
  });
}

function encodeBlocked({ words, waits }: at.Memory): Uint8Array {
  const rows: format.Row<typeof format.BLOCKED_ROWS>[] = [];
  for (let siteId = 0; siteId < words[at.SITES]; siteId++) {
    const blockedUs = waits[siteId * at.WAITS + at.BLOCKED];
    if (blockedUs > 0) rows.push({ siteId, blockedUs });
  }
  return format.encodeRows(format.BLOCKED_ROWS, rows);
}

/** The records of a snapshot, in which the calls that are still open count as if they ended at `nowUs()`. */
export function takeSnapshot(memory: at.Memory, nowUs: () => number, ending: Ending): Uint8Array[] {
  for (let attempt = 0; ; attempt++) {
    const open = readOpenCalls(memory, nowUs);
    const records = [encodeBlocked(memory), ...encodeSnapshot(memory, open, ending, () => encodePaths(memory, open))];
    if (memory.floats[at.NOW] - open.observedUs <= TOLERATED_DRIFT_US || attempt === 2) return records;
  }
}

/** Has the thread's checkpoints count as its last, until it makes another call. */
export function settle(memory: at.Memory): void {
  memory.floats[at.SETTLED] = callsOf(memory) + 1;
}

export function isSettled(memory: at.Memory): boolean {
  const { words, floats } = memory;
  return floats[at.SETTLED] > 0 && words[at.DEPTH] === 0 && floats[at.SETTLED] === callsOf(memory) + 1;
}
