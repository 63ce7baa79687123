import { messageOf, printable, TickflameError } from "@tickflame/profile";
import { Command, CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { COMMANDS } from "./commands/list.ts";
import { printJsonError } from "./text/print.ts";

/** Exit codes: 0 fine, 1 a finding, 2 could not do the job. A command sets `process.exitCode` or throws. */
export async function main(args: string[]): Promise<void> {
  const program = new Command("tickflame")
    .description("A profiler for JavaScript and TypeScript: exact call counts, true async, flame traces.")
    .version(manifest.version)
    .enablePositionalOptions()
    .showHelpAfterError("(--help lists the options)")
    .exitOverride();
  try {
    const names = Object.hasOwn(COMMANDS, args[0]) ? [args[0]] : Object.keys(COMMANDS);
    for (const name of names) (await COMMANDS[name]()).define(program.command(name));
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
    if (!(error instanceof CommanderError)) process.stderr.write(`tickflame: ${describe(error)}\n`);
    if (process.exitCode === 2 && asksForJson(program, args, error))
      printJsonError(messageOf(error).replace(/^error: /, ""));
  }
}

/** A refused command line was read only as far as its mistake. */
function asksForJson({ commands }: Command, args: string[], error: unknown): boolean {
  const ownWords = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return commands.some((one) => one.opts().json) || (error instanceof CommanderError && ownWords.includes("--json"));
}

/** The user's mistakes and the system's refusals get their message. Anything else is our bug, and gets its stack. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const expected = error.name === new TickflameError().name || "syscall" in error;
  return (expected ? error.message : (error.stack ?? error.message)).split("\n").map(printable).join("\n");
}
