// Reading a run is most of the runtime's code, and under a wrapper no thread needs it. So it is compiled apart, and late.
import { describeFinished, finishRun, say } from "@tickflame/run";

/** Paths are shown as seen from `folder`. */
export function finishAndTell(runPath: string, folder: string, quiet: boolean): void {
  const finished = finishRun(runPath);
  if (finished && !quiet) describeFinished(finished, folder).forEach(say);
}
