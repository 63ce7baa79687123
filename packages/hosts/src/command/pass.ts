import type { RunOutcome } from "@tickflame/profile";
import type { FinishedRun, LoadEvent } from "@tickflame/run";
import type { SelectionOptions } from "@tickflame/transform/selection";
import type { Ended, launch, LaunchOptions } from "./launch.ts";

export interface OnPort {
  /** For the shell. */
  command: string;
  /** The one port to wait for. */
  port?: number;
  /** How long the program has to listen. */
  timeoutMs: number;
}

export interface Request extends Pick<LaunchOptions, "stdin" | "stdoutToStderr"> {
  command: string[];
  options: SelectionOptions;
  outDir: string;
  copies: boolean;
  /** False keeps the sampler off. */
  sampler?: boolean;
  onPort?: OnPort;
  onNote(text: string): void;
  /** For a caller that has more to do with the command than to wait for it. */
  launch?: typeof launch;
}

export interface Pass {
  ended: Ended;
  outcome: RunOutcome;
  /** Undefined if nothing was recorded. */
  finished?: FinishedRun;
  /** Why nothing was. */
  reason?: string;
  /** Why the run has only samples, if that is likely a mistake. */
  note?: string;
  warnings: string[];
}

export interface Launched {
  ended: Ended;
  events: LoadEvent[];
  /** The folder that the command recorded into, if that was not the output folder. */
  awayDir?: string;
}
