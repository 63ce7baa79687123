import { createHash } from "node:crypto";
import path from "node:path";
import {
  CLOCKS,
  compilePatterns,
  type FunctionName,
  type FunctionPatterns,
  type NamesTable,
  type PatternEntry,
  type RecordingSettings,
  splitPatterns,
  TickflameError,
} from "@tickflame/profile";
import { findRoot } from "@tickflame/run";
import { readCandidateList } from "./candidate-list.ts";
import { checkOptions } from "./check-options.ts";
import { createFileFilter } from "./file-filter.ts";
import { idleIncludes } from "./idle-includes.ts";
import { listDependencies, throughLinks } from "./listed-dependencies.ts";
import type { Selection, SelectionOptions } from "./options.ts";

export interface SelectionHost {
  /** What a candidate list that doesn't exist means. Default: `error`. */
  missingList?: "error" | "survey";
  /** Told of a missing list, and of a list that selects nothing. */
  onNote?(text: string): void;
  /** What relative lists and the root are resolved from. Default: the working directory. */
  cwd?: string;
  /** Options that the host reads itself. Any other unknown option is an error. */
  ownOptions?: string[];
  /** Absolute paths that the user named outright, which count even inside `node_modules`. */
  sources?: string[];
  /** The entries of the lists and of `only`, if they were read before. A list from a pipe can be read only once. */
  entries?: PatternEntry[];
}

export interface ResolvedSelection extends Selection {
  /** The entries of the lists and of `only`. Undefined if neither narrows the selection. */
  patterns?: FunctionPatterns;
  /** Given every function that was instrumented, a line for each include or entry that matched none, and one if none did. */
  warnings(instrumented: Iterable<FunctionName>): string[];
}

const MOST_WARNINGS = 20;

/** The functions of some names tables, as `warnings` takes them. */
export function* functionsIn(tables: Iterable<NamesTable>): Iterable<FunctionName> {
  for (const { files, functions, listedAs } of tables) {
    for (const [id, entry] of functions.entries()) {
      const [file, name] = listedAs?.[id] ?? [files[entry[0]], entry[1]];
      yield { file, name };
    }
  }
}

function toArray(value: string | string[] | undefined): string[] {
  return value == null ? [] : [value].flat();
}

/** Undefined if nothing narrows the selection, which is not the same as an empty list. */
function readEntries(options: SelectionOptions, host: SelectionHost, cwd: string): PatternEntry[] | undefined {
  const only = toArray(options.only);
  const lists = only.length > 0 ? [splitPatterns(only, "--only")] : [];
  const missing: string[] = [];
  for (const given of toArray(options.candidates)) {
    const file = path.resolve(cwd, given);
    const label = file.startsWith(cwd + path.sep) ? path.relative(cwd, file) : given;
    const entries = readCandidateList(file, label);
    if (entries) lists.push(entries);
    else missing.push(label);
  }
  for (const label of missing) {
    const problem = `The candidate list ${label} doesn't exist`;
    if (host.missingList !== "survey") {
      throw new TickflameError(`${problem}. A survey writes one: run once without --candidates.`);
    }
    host.onNote?.(`${problem}, so ${lists.length > 0 ? "it is left out" : "this is a survey of every function"}.`);
  }
  return lists.length > 0 ? lists.flat() : undefined;
}

function settingsOf(options: SelectionOptions, narrowed: boolean): RecordingSettings {
  const { count, clock, requests, rule, thresholdUs, budgetPercent, maxDepth } = options;
  const classes = toArray(options.allocations).flatMap((names) => names.split(",").map((name) => name.trim()));
  const allocations = classes.length > 0 ? [...new Set(classes)].filter((name) => name !== "") : undefined;
  if (count && allocations) {
    throw new TickflameError("--allocations needs call stacks, which --count doesn't keep. Leave one of them out.");
  }
  if (count && requests) {
    throw new TickflameError("--requests needs times, which --count doesn't keep. Leave one of them out.");
  }
  if (clock && CLOCKS[clock].times === "async" && allocations) {
    throw new TickflameError(
      `--allocations needs call stacks, which --clock ${clock} doesn't keep. Leave one of them out.`,
    );
  }
  const given = Object.entries({ clock, rule, thresholdUs, budgetPercent, allocations, maxDepth });
  return {
    mode: count ? "count" : narrowed ? "narrowed" : "survey",
    ...(count && narrowed && { narrowed }),
    ...(!count && clock && CLOCKS[clock].times === "async" && { asyncFrames: true }),
    ...(requests && { requests }),
    ...Object.fromEntries(given.filter(([, value]) => value != null)),
  };
}

