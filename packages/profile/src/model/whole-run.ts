// What the sampler adds to a profile: the code that has no probes, and where all of the time went.

/** The parts add up to `wallMs`, which is that of all threads, less their pauses. */
export interface Breakdown {
  wallMs: number;
  ownMs: number;
  dependenciesMs: number;
  /** Node's own code, and what is native. */
  builtinsMs: number;
  /** Resolving, reading and compiling modules. */
  loadingMs: number;
  gcMs: number;
  idleMs: number;
  tickflameMs: number;
  /** Time that has no samples. */
  unknownMs: number;
}

export type Part = Exclude<keyof Breakdown, "wallMs">;

export const PARTS: readonly Part[] = [
  "ownMs",
  "dependenciesMs",
  "builtinsMs",
  "loadingMs",
  "gcMs",
  "idleMs",
  "tickflameMs",
  "unknownMs",
];

/** The name of a file's code outside any function. */
export const TOP_NAME = "(top)";
/** Stands for the frames that V8 dropped from a deep stack. */
export const CUT_NAME = "(outer frames cut)";
export const GC_NAME = "(garbage collector)";
/** The `file` of what has no source. */
export const NATIVE_FILE = "(native)";
/** The `package` of Node's own code, and of what is native. */
export const NODE_PACKAGE = "(node)";

/** Code that ran without probes. It has no counts, and its times rest on samples. */
export interface SampledFunction {
  /** Its frame id: the number of `Profile.functions` plus its index in `Profile.sampled`. */
  id: number;
  /** From the project root, or as V8 names it: `node:fs`, `wasm://wasm/0a1b2c3d`. */
  file: string;
  /** V8's name for it. */
  name: string;
  /** From 1 and from 0. Null where there is no source. */
  line: number | null;
  column: number | null;
  package: string;
  /** A regular expression, WebAssembly and `eval`'s code go with whoever called them. */
  origin: "own" | "dependency" | "builtin";
  /** Without any of its callees. */
  selfMs: number;
  totalMs: number;
  /** The longest that it was in every sample. One call can't have run for longer at a stretch. */
  longestRunMs: number;
}

/** What matches it across runs. Lines change with the code, so namesakes in one file are one. So are a package's versions. */
export const sampledKey = ({ file, name }: SampledFunction): string =>
  `${file.replace(/^.*node_modules\//, "node_modules/")}\0${name}`;

/** A time that a thread's event loop didn't turn for 50 ms or more. */
export interface Stall {
  /** An index into `Profile.threads`. */
  thread: number;
  startUs: number;
  endUs: number;
  /** Less tickflame's own work and pauses. */
  durationMs: number;
  /** The loop hadn't turned yet. */
  atStartUp: boolean;
  /** The frame ids of the heaviest stack, innermost first. */
  stack: number[];
}

/** The loading and the top-level code of one file. */
export interface ModuleTime {
  file: string;
  package: string;
  selfMs: number;
  /** With the files that it was the first to import. */
  totalMs: number;
  /**
   * The part of `selfMs` that went on resolving, reading and compiling. Null if tickflame's loader didn't see the file
   * load: `selfMs` is then its top-level code alone, and `totalMs` has only what loaded while that ran.
   */
  loadingMs: number | null;
  /** The file that was the first to import it, if that is known. */
  importer: string | null;
}
