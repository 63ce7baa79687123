// What the sampler adds, through the real command with a warm cache, where the work has probes and where it has none.
// BENCH_WORKLOADS=tsc,acorn picks a part of it.
import fs from "node:fs";
import path from "node:path";
import { describeRatio, median, printMeasured, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";
import { layOut, wantedWorkloads } from "../workloads.ts";

export function run(context: SuiteContext): void {
  for (const workload of wantedWorkloads().filter(({ vendor }) => Object.keys(vendor).length > 0)) {
    const cwd = layOut(context, workload);
    const program = ["src/main.cjs", ...(workload.args ?? []).map((file) => path.join(context.repo, file))];
    const wrapped = (name: string, ...flags: string[]): Variant => ({
      name,
      cwd,
      args: [context.cli, "run", ...flags, "--", process.execPath, ...program],
      env: {
        TICKFLAME_CACHE: path.join(cwd, `cache-${flags.filter((flag) => flag !== "--no-sampler").join("").length}`),
      },
      prepare: () => fs.rmSync(path.join(cwd, ".tickflame"), { recursive: true, force: true }),
    });
    const variants: Variant[] = [
      { name: "plain", cwd, args: program },
      wrapped("`run --no-sampler`", "--no-sampler"),
      wrapped("`run`"),
      wrapped("`run`, with no probes in the library", "--exclude", "src/vendor"),
      wrapped("`run`, with no probes at all", "--exclude", "src"),
    ];
    if (context.against) {
      const args = [context.against, "run", "--", process.execPath, ...program];
      variants.push({
        ...wrapped("the other release's `run`"),
        args,
        env: { TICKFLAME_CACHE: path.join(cwd, "cache") },
      });
    }
    // Fills the caches.
    runPaired(variants.slice(2), 1);
    const rows = runPaired(variants, context.rounds);
    const [plain, without, both] = rows.map(({ samples }) => samples);
    const changed = rows.find(({ samples }) => samples.some(({ stdout }) => stdout !== plain[0].stdout));
    if (changed) throw new Error(`${workload.name} printed something else under ${changed.name}`);
    printMeasured(workload.title, rows);
    const added = median(plain.map(({ ms }, round) => (both[round].ms - without[round].ms) / ms));
    console.log(`\nThe sampler adds ${added.toFixed(2)} to the survey's ratio.`);
    if (context.against) console.log(describeRatio(rows[1], rows.at(-1)!));
  }
}
