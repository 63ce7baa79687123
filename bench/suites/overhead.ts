// Whole-process time and peak memory of each mode against a plain run, and accuracy against V8's sampler.
// BENCH_WORKLOADS=tsc,acorn and BENCH_VARIANTS=survey,count pick a part of it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { describeAccuracy, readRuns } from "../accuracy.ts";
import { type Measured, printMeasured, runOnce, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";
import { instrument, isWanted, layOut, wantedWorkloads, type Workload } from "../workloads.ts";

const NJSTRACE_LIMIT_MS = 15_000;

function installNjstrace(scratch: string): string {
  const folder = path.join(scratch, "njstrace");
  const preload = path.join(folder, "inject.cjs");
  if (fs.existsSync(preload)) return preload;
  fs.mkdirSync(folder);
  execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", "njstrace@2"], { stdio: "pipe" });
  // Its formatter does nothing, so that this times its tracing and not the writing of a log.
  const source = `const Formatter = require("njstrace/lib/formatter.js");
    class Silent extends Formatter { onEntry() {} onExit() {} }
    require("njstrace").inject({ formatter: new Silent(), inspectArgs: false, files: ["src/**/*.{js,cjs}"] });`;
  fs.writeFileSync(preload, source);
  return preload;
}

function makeVariants(context: SuiteContext, workload: Workload, cwd: string): Variant[] {
  const args = (workload.args ?? []).map((file) => path.join(context.repo, file));
  const plain = (name: string, ...flags: string[]): Variant => ({
    name,
    cwd,
    args: [...flags, "src/main.cjs", ...args],
  });
  function built(name: string, flags: string[]): Variant {
    instrument(context, cwd, name, flags);
    return { name, cwd, args: [`${name}/main.cjs`, ...args], env: { TICKFLAME_OUT: `${name}.out` } };
  }
  const makers: Record<string, () => Variant> = {
    "cpu-prof": () => plain("cpu-prof", "--cpu-prof", "--cpu-prof-dir=samples"),
    survey: () => built("survey", []),
    sample: () => built("sample", ["--clock", "sample"]),
    narrowed() {
      runOnce(built("first", []));
      // A workload with no candidates, such as fib, runs uninstrumented.
      const none = fs.statSync(path.join(cwd, "first.out/candidates.txt")).size === 0;
      return none ? plain("narrowed") : built("narrowed", ["--candidates", "first.out/candidates.txt"]);
    },
    count: () => built("count", ["--count"]),
    exact: () => ({ ...built("exact", ["--clock", "exact"]), maxRounds: 1 }),
    "event-array"() {
      const variant = built("event-array", ["--clock", "exact"]);
      const baseline = path.join(context.repo, "fixtures/workloads/event-array-runtime.cjs");
      fs.copyFileSync(baseline, path.join(cwd, "event-array/tickflame-runtime/runtime.cjs"));
      return { ...variant, maxRounds: 1 };
    },
    njstrace: () => ({
      ...plain("njstrace", "--require", installNjstrace(context.scratch)),
      maxRounds: 1,
      timeoutMs: NJSTRACE_LIMIT_MS,
      mayFail: true,
    }),
  };
  const wanted = Object.entries(makers).filter(([name]) => isWanted("BENCH_VARIANTS", name));
  return [plain("plain"), ...wanted.map(([, make]) => make())];
}

function printCalls(cwd: string, rows: Measured[]): void {
  const costs = rows.flatMap(({ name, ms }) => {
    if (!fs.existsSync(path.join(cwd, `${name}.out`))) return [];
    const [{ functions, overheadMs }] = readRuns(path.join(cwd, `${name}.out`));
    const calls = functions.reduce((sum, fn) => sum + fn.calls, 0);
    const each = calls > 1e6 ? `, ${(((ms - rows[0].ms) * 1e6) / calls).toFixed(1)} ns more for each` : "";
    return `- ${name}: ${calls.toLocaleString("en-US")} calls of ${functions.length} functions${each}; it estimates its probes at ${overheadMs.toFixed(0)} ms`;
  });
  console.log(`\n${costs.join("\n")}`);
}

export function run(context: SuiteContext): void {
  for (const workload of wantedWorkloads()) {
    const cwd = layOut(context, workload);
    const rows = runPaired(makeVariants(context, workload, cwd), context.rounds);
    const expected = rows[0].samples[0].stdout;
    const changed = rows.find(
      ({ name, samples }) => name !== "njstrace" && samples.some(({ stdout }) => stdout !== expected),
    );
    if (changed) throw new Error(`${workload.name} printed something else under ${changed.name}`);
    printMeasured(workload.title, rows);
    printCalls(cwd, rows);
    const runsOf = (name: string): Profile[] =>
      fs.existsSync(path.join(cwd, `${name}.out`)) ? readRuns(path.join(cwd, `${name}.out`)) : [];
    const [samples, surveys] = [path.join(cwd, "samples"), runsOf("survey")];
    if (fs.existsSync(samples) && surveys.length > 0) {
      console.log(
        `\n${describeAccuracy(cwd, samples, { surveys, sampled: runsOf("sample"), narrowed: runsOf("narrowed") })}`,
      );
    }
  }
}
