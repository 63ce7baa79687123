// How often the gate on time fails an unchanged program, and whether it fails one that does a part of its work twice.
import fs from "node:fs";
import path from "node:path";
import { diffProfiles, type Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { runOnce } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";
import { layOut, wantedWorkloads } from "../workloads.ts";

const LIMIT_PERCENT = 50;
/** For each workload, twenty comparisons of one run with the next. */
const UNCHANGED_RUNS = 21;
const DOUBLED_RUNS = 4;
const SEVERAL = 3;
/** Runs after the workload, with the same calls however long it takes. */
const PLANTED = `function planted(steps) { let x = 0; for (let i = 0; i < steps; i++) x = (x * 31 + i) % 1000003; return x; }
process.on("exit", () => planted(Number(process.env.PLANTED_STEPS)));`;
const PLANTED_STEPS = 1e8;

function failing(before: Profile[], after: Profile[]): string[] {
  const repeats = { before: before.slice(1), after: after.slice(1) };
  const { timeGate } = diffProfiles(before[0], after[0], { maxTimeIncrease: LIMIT_PERCENT, repeats });
  return timeGate!.regressions.map(({ name }) => name);
}

export function run(context: SuiteContext): void {
  console.log(`\n| | Alarms, 1 run a side | Alarms, ${SEVERAL} a side | Doubling caught | Its share of the run |`);
  console.log("| --- | --- | --- | --- | --- |");
  for (const workload of wantedWorkloads()) {
    const cwd = layOut(context, workload);
    fs.appendFileSync(path.join(cwd, "src/main.cjs"), `\n${PLANTED}\n`);
    const program = ["src/main.cjs", ...(workload.args ?? []).map((file) => path.join(context.repo, file))];
    const record = (factor: number): Profile => {
      const args = [context.cli, "run", "--", process.execPath, ...program];
      const env = { TICKFLAME_CACHE: path.join(cwd, "cache"), PLANTED_STEPS: String(factor * PLANTED_STEPS) };
      runOnce({ name: workload.name, cwd, args, env });
      return readProfile(path.join(cwd, ".tickflame"));
    };
    const same = Array.from({ length: UNCHANGED_RUNS }, () => record(1));
    const doubled = Array.from({ length: DOUBLED_RUNS }, () => record(2));
    const alarms = (size: number): string => {
      const verdicts = same
        .slice(2 * size - 1)
        .map((_, at) => failing(same.slice(at, at + size), same.slice(at + size, at + 2 * size)));
      const failed = verdicts.filter((names) => names.length > 0);
      return `${failed.length} of ${verdicts.length}${failed.map((names) => ` (${names[0]})`).join("")}`;
    };
    const caught = doubled.filter((after, index) => failing([same.at(-1 - index)!], [after]).includes("planted"));
    const share = same[1].functions.find(({ name }) => name === "planted")!.selfMs! / same[1].durationMs;
    const cells = [alarms(1), alarms(SEVERAL), `${caught.length} of ${DOUBLED_RUNS}`, `${Math.round(100 * share)}%`];
    console.log(`| ${workload.title} | ${cells.join(" | ")} |`);
  }
}
