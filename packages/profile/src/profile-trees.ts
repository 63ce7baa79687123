// The call trees of a profile, as the commands and the library ask for them.
import { withAsyncCallers } from "./async-callers.ts";
import { parsePatterns } from "./function-pattern.ts";
import { bottomUp, type CallNode, topDown } from "./model/call-tree.ts";
import { TickflameError } from "./model/error.ts";
import { allocationPaths, focusPaths, type PathTable, timePaths } from "./model/path-table.ts";
import type { Profile } from "./model/profile.ts";

export interface CallTreeOptions {
  bottomUp?: boolean;
  /**
   * `file|name` patterns. Top-down, the tree starts at the outermost matching calls. Bottom-up, it has only the matching
   * functions' branches.
   */
  focus?: string | string[];
  /** Adds the code that has no probes, above and below the functions, in a run with the sampler. */
  sampled?: boolean;
  /** Puts what an async call runs after an `await` under the calls that started it, and counts async calls by path. */
  asyncCallers?: boolean;
}

export interface AllocationTreeOptions extends Omit<CallTreeOptions, "sampled" | "asyncCallers"> {
  /** By `site`, each `new` expression is a node of its own. Default: `function`. */
  by?: "function" | "site";
}

function treeOf(paths: PathTable, root: string | null, options: CallTreeOptions): CallNode {
  if (options.focus === undefined) return options.bottomUp ? bottomUp(paths) : topDown(paths);
  const patterns = parsePatterns(options.focus, { origin: "focus", root: root ?? undefined });
  const matches = ({ file, name }: CallNode["frame"]): boolean => file !== null && patterns.matches(file, name);
  return options.bottomUp ? bottomUp(paths, matches) : topDown(focusPaths(paths, matches));
}

export function requireTimes(profile: Profile, wanted: string, instead: string): void {
  if (profile.clock !== null) return;
  throw new TickflameError(
    profile.mode === "count"
      ? `Run ${profile.id} was recorded with --count, so it has no ${wanted}. Record it without --count, or ${instead}.`
      : `Run ${profile.id} got no samples from Node, so it has no ${wanted}. Record it on another clock, or ${instead}.`,
  );
}

/** The root of a tree of running time over all the profile's threads. Weights are microseconds. */
export function callTree(profile: Profile, options: CallTreeOptions = {}): CallNode {
  requireTimes(profile, "times or call paths", "see its counts with tickflame report");
  return treeOf(
    timePaths({
      functions: profile.functions,
      threads: (options.asyncCallers ? withAsyncCallers(profile) : profile).threads,
      sampled: options.sampled ? profile.sampled : null,
    }),
    profile.root,
    options,
  );
}

/** The root of a tree of all the classes in `profile.allocations`. Weights are counts of objects. */
export function allocationTree(profile: Profile, options: AllocationTreeOptions = {}): CallNode {
  return treeOf(allocationPaths(profile, options.by), profile.root, options);
}
