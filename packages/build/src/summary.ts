import path from "node:path";
import type { FunctionName } from "@tickflame/profile";
import type { SkippedFunction } from "@tickflame/transform";
import type { ResolvedSelection } from "@tickflame/transform/selection";
import type { Item } from "./items.ts";
import { isCode } from "./layout.ts";
import type { Entry } from "./manifest.ts";
import type { SourceTree } from "./source-tree.ts";

export interface BuildSummary {
  /** The JavaScript and TypeScript files. */
  files: number;
  /** Of those, the ones that an earlier build had already got right. */
  cached: number;
  /** The other files. */
  copied: number;
  functions: number;
  skipped: SkippedFunction[];
  warnings: string[];
  /** Each names a file that could not be read, instrumented or compiled. */
  errors: string[];
}

interface Built {
  tree: SourceTree;
  selection: ResolvedSelection;
  items: Map<string, Item>;
  entries: Map<string, Entry>;
  transformed: Set<string>;
  /** Those so far. */
  warnings: string[];
}

const MOST_NAMED = 3;

export function someOf(files: Set<string>): string {
  const named = [...files].slice(0, MOST_NAMED).map((file) => path.relative(".", file));
  return named.join(", ") + (files.size > MOST_NAMED ? ` and ${files.size - MOST_NAMED} more` : "");
}

export function summarize({ tree, selection, items, entries, transformed, warnings }: Built): BuildSummary {
  const summary: BuildSummary = { files: 0, cached: 0, copied: 0, functions: 0, skipped: [], warnings, errors: [] };
  const instrumented: FunctionName[] = [];
  const [left, twice, lowered] = [new Set<string>(), new Set<string>(), new Set<string>()];
  summary.errors.push(...tree.problems);
  for (const item of items.values()) {
    const result = entries.get(item.output)?.result;
    if (item.kind !== "code" || !result || (!isCode(item.source) && result.functionCount === 0 && !result.problem)) {
      if (item.source && tree.outputs.get(item.source) === item.output) summary.copied++;
      continue;
    }
    summary.files++;
    if (!transformed.has(item.output)) summary.cached++;
    summary.functions += result.functionCount;
    for (const skipped of result.skipped ?? []) summary.skipped.push(skipped);
    for (const name of result.functions ?? []) instrumented.push(name);
    for (const file of result.leaves ?? []) left.add(file);
    if (result.wasInstrumented) twice.add(item.source);
    if (result.assumesEs5) lowered.add(item.source);
    if (result.problem) summary.errors.push(result.problem);
    if (result.needsModule && item.format === "commonjs") {
      const advice = 'Rename it to .mts, or set "type": "module" in its package.json.';
      summary.errors.push(`${path.relative(".", item.source)}: CommonJS cannot await at the top level. ${advice}`);
    }
  }

  // A fault in a tsconfig is met by each of its files.
  summary.errors = [...new Set(summary.errors)];
  if (twice.size > 0) warnings.push(`warning: already instrumented, so the selection doesn't apply: ${someOf(twice)}.`);
  if (lowered.size > 0) {
    warnings.push(
      `warning: compiled to ES5, as your TypeScript does when its tsconfig names no target: ${someOf(lowered)}. ` +
        "That breaks a loop over a Set, and a class that extends Map. If tsx or a bundler runs your code, set a target.",
    );
  }
  if (left.size > 0) {
    const advice = "Add them to the sources if the output is to be moved.";
    warnings.push(`warning: the output imports files from where they stand: ${someOf(left)}. ${advice}`);
  }
  // Without patterns no names are kept, and all that could be said is that nothing matched.
  const hasNothingToSay = !selection.patterns && summary.functions + twice.size + summary.errors.length > 0;
  if (!hasNothingToSay) warnings.push(...selection.warnings(instrumented));
  return summary;
}
