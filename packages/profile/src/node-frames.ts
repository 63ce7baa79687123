import type { CallPaths, Profile } from "./model/profile.ts";
import { CUT_NAME, GC_NAME } from "./model/whole-run.ts";

function fold(paths: CallPaths, isNode: (frameId: number) => boolean): CallPaths {
  const kept = new Int32Array(paths.length);
  const [parent, functionId, selfUs, cutUs] = [[paths.parent[0]], [-1], [0], [paths.cutUs[0]]];
  for (let node = 1; node < paths.length; node++) {
    const above = (kept[node] = kept[paths.parent[node]]);
    if (!isNode(paths.functionId[node]) || !isNode(functionId[above])) {
      kept[node] = parent.push(above) - 1;
      functionId.push(paths.functionId[node]);
    }
    selfUs[kept[node]] = (selfUs[kept[node]] ?? 0) + paths.selfUs[node];
    cutUs[kept[node]] = (cutUs[kept[node]] ?? 0) + paths.cutUs[node];
  }
  return {
    length: parent.length,
    parent: Int32Array.from(parent),
    functionId: Int32Array.from(functionId),
    selfUs: Float64Array.from(selfUs),
    cutUs: Float64Array.from(cutUs),
  };
}

/** For a call tree: each stretch of Node's own frames becomes its first, which gets the time of the others. */
export function withNodeFramesFolded(profile: Profile): Profile {
  const { sampled } = profile;
  if (!sampled) return profile;
  const folded = sampled.filter(({ origin, name }) => origin === "builtin" && name !== GC_NAME && name !== CUT_NAME);
  const ids = new Set(folded.map(({ id }) => id));
  const threads = profile.threads.map((thread) => ({
    ...thread,
    wholePaths: fold(thread.wholePaths, (id) => ids.has(id)),
  }));
  return { ...profile, threads };
}
