// The result of the analysis. `Metrics` is also what `tickflame metrics --json` prints, so it only ever gains members.

export const MONOMORPHIC = [
  "static",
  "super",
  "local",
  "constructor",
  "type parameter",
  "missing",
  "index signature",
  "instance",
  "builtin",
] as const;
export const POLYMORPHIC = ["index signature multi", "virtual", "builtin multi", "dynamic"] as const;

/** A leaf of the metric tree. Every send is in exactly one. */
export type SendMetric = (typeof MONOMORPHIC)[number] | (typeof POLYMORPHIC)[number];
export type Metric = "functions" | "reachable functions" | "send" | "monomorphic" | "polymorphic" | SendMetric;
export type Counters = Record<Metric, number>;

/** Every metric, parents first. */
export const METRICS: readonly Metric[] = [
  "functions",
  "reachable functions",
  "send",
  "monomorphic",
  ...MONOMORPHIC,
  "polymorphic",
  ...POLYMORPHIC,
];

export function isPolymorphic(metric: Metric): boolean {
  return (POLYMORPHIC as readonly Metric[]).includes(metric);
}

export function parentOf(metric: Metric): Metric | undefined {
  if (metric === "functions" || metric === "send") return undefined;
  if (metric === "reachable functions") return "functions";
  if (metric === "monomorphic" || metric === "polymorphic") return "send";
  return isPolymorphic(metric) ? "polymorphic" : "monomorphic";
}

/** The entry of `FileMetrics.functions` that holds the sends outside any function. It doesn't count as a function. */
export const TOP_LEVEL = "(top level)";

export interface MetricsOptions {
  /** Files or globs that the program starts from. Default: the entry points of package.json. */
  entry?: string | string[];
  /** A recording to set beside the analysis: an output folder, or one run's folder. */
  profile?: string;
  /** The folder that file names are relative to. Default: the recording's, or the nearest with a lock file or `.git`. */
  root?: string;
}

export interface Metrics {
  format: 1;
  counters: Counters;
  packages: { name: string; counters: Counters }[];
  files: FileMetrics[];
  /** The files that reachability starts from. */
  entries: string[];
  /** Imports that didn't resolve, and the sends that are `dynamic` only for that. */
  unresolved: ImportLoss;
  /** The same for packages that are installed but have no types. */
  untyped: ImportLoss;
  warnings: string[];
  /** Only with a recording. */
  profile?: ProfileComparison;
}

export interface ImportLoss {
  sends: number;
  /** Most sends first. */
  imports: { specifier: string; sends: number }[];
}

export interface FileMetrics {
  file: string;
  package: string;
  counters: Counters;
  functions: FunctionMetrics[];
}

export interface FunctionMetrics {
  /** As in a profile. */
  name: string;
  /** From 1. */
  line: number;
  /** From 0. */
  column: number;
  reachable: boolean;
  /** False for what no recording shows, such as an empty function or one with an ignore comment. */
  instrumentable: boolean;
  counters: Counters;
  /** In source order. The sends of a nested function are its own. */
  sites: SendSite[];
}

export interface SendSite {
  metric: SendMetric;
  /** Of `begin`, from 1. */
  line: number;
  /** Of `begin`, from 0. */
  column: number;
  /** Offsets in UTF-16 code units, not counting a byte order mark. `end` is one past the last. */
  begin: number;
  end: number;
  /** The send in short, without its arguments, such as `shape.area()`. */
  text: string;
}

export interface FunctionReference {
  file: string;
  name: string;
  line: number;
}

export interface HotSite extends SendSite {
  file: string;
  function: string;
  /** Of the function, not of the site. */
  calls: number;
  selfMs: number | null;
}

export interface ProfileComparison {
  id: string;
  /** The polymorphic sites of functions that ran, hottest first. */
  hotSites: HotSite[];
  /** Reachable functions that didn't run. */
  neverRan: FunctionReference[];
  /** Reachable functions that weren't instrumented, so that the recording can't say whether they ran. */
  notInstrumented: FunctionReference[];
  /** Functions that ran, though the analysis judged them unreachable. */
  misses: (FunctionReference & { calls: number })[];
}
