import { BRIEF_ROWS, CHAIN_ROWS, PATH_ROWS } from "../journal/rows.ts";
import type { AsyncChains, CallPaths } from "../model/profile.ts";
import { StackTree } from "../model/stack-tree.ts";
import { rowsOf, tableOf } from "./read-journal.ts";
import type { ThreadNames } from "./thread-names.ts";

/**
 * @param idOf The id in the profile of one of the thread's functions, or -1 for one that is a part of its caller.
 * @param merges Whether a path that the thread has several nodes for becomes one.
 */
function readTree(
  names: ThreadNames,
  idOf: (ownId: number) => number,
  merges: boolean,
): [CallPaths, nodeOf: Int32Array] {
  const { width, at } = PATH_ROWS;
  const rows = tableOf(names.journal, PATH_ROWS);
  const count = Math.max(rows.length / width, 1);
  const [parent, functionId] = [new Int32Array(count).fill(-1), new Int32Array(count).fill(-1)];
  const [selfUs, cutUs] = [new Float64Array(count), new Float64Array(count)];
  const nodeOf = new Int32Array(count);
  const merged = merges ? new StackTree(count) : undefined;
  let length = 1;
  for (let row = 1, start = width; row < count; row++, start += width) {
    const id = idOf(rows[start + at.functionId]);
    const above = nodeOf[rows[start + at.parentNode]];
    const node = (nodeOf[row] = id < 0 ? above : (merged?.push(above, id) ?? length));
    if (node === length) [parent[length], functionId[length++]] = [above, id];
    if (node > 0) selfUs[node] += rows[start + at.selfUs];
    cutUs[node] += rows[start + at.cutUs];
  }
  if (rows.length > 0) cutUs[0] += rows[at.cutUs];
  const paths = {
    length,
    parent: parent.subarray(0, length),
    functionId: functionId.subarray(0, length),
    selfUs: selfUs.subarray(0, length),
    cutUs: cutUs.subarray(0, length),
  };
  return [paths, nodeOf];
}

function readChains(names: ThreadNames): AsyncChains {
  const switched = new Set(rowsOf(names.journal, BRIEF_ROWS).map((row) => row.functionId));
  // On the sample clock an async function's times are the sampler's, but it has frames all the same.
  const hasFrames = (id: number): boolean =>
    !names.withoutTimes.has(id) || (!switched.has(id) && names.kindOf(id)?.startsWith("async") === true);
  const idOf = (id: number): number => (hasFrames(id) ? names.functionId(id) : -1);
  const [probed, nodeOf] = readTree(names, idOf, false);
  const chains: AsyncChains = {
    parent: [-1],
    functionId: [-1],
    calls: [0],
    probed,
    chainOfNode: new Int32Array(probed.length),
  };
  const rows = rowsOf(names.journal, CHAIN_ROWS);
  const parents = new Set(rows.map((row) => row.parentChain));
  const chainOf = [0];
  rows.forEach(({ parentChain, functionId, calls, pathNode }, row) => {
    const id = functionId < 0 ? -1 : idOf(functionId);
    const above = (chainOf[row] = chainOf[parentChain] ?? 0);
    if (row === 0 || (functionId < 0 ? !parents.has(row) : id < 0)) return;
    chainOf[row] = chains.parent.push(above) - 1;
    chains.functionId.push(id);
    chains.calls.push(id < 0 ? 0 : calls);
    if (nodeOf[pathNode] > 0) chains.chainOfNode[nodeOf[pathNode]] = chainOf[row];
  });
  for (let node = 1; node < probed.length; node++) chains.chainOfNode[node] ||= chains.chainOfNode[probed.parent[node]];
  return chains;
}

/** The tree that a thread's probes recorded. */
export function readPaths(names: ThreadNames): CallPaths {
  const { width, at } = CHAIN_ROWS;
  const isCalled = (value: number, index: number): boolean =>
    index % width === at.functionId && names.functionId(value) >= 0;
  const hasChains = tableOf(names.journal, CHAIN_ROWS).some(isCalled);
  // A function that was only counted, or whose name was lost with the end of the journal, is a part of its caller.
  const [paths] = readTree(names, (id) => (names.withoutTimes.has(id) ? -1 : names.functionId(id)), hasChains);
  return hasChains ? { ...paths, readChains: () => readChains(names) } : paths;
}
