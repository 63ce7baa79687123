// Of running time, the share that wasn't spent waiting for a core. The rest says only how busy the machine was.
import { busyMsOf } from "./findings.ts";
import type { Profile, ThreadProfile } from "./model/profile.ts";
import { sum } from "./sum.ts";

export const queuedMsOf = ({ scheduled }: ThreadProfile): number => (scheduled?.queuedUs ?? 0) / 1000;

/** `busyMs` can be more than the threads ran and queued: a call that blocks, such as execSync, needs no core. */
function shareOf(threads: ThreadProfile[], busyMs: number): number {
  const queuedMs = sum(threads.map(queuedMsOf));
  const readyMs = queuedMs + sum(threads.map(({ scheduled }) => (scheduled?.runningUs ?? 0) / 1000));
  return 1 - queuedMs / Math.max(readyMs, busyMs) || 1;
}

/** Of all threads together. */
export function shareOnCore({ threads, breakdown }: Profile): number {
  return shareOf(threads, breakdown ? busyMsOf(breakdown) : 0);
}

/** By frame id, or with none for the run. One thread may have had a core while another had not. */
export function sharesOnCore(profile: Profile): (frameId?: number) => number {
  const { functions, sampled, threads } = profile;
  const pooled = shareOnCore(profile);
  if (threads.length === 1 || !sampled) return () => pooled;
  const run = functions.length + sampled.length;
  const [allUs, onCoreUs] = [new Float64Array(run + 1), new Float64Array(run + 1)];
  for (const thread of threads) {
    const { length, parent, functionId, selfUs, cutUs } = thread.wholePaths;
    const belowUs = Float64Array.from({ length }, (_, node) => selfUs[node] + cutUs[node]);
    for (let node = length - 1; node > 0; node--) belowUs[parent[node]] += belowUs[node];
    const share = shareOf([thread], belowUs[0] / 1000);
    for (let node = 0; node < length; node++) {
      const id = node === 0 ? run : functionId[node];
      if (id < 0) continue;
      allUs[id] += belowUs[node];
      onCoreUs[id] += share * belowUs[node];
    }
  }
  return (frameId = run) => onCoreUs[frameId] / allUs[frameId] || pooled;
}
