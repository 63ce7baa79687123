// DevTools draws only threads of a trace that isn't Chrome's own, and what is on one thread must nest.
import type { Timeline } from "../model/profile.ts";

const MOST_LANES = 12;

export interface LaneSpan {
  /** Into the timeline's spans. */
  row: number;
  start: number;
  end: number;
}

/**
 * Lays the longest `most` spans out in lanes, parents first, with times from `toUnits`. A span is only ever inside the
 * call that started it, and is left out if every lane is busy.
 */
export function layOutSpans(spans: Timeline["spans"], most: number, toUnits: (us: number) => number): LaneSpan[][] {
  const lengthUs = (row: number): number => spans.endUs[row] - spans.startUs[row];
  // A typed array sorts many times faster than rows do.
  const leastUs =
    new Float64Array(spans.length)
      .map((_, row) => lengthUs(row))
      .sort()
      .at(-most) ?? -Infinity;
  let rows: number[] = [];
  for (let row = 0; row < spans.length; row++) if (lengthUs(row) >= leastUs) rows.push(row);
  if (rows.length > most) rows = rows.sort((a, b) => lengthUs(b) - lengthUs(a)).slice(0, most);
  rows.sort((a, b) => spans.startUs[a] - spans.startUs[b] || spans.id[a] - spans.id[b]);
  const lanes: { placed: LaneSpan[]; open: LaneSpan[] }[] = [];
  for (const row of rows) {
    const start = toUnits(spans.startUs[row]);
    const span = { row, start, end: Math.max(toUnits(spans.endUs[row]), start + 1) };
    for (const { open } of lanes) while (open.length > 0 && open.at(-1)!.end <= start) open.pop();
    const holds = (top?: LaneSpan): boolean =>
      !!top && spans.id[top.row] === spans.parentId[row] && span.end <= top.end;
    let lane = lanes.find(({ open }) => holds(open.at(-1))) ?? lanes.find(({ open }) => open.length === 0);
    if (!lane && lanes.length < MOST_LANES) lanes.push((lane = { placed: [], open: [] }));
    lane?.placed.push(span);
    lane?.open.push(span);
  }
  return lanes.map(({ placed }) => placed);
}
