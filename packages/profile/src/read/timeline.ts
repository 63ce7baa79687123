import * as format from "../journal/events.ts";
import { STACK_ROWS } from "../journal/rows.ts";
import { SLICE_UNFINISHED, type Copy, type Spans, type Timeline } from "../model/profile.ts";
import { copySiteFinder } from "./copy-sites.ts";
import { toPreorder } from "./preorder.ts";
import { forEachEvent, rowsOf } from "./read-journal.ts";
import { readSingleWaits } from "./single-waits.ts";
import { gradeOf, leastUsOf, type ThinningPlan } from "./thinning.ts";
import type { ThreadNames } from "./thread-names.ts";
import { allocateSlices } from "../model/slices.ts";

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
  const { summary } = journal;
  const { EVENT, SPAN_EVENT, COPY_EVENT } = format;
  const open = rowsOf(journal, STACK_ROWS);
  const slices = allocateSlices(plan.kept(journal, format.SLICE) + open.length);
  const stackDepths = new Int32Array(slices.flags.length);
  const spans = allocateSpans(plan.kept(journal, format.SPAN));
  const { copies, collections }: Pick<Timeline, "copies" | "collections"> = { copies: [], collections: [] };
  const siteOf = copySiteFinder(names);
  /** By sender and kind: its largest copy, if thinning would drop that. */
  const spared = new Map<number, Copy>();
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
    spans.startUs[row] = numbers[at + EVENT.startUs] + shiftUs;
    spans.endUs[row] = numbers[at + EVENT.endUs] + shiftUs;
    spans.runningUs[row] = numbers[at + SPAN_EVENT.runningUs];
    spans.id[row] = numbers[at + SPAN_EVENT.span];
    spans.parentFunctionId[row] = names.functionId(numbers[at + SPAN_EVENT.parentFunction]);
    spans.parentId[row] = numbers[at + SPAN_EVENT.parentSpan];
  }

  forEachEvent(journal, (numbers, at, kind) => {
    const isThinned = gradeOf(numbers[at + EVENT.endUs] - numbers[at + EVENT.startUs]) < plan.leastGrades[kind];
    if (isThinned && (kind !== format.COPY || !(format.flagsOfTag(numbers[at + EVENT.tag]) & format.LARGEST_COPY)))
      return;
    if (numbers[at + EVENT.endUs] > (kind === format.COLLECTION ? (summary?.endUs ?? 0) : lastUs)) return;
    const tag = numbers[at + EVENT.tag];
    const flags = format.flagsOfTag(tag);
    const startUs = numbers[at + EVENT.startUs] + shiftUs;
    const endUs = numbers[at + EVENT.endUs] + shiftUs;
    const id = format.functionOfTag(tag);
    if (kind === format.SLICE) {
      addSlice(names.functionId(id), format.depthOfTag(tag), flags, startUs, endUs);
    } else if (kind === format.SPAN) {
      addSpan(names.functionId(id), numbers, at);
    } else if (kind === format.COPY) {
      const field = (name: keyof typeof COPY_EVENT): number => numbers[at + COPY_EVENT[name]];
      const copy: Copy = {
        kind: format.COPY_KINDS[flags & 1],
        functionId: names.functionIds.get(field("functionId")) ?? null,
        site: siteOf(id, field("functionId")),
        startUs,
        endUs,
        cpuUs: field("cpuUs") < 0 ? null : field("cpuUs"),
        objects: field("objects"),
        bytes: field("bytes"),
        transferredBytes: field("transferredBytes"),
        partial: field("measuring") % 2 === 1,
        measuringUs: Math.floor(field("measuring") / 2),
      };
      if (isThinned) spared.set(2 * field("functionId") + (flags & 1), copy);
      else copies.push(copy);
    } else if (startUs >= 0) {
      collections.push({ kind: format.COLLECTION_KINDS[flags], startUs, endUs });
    }
  });
  for (let depth = open.length; summary && depth > 0; depth--) {
    const { functionId, startUs, sliceFlags } = open[depth - 1];
    addSlice(
      names.functionId(functionId),
      depth,
      sliceFlags | SLICE_UNFINISHED,
      startUs + shiftUs,
      summary.endUs + shiftUs,
    );
  }
  toPreorder(slices, stackDepths);

  const thresholdUs = (kind: number): number =>
    Math.max(summary?.thresholdsUs[kind] ?? 0, leastUsOf(plan.leastGrades[kind]));
  return {
    slices: trimmed(slices),
    spans: trimmed(spans),
    ...readSingleWaits(names, shiftUs, spans),
    copies: [...copies, ...spared.values()].sort((a, b) => a.startUs - b.startUs),
    collections,
    marks: journal.marks.map(({ name, timeUs }) => ({ name, timeUs: timeUs + shiftUs })),
    sliceThresholdUs: thresholdUs(format.SLICE),
    spanThresholdUs: thresholdUs(format.SPAN),
  };
}
