/** Intervals in rows, as columns. Row `r` is the boxes from `rowStart[r]` up to `rowStart[r + 1]`, in order. */
export interface Boxes {
  rowCount: number;
  rowStart: Int32Array;
  start: Float64Array;
  end: Float64Array;
  /** -1 for a box that is no function. */
  functionId: Int32Array;
  /** The box's index in the list that it was made from. */
  item: Int32Array;
}

export interface Intervals {
  length: number;
  start: ArrayLike<number>;
  end: ArrayLike<number>;
  row: ArrayLike<number>;
  functionId?: ArrayLike<number>;
  /** The items by start, if they aren't in that order already. */
  order?: ArrayLike<number>;
}

/** A counting sort by row, so that drawing a row reads adjacent memory. Intervals of one row must not overlap. */
export function toBoxes({ length, start, end, row, functionId, order }: Intervals): Boxes {
  let rowCount = 0;
  for (let item = 0; item < length; item++) rowCount = Math.max(rowCount, row[item] + 1);
  const rowStart = new Int32Array(rowCount + 1);
  for (let item = 0; item < length; item++) rowStart[row[item] + 1]++;
  for (let index = 0; index < rowCount; index++) rowStart[index + 1] += rowStart[index];
  const next = rowStart.slice();
  const boxes: Boxes = {
    rowCount,
    rowStart,
    start: new Float64Array(length),
    end: new Float64Array(length),
    functionId: new Int32Array(length),
    item: new Int32Array(length),
  };
  for (let index = 0; index < length; index++) {
    const item = order ? order[index] : index;
    const box = next[row[item]]++;
    boxes.start[box] = start[item];
    boxes.end[box] = end[item];
    boxes.functionId[box] = functionId ? functionId[item] : -1;
    boxes.item[box] = item;
  }
  return boxes;
}

/** The first box of the row that ends at or after `position`, or the index past the row. */
export function firstReaching({ rowStart, end }: Boxes, row: number, position: number): number {
  let low = rowStart[row];
  for (let high = rowStart[row + 1]; low < high;) {
    const middle = (low + high) >>> 1;
    if (end[middle] < position) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The box of the row at `position`, or else the nearest within `reach`, or else -1. */
export function nearestBox(boxes: Boxes, row: number, position: number, reach: number): number {
  if (row < 0 || row >= boxes.rowCount) return -1;
  const after = firstReaching(boxes, row, position);
  const gapAfter = after < boxes.rowStart[row + 1] ? boxes.start[after] - position : Infinity;
  const gapBefore = after > boxes.rowStart[row] ? position - boxes.end[after - 1] : Infinity;
  const gap = Math.min(gapAfter, gapBefore);
  if (gap === Infinity || gap > reach) return -1;
  return gapAfter <= gapBefore ? after : after - 1;
}

export function rowOfBox({ rowStart }: Boxes, box: number): number {
  return rowStart.findIndex((first) => first > box) - 1;
}

export const NO_BOXES = toBoxes({ length: 0, start: [], end: [], row: [] });
