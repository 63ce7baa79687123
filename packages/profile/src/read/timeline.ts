import * as format from "../journal/format.ts";
import { SLICE_UNFINISHED, type Slices, type Spans, type Timeline } from "../model/profile.ts";
import { toPreorder } from "./preorder.ts";
import { forEachEvent, rowsOf } from "./read-journal.ts";
import { gradeOf, leastUsOf, type ThinningPlan } from "./thinning.ts";
import type { ThreadNames } from "./thread-names.ts";

function allocateSlices(room: number): Slices {
  const [startUs, endUs] = [new Float64Array(room), new Float64Array(room)];
  const small = { functionId: new Int32Array(room), depth: new Uint16Array(room), flags: new Uint8Array(room) };
  return { length: 0, startUs, endUs, ...small };
}

function allocateSpans(room: number): Spans {
  const [startUs, endUs, runningUs, id, parentId] = Array.from({ length: 5 }, () => new Float64Array(room));
  const [functionId, parentFunctionId] = [new Int32Array(room), new Int32Array(room)];
  return { length: 0, functionId, startUs, endUs, runningUs, id, parentFunctionId, parentId };
}

/** Cuts the columns down to the rows that were filled. */
function trimmed<Columns extends { length: number }>(columns: Columns): Columns {
  const cut = (column: unknown): unknown => (column as Uint8Array).subarray?.(0, columns.length) ?? column;
  return Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, cut(column)])) as Columns;
}

export function readTimeline(names: ThreadNames, shiftUs: number, plan: ThinningPlan): Timeline {
  const { journal } = names;
  const summary = journal.snapshot?.summary;
  const open = rowsOf(journal, format.STACK_ROWS);
  const slices = allocateSlices(plan.kept(journal, format.SLICE) + Math.floor(open.length / format.STACK_ROW));
  const stackDepths = new Int32Array(slices.flags.length);
  const spans = allocateSpans(plan.kept(journal, format.SPAN));
  const { copies, collections }: Pick<Timeline, "copies" | "collections"> = { copies: [], collections: [] };
  // The journal of a killed or running program goes on past its snapshot. The timeline stops where the totals do.
  const lastUs = summary?.observedUs ?? -Infinity;

  function addSlice(functionId: number, depth: number, flags: number, startUs: number, endUs: number): void {
    if (functionId < 0) return;
    const row = slices.length++;
    slices.functionId[row] = functionId;
    slices.flags[row] = flags;
    slices.startUs[row] = startUs;
    slices.endUs[row] = endUs;
    stackDepths[row] = depth;
  }

  function addSpan(functionId: number, numbers: Float64Array, at: number): void {
    if (functionId < 0) return;
    const row = spans.length++;
    spans.functionId[row] = functionId;
    spans.startUs[row] = numbers[at + 1] + shiftUs;
    spans.endUs[row] = numbers[at + 2] + shiftUs;
    spans.runningUs[row] = numbers[at + 3];
    spans.id[row] = numbers[at + 4];
    spans.parentFunctionId[row] = names.functionId(numbers[at + 5]);
    spans.parentId[row] = numbers[at + 6];
  }

  forEachEvent(journal, (numbers, at, kind) => {
    if (gradeOf(numbers[at + 2] - numbers[at + 1]) < plan.leastGrades[kind]) return;
    if (numbers[at + 2] > (kind === format.COLLECTION ? (summary?.endUs ?? 0) : lastUs)) return;
    const flags = (numbers[at] >> 3) & 3;
    const startUs = numbers[at + 1] + shiftUs;
    const endUs = numbers[at + 2] + shiftUs;
    const id = Math.floor(numbers[at] / (32 * format.DEPTHS));
    if (kind === format.SLICE) {
      addSlice(names.functionId(id), (numbers[at] >> 5) & (format.DEPTHS - 1), flags, startUs, endUs);
    } else if (kind === format.SPAN) {
      addSpan(names.functionId(id), numbers, at);
    } else if (kind === format.COPY) {
      const [sender, objects, bytes, transferredBytes, cpuUs, partial] = numbers.subarray(at + 3, at + 9);
      const functionId = names.functionIds.get(sender) ?? null;
      const size = { objects, bytes, transferredBytes, partial: partial === 1 };
      copies.push({
        kind: format.COPY_KINDS[flags],
        functionId,
        startUs,
        endUs,
        cpuUs: cpuUs < 0 ? null : cpuUs,
        ...size,
      });
    } else if (startUs >= 0) {
      collections.push({ kind: format.COLLECTION_KINDS[flags], startUs, endUs });
    }
  });
  for (let at = open.length - format.STACK_ROW; summary && at >= 0; at -= format.STACK_ROW) {
    const [depth, flags] = [at / format.STACK_ROW + 1, open[at + 2] | SLICE_UNFINISHED];
    addSlice(names.functionId(open[at]), depth, flags, open[at + 1] + shiftUs, summary.endUs + shiftUs);
  }
  toPreorder(slices, stackDepths);

  const thresholdUs = (kind: number): number =>
    Math.max(summary?.thresholdsUs[kind] ?? 0, leastUsOf(plan.leastGrades[kind]));
  return {
    slices: trimmed(slices),
    spans: trimmed(spans),
    copies: copies.sort((a, b) => a.startUs - b.startUs),
    collections,
    marks: journal.marks.map(({ name, timeUs }) => ({ name, timeUs: timeUs + shiftUs })),
    sliceThresholdUs: thresholdUs(format.SLICE),
    spanThresholdUs: thresholdUs(format.SPAN),
  };
}
