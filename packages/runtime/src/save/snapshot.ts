// Turns a thread's memory into journal records. The thread may be running while the helper does this.
import { encodeNumbers, encodeText } from "@tickflame/profile/journal";
import * as format from "@tickflame/profile/journal";
import { SLICE_RESUMED } from "@tickflame/profile/model";
import * as at from "../memory.ts";

export interface Ending {
  complete: boolean;
  ended: boolean;
  journalBytes?: number;
  sampled?: boolean;
}

/** The stack, with the time since the thread's last clock reading, which it hasn't charged to anything yet. */
interface OpenCalls {
  ids: Int32Array;
  frames: Float64Array;
  opened: number;
  resolved: number;
  observedUs: number;
  runUs: number;
  endUs: number;
  pendingUs: number;
}

/** If the thread charges more than this while its totals are being read, they are read again. */
const TOLERATED_DRIFT_US = 50_000;

/** Hands the events in the ring to `save` as a record. They stay in the ring if it throws. */
export function drainEvents({ words, ring }: at.Memory, save: (record: Uint8Array) => void): void {
  const [read, write] = [Atomics.load(words, at.RING_READ), Atomics.load(words, at.RING_WRITE)];
  if (read === write) return;
  const [from, to] = [read % at.RING, write % at.RING];
  const parts = from < to ? [ring.subarray(from, to)] : [ring.subarray(from), ring.subarray(0, to)];
  save(encodeNumbers(format.EVENTS, ...parts));
  words[at.RING_READ] = write;
}

function readOpenCalls({ words, floats, stack, frames }: at.Memory, nowUs: () => number): OpenCalls {
  for (let attempt = 0; ; attempt++) {
    const [observedUs, runUs] = [floats[at.NOW], floats[at.RUN]];
    const [opened, resolved] = [words[at.OPENED], words[at.RESOLVED]];
    const depth = Math.min(Math.max(words[at.DEPTH], opened), format.DEPTHS - 1);
    const copied = { ids: stack.slice(0, depth + 1), frames: frames.slice(0, (depth + 1) * at.FRAME) };
    if (floats[at.NOW] !== observedUs && attempt < 3) continue;
    const endUs = Math.max(nowUs(), observedUs);
    const pendingUs = words[at.UNTIMED] === 1 ? 0 : endUs - observedUs;
    return { ...copied, opened, resolved: Math.min(resolved, depth), observedUs, runUs, endUs, pendingUs };
  }
}

function functionRows({ words, floats, counts, stats }: at.Memory, open: OpenCalls): number[] {
  const longestOpenUs = new Map<number, number>();
  for (let depth = open.ids.length - 1; depth > 0; depth--) {
    const startUs = depth <= open.opened ? open.frames[depth * at.FRAME + at.RUN_START] : open.runUs;
    longestOpenUs.set(open.ids[depth], open.runUs + open.pendingUs - startUs);
  }
  const innermost = open.ids.length > 1 ? open.ids[open.ids.length - 1] : -1;
  const rows: number[] = [];
  for (let id = 0; id < words[at.FUNCTIONS]; id++) {
    if (counts[2 * id] === 0 && counts[2 * id + 1] === 0) continue;
    const row = id * at.STATS;
    const selfUs = stats[row + at.SELF] + (id === innermost ? open.pendingUs : 0);
    const total = stats[row + at.TOTAL];
    const overhead = stats[row + at.INNER_OVERHEAD];
    const openUs = longestOpenUs.get(id);
    const stillOpenUs = total < 0 ? open.runUs + open.pendingUs : openUs === undefined ? 0 : open.pendingUs;
    rows.push(
      id,
      counts[2 * id],
      counts[2 * id + 1],
      selfUs,
      Math.max(total + stillOpenUs, selfUs),
      Math.max(stats[row + at.MAX], openUs ?? 0),
      stats[row + at.WAIT],
      stats[row + at.RESUMES],
      Math.max(overhead < -0.5 ? overhead + floats[at.OVERHEAD] : overhead, 0),
      stats[row + at.EXACT_CALLS],
    );
  }
  return rows;
}

function histogramRows({ stats, histograms }: at.Memory, functions: number[]): number[] {
  const rows: number[] = [];
  for (let index = 0; index < functions.length; index += format.FUNCTION_ROW) {
    const id = functions[index];
    const first = (stats[id * at.STATS + at.HISTOGRAM] - 1) * format.BUCKETS;
    let left = stats[id * at.STATS + at.TIMED_CALLS];
    for (let bucket = 0; left > 0 && first >= 0 && bucket < format.BUCKETS; bucket++) {
      const calls = histograms[first + bucket] >>> 0;
      if (calls === 0) continue;
      rows.push(id, bucket, calls);
      left -= calls;
    }
  }
  return rows;
}

function throttledIds({ stats }: at.Memory, functions: number[]): number[] {
  const ids: number[] = [];
  for (let row = 0; row < functions.length; row += format.FUNCTION_ROW) {
    if (stats[functions[row] * at.STATS + at.THROTTLED] === 1) ids.push(functions[row]);
  }
  return ids;
}

function waitRows({ words, waits }: at.Memory): number[] {
  const rows: number[] = [];
  for (let site = 0; site < words[at.SITES]; site++) {
    const row = site * at.WAITS;
    if (waits[row + at.BEGUN_WAITS] === 0) continue;
    // The thread may be running. Waits that end between these two reads must not seem to be pending.
    const [begun, ended] = [waits[row + at.BEGUN_WAITS], waits[row + at.ENDED_WAITS]];
    rows.push(site, ended, waits[row + at.WAITED], waits[row + at.LONGEST_WAIT], Math.max(begun - ended, 0));
  }
  return rows;
}

