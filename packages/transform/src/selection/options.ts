import type { ClockChoice, RecordingSettings, RuleSettings } from "@tickflame/profile";

/** What to instrument and how to record it. The same in every host. */
export interface SelectionOptions extends RuleSettings {
  /** Globs, from the root. `node_modules` is left alone unless one names it, or an entry of a list does. */
  include?: string | string[];
  exclude?: string | string[];
  /** Candidate list files. Only the functions that they name are instrumented. */
  candidates?: string | string[];
  /** `file|name` patterns, as in a candidate list. One string may hold several, separated by commas. */
  only?: string | string[];
  /** Count calls, and time nothing. */
  count?: boolean;
  clock?: ClockChoice;
  /** Follow HTTP requests on Node, and see a plain function wait for the promise that it returns. */
  requests?: boolean;
  /** Names of the classes whose allocations are traced, or `*`. One string may hold several, separated by commas. */
  allocations?: string | string[];
  /** The frames kept of an allocation's stack. Default: 256. */
  maxDepth?: number;
  /** The folder that function names are relative to. Default: the nearest with a lock file or `.git`. */
  root?: string;
}

/** `SelectionOptions`, checked and resolved. */
export interface Selection {
  /** Absolute. */
  root: string;
  settings: RecordingSettings;
  /** Changes whenever anything here would give another output, the contents of candidate lists included. */
  cacheKey: string;
  /** Whether a candidate list narrows it, and not only `only`. */
  hasLists: boolean;
  /** Whether the include and exclude globs, or a list that names a dependency, admit a file on disk. Never tickflame's own. */
  includesFile(absolutePath: string): boolean;
  /** The selection as it applies to a file on disk. It differs in a dependency that only a list admits. */
  forFile(absolutePath: string): Selection;
  /** False if no function of this original source (from the root, with `/`) can be selected. */
  mayHaveFunctions(file: string): boolean;
  /** True for every function in a survey, and when tracing allocations, which needs whole stacks. */
  includesFunction(file: string, name: string): boolean;
}

/** How instrumented code reaches the runtime's `register1`. */
export type RuntimeLink =
  /** An `import` or a `require`, whichever suits the file. */
  | { kind: "module"; importSpecifier: string; requireSpecifier: string }
  /** The global `__tickflame__`, which a host defines before the program starts. */
  | { kind: "global" }
  /** The same global, for code that runs in a `vm` context, which has globals of its own. */
  | { kind: "sandbox" };
