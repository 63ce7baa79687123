// Reading a large run. The targets: a report of a million slices in 2 s, and ten times the journal in at most twelve
// times the time.
import { formatCount } from "@tickflame/profile";
import { recordManySlices } from "../many-slices.ts";
import { printMeasured, runPaired } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

const COMMANDS = [
  ["report"],
  ["tree", "--bottom-up"],
  ["export", "--format", "pprof", "--out", "profile.pb.gz"],
  ["export", "--format", "chrome", "--out", "trace.json"],
];

export function run(context: SuiteContext): void {
  const { cli, scratch, rounds } = context;
  const runs = [100_000, 1_000_000].map((calls) => ({ calls, out: recordManySlices(context, calls).out }));
  for (const [command, ...flags] of COMMANDS) {
    const variants = runs.map(({ calls, out }) => ({
      name: `${formatCount(calls)} slices recorded`,
      args: [cli, command, out, ...flags],
      cwd: scratch,
    }));
    printMeasured(`tickflame ${[command, ...flags.slice(0, 2)].join(" ")}`, runPaired(variants, rounds));
  }
}
