// `tickflame metrics` against `tsc --noEmit`, on tickflame itself and on rxjs.
import fs from "node:fs";
import path from "node:path";
import type { Metrics } from "@tickflame/metrics";
import { printMeasured, runPaired } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

const TARGET_RATIO = 3;
/** rxjs 7 has a type error under today's DOM types. tsc checks the whole program all the same. */
const TSC_FOUND_ERRORS = 2;

/** rxjs's source under its own config, away from this repository's `@types`. */
function copyRxjs(repo: string, scratch: string): string {
  const folder = path.join(scratch, "rxjs");
  for (const name of ["src", "package.json", "tsconfig.json"]) {
    fs.cpSync(path.join(repo, "node_modules/rxjs", name), path.join(folder, name), { recursive: true });
  }
  return folder;
}

export function run({ repo, cli, scratch, rounds }: SuiteContext): void {
  const tsc = [path.join(repo, "node_modules/typescript/bin/tsc"), "--noEmit"];
  const projects = [
    { title: "tickflame", cwd: repo, args: tsc },
    {
      title: "rxjs",
      cwd: copyRxjs(repo, scratch),
      // Without the first, tsc stops at the config. Without the second, it answers from its last run.
      args: [...tsc, "--ignoreDeprecations", "6.0", "--incremental", "false"],
      expectedStatus: TSC_FOUND_ERRORS,
    },
  ];
  for (const { title, ...baseline } of projects) {
    const measured = runPaired(
      [
        { name: "`tsc --noEmit`", ...baseline },
        { name: "`tickflame metrics --json`", args: [cli, "metrics", "--json"], cwd: baseline.cwd },
      ],
      rounds,
    );
    const { counters, files }: Metrics = JSON.parse(measured[1].samples[0].stdout);
    printMeasured(`${title}: ${files.length} files, ${counters.functions} functions, ${counters.send} sends`, measured);
    console.log(`\nTarget: at most ${TARGET_RATIO}×. ${measured[1].ratio <= TARGET_RATIO ? "Met" : "Missed"}.`);
  }
}
