// Turns a thread's memory into journal records.
import * as format from "@tickflame/profile/journal";
import { SLICE_RESUMED } from "@tickflame/profile/model";
import * as at from "../memory.ts";

export interface Ending {
  complete: boolean;
  ended: boolean;
  journalBytes?: number;
  sequence?: number;
  droppedEvents?: boolean;
}

/** The stack, with the time since the thread's last clock reading, which it hasn't charged to anything yet. */
export interface OpenCalls {
  ids: Int32Array;
  frames: Float64Array;
  opened: number;
  resolved: number;
  observedUs: number;
  runUs: number;
  endUs: number;
  pendingUs: number;
}

type FunctionRow = format.Row<typeof format.FUNCTION_ROWS>;

/** Hands the events in the ring to `save` as a record. They stay in the ring if it throws. */
export function drainEvents({ words, ring }: at.Memory, save: (record: Uint8Array) => void): void {
  const [read, write] = [Atomics.load(words, at.RING_READ), Atomics.load(words, at.RING_WRITE)];
  if (read === write) return;
  const [from, to] = [read % at.RING, write % at.RING];
  const parts = from < to ? [ring.subarray(from, to)] : [ring.subarray(from), ring.subarray(0, to)];
  save(format.encodeNumbers(format.EVENTS, parts));
  words[at.RING_READ] = write;
}

/** The open calls as of the thread's last clock reading. */
export function copyOpenCalls({ words, floats, stack, frames }: at.Memory): OpenCalls {
  const observedUs = floats[at.NOW];
  const length = Math.min(Math.max(words[at.DEPTH], words[at.OPENED]) + 1, format.DEPTHS);
  return {
    runUs: floats[at.RUN],
    opened: words[at.OPENED],
    resolved: words[at.RESOLVED],
    ids: stack.slice(0, length),
    frames: frames.slice(0, length * at.FRAME),
    observedUs,
    endUs: observedUs,
    pendingUs: 0,
  };
}

function functionRows({ words, floats, counts, stats }: at.Memory, open: OpenCalls): FunctionRow[] {
  // A page is saved only by its own thread, just after a reading.
  const pendingUs = ON_NODE ? open.pendingUs : 0;
  const longestOpenUs = new Map<number, number>();
  for (let depth = open.ids.length - 1; depth > 0; depth--) {
    const startUs = depth <= open.opened ? open.frames[depth * at.FRAME + at.RUN_START] : open.runUs;
    longestOpenUs.set(open.ids[depth], open.runUs + pendingUs - startUs);
  }
  const innermost = ON_NODE ? open.ids[open.ids.length - 1] : -1;
  const rows: FunctionRow[] = [];
  for (let id = 0; id < words[at.FUNCTIONS]; id++) {
    if (counts[2 * id] === 0 && counts[2 * id + 1] === 0) continue;
    const row = id * at.STATS;
    const selfUs = stats[row + at.SELF] + (ON_NODE && id === innermost ? pendingUs : 0);
    const total = stats[row + at.TOTAL];
    const overhead = stats[row + at.INNER_OVERHEAD];
    const openUs = longestOpenUs.get(id);
    const stillOpenUs = total < 0 ? open.runUs + pendingUs : ON_NODE && openUs !== undefined ? pendingUs : 0;
    rows.push({
      functionId: id,
      outermostCalls: counts[2 * id],
      nestedCalls: counts[2 * id + 1],
      selfUs,
      totalUs: Math.max(total + stillOpenUs, selfUs),
      maxUs: Math.max(stats[row + at.MAX], openUs ?? 0),
      waitUs: stats[row + at.WAIT],
      resumes: stats[row + at.RESUMES],
      innerOverheadUs: Math.max(overhead < -0.5 ? overhead + floats[at.OVERHEAD] : overhead, 0),
      exactCalls: stats[row + at.EXACT_CALLS],
    });
  }
  return rows;
}

/** For a table that the thread's memory holds in the journal's own layout. */
export function encodeTable({ recordType, width }: format.RowLayout, numbers: Float64Array, rows: number): Uint8Array {
  return format.encodeNumbers(recordType, [numbers.subarray(0, rows * width)]);
}

function encodeHistograms({ stats, histograms }: at.Memory, functions: FunctionRow[]): Uint8Array {
  const rows: format.Row<typeof format.HISTOGRAM_ROWS>[] = [];
  for (const { functionId } of functions) {
    const first = (stats[functionId * at.STATS + at.HISTOGRAM] - 1) * format.BUCKETS;
    let left = stats[functionId * at.STATS + at.TIMED_CALLS];
    for (let bucket = 0; left > 0 && first >= 0 && bucket < format.BUCKETS; bucket++) {
      const calls = histograms[first + bucket] >>> 0;
      if (calls > 0) rows.push({ functionId, bucket, calls });
      left -= calls;
    }
  }
  return format.encodeRows(format.HISTOGRAM_ROWS, rows);
}

