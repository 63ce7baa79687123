import { PATH_ROWS } from "../journal/rows.ts";
import type { CallPaths } from "../model/profile.ts";
import { tableOf } from "./read-journal.ts";
import type { ThreadNames } from "./thread-names.ts";

/** The tree that a thread's probes recorded. */
export function readPaths(names: ThreadNames): CallPaths {
  const { width, at } = PATH_ROWS;
  const rows = tableOf(names.journal, PATH_ROWS);
  const count = Math.max(rows.length / width, 1);
  const [parent, functionId] = [new Int32Array(count).fill(-1), new Int32Array(count).fill(-1)];
  const [selfUs, cutUs] = [new Float64Array(count), new Float64Array(count)];
  const nodeOf = new Int32Array(count);
  let length = 1;
  for (let row = 1, start = width; row < count; row++, start += width) {
    const ownId = rows[start + at.functionId];
    const id = names.withoutTimes.has(ownId) ? -1 : names.functionId(ownId);
    const above = nodeOf[rows[start + at.parentNode]];
    // A function that was only counted, or whose name was lost with the end of the journal, is a part of its caller.
    const node = (nodeOf[row] = id < 0 ? above : length++);
    if (id >= 0) [parent[node], functionId[node]] = [above, id];
    if (node > 0) selfUs[node] += rows[start + at.selfUs];
    cutUs[node] += rows[start + at.cutUs];
  }
  if (rows.length > 0) cutUs[0] += rows[at.cutUs];
  return {
    length,
    parent: parent.subarray(0, length),
    functionId: functionId.subarray(0, length),
    selfUs: selfUs.subarray(0, length),
    cutUs: cutUs.subarray(0, length),
  };
}
