import path from "node:path";
import { findRoot, toEnvironment } from "@tickflame/run";
import type { SelectionOptions } from "@tickflame/transform/selection";
import { optionsToVariables } from "../environment.ts";

/**
 * The `env` for `launch` that instruments on load and records into one run. The caller finishes that run: the
 * command's processes don't, and print nothing.
 *
 * @param options With absolute paths, as `selectionOptions` gives them.
 * @param run.id From `startRun`.
 */
export function instrumentOnLoad(options: SelectionOptions, run: { outDir: string; id: string }): NodeJS.ProcessEnv {
  return toEnvironment({
    ...optionsToVariables({ ...options, root: findRoot(options.root) }),
    instrument: undefined,
    out: path.resolve(run.outDir),
    run: run.id,
    wrapped: "1",
  });
}