function encodeWaits({ words, waits }: at.Memory): Uint8Array {
  const rows: format.Row<typeof format.WAIT_ROWS>[] = [];
  for (let siteId = 0; siteId < words[at.SITES]; siteId++) {
    const row = siteId * at.WAITS;
    // The thread may be running. Waits that end between these two reads must not seem to be pending.
    const [begun, endedWaits] = [waits[row + at.BEGUN_WAITS], waits[row + at.ENDED_WAITS]];
    if (begun === 0) continue;
    const [totalUs, maxUs] = [waits[row + at.WAITED], waits[row + at.LONGEST_WAIT]];
    rows.push({ siteId, endedWaits, totalUs, maxUs, pendingWaits: Math.max(begun - endedWaits, 0) });
  }
  return format.encodeRows(format.WAIT_ROWS, rows);
}

function encodeStack(open: OpenCalls): Uint8Array {
  const rows: format.Row<typeof format.STACK_ROWS>[] = [];
  for (let depth = 1; depth < open.ids.length; depth++) {
    const frame = depth * at.FRAME;
    rows.push({
      functionId: open.ids[depth],
      startUs: depth <= open.opened ? open.frames[frame + at.START] : open.observedUs,
      sliceFlags: open.frames[frame + at.STRETCH] === at.RESUMED_STRETCH ? SLICE_RESUMED : 0,
    });
  }
  return format.encodeRows(format.STACK_ROWS, rows);
}

function describeTickErrors(floats: Float64Array): format.TickErrors {
  const squaredGapUs = floats[at.GAP_SQUARES] / floats[at.GAPS];
  return { gapUs: Math.sqrt(squaredGapUs), longestGapUs: floats[at.LONGEST_GAP], missedUs: floats[at.MISSED] };
}

function summarize({ words, floats }: at.Memory, open: OpenCalls, ending: Ending, functions: FunctionRow[]): string {
  let overheadUs = floats[at.OVERHEAD] - 1;
  // Counting probes never read the clock, so their cost comes from the counts of the functions that have no time.
  for (const { outermostCalls, totalUs } of functions) {
    if (floats[at.TICKS] === 0 && totalUs === 0) overheadUs += outermostCalls * floats[at.COUNT_COST];
  }
  const summary: format.SummaryRecord = {
    endUs: open.endUs,
    observedUs: open.observedUs,
    ...ending,
    ticks: floats[at.TICKS],
    tickedUs: floats[at.TICKED],
    ...(ON_NODE && floats[at.GAPS] > 0 && { tickErrors: describeTickErrors(floats) }),
    overheadUs,
    exactCallUs: floats[at.EXACT_COST],
    repairs: floats[at.REPAIRS],
    thresholdsUs: [...floats.subarray(at.THRESHOLDS, at.THRESHOLDS + 4)],
    thinned: words[at.THINNED] === 1,
    limits: words[at.LIMITS],
  };
  return JSON.stringify(summary);
}

/** The tree is encoded after the allocations, so that it has every node that they refer to. */
export function encodeSnapshot(
  memory: at.Memory,
  open: OpenCalls,
  ending: Ending,
  encodeTree: () => Uint8Array,
): Uint8Array[] {
  const { words, stats, tallies, senders } = memory;
  const functions = functionRows(memory, open);
  return [
    encodeTable(format.ALLOCATION_ROWS, tallies, words[at.TALLIES]),
    encodeTree(),
    format.encodeRows(format.FUNCTION_ROWS, functions),
    format.encodeRows(
      format.BRIEF_ROWS,
      functions.filter(({ functionId }) => stats[functionId * at.STATS + at.BRIEF]),
    ),
    encodeHistograms(memory, functions),
    encodeWaits(memory),
    ...(ON_NODE ? [encodeTable(format.COPY_ROWS, senders, words[at.SENDERS])] : []),
    encodeStack(open),
    format.encodeText(format.SUMMARY, summarize(memory, open, ending, functions)),
  ];
}

/** A number that changes whenever a new snapshot would say more than the last, bar the time of an idle thread. */
export function activityOf(memory: at.Memory): number {
  const { words, floats, tallies } = memory;
  if (words[at.DEPTH] > 0) return Number.NaN;
  let sum = floats[at.NOW] + words[at.RING_WRITE] + words[at.FUNCTIONS] + callsOf(memory);
  for (let row = 0; row < words[at.TALLIES]; row++)
    sum += tallies[row * format.ALLOCATION_ROWS.width + format.ALLOCATION_ROWS.at.objects];
  return sum;
}

export function callsOf({ words, counts }: at.Memory): number {
  let calls = 0;
  for (let index = 0; index < 2 * words[at.FUNCTIONS]; index++) calls += counts[index];
  return calls;
}
