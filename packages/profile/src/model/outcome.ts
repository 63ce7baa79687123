/** How the command of a run ended, where its owner saw that. */
export interface RunOutcome {
  exitCode: number | null;
  signal: string | null;
}
