import { type LeakOptions, resolveOptions, toMilliseconds } from "@tickflame/leaks/options";
import { type Command, InvalidArgumentError, Option } from "commander";
import { describeLeaks } from "../leak-text.ts";
import { note, print, printJson } from "../print.ts";
import { terminalOf } from "../terminal.ts";
import { exitAs, launch } from "../wrap/launch.ts";

interface Flags extends LeakOptions {
  every?: number;
  json?: boolean;
}

function toNumber(text: string): number {
  if (text.trim() === "" || Number.isNaN(Number(text))) throw new InvalidArgumentError("It takes a number.");
  return Number(text);
}

function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Rewrites one line on a terminal. A log gets a line for about each fifth of the work. */
function showProgress(count: number, total: number): void {
  const text = `checkpoint ${count} of ${total}`;
  if (process.stderr.isTTY) process.stderr.write(`\x1b[Ktickflame: ${text}\r`);
  else if (count === 1 || count === total || count % Math.ceil(total / 5) === 0) note(text);
}

async function findLeaksIn(command: string[], { every, json, ...options }: Flags): Promise<void> {
  const settings = resolveOptions(options, "--");
  const { watchCommand } = await import("@tickflame/leaks/watch/watch-command");
  const { report, interruptedBy } = await watchCommand(settings, {
    everyMs: every === undefined ? undefined : toMilliseconds("--every", every),
    launch: ({ preload, env, onStart }) =>
      launch(command, { preloads: [preload], env, stdoutToStderr: json, onGroupStart: onStart }),
    onCheckpoint: showProgress,
    onNote: note,
  }).finally(() => process.stderr.isTTY && process.stderr.write("\x1b[K"));
  if (report) {
    for (const warning of report.warnings) note(warning);
    if (json) printJson(report);
    else print(describeLeaks(report, terminalOf(process.stdout)));
    process.exitCode = report.leaks.length > 0 ? 1 : 0;
  }
  if (interruptedBy) exitAs({ status: null, signal: interruptedBy });
}

export function define(command: Command): void {
  command
    .summary("find classes that keep growing")
    .description(
      "Finds classes that keep growing, and who holds them. The program ends each iteration with checkpoint() from " +
        '"tickflame/leaks" or a debugger statement. Exits with 1 for a leak, 0 for none, and 2 if it cannot tell.',
    )
    .usage("[options] -- COMMAND")
    .argument("<command...>", "a command that starts Node somewhere, or a script")
    .passThroughOptions()
    .option("--iterations <count>", "checkpoints to judge, at least 8 (default: 20)", toNumber)
    .option("--warmup <count>", "checkpoints to leave out at the start (default: 3)", toNumber)
    .option("--every <seconds>", "take checkpoints by time, in a program that marks none", toNumber)
    .option("--timeout <seconds>", "stop after this long (default: after 5 minutes with no checkpoint)", toNumber)
    .addOption(new Option("--rule <rule>", "what makes a leak; default: survivors").choices(["survivors", "t-test"]))
    .option("--strict <class>", "report any change in these classes; a name or file|name; repeatable", repeatable)
    .option("--ignore <class>", "never report these classes; repeatable", repeatable)
    .option("--class <class>", "report only these classes; repeatable", repeatable)
    .option("--root <dir>", "the folder that file names start from")
    .option("--json", "print the result as JSON")
    .action(findLeaksIn);
}
