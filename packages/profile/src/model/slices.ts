// Makes and cuts the columns of a timeline's slices.
import type { Slices } from "./profile.ts";

const COLUMNS = ["functionId", "startUs", "endUs", "depth", "flags"] as const;

/** No slices yet, and room for this many. */
export function allocateSlices(room: number): Slices {
  const [startUs, endUs] = [new Float64Array(room), new Float64Array(room)];
  const small = { functionId: new Int32Array(room), depth: new Uint16Array(room), flags: new Uint8Array(room) };
  return { length: 0, startUs, endUs, ...small };
}

/** The same slices, with twice the room. */
export function enlarged(slices: Slices): Slices {
  const larger = allocateSlices(2 * slices.flags.length);
  for (const column of COLUMNS) larger[column].set(slices[column]);
  larger.length = slices.length;
  return larger;
}

/** Leaves out some slices, in place. Their children move up. `keeps` is asked in order, before its row is overwritten. */
export function filterSlices(slices: Slices, keeps: (row: number) => boolean): Slices {
  const { functionId, startUs, endUs, depth, flags } = slices;
  /** By depth: how many of the slices above it are kept. */
  const keptAbove = [0];
  let length = 0;
  for (let row = 0; row < slices.length; row++) {
    const above = keptAbove[depth[row]];
    const isKept = keeps(row);
    keptAbove[depth[row] + 1] = isKept ? above + 1 : above;
    if (!isKept) continue;
    functionId[length] = functionId[row];
    startUs[length] = startUs[row];
    endUs[length] = endUs[row];
    flags[length] = flags[row];
    depth[length++] = above;
  }
  return { ...slices, ...Object.fromEntries(COLUMNS.map((name) => [name, slices[name].subarray(0, length)])), length };
}
