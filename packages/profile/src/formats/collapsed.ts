// Collapsed stacks, for flamegraph.pl and its kin: `outer;inner WEIGHT`, in microseconds, or calls in a --count run.
import { callCountPaths, foldRecursion, type Frame, timePaths, wholeWeights } from "../model/path-table.ts";
import { printable } from "../model/printable.ts";
import type { Profile } from "../model/profile.ts";
import { markLabelled } from "./labelled-names.ts";
import { markSampled } from "./sampled-names.ts";

/** Each line has its whole stack. So past this depth recursion is folded, or the file would grow with its square. */
const WHOLE_DEPTH = 1000;

/** The format has no escapes. */
function labelOf({ name, file, line }: Frame): string {
  const place = line === null ? file : `${file}:${line}`;
  return printable(file === null ? name : `${name} (${place})`).replaceAll(";", ":");
}

export function* collapsedStacks(profile: Profile): Generator<string> {
  const named = { threads: profile.threads, functions: markLabelled(profile), sampled: markSampled(profile) };
  const whole = profile.clock === null ? callCountPaths(named) : timePaths(named);
  const paths = foldRecursion(whole, WHOLE_DEPTH);
  const labels = paths.frames.map(labelOf);
  const weights = wholeWeights(paths, 1);
  const open = [{ node: 0, prefix: "" }];
  for (let node = 1; node < paths.length; node++) {
    while (open.at(-1)!.node !== paths.parent[node]) open.pop();
    const stack = open.at(-1)!.prefix + labels[paths.frame[node]];
    open.push({ node, prefix: `${stack};` });
    if (weights[node] > 0) yield `${stack} ${weights[node]}\n`;
  }
}
