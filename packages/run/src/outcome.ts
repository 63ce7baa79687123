// How a run's command ended: stored by whoever saw it, and worked out where nobody did.
import { readdirSync } from "node:fs";
import path from "node:path";
import { endedWell, type RunOutcome } from "@tickflame/profile";
import { readJson, replaceText } from "./files.ts";
import { isAlive } from "./liveness.ts";
import { hasDamagedManifest, readManifest, type RunManifest, updateManifest } from "./manifest.ts";

export type Exit = Pick<RunOutcome, "exitCode" | "signal">;

const STOP_SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM", "SIGBREAK"];
/** What shells, npm and handlers make of those signals: 128 and the number, or Windows' STATUS_CONTROL_C_EXIT. */
const STOP_CODES = [129, 130, 143, 0xc000013a];
const SIBLING_FILE = /^crashed-\d+\.json$/;

/** @param interrupted The command was asked to stop, so whatever status it then chose is no crash. */
export function outcomeOfExit({ exitCode, signal }: Exit, interrupted = false): RunOutcome {
  const stopped = signal ? STOP_SIGNALS.includes(signal) : interrupted || STOP_CODES.includes(exitCode ?? 0);
  return { kind: stopped ? "stopped" : exitCode === 0 ? "finished" : "crashed", exitCode, signal, reason: null };
}

export function outcomeWithoutExit(kind: RunOutcome["kind"], reason: string): RunOutcome {
  return { kind, exitCode: null, signal: null, reason };
}

/** For the run's owner. It never throws. */
export function storeOutcome(runPath: string, outcome: RunOutcome | null): void {
  try {
    updateManifest(runPath, { outcome });
  } catch {
    // The run then reads as one whose end nobody saw.
  }
}

/**
 * For a process with no wrapper to see it end. It may be called again, and never throws. The owner's children don't
 * count, because it may expect them to fail. Its siblings do, such as the other files of `node --test`.
 */
export function storeOwnExit(runPath: string, exit: Exit): void {
  const { pid, parentPid, supervised } = readManifest(runPath);
  const outcome = outcomeOfExit(exit);
  if (supervised) return;
  if (pid === process.pid) return storeOutcome(runPath, outcome);
  if (parentPid !== process.ppid || endedWell(outcome)) return;
  try {
    const reason = `That was process ${process.pid}, one of several that share the run.`;
    replaceText(path.join(runPath, `crashed-${process.pid}.json`), `${JSON.stringify({ ...outcome, reason })}\n`);
  } catch {
    // The runtime has said that the folder can't be written.
  }
}

/** Whether a wrapper is still waiting for the command, which may be between two of its Node processes. */
export function isAwaited(manifest: Partial<RunManifest>): boolean {
  return manifest.supervised === true && manifest.outcome === undefined && isAlive(manifest);
}

/** The first bad one, or else the least certain. Bad ones that ended differently share no status. */
export function combineOutcomes(outcomes: (RunOutcome | null)[]): RunOutcome | null {
  const [bad, ...others] = outcomes.filter((outcome): outcome is RunOutcome => outcome !== null && !endedWell(outcome));
  if (bad) return others.every(({ exitCode }) => exitCode === bad.exitCode) ? bad : { ...bad, exitCode: null };
  return outcomes.includes(null) ? null : (outcomes.find((outcome) => outcome?.kind === "stopped") ?? outcomes[0]);
}

/** Null while the run goes on, and where nobody was there to see it end. */
export function readOutcome(runPath: string, manifest: Partial<RunManifest>): RunOutcome | null {
  if (hasDamagedManifest(runPath)) {
    return outcomeWithoutExit("unfinished", "Its run.json is damaged, so how the command ended is unknown.");
  }
  if (manifest.supervised && manifest.outcome === undefined && !isAlive(manifest)) {
    return outcomeWithoutExit("unfinished", "tickflame was killed, or the run was copied, before the command ended.");
  }
  const siblings = manifest.format ? Array.from(readdirSync(runPath)).filter((name) => SIBLING_FILE.test(name)) : [];
  const crashes = siblings.map((name) => readJson<RunOutcome>(path.join(runPath, name)) ?? null);
  return combineOutcomes([manifest.outcome ?? null, ...crashes]);
}
