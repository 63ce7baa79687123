import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { readProfile } from "@tickflame/run";
import type { SuiteContext } from "./suite.ts";

const LEVELS = 8;
const FUNCTIONS_PER_LEVEL = 50;
/** Each function above the last level calls two of the next. */
const CALLS_PER_JOB = 2 ** LEVELS - 1;

/** Which two it calls depends on its argument, so there are many thousands of call paths. */
function programOf(jobs: number): string {
  const lines = ["const levels = [];"];
  for (let level = 0; level < LEVELS; level++) {
    const names = Array.from({ length: FUNCTIONS_PER_LEVEL }, (_, index) => `step${level}_${index}`);
    for (const [index, name] of names.entries()) {
      const call = (offset: number): string =>
        `levels[${level + 1}][(${index * 7 + offset} + (n & 1) * 3) % ${FUNCTIONS_PER_LEVEL}](n >> 1)`;
      const work = `let sum = 0; for (let i = 0; i < ${100 + index * 20}; i++) sum += Math.sqrt(i + n); return sum;`;
      lines.push(`function ${name}(n) { ${level < LEVELS - 1 ? `return ${call(0)} + ${call(1)};` : work} }`);
    }
    lines.push(`levels.push([${names.join(", ")}]);`);
  }
  lines.push(
    `let sum = 0;\nfor (let job = 0; job < ${jobs}; job++) sum += levels[0][job % 3](job);\nconsole.log(sum);\n`,
  );
  return lines.join("\n");
}

/**
 * Records a real program on the exact clock, so that each of about `calls` calls is a slice in the journal. Gives the
 * output folder, and the slices of its timeline, which leaves out the shortest so as to stay under a million events.
 */
export function recordManySlices(
  { cli, scratch }: Pick<SuiteContext, "cli" | "scratch">,
  calls = 1_000_000,
): { out: string; slices: number } {
  const project = path.join(scratch, `slices-${calls}`);
  fs.mkdirSync(project, { recursive: true });
  fs.writeFileSync(path.join(project, "package-lock.json"), "{}");
  fs.writeFileSync(path.join(project, "main.js"), programOf(Math.floor(calls / CALLS_PER_JOB)));
  const args = [cli, "run", "--only", "*|*", "--clock", "exact", "--", process.execPath, "main.js"];
  execFileSync(process.execPath, args, { cwd: project, stdio: "pipe" });
  const out = path.join(project, ".tickflame");
  const slices = readProfile(out).threads.reduce((sum, thread) => sum + thread.readTimeline().slices.length, 0);
  if (slices < 0.75 * calls) throw new Error(`The recording has ${slices} slices, and ${calls} were wanted.`);
  return { out, slices };
}
