import path from "node:path";
import { findRoot } from "@tickflame/profile/root";
import { optionsToEnvironment } from "@tickflame/transform/hosts/node/environment";
import type { SelectionOptions } from "@tickflame/transform/options";

/**
 * The `env` for `launch` that instruments on load and records into one run. The caller finishes that run: the
 * command's processes don't, and print nothing.
 *
 * @param options With absolute paths, as `selectionOptions` gives them.
 * @param run.id From `startRun`.
 */
export function instrumentOnLoad(options: SelectionOptions, run: { outDir: string; id: string }): NodeJS.ProcessEnv {
  return {
    ...optionsToEnvironment({ ...options, root: findRoot(options.root) }),
    TICKFLAME_INSTRUMENT: undefined,
    TICKFLAME_OUT: path.resolve(run.outDir),
    TICKFLAME_RUN: run.id,
    TICKFLAME_WRAPPED: "1",
  };
}
