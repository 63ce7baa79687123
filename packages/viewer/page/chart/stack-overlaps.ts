// Rows for intervals that overlap freely. An interval's descendants go in the rows right below it, so that one
// request's async calls read as one small flame chart however many requests are in flight.
import { type Boxes, type Intervals, toBoxes } from "./boxes.ts";

/** Finds the first lane that is free, in logarithmic time: one `Promise.all` can need a lane for every span. */
class Lanes {
  /** A binary tree whose leaves are lanes. A node holds the earliest time at which a lane below it is free. */
  private readonly freeFrom: number[];
  private readonly leaves: number;

  constructor(capacity: number) {
    this.leaves = 2 ** Math.ceil(Math.log2(capacity));
    this.freeFrom = Array.from({ length: 2 * this.leaves }, () => -Infinity);
  }

  take(start: number, end: number): number {
    const { freeFrom, leaves } = this;
    let leaf = 1;
    while (leaf < leaves) leaf = freeFrom[2 * leaf] <= start ? 2 * leaf : 2 * leaf + 1;
    freeFrom[leaf] = end;
    for (let node = leaf >> 1; node > 0; node >>= 1)
      freeFrom[node] = Math.min(freeFrom[2 * node], freeFrom[2 * node + 1]);
    return leaf - leaves;
  }
}

/** `parent` is an index into the intervals, or -1. */
export function stackOverlaps(intervals: Omit<Intervals, "row" | "order">, parent?: ArrayLike<number>): Boxes {
  const { length, start, end } = intervals;
  // Of two that start together, the longer or else the later to be recorded is the outer one.
  const order = Array.from({ length }, (_, item) => item).sort(
    (a, b) => start[a] - start[b] || end[b] - end[a] || b - a,
  );
  const root = length;
  const above = new Int32Array(length).fill(-1);
  const children = new Map<number, number[]>();
  for (const item of order) {
    above[item] = parent && parent[item] >= 0 && above[parent[item]] >= 0 ? parent[item] : root;
    const siblings = children.get(above[item]);
    if (siblings) siblings.push(item);
    else children.set(above[item], [item]);
  }

  // From the leaves up: each family's height and end, and each child's row within its family.
  const height = new Int32Array(length + 1).fill(1);
  const familyEnd = new Float64Array(length + 1);
  familyEnd.set(end);
  const row = new Int32Array(length + 1);
  for (const item of [...order.toReversed(), root]) {
    const family = children.get(item);
    if (!family) continue;
    const lanes = new Lanes(family.length);
    const laneHeights: number[] = [];
    for (const child of family) {
      row[child] = lanes.take(start[child], familyEnd[child]);
      laneHeights[row[child]] = Math.max(laneHeights[row[child]] ?? 0, height[child]);
      familyEnd[item] = Math.max(familyEnd[item], familyEnd[child]);
    }
    const laneRows = laneHeights.map((laneHeight) => (height[item] += laneHeight) - laneHeight);
    for (const child of family) row[child] = laneRows[row[child]];
  }

  row[root] = -1;
  for (const item of order) row[item] += row[above[item]];
  return toBoxes({ ...intervals, row, order });
}
