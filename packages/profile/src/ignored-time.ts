// What the functions that a gate ignores add to the times of other code. That is their own time, with Node's code that
// they call. Any other callee is judged by itself, or an ignored `main` would hide the whole program.
import { withAsyncCallers } from "./async-callers.ts";
import { type PathTable, timePaths } from "./model/path-table.ts";
import type { Profile } from "./model/profile.ts";
import { NODE_PACKAGE } from "./model/whole-run.ts";

export interface IgnoredTime {
  /** By frame id: the part of its self time, of its total and of its waiting. */
  selfMs: Float64Array;
  totalMs: Float64Array;
  waitMs: Float64Array;
  runningMs: number;
  /** Of the ignored function that waited most. */
  mostWaitMs: number;
}

function runningTimes(paths: PathTable, isIgnored: boolean[]): Omit<IgnoredTime, "waitMs" | "mostWaitMs"> {
  const { frames, length, parent, end, frame, exclusive } = paths;
  const [selfMs, totalMs] = [new Float64Array(frames.length), new Float64Array(frames.length)];
  const isLeftOut = new Uint8Array(length);
  const nearestProbed = new Int32Array(length).fill(-1);
  const belowMs = new Float64Array(length);
  for (let node = 1; node < length; node++) {
    const id = frame[node];
    const { kind, line, package: home } = frames[id];
    const isOfCaller = kind !== "function" && (home === NODE_PACKAGE || line === null);
    nearestProbed[node] = kind === "function" ? id : nearestProbed[parent[node]];
    if (!isIgnored[id] && !(isOfCaller && isLeftOut[parent[node]])) continue;
    isLeftOut[node] = 1;
    belowMs[node] = exclusive[node] / 1000;
    selfMs[id] += belowMs[node];
    // The self time of a function with probes includes its callees without.
    if (kind !== "function" && nearestProbed[node] >= 0) selfMs[nearestProbed[node]] += belowMs[node];
  }
  for (let node = length - 1; node > 0; node--) belowMs[parent[node]] += belowMs[node];
  // Recursion counts once.
  const countedUpTo = new Int32Array(frames.length);
  for (let node = 1; node < length; node++) {
    if (node < countedUpTo[frame[node]]) continue;
    countedUpTo[frame[node]] = end[node];
    totalMs[frame[node]] += belowMs[node];
  }
  return { selfMs, totalMs, runningMs: belowMs[0] };
}

/** A caller may have awaited all of an ignored function's waiting. */
function waitingTimes(profile: Profile, isIgnored: boolean[]): Pick<IgnoredTime, "waitMs" | "mostWaitMs"> {
  const { frames, length, parent, frame } = timePaths(withAsyncCallers(profile));
  const waitMs = new Float64Array(frames.length);
  const belowMs = new Float64Array(length);
  for (let node = length - 1; node > 0; node--) {
    const id = frame[node];
    if (isIgnored[id]) belowMs[node] = Math.max(belowMs[node], profile.functions[id]?.waitMs ?? 0);
    waitMs[id] = Math.max(waitMs[id], belowMs[node]);
    belowMs[parent[node]] = Math.max(belowMs[parent[node]], belowMs[node]);
  }
  return { waitMs, mostWaitMs: belowMs[0] };
}

/** `isIgnored` is by frame id. */
export function ignoredTimeOf(profile: Profile, isIgnored: boolean[]): IgnoredTime | undefined {
  if (!isIgnored.includes(true)) return undefined;
  return { ...runningTimes(timePaths(profile), isIgnored), ...waitingTimes(profile, isIgnored) };
}
