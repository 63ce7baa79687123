import type { CallPaths } from "./model/profile.ts";

/** By node: its time with that of everything under it, in microseconds. */
export function inclusiveTimes({ length, parent, selfUs, cutUs }: CallPaths): Float64Array {
  const inclusiveUs = selfUs.map((us, node) => us + cutUs[node]);
  for (let node = length - 1; node > 0; node--) inclusiveUs[parent[node]] += inclusiveUs[node];
  return inclusiveUs;
}
