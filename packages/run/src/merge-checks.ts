// Whether the figures of several runs add up.
import {
  clocksDiffer,
  countOf,
  describeClock,
  filesDiffer,
  formatFunctionKey,
  isNarrowed,
  MODE_NAMES,
  type Profile,
  TickflameError,
} from "@tickflame/profile";
import type { RunScope } from "./manifest.ts";

export interface MergeSource {
  /** What the user calls it. */
  given: string;
  profile: Profile;
  /** Only a wrapper knows it. */
  scope?: RunScope;
}

/** A function that one run instrumented and another didn't. */
interface Gap {
  key: string;
  has: MergeSource;
  lacks: MergeSource;
  /** It was left out by choice, not merely in a file that wasn't loaded. */
  isCertain: boolean;
}

/** @param differ Whether two runs chose differently, or undefined if that isn't known. */
function findGaps(sources: MergeSource[], differ: (a: MergeSource, b: MergeSource) => boolean | undefined): Gap[] {
  const gaps = new Map<string, Gap>();
  const sides = sources.map((source) => {
    const functions = [...source.profile.functions, ...source.profile.idleFunctions];
    const keys = new Map(functions.map((fn) => [formatFunctionKey(fn), fn.file]));
    return { source, keys, files: new Set(keys.values()) };
  });
  for (const has of sides) {
    for (const lacks of sides) {
      const known = has !== lacks && differ(has.source, lacks.source);
      if (known === false) continue;
      for (const [key, file] of has.keys) {
        if (lacks.keys.has(key) || gaps.get(key)?.isCertain) continue;
        gaps.set(key, { key, has: has.source, lacks: lacks.source, isCertain: known ?? lacks.files.has(file) });
      }
    }
  }
  return [...gaps.values()];
}

function listsDiffer(has: MergeSource, lacks: MergeSource): boolean | undefined {
  if (!isNarrowed(lacks.profile)) return false;
  if (!isNarrowed(has.profile)) return true;
  return has.scope?.list && lacks.scope?.list ? has.scope.list !== lacks.scope.list : undefined;
}

const nameGap = ({ key, has, lacks }: Gap): string =>
  `${key} is instrumented in ${has.given} and not in ${lacks.given}`;

/** Throws for runs whose sums would certainly be false. */
export function requireAddable(sources: MergeSource[]): void {
  const [first] = sources;
  const other = sources.find(({ profile }) => profile.mode !== first.profile.mode);
  if (other) {
    const [one, another] = [first, other].map(({ given, profile }) => `${given} is ${MODE_NAMES[profile.mode]}`);
    throw new TickflameError(`${one} and ${another}, so their figures don't add up. Record them in the same way.`);
  }
  const gap = findGaps(sources, listsDiffer).find(({ isCertain }) => isCertain);
  if (!gap) return;
  throw new TickflameError(
    `The runs were narrowed with different lists, so their sums would be partial: ${nameGap(gap)}. ` +
      "Record them all with one list. --candidates can be given more than once.",
  );
}

const PARTIAL_TABLES = [
  ["breakdown", "samples, and so the breakdown, packages, modules and stalls,"],
  ["requests", "requests"],
] as const;

/** What readers of the merged run must know of its sums. */
export function doubtSums(sources: MergeSource[]): string[] {
  const warnings: string[] = [];
  function doubtCounts(gaps: Gap[], cause: string): void {
    if (gaps.length === 0) return;
    warnings.push(`the counts of ${countOf(gaps.length, "function")} may be partial, ${cause}: ${nameGap(gaps[0])}`);
  }
  doubtCounts(findGaps(sources, listsDiffer), "if the merged runs were narrowed with different lists");
  const leftOut = findGaps(sources, (a, b) => filesDiffer(a.profile, b.profile));
  doubtCounts(leftOut, "because the merged runs differ in --include or --exclude");
  const timed = sources.filter(({ profile }) => profile.mode !== "count");
  const pair = timed.flatMap((a) => timed.map((b) => [a, b])).find(([a, b]) => clocksDiffer(a.profile, b.profile));
  if (pair) {
    const clocks = pair.map(({ given, profile }) => `${given} is ${describeClock(profile)}`).join(" and ");
    warnings.push(`the times add up different clocks, so only the counts are exact: ${clocks}`);
  }
  for (const [key, what] of PARTIAL_TABLES) {
    const lacking = sources.filter(({ profile }) => profile[key] === null);
    if (lacking.length > 0 && lacking.length < sources.length)
      warnings.push(`${what} cover only some of the merged runs: ${lacking[0].given} has none`);
  }
  return warnings;
}
