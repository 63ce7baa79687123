// Compares tickflame's times with those of V8's sampler, over all rounds.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { FunctionProfile, Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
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
function sampledTimes(file: string, folder: string, functions: FunctionProfile[], withOthers: boolean): Times {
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
      const isFunction = url.startsWith("file:") && lineNumber + columnNumber > 0;
      if (fn) keys.add(keyOf(fn));
      else if (withOthers && isFunction) keys.add(`${url}:${lineNumber}:${columnNumber}`);
    }
    for (const key of keys) times.set(key, (times.get(key) ?? 0) + (selfUs.get(node.id) as number) / 1000);
  }
  return times;
}

function medianTimes(rounds: Times[]): Times {
  const keys = new Set(rounds.flatMap((times) => [...times.keys()]));
  return new Map([...keys].map((key) => [key, median(rounds.map((times) => times.get(key) ?? 0))]));
}

const recordedTimes = ({ functions }: Profile): Times =>
  new Map(functions.flatMap((fn) => (fn.totalMs === null ? [] : [[keyOf(fn), fn.totalMs]])));
const top = (times: Times, count: number): string[] =>
  [...times]
    .sort((a, b) => b[1] - a[1])
    .slice(0, count)
    .map(([key]) => key);

export interface Runs {
  surveys: Profile[];
  /** Surveys on the sample clock. */
  sampled: Profile[];
  /** Of a pass that was narrowed to a survey's candidates. */
  narrowed: Profile[];
}

/** @param withOthers Whether functions that had no probes in any of the runs can be among the slowest. */
export function describeAccuracy(folder: string, samplesDir: string, runs: Runs, withOthers: boolean = false): string {
  const { surveys, sampled, narrowed } = runs;
  const probed = [surveys[0] ?? sampled[0], ...(withOthers ? narrowed.slice(0, 1) : [])].flatMap(
    (run) => run.functions,
  );
  const files = fs.readdirSync(samplesDir).map((name) => path.join(samplesDir, name));
  const reference = medianTimes(files.map((file) => sampledTimes(file, folder, probed, withOthers)));
  const slowest = top(reference, 20);
  const found = (runs: Profile[]): number =>
    median(runs.map((run) => top(recordedTimes(run), 30).filter((key) => slowest.includes(key)).length));
  function timed(runs: Profile[]): string {
    const times = medianTimes(runs.map(recordedTimes));
    const keys = slowest.filter((key) => times.has(key));
    if (keys.length === 0) return "timed none";
    const errors = keys.map((key) => 100 * (times.get(key)! / reference.get(key)! - 1));
    const each = keys.map((key, at) => `${key.split("|")[1]} ${errors[at].toFixed(0)}%`).join(", ");
    return `timed ${keys.length}, a median of ${median(errors.map(Math.abs)).toFixed(1)}% from the sampler (${each})`;
  }
  return [
    `Of the sampler's ${slowest.length} slowest functions:`,
    surveys.length > 0 && !withOthers && `- the survey has ${found(surveys)} in its top 30`,
    sampled.length > 0 &&
      !withOthers &&
      `- the sample clock has ${found(sampled)} in its top 30, and ${timed(sampled)}`,
    narrowed.length > 0 && `- the narrowed pass ${timed(narrowed)}`,
  ]
    .filter(Boolean)
    .join("\n");
}
