import type { Command } from "commander";

/** Declares a command's arguments, flags and action. */
export type DefineCommand = (command: Command) => void;

/** In the order of the help. Each is loaded only when it is needed, because start-up time is added to every run. */
export const COMMANDS: Record<string, () => Promise<{ define: DefineCommand }>> = {
  // Recording
  run: () => import("./run.ts"),
  narrow: () => import("./narrow.ts"),
  instrument: () => import("./instrument.ts"),

  // Reading a recording
  summary: () => import("./summary.ts"),
  report: () => import("./report.ts"),
  tree: () => import("./tree.ts"),
  view: () => import("./view.ts"),
  export: () => import("./export.ts"),
  diff: () => import("./diff.ts"),
  merge: () => import("./merge.ts"),

  // Memory
  allocations: () => import("./allocations.ts"),
  leaks: () => import("./leaks.ts"),

  // Static analysis
  metrics: () => import("./metrics.ts"),
};
