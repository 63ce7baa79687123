import type { CallPaths } from "./profile.ts";

/** Adds each node's weight to its ancestors', in place. Node 0 is the root, and a parent comes before its children. */
export function addToAncestors(weights: Float64Array, parent: ArrayLike<number>): Float64Array {
  for (let node = weights.length - 1; node > 0; node--) weights[parent[node]] += weights[node];
  return weights;
}

/** By node: its time with that of everything under it, in microseconds. */
export function inclusiveTimes({
  parent,
  selfUs,
  cutUs,
}: Pick<CallPaths, "selfUs" | "cutUs"> & { parent: ArrayLike<number> }): Float64Array {
  const ownUs = selfUs.slice();
  for (let node = 0; node < ownUs.length; node++) ownUs[node] += cutUs[node];
  return addToAncestors(ownUs, parent);
}
