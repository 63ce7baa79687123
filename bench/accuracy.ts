// Compares tickflame's times with those of V8's sampler, over all rounds.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { type FunctionProfile, type Profile, readProfile } from "@tickflame/profile";
import { median } from "./paired.ts";

interface SampledNode {
  id: number;
  callFrame: { url: string; lineNumber: number; columnNumber: number };
  children?: number[];
}

type Times = Map<string, number>;

const keyOf = ({ file, name }: FunctionProfile): string => `${file}|${name}`;

export function readRuns(outDir: string): Profile[] {
  const runs = fs.readdirSync(path.join(outDir, "runs")).filter((name) => !name.startsWith("."));
  return runs.map((name) => readProfile(path.join(outDir, "runs", name)));
}

/** Inclusive milliseconds by function, with recursion counted once. V8 places a function at its parameter list. */
function sampledTimes(file: string, folder: string, functions: FunctionProfile[]): Times {
  const { nodes, samples, timeDeltas }: { nodes: SampledNode[]; samples: number[]; timeDeltas: number[] } = JSON.parse(
    fs.readFileSync(file, "utf8"),
  );
  const byLine = new Map<string, FunctionProfile[]>();
  for (const fn of functions) {
    const place = `${pathToFileURL(path.join(folder, fn.file))}:${fn.line - 1}`;
    byLine.set(place, [...(byLine.get(place) ?? []), fn]);
  }
  const parents = new Map(nodes.flatMap((node) => (node.children ?? []).map((child) => [child, node] as const)));
  const selfUs = new Map<number, number>();
  // The sampler puts collections at the root. They go to the sample before, as they do in any timed call.
  const isCollection = new Set(
    nodes.filter((node) => JSON.stringify(node.callFrame).includes("(garbage collector)")).map(({ id }) => id),
  );
  let running = samples[0];
  for (const [index, sample] of samples.entries()) {
    if (!isCollection.has(sample)) running = sample;
    selfUs.set(running, (selfUs.get(running) ?? 0) + timeDeltas[index]);
  }
  const times: Times = new Map();
  for (const node of nodes.filter(({ id }) => selfUs.has(id))) {
    const keys = new Set<string>();
    for (let frame: SampledNode | undefined = node; frame; frame = parents.get(frame.id)) {
      const { url, lineNumber, columnNumber } = frame.callFrame;
      const before = byLine.get(`${url}:${lineNumber}`)?.filter(({ column }) => column <= columnNumber) ?? [];
      const fn = before.sort((a, b) => b.column - a.column)[0];
      if (fn) keys.add(keyOf(fn));
    }
    for (const key of keys) times.set(key, (times.get(key) ?? 0) + (selfUs.get(node.id) as number) / 1000);
  }
  return times;
}

function medianTimes(rounds: Times[]): Times {
  const keys = new Set(rounds.flatMap((times) => [...times.keys()]));
  return new Map([...keys].map((key) => [key, median(rounds.map((times) => times.get(key) ?? 0))]));
}

const recordedTimes = ({ functions }: Profile): Times => new Map(functions.map((fn) => [keyOf(fn), fn.totalMs ?? 0]));
const top = (times: Times, count: number): string[] =>
  [...times]
    .sort((a, b) => b[1] - a[1])
    .slice(0, count)
    .map(([key]) => key);

/** `narrowed` are runs of a pass that was narrowed to the survey's candidates. */
export function describeAccuracy(folder: string, samplesDir: string, surveys: Profile[], narrowed: Profile[]): string {
  const files = fs.readdirSync(samplesDir).map((name) => path.join(samplesDir, name));
  const sampled = medianTimes(files.map((file) => sampledTimes(file, folder, surveys[0].functions)));
  const slowest = top(sampled, 20);
  const found = median(
    surveys.map((survey) => top(recordedTimes(survey), 30).filter((key) => slowest.includes(key)).length),
  );
  const exact = medianTimes(narrowed.map(recordedTimes));
  const errors = slowest
    .filter((key) => exact.has(key))
    .map((key) => Math.abs((exact.get(key) as number) / (sampled.get(key) as number) - 1));
  const timed =
    errors.length > 0
      ? `timed ${errors.length} of them, a median of ${(100 * median(errors)).toFixed(1)}% from the sampler`
      : "timed none of them";
  return `Of the sampler's ${slowest.length} slowest functions, ${found} are in the survey's top 30. The narrowed pass ${timed}.`;
}
