// A snapshot of a thread that may be running meanwhile, or stuck, with time that it hasn't charged to anything yet.
import * as format from "@tickflame/profile/journal";
import * as at from "../memory.ts";
import { callsOf, copyOpenCalls, encodeSnapshot, encodeTable, type Ending, type OpenCalls } from "../save/snapshot.ts";
import { encodeLatencies } from "./encode-latencies.ts";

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

/** The chains' rows. Copy them before the tree, so that it has every node that they refer to. */
function copyChains({ words, chains }: at.Memory): Float64Array {
  return chains.slice(0, words[at.CHAINS] * format.CHAIN_ROWS.width);
}

/** The tree, with the uncharged time on the path of the open calls. A chain that has no node yet may get one. */
function encodePaths({ words, paths }: at.Memory, open: OpenCalls, chains: Float64Array): Uint8Array {
  const { recordType, width, at: field } = format.PATH_ROWS;
  const nodes = words[at.NODES];
  const added: format.Row<typeof format.PATH_ROWS>[] = [];
  let resolved = Math.min(open.resolved, open.ids.length - 1);
  let node = open.frames[resolved * at.FRAME + at.NODE];
  const { width: chainWidth, at: chainField } = format.CHAIN_ROWS;
  const chain = words[at.RESUMED_CHAIN] * chainWidth;
  const chainNodes = new Set(
    resolved === 0 ? chains.filter((_, index) => index % chainWidth === chainField.pathNode) : [],
  );
  if (resolved === 0 && open.ids.length > 1 && chains[chain + chainField.functionId] === open.ids[1]) {
    const newNode = (): number =>
      nodes + added.push({ parentNode: 0, functionId: open.ids[1], selfUs: 0, cutUs: 0 }) - 1;
    node = chains[chain + chainField.pathNode] ||= newNode();
    resolved = 1;
  }
  // A child comes after its parent, so one pass finds as much of the path as exists.
  for (let depth = resolved + 1, next = node + 1; depth < open.ids.length; depth++, next++) {
    const functionId = open.ids[depth];
    while (
      next < nodes &&
      (paths[next * width + field.parentNode] !== node ||
        paths[next * width + field.functionId] !== functionId ||
        chainNodes.has(next))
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

function encodeLongestWaits({ words, waits, longestWaitStarts }: at.Memory): Uint8Array {
  const rows: format.Row<typeof format.LONGEST_WAIT_ROWS>[] = [];
  for (let siteId = 0; siteId < words[at.SITES]; siteId++) {
    if (waits[siteId * at.WAITS + at.LONGEST_WAIT] > 0) rows.push({ siteId, startUs: longestWaitStarts[siteId] });
  }
  return format.encodeRows(format.LONGEST_WAIT_ROWS, rows);
}

/** The records of a snapshot, in which the calls that are still open count as if they ended at `nowUs()`. */
export function takeSnapshot(memory: at.Memory, nowUs: () => number, ending: Ending): Uint8Array[] {
  for (let attempt = 0; ; attempt++) {
    const open = readOpenCalls(memory, nowUs);
    const chains = copyChains(memory);
    const totals = encodeSnapshot(memory, open, ending, () => encodePaths(memory, open, chains));
    const records = [
      encodeBlocked(memory),
      encodeLongestWaits(memory),
      encodeTable(format.WAITING_ROWS, memory.waiting, memory.words[at.WAITING]),
      ...encodeLatencies(memory),
      format.encodeNumbers(format.CHAIN_ROWS.recordType, [chains]),
      ...totals,
    ];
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
