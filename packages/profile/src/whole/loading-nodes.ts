// Says of each of V8's stacks whose top-level code it is in, and what a loader is doing there.
import type { RawSamples } from "./raw-samples.ts";
import { isTop, kindOf } from "./sampled-functions.ts";

/** `builtin` is the loading of one of Node's own modules, and `translate` the part of an import that goes by size. */
export type LoaderWork = "require" | "import" | "translate" | "builtin";

export interface LoadingNode {
  /** The file of the innermost top-level frame, and that of the next one out. */
  top: string | undefined;
  outerTop: string | undefined;
  /** What the loaders do inside that frame. A compiler that hooks `require` is a part of it. */
  work: LoaderWork | undefined;
  /** V8 dropped the outer frames, or had no stack to read. */
  isRootless: boolean;
}

const TRANSLATOR = /^node:internal\/modules\/esm\/(?:translators|utils)$/;
/** An async function that is resumed, or a callback from native code, starts a stack too, but not one this deep. */
const LEAST_CUT_FRAMES = 80;

function workOf(script: string, above: LoaderWork | undefined): LoaderWork | undefined {
  if (above === "builtin" || !script.startsWith("node:")) return above;
  if (script === "node:internal/bootstrap/realm") return above && "builtin";
  if (script === "node:internal/modules/cjs/loader") return "require";
  if (TRANSLATOR.test(script)) return "translate";
  return script.startsWith("node:internal/modules/esm/") ? "import" : above;
}

/** `isModule` tells a file from any other script, such as one that `vm` runs. */
export function describeNodes(
  { parents, frames, frameOf }: RawSamples,
  isModule: (script: string) => boolean,
): (LoadingNode | undefined)[] {
  const nodes: LoadingNode[] = [{ top: undefined, outerTop: undefined, work: undefined, isRootless: false }];
  const depths = [0];
  for (let node = 1; node < parents.length; node++) {
    const parent = parents[node];
    if (parent === undefined) continue;
    const above = nodes[parent];
    const frame = frames[frameOf[node]];
    depths[node] = depths[parent] + 1;
    if (isTop(frame) && kindOf(frame) === "program" && isModule(frame[1])) {
      nodes[node] = { top: frame[1], outerTop: above.top, work: undefined, isRootless: false };
      continue;
    }
    const work = workOf(frame[1], above.work);
    const isRootless = above.top === undefined && work === undefined && depths[node] >= LEAST_CUT_FRAMES;
    nodes[node] = work === above.work && isRootless === above.isRootless ? above : { ...above, work, isRootless };
  }
  return nodes;
}
