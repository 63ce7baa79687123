// A command line that is refused leaves a run that never started, or a gate would go by the run before it.
import path from "node:path";
import { parseArgs } from "node:util";
import { storeRefusal } from "@tickflame/hosts";
import { givenOutDir } from "@tickflame/run";
import type { Command } from "commander";

/** Commander stops at the first bad flag, which `--out` may follow. So the words are read again, leniently. */
export function storeRefusedFlags({ options: flags, parent }: Command, error: unknown): void {
  const args = parent?.args.slice(1) ?? [];
  const options = Object.fromEntries(
    flags.filter((flag) => flag.required).map((flag) => [flag.name(), { type: "string" as const }]),
  );
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const dashes = tokens.find(({ kind }) => kind === "option-terminator");
  const start = dashes ? dashes.index + 1 : tokens.find(({ kind }) => kind === "positional")?.index;
  const command = args.slice(start ?? args.length);
  const { out = givenOutDir() } = parseArgs({ args: args.slice(0, start), options, strict: false }).values;
  if (command.length > 0 && typeof out === "string" && out.trim()) {
    storeRefusal({ command, outDir: path.resolve(out), options: {} }, error);
  }
}
