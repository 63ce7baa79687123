import type { Command } from "commander";

/** Declares a command's arguments, flags and action. */
export type DefineCommand = (command: Command) => void;

/** In the order of the help. Each is loaded only when it is needed, because start-up time is added to every run. */
export const COMMANDS: Record<string, () => Promise<{ define: DefineCommand }>> = {
  // Recording
  run: () => import("./commands/run.ts"),
  narrow: () => import("./commands/narrow.ts"),
  instrument: () => import("./commands/instrument.ts"),

  // Reading a recording
  report: () => import("./commands/report.ts"),
  tree: () => import("./commands/tree.ts"),
  view: () => import("./commands/view.ts"),
  export: () => import("./commands/export.ts"),
  diff: () => import("./commands/diff.ts"),
  merge: () => import("./commands/merge.ts"),

  // Memory
  allocations: () => import("./commands/allocations.ts"),
  leaks: () => import("./commands/leaks.ts"),

  // Static analysis
  metrics: () => import("./commands/metrics.ts"),
};
