import { exitAs } from "@tickflame/hosts";
import { type LeakOptions, resolveOptions, toMilliseconds } from "@tickflame/leaks/command";
import { TickflameError } from "@tickflame/profile";
import { type Command, InvalidArgumentError, Option } from "commander";
import { describeLeaks } from "../answers/leak-text.ts";
import { note, print, printJson } from "../text/print.ts";
import { terminalOf } from "../text/terminal.ts";
import { addPortFlags, onPortOf, type PortFlags } from "../wrap/port-flags.ts";
import { type RecordingFlags, requestOf } from "../wrap/recording-flags.ts";
import { selectionOptions } from "../wrap/selection-flags.ts";

interface Flags
  extends LeakOptions, PortFlags, Pick<RecordingFlags, "allocations" | "maxDepth" | "include" | "exclude" | "out"> {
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

async function findLeaksIn(command: string[], flags: Flags): Promise<void> {
  const { every, json, allocations, maxDepth, include, exclude, out, onPort, port, portTimeout, ...options } = flags;
  const { root } = selectionOptions({ root: options.root });
  const settings = resolveOptions({ ...options, root }, "--");
  const tracing = { allocations, maxDepth, include, exclude, out };
  const stray = Object.keys(tracing).find((name) => name in flags);
  if (stray && !allocations)
    throw new TickflameError("--include, --exclude, --max-depth and --out need --allocations.");
  const { searchForLeaks } = await import("../wrap/search-for-leaks.ts");
  const { report, interruptedBy } = await searchForLeaks(command, settings, {
    everyMs: every === undefined ? undefined : toMilliseconds("--every", every),
    onPort: onPortOf({ onPort, port, portTimeout }),
    stdoutToStderr: json,
    tracing: allocations ? requestOf(command, { ...tracing, root, json, sampler: false }) : undefined,
  });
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
        '"tickflame/leaks" or a debugger statement. For a server, each run of the --on-port command is one. ' +
        "Exits with 1 for a leak, 0 for none, and 2 if it cannot tell.",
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
    .option("--json", "print the result as JSON");
  addPortFlags(command, "once for each checkpoint")
    .optionsGroup("Who allocates:")
    .option(
      "--allocations <A,B>",
      "instrument the program, and show where these classes are made; * for all",
      repeatable,
    )
    .option("--max-depth <frames>", "frames kept of an allocation's stack (default: 256)", toNumber)
    .option("--include <glob>", "instrument only these files; repeatable", repeatable)
    .option("--exclude <glob>", "leave these files alone; repeatable", repeatable)
    .option("--out <dir>", "the folder for the recording (default: TICKFLAME_OUT, or .tickflame)")
    .action(findLeaksIn);
}