function warningsOf(patterns: FunctionPatterns | undefined, instrumented: FunctionName[]): string[] {
  const unmatched = patterns?.unmatched(instrumented) ?? [];
  const lines = unmatched
    .slice(0, MOST_WARNINGS)
    .map(({ origin, text }) => `warning: ${origin}: "${text}" matches no function.`);
  if (unmatched.length > lines.length) {
    lines.push(`warning: ${unmatched.length - lines.length} more entries match no function.`);
  }
  // An empty list was announced when it was read.
  if (instrumented.length === 0 && patterns?.entries.length !== 0) {
    const advice = patterns
      ? "Check the entries against the names in a survey's report, and that both passes have the same root."
      : "Check the paths, --include and --exclude; globs start at the project root.";
    lines.push(`WARNING: the selection matches no function at all, so nothing is instrumented or recorded. ${advice}`);
  }
  return lines;
}

/** Checks the options and reads the lists that they name. Throws a `TickflameError` for a bad one. */
export function resolveSelection(options: SelectionOptions = {}, host: SelectionHost = {}): ResolvedSelection {
  checkOptions(options, host.ownOptions ?? []);
  const cwd = path.resolve(host.cwd ?? ".");
  const root = findRoot(options.root, cwd);
  const entries = (host.entries ?? readEntries(options, host, cwd))?.map((entry) => throughLinks(entry, root, cwd));
  const patterns = entries && compilePatterns(entries, root);
  const settings = settingsOf(options, patterns !== undefined);
  const narrowing = settings.allocations ? undefined : patterns;
  if (narrowing?.entries.length === 0) {
    host.onNote?.(
      "WARNING: the candidate list is empty, so it matches no function and nothing is instrumented or recorded. " +
        "Survey again with more work or a lower --threshold-us, or name functions with --only.",
    );
  }

  const files = {
    root,
    include: toArray(options.include),
    exclude: toArray(options.exclude),
    named: host.sources ?? [],
  };
  const hasLists = toArray(options.candidates).length > 0;
  const identity = JSON.stringify([files, settings, narrowing && hasLists, narrowing?.entries.map(({ text }) => text)]);
  const judge = createFileFilter({ ...files, cwd });
  const listed = narrowing && listDependencies(narrowing.entries, root);
  const selection: ResolvedSelection = {
    root,
    settings,
    patterns,
    hasLists,
    cacheKey: createHash("sha256").update(identity).digest("hex"),
    includesFile(absolutePath) {
      const verdict = judge(absolutePath);
      return verdict === "dependency" ? (listed?.admits(absolutePath) ?? false) : verdict === "included";
    },
    forFile: (absolutePath) => (inDependencies && judge(absolutePath) === "dependency" ? inDependencies : selection),
    mayHaveFunctions: (file) => narrowing?.matchesFile(file) ?? true,
    includesFunction: (file, name) => narrowing?.matches(file, name) ?? true,
    warnings(instrumented) {
      const functions = [...instrumented];
      return [...idleIncludes({ ...options, root }, functions, cwd), ...warningsOf(patterns, functions)];
    },
  };
  const inDependencies: Selection | undefined = listed && {
    ...selection,
    settings: { ...settings, guarded: true },
    mayHaveFunctions: listed.patterns.matchesFile,
    includesFunction: listed.patterns.matches,
  };
  return selection;
}
