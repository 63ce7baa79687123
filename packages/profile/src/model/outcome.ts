// What became of a run's command, and whether its counts stand for the whole program.

export interface RunOutcome {
  /**
   * - `finished`: it exited with status 0, or `--on-port` stopped it after the load.
   * - `stopped`: it was asked to stop, as by Ctrl-C.
   * - `crashed`: any other status or signal.
   * - `failed`: under `--on-port`, it never listened, or it or the load failed before the load was through.
   * - `unfinished`: its end should have been stored and wasn't, as when the wrapper is killed.
   * - `empty`: it ran, however it ended, and nothing was recorded.
   */
  kind: "finished" | "stopped" | "crashed" | "failed" | "unfinished" | "empty" | "never started";
  exitCode: number | null;
  signal: string | null;
  /** Whole sentences, where the other members don't tell why. */
  reason: string | null;
}

const VERBS: Record<RunOutcome["kind"], string> = {
  finished: "finished",
  stopped: "was stopped",
  crashed: "crashed",
  failed: "failed",
  unfinished: "is unfinished",
  empty: "is empty, as nothing was recorded",
  "never started": "never started",
};

/** What follows a run's name in a sentence: `crashed (exit status 1)`. */
export function describeEnding({ kind, exitCode, signal }: RunOutcome): string {
  const how = signal ?? (exitCode ? `exit status ${exitCode}` : null);
  return how ? `${VERBS[kind]} (${how})` : VERBS[kind];
}

/** The same to the end of the sentence, and then the reason. */
export function explainOutcome(outcome: RunOutcome): string {
  return `${describeEnding(outcome)}.${outcome.reason ? ` ${outcome.reason}` : ""}`;
}

/** Whether the command ended as it was meant to. */
export function endedWell({ kind }: RunOutcome): boolean {
  return kind === "finished" || kind === "stopped";
}
