// The argument and flags that `run` and `narrow` share.
import path from "node:path";
import { optionsFromEnvironment, type Request } from "@tickflame/hosts";
import { TickflameError } from "@tickflame/profile";
import { givenOutDir } from "@tickflame/run";
import type { Command } from "commander";
import { note } from "../text/print.ts";
import { addPortFlags, onPortOf, type PortFlags } from "./port-flags.ts";
import { storeRefusedFlags } from "./refused-flags.ts";
import { addSelectionFlags, type SelectionFlags, selectionOptions } from "./selection-flags.ts";

export interface RecordingFlags extends SelectionFlags, PortFlags {
  out?: string;
  copies?: boolean;
  sampler?: boolean;
  json?: boolean;
}

export function addRecordingFlags(command: Command): Command {
  command
    .usage("[options] -- COMMAND...")
    .argument("<command...>", "any command that starts Node, or a lone JS or TS script, with its arguments")
    .option("--out <dir>", "the output folder (default: TICKFLAME_OUT, or .tickflame)")
    .option("--copies", "record what postMessage and structuredClone copy")
    .option("--no-sampler", "record with probes alone, and see nothing of other code")
    .option("--json", "print the result as JSON, and move the command's stdout to stderr")
    .passThroughOptions()
    .exitOverride((error) => {
      if (error.exitCode !== 0) storeRefusedFlags(command, error);
      throw error;
    })
    .hook("preAction", () => {
      try {
        requestOf(command.args, command.opts());
      } catch (error) {
        storeRefusedFlags(command, error);
        throw error;
      }
    });
  return addSelectionFlags(addPortFlags(command));
}

/** A flag wins over the environment variable of the same option. */
export function requestOf(command: string[], flags: RecordingFlags): Request {
  if (flags.out?.trim() === "") throw new TickflameError("--out is empty. Give a folder, or leave the flag out.");
  // The program's end must not change because nobody reads the summary.
  process.stderr.on("error", () => {});
  const options = { ...optionsFromEnvironment(), ...selectionOptions(flags) };
  options.candidates &&= [options.candidates].flat().map((file) => path.resolve(file));
  return {
    command,
    options,
    outDir: path.resolve(flags.out ?? givenOutDir()),
    copies: flags.copies ?? false,
    sampler: flags.sampler,
    stdoutToStderr: flags.json,
    onPort: onPortOf(flags),
    onNote: note,
  };
}
