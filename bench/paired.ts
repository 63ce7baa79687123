// Paired, interleaved runs: the only kind of timing that means anything on a noisy machine.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export interface Variant {
  name: string;
  /** Arguments of `node`. */
  args: string[];
  cwd: string;
  env?: Record<string, string>;
  /** Untimed, before each run. */
  prepare?: () => void;
  /** Default: 0. */
  expectedStatus?: number;
  /** Past this, the variant is reported as not finishing and isn't tried again. */
  timeoutMs?: number;
  /** For another tool: failing counts as not finishing. */
  mayFail?: boolean;
  /** For a variant that is too slow for every round. */
  maxRounds?: number;
}

export interface Sample {
  ms: number;
  /** Of the process that was started, not of its children. */
  peakMb: number;
  stdout: string;
}

export interface Measured {
  name: string;
  /** Empty if it didn't finish, and then `failure` says why. */
  samples: Sample[];
  failure: string | undefined;
  ms: number;
  peakMb: number;
  /** The median over rounds of this variant's time by the first variant's, with the least and the greatest. */
  ratio: number;
  spread: [number, number];
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Returns a sample, or why there is none. */
function tryOnce(variant: Variant): Sample | string {
  variant.prepare?.();
  const peakFile = path.join(os.tmpdir(), `tickflame-bench-peak-${process.pid}`);
  const env = { ...process.env, ...variant.env, BENCH_PEAK_FILE: peakFile };
  const args = ["--require", path.join(import.meta.dirname, "report-peak.cjs"), ...variant.args];
  const options = { cwd: variant.cwd, env, timeout: variant.timeoutMs, maxBuffer: 2 ** 30 };
  const start = performance.now();
  const result = spawnSync(process.execPath, args, { ...options, encoding: "utf8", killSignal: "SIGKILL" });
  const ms = performance.now() - start;
  if (variant.timeoutMs !== undefined && ms >= variant.timeoutMs) return `not done in ${variant.timeoutMs / 1000} s`;
  if (result.status !== (variant.expectedStatus ?? 0)) {
    if (variant.mayFail) return `crashed (${/^\w*Error\b.{0,80}/m.exec(result.stderr)?.[0] ?? result.signal})`;
    throw new Error(`${variant.name} ended with ${result.status ?? result.signal}:\n${result.stderr.slice(-2000)}`);
  }
  const peakMb = Number(fs.readFileSync(peakFile, "utf8")) / 1024;
  fs.rmSync(peakFile);
  return { ms, peakMb, stdout: result.stdout };
}

/** Returns undefined if it didn't finish. */
export function runOnce(variant: Variant): Sample | undefined {
  const sample = tryOnce(variant);
  return typeof sample === "string" ? undefined : sample;
}

/** Runs every variant once a round, in an order that rotates. The first variant is the baseline. */
export function runPaired(variants: Variant[], rounds: number): Measured[] {
  const samples: Sample[][] = variants.map(() => []);
  const givenUp = new Map<number, string>();
  for (let round = 0; round < rounds; round++) {
    for (let step = 0; step < variants.length; step++) {
      const index = (step + round) % variants.length;
      if (givenUp.has(index) || round >= (variants[index].maxRounds ?? rounds)) continue;
      const sample = tryOnce(variants[index]);
      if (typeof sample === "string") givenUp.set(index, sample);
      else samples[index].push(sample);
    }
  }
  return variants.map(({ name }, index): Measured => {
    const ratios = samples[index].map((sample, round) => sample.ms / samples[0][round].ms);
    return {
      name,
      samples: samples[index],
      failure: givenUp.get(index),
      ms: median(samples[index].map((sample) => sample.ms)),
      peakMb: median(samples[index].map((sample) => sample.peakMb)),
      ratio: median(ratios),
      spread: [Math.min(...ratios), Math.max(...ratios)],
    };
  });
}

/** One variant's time by another's: the median over rounds, and the middle half of them. */
export function describeRatio(one: Measured, other: Measured): string {
  const ratios = one.samples.map(({ ms }, round) => ms / other.samples[round].ms).sort((a, b) => a - b);
  const quarter = ratios.length >> 2;
  const middle = [ratios[quarter], ratios[ratios.length - 1 - quarter]].map((ratio) => ratio.toFixed(2)).join(" to ");
  return `${one.name} takes ${median(ratios).toFixed(3)} of the time of ${other.name} (middle half: ${middle}).`;
}

export function printMeasured(title: string, rows: Measured[]): void {
  console.log(`\n### ${title}\n\n| | Time | Ratio | Spread | Peak memory |\n| --- | --- | --- | --- | --- |`);
  for (const { name, samples, failure, ms, ratio, spread, peakMb } of rows) {
    const range = spread.map((value) => value.toFixed(2)).join(" to ");
    const cells = `${ms.toFixed(0)} ms | ${ratio.toFixed(2)}× | ${range} | ${peakMb.toFixed(0)} MB`;
    console.log(`| ${name} | ${samples.length > 0 ? cells : `${failure} | | |`} |`);
  }
}
