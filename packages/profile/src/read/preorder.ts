import type { Slices } from "../model/profile.ts";

/**
 * Reorders slices in place, from the order in which they ended to parents first, and sets their depths.
 * `stackDepths` are the depths at which they were recorded. They have gaps where slices were thinned out.
 */
export function toPreorder(slices: Slices, stackDepths: Int32Array): void {
  const { length, startUs, endUs, depth, functionId, flags } = slices;
  // Going backwards, a parent comes just before its descendants. A slice's place is the number of slices that ended
  // before its first descendant did, plus its ancestors. It takes over the slice's cell of `stackDepths`.
  const places = stackDepths;
  const ancestors: number[] = [];
  function leave(firstDescendant: number): void {
    const index = ancestors.pop() as number;
    places[index] = firstDescendant + ancestors.length;
  }
  for (let index = length - 1; index >= 0; index--) {
    while (ancestors.length > 0) {
      const top = ancestors[ancestors.length - 1];
      if (stackDepths[top] < stackDepths[index] && startUs[top] <= startUs[index]) break;
      leave(index + 1);
    }
    depth[index] = Math.min(ancestors.length, 0xffff);
    ancestors.push(index);
  }
  while (ancestors.length > 0) leave(0);

  for (const column of [startUs, endUs, functionId, depth, flags]) scatter(column, places, length);
}

function scatter(
  column: Float64Array | Int32Array | Uint16Array | Uint8Array,
  places: Int32Array,
  length: number,
): void {
  const before = column.slice(0, length);
  for (let index = 0; index < length; index++) column[places[index]] = before[index];
}
