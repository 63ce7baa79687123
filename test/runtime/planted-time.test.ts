// Plants known time in random shapes, and looks for it on every clock. The truth is what the program measured itself.
// PLANTED_SEEDS=20 tries more programs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { plantTime } from "../support/planted-time.ts";
import { nodeBinary } from "../support/project.ts";
import { buildProject, recordingOf } from "../support/record.ts";
import { expectBetween, sum } from "../support/timing.ts";

const SEEDS = Array.from({ length: Number(process.env.PLANTED_SEEDS ?? 2) }, (_, index) => index + 1);

/** What to put before a command to keep it on one core, where the system can. */
function oneCore() {
  if (spawnSync("taskset", ["--version"]).status !== 0) return [];
  return ["taskset", "-c", /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))![1]];
}

const CASES = ["exact", "auto", "tick", "sample"].flatMap((clock) => SEEDS.map((seed) => [clock, seed] as const));

test.each(CASES)("the %s clock finds the time of seed %i, or flags it", async (clock, seed) => {
  // The exact clock is the same however hot the thread is, and its trace has every call.
  const project = await buildProject(plantTime(seed, clock === "exact" ? 1000 : 50_000), ["--clock", clock]);
  const [command, ...args] = [...(seed % 2 === 1 ? oneCore() : []), nodeBinary, "build/main.cjs"];
  const { status, stdout, stderr } = await project.run(command, args);
  expect(status, stderr).toBe(0);
  const { profile, fn } = recordingOf(project);
  const truths: Record<string, { calls: number; insideMs: number; outsideMs: number; longestMs: number }> =
    JSON.parse(stdout);
  // A thread that is stuck for long is interrupted to save its samples, and the program's readings include that.
  const oursMs = profile.stalls?.some(({ durationMs }) => durationMs > 600) ? profile.breakdown!.tickflameMs : 0;

  const found = Object.entries(truths).map(([name, { calls, insideMs, outsideMs, longestMs }]) => {
    const { totalMs, maxMs, imprecise, belowResolution } = fn(name);
    expect(fn(name).calls, name).toBe(calls);
    // What ticks guess for a call that met one of them.
    if (maxMs !== null) expect(maxMs, name).not.toBeCloseTo(0.75, 6);
    const off = Math.max(1 - (totalMs! + oursMs) / insideMs, totalMs! / outsideMs - 1, 0);
    if (clock === "exact") {
      expectBetween(totalMs, insideMs, outsideMs);
      expectBetween(maxMs, insideMs / calls, longestMs);
    }
    return { name, insideMs, totalMs, off, isFlagged: imprecise || belowResolution };
  });

  expect(found.length).toBeGreaterThan(8);
  if (clock === "exact") expect(found.filter(({ isFlagged }) => isFlagged)).toEqual([]);
  expect(found.filter(({ off, isFlagged }) => off > 0.15 && !isFlagged)).toEqual([]);
  // Flagging everything would not do. Any clock can find one long call, and `auto` a fair share of the rest.
  expect(found.find(({ name }) => name === "steady")!.off).toBeLessThan(0.3);
  if (clock === "auto") {
    expect(found.map(({ isFlagged }) => isFlagged)).toContain(false);
    const right = found.filter(({ off }) => off <= 0.15);
    expect(sum(right.map(({ insideMs }) => insideMs))).toBeGreaterThan(sum(found.map(({ insideMs }) => insideMs)) / 3);
  }
});
