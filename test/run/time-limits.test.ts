import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";

/** On the exact clock, probes take far longer than these calls do. A busy machine makes no fewer in this much CPU time. */
const PROGRAM = `function tiny(n) { return n + 1; }
function work(ms) { for (const start = process.cpuUsage(); process.cpuUsage(start).user < 1000 * ms; ) for (let n = 0; n < 1000; ) n = tiny(n); }
setTimeout(() => { work(Number(process.argv[2])); process.exitCode = Number(process.argv[3]); }, 200);`;
const WARNING = /^the command failed, and tickflame's own work took [\d.]+ m?s\. .*time limit/;

async function warningsOf(flags: string[], ms: number, status: number) {
  const project = makeProject({ "main.cjs": PROGRAM });
  const { stdout } = await project.tickflame(["run", "--json", ...flags, "main.cjs", `${ms}`, `${status}`]);
  const { warnings, exitCode } = JSON.parse(stdout);
  expect(exitCode).toBe(status);
  return warnings.filter((text: string) => WARNING.test(text));
}

test.concurrent.for([{ flags: [] }, { flags: ["--no-sampler"] }])(
  "a failed command that was slowed is told so, given $flags",
  async ({ flags }) => {
    expect(await warningsOf(["--clock", "exact", ...flags], 1500, 1)).toHaveLength(1);
  },
);

test.concurrent("one that passed isn't, nor one that was hardly slowed", async () => {
  expect(await warningsOf(["--clock", "exact"], 1500, 0)).toEqual([]);
  expect(await warningsOf(["--no-sampler"], 2, 1)).toEqual([]);
});
