// What the Babel plugin and the bundler plugins have in common.
import { inspect } from "node:util";
import { printable, TickflameError } from "@tickflame/profile";
import { isOn } from "@tickflame/run";
import type { SelectionOptions } from "@tickflame/transform/selection";

export interface PluginOptions extends SelectionOptions {
  /** Instrument a production build too. Default: whether `TICKFLAME_PRODUCTION` is `1`. */
  production?: boolean;
}

const notesPrinted = new Set<string>();

/** Once for each process. */
export function printNote(text: string): void {
  if (!notesPrinted.has(text)) process.stderr.write(`tickflame: ${printable(text)}\n`);
  notesPrinted.add(text);
}

export function asksForProduction(options: PluginOptions | undefined): boolean {
  const asked = options?.production ?? isOn("production");
  if (typeof asked !== "boolean") {
    throw new TickflameError(`tickflame's option "production" takes true or false, not ${inspect(asked)}.`);
  }
  return asked;
}

export function warnOfProductionProbes(): void {
  printNote("WARNING: this production build is instrumented. It is larger and slower, and holds your source's names.");
}

/** Whether to instrument this build. Of a production build, the user is told either way. */
export function admitsBuild(options: PluginOptions | undefined, isProduction: boolean): boolean {
  const asked = asksForProduction(options);
  if (!isProduction) return true;
  if (asked) warnOfProductionProbes();
  else {
    printNote(
      "This is a production build, so it is not instrumented. To profile it, set TICKFLAME_PRODUCTION=1 or the " +
        "option production: true.",
    );
  }
  return asked;
}
