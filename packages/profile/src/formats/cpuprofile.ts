// V8's .cpuprofile. DevTools gives every sample the same weight, so the call tree is laid out as evenly spaced samples.
import path from "node:path";
import { pathToFileURL } from "node:url";
import { type Frame, timePaths, wholeWeights } from "../model/path-table.ts";
import type { Profile } from "../model/profile.ts";
import { markLabelled } from "./labelled-names.ts";
import { markSampled } from "./sampled-names.ts";

const MAX_SAMPLES = 500_000;
/** As V8 names what is no file: `node:fs`, `wasm://wasm/0a1b2c3d`, `(native)`. One letter would be a drive. */
const NO_FILE = /^(?:[a-z][a-z\d+.-]+:|\(\w+\)$)/;

/** V8 counts lines from 0. Readers tell functions apart by script and position. */
function callFrames({ functions, sampled, root }: Profile, frames: Frame[]): string[] {
  const scripts = new Map<string | null, { scriptId: string; url: string }>([[null, { scriptId: "0", url: "" }]]);
  const columns = [...functions, ...(sampled ?? [])].map(({ column }) => column);
  return frames.map(({ kind, name, file, line }, id) => {
    if (file !== null && !scripts.has(file)) {
      const url =
        root === null || (kind === "sampled" && NO_FILE.test(file))
          ? file
          : pathToFileURL(path.resolve(root, file)).href;
      scripts.set(file, { scriptId: String(scripts.size), url });
    }
    return JSON.stringify({
      functionName: kind === "root" ? "(root)" : name,
      ...scripts.get(file),
      lineNumber: (line ?? 0) - 1,
      columnNumber: columns[id] ?? -1,
    });
  });
}

export function* cpuProfileJson(profile: Profile): Generator<string> {
  const paths = timePaths({ ...profile, functions: markLabelled(profile), sampled: markSampled(profile) });
  const intervalUs = Math.max(1, Math.ceil(paths.inclusive[0] / MAX_SAMPLES));
  const hits = wholeWeights(paths, intervalUs);
  const frames = callFrames(profile, paths.frames);

  yield '{"nodes":[';
  for (let node = 0; node < paths.length; node++) {
    const children: number[] = [];
    for (let child = node + 1; child < paths.end[node]; child = paths.end[child]) children.push(child + 1);
    yield `${node > 0 ? "," : ""}\n{"id":${node + 1},"callFrame":${frames[paths.frame[node]]},`;
    yield `"hitCount":${hits[node]},"children":[${children.join(",")}]}`;
  }
  yield '],\n"samples":[';
  let samples = 0;
  for (let node = 1; node < paths.length; node++) {
    if (hits[node] > 0) yield `,${node + 1}`.repeat(hits[node]).slice(samples === 0 ? 1 : 0);
    samples += hits[node];
  }
  yield `],\n"timeDeltas":[${samples > 0 ? `0${`,${intervalUs}`.repeat(samples - 1)}` : ""}],\n`;
  yield `"startTime":0,"endTime":${samples * intervalUs}}\n`;
}