/** The tree, with the uncharged time on the path of the open calls. */
function encodePaths({ words, paths }: at.Memory, open: OpenCalls): Uint8Array {
  const width = format.PATH_ROW;
  const nodes = words[at.NODES];
  const added: number[] = [];
  let node = open.frames[open.resolved * at.FRAME + at.NODE];
  // A child comes after its parent, so one pass finds as much of the path as exists.
  for (let depth = open.resolved + 1, next = node + 1; depth < open.ids.length; depth++, next++) {
    while (next < nodes && (paths[next * width] !== node || paths[next * width + 1] !== open.ids[depth])) next++;
    if (next >= nodes) added.push(node, open.ids[depth], 0, 0);
    node = next;
  }
  const record = encodeNumbers(format.PATH_ROWS, paths.subarray(0, nodes * width), added);
  if (node > 0) new Float64Array(record.buffer, format.RECORD_HEADER_BYTES)[node * width + 2] += open.pendingUs;
  return record;
}

function stackRows(open: OpenCalls): number[] {
  const rows: number[] = [];
  for (let depth = 1; depth < open.ids.length; depth++) {
    const frame = depth * at.FRAME;
    const startUs = depth <= open.opened ? open.frames[frame + at.START] : open.observedUs;
    rows.push(open.ids[depth], startUs, open.frames[frame + at.STRETCH] === 2 ? SLICE_RESUMED : 0);
  }
  return rows;
}

function summarize({ words, floats }: at.Memory, open: OpenCalls, ending: Ending, functions: number[]): string {
  const { sampled } = ending;
  let overheadUs = floats[at.OVERHEAD] - 1;
  // Counting probes never read the clock, so their cost comes from the counts of the functions that have no time.
  for (let row = 0; (sampled || floats[at.TICKS] === 0) && row < functions.length; row += format.FUNCTION_ROW) {
    if (sampled || functions[row + 4] === 0) overheadUs += functions[row + 1] * floats[at.COUNT_COST];
  }
  const summary: format.SummaryRecord = {
    endUs: open.endUs,
    observedUs: open.observedUs,
    ...ending,
    ticks: floats[at.TICKS],
    tickedUs: floats[at.TICKED],
    overheadUs,
    exactCallUs: floats[at.EXACT_COST],
    repairs: floats[at.REPAIRS],
    thresholdsUs: [...floats.subarray(at.THRESHOLDS, at.THRESHOLDS + 4)],
    thinned: words[at.THINNED] === 1,
    limits: words[at.LIMITS],
  };
  return JSON.stringify(summary);
}

/** The records of a snapshot, in which the calls that are still open count as if they ended at `nowUs()`. */
export function takeSnapshot(memory: at.Memory, nowUs: () => number, ending: Ending): Uint8Array[] {
  const { words, floats, tallies, senders } = memory;
  for (let attempt = 0; ; attempt++) {
    const open = readOpenCalls(memory, nowUs);
    const functions = functionRows(memory, open);
    const allocations = tallies.slice(0, words[at.TALLIES] * format.ALLOCATION_ROW);
    const tree = encodePaths(memory, open);
    if (floats[at.NOW] - open.observedUs > TOLERATED_DRIFT_US && attempt < 2) continue;
    return [
      encodeNumbers(format.FUNCTION_ROWS, functions),
      encodeNumbers(format.THROTTLED_ROWS, throttledIds(memory, functions)),
      encodeNumbers(format.HISTOGRAM_ROWS, histogramRows(memory, functions)),
      encodeNumbers(format.WAIT_ROWS, waitRows(memory)),
      tree,
      encodeNumbers(format.ALLOCATION_ROWS, allocations),
      encodeNumbers(format.COPY_ROWS, senders.subarray(0, words[at.SENDERS] * format.COPY_ROW)),
      encodeNumbers(format.STACK_ROWS, stackRows(open)),
      encodeText(format.SUMMARY, summarize(memory, open, ending, functions)),
    ];
  }
}

/** A number that changes whenever a new snapshot would say more than the last, bar the time of an idle thread. */
export function activityOf(memory: at.Memory): number {
  const { words, floats, tallies } = memory;
  if (words[at.DEPTH] > 0) return Number.NaN;
  let sum = floats[at.NOW] + words[at.RING_WRITE] + words[at.FUNCTIONS] + callsOf(memory);
  for (let row = 0; row < words[at.TALLIES]; row++) sum += tallies[row * format.ALLOCATION_ROW + 3];
  return sum;
}

export function callsOf({ words, counts }: at.Memory): number {
  let calls = 0;
  for (let index = 0; index < 2 * words[at.FUNCTIONS]; index++) calls += counts[index];
  return calls;
}

/** Has the thread's checkpoints count as its last, until it makes another call. */
export function settle(memory: at.Memory): void {
  memory.floats[at.SETTLED] = callsOf(memory) + 1;
}

/** Whether the sample clock has handed in times for all the calls so far. */
export function isSampled(memory: at.Memory): boolean {
  return memory.floats[at.SAMPLED] > 0 && memory.floats[at.SAMPLED] === callsOf(memory) + 1;
}

export function isSettled(memory: at.Memory): boolean {
  const { words, floats } = memory;
  return floats[at.SETTLED] > 0 && words[at.DEPTH] === 0 && floats[at.SETTLED] === callsOf(memory) + 1;
}
