import { callTree, formatMs, withNodeFramesFolded } from "@tickflame/profile";
import type { Command } from "commander";
import { runArgument } from "../answers/flags.ts";
import { describeRun, openRun, patternsOf } from "../answers/open-run.ts";
import { addTreeFlags, formatTree, type MinUnits, rowsFor, type TreeFlags, treeJson } from "../answers/tree-view.ts";
import { print, printJson } from "../text/print.ts";
import { prose, terminalOf } from "../text/terminal.ts";

const MIN_UNITS: MinUnits = {
  weights: { "": "percent", us: 1, µs: 1, ms: 1e3, s: 1e6 },
  examples: "2%, 500us, 5ms or 1s",
};

function tree(run: string | undefined, flags: TreeFlags & { nodeFrames?: boolean; asyncCallers: boolean }): void {
  const profile = openRun(run, flags);
  const focus = flags.focus && patternsOf(flags.focus, "--focus", [profile]);
  const isOnNode = profile.sampled?.some(
    ({ origin, file, name }) => origin === "builtin" && focus?.matches(file, name),
  );
  const isWhole = flags.nodeFrames || flags.json || flags.bottomUp || isOnNode;
  const root = callTree(isWhole ? profile : withNodeFramesFolded(profile), { ...flags, sampled: true });
  const rows = rowsFor(root, flags);
  if (flags.json) {
    const nodes = treeJson(rows, (node) => ({
      inclusiveMs: node.inclusive / 1000,
      exclusiveMs: node.exclusive / 1000,
      calls: node.calls,
    }));
    const direction = flags.bottomUp ? "bottom-up" : "top-down";
    return printJson({ format: 1, direction, complete: profile.complete, totalMs: root.inclusive / 1000, nodes });
  }
  const terminal = terminalOf(process.stdout);
  const body =
    root.children.length === 0
      ? prose(`No time was recorded${flags.focus ? " in the functions in focus" : ""}.`, terminal)
      : formatTree(rows, flags, (us) => formatMs(us / 1000), terminal);
  const heading = describeRun(profile).map((line) => prose(line, terminal));
  print(`${heading.join("\n")}\n\n${body}`);
}

export function define(command: Command): void {
  command.description("Print a run's call tree, top-down or bottom-up").addArgument(runArgument());
  addTreeFlags(command, MIN_UNITS)
    .option("--node-frames", "show the calls within Node's own code too")
    .option("--no-async-callers", "leave what runs after an await under whoever resumed it, as on the stack")
    .action(tree);
}
