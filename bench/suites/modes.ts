// Each mode through the real command with a warm cache, against a plain run, and its accuracy against V8's sampler.
// BENCH_WORKLOADS=tsc,acorn and BENCH_VARIANTS=first,narrowed pick a part of it.
import fs from "node:fs";
import path from "node:path";
import { describeAccuracy, readRuns } from "../accuracy.ts";
import { describeRatio, printMeasured, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";
import { isWanted, layOut, wantedWorkloads, type Workload } from "../workloads.ts";

const LIST = "list.txt";
const MODES: Record<string, string[]> = {
  first: ["narrow", "--passes", "1"],
  narrowed: ["run", "--candidates", LIST],
  count: ["run", "--count"],
  survey: ["run"],
  "no-sampler": ["run", "--no-sampler"],
  "no-probes": ["run", "--exclude", "src"],
};

function measure(context: SuiteContext, workload: Workload): void {
  const cwd = layOut(context, workload);
  const program = ["src/main.cjs", ...(workload.args ?? []).map((file) => path.join(context.repo, file))];
  const wrapped = (name: string, words: string[] = MODES[name], cli: string = context.cli): Variant => ({
    name,
    cwd,
    args: [cli, ...words, "--out", `${name}.out`, "--", process.execPath, ...program],
    env: { TICKFLAME_CACHE: path.join(cwd, `${name}.cache`) },
  });
  runPaired([wrapped("list", MODES.first)], 1);
  fs.copyFileSync(path.join(cwd, "list.out/candidates.txt"), path.join(cwd, LIST));

  const modes = Object.keys(MODES).filter((name) => isWanted("BENCH_VARIANTS", name));
  const variants = modes.map((name) => wrapped(name));
  if (context.against) variants.push(wrapped("other release", ["run"], context.against));
  // Fills the caches.
  runPaired(variants, 1);
  const plain: Variant = { name: "plain", cwd, args: program };
  const sampled: Variant = { name: "cpu-prof", cwd, args: ["--cpu-prof", "--cpu-prof-dir=samples", ...program] };
  const rows = runPaired([plain, sampled, ...variants], context.rounds);
  const changed = rows.find(({ samples }) => samples.some(({ stdout }) => stdout !== rows[0].samples[0].stdout));
  if (changed) throw new Error(`${workload.name} printed something else under ${changed.name}`);
  printMeasured(workload.title, rows);
  const unsampled = rows.find(({ name }) => name === "no-sampler");
  if (context.against && unsampled) console.log(`\n${describeRatio(unsampled, rows.at(-1)!)}`);

  const runsOf = (name: string): ReturnType<typeof readRuns> =>
    modes.includes(name) ? readRuns(path.join(cwd, `${name}.out`)) : [];
  const runs = { surveys: runsOf("survey"), sampled: runsOf("first"), narrowed: runsOf("narrowed") };
  if (runs.surveys.length + runs.sampled.length > 0)
    console.log(`\n${describeAccuracy(cwd, path.join(cwd, "samples"), runs, workload.isInDependencies)}`);
}

export function run(context: SuiteContext): void {
  for (const workload of wantedWorkloads().filter(({ name }) => name !== "fib")) measure(context, workload);
}
