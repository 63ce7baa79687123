import { type Candidate, longestMs, resolveRule, testsLeftOut, topUpPercent } from "../candidate-rule.ts";
import { formatFunctionKey } from "../model/function-key.ts";
import type { Profile } from "../model/profile.ts";
import type { DependencyCandidate } from "../sampled-candidates.ts";

export function formatCandidateList(candidates: Candidate[], dependencies: DependencyCandidate[] = []): string {
  const functions = [...candidates.map(({ fn }) => fn.listedAs ?? fn), ...dependencies.map(({ listed }) => listed)];
  return functions.map((fn) => `${formatFunctionKey(fn)}\n`).join("");
}

export function formatCandidateDebug(
  profile: Profile,
  candidates: Candidate[],
  dependencies: DependencyCandidate[] = [],
): string {
  const { rule, thresholdUs, budgetPercent } = resolveRule(profile);
  const extraPercent = candidates.some(({ reason }) => reason === "total time") ? topUpPercent(profile) : 0;
  const extra = extraPercent > 0 ? `, and ${extraPercent}% more for total time` : "";
  const budget = rule === "budget" ? `, within an overhead budget of ${budgetPercent}%${extra}` : "";
  const tests = testsLeftOut(profile).size > 0 ? " Tests' own callbacks are left out." : "";
  const ms = (value: number | null): string => `${(value ?? 0).toFixed(3)}ms`;
  const lines = candidates.map(({ fn, reason, uncertain, meanUs }) => {
    const figures = `count=${fn.calls}\ttotal=${ms(fn.totalMs)}\tmean=${ms(meanUs / 1000)}\tself=${ms(fn.selfMs)}`;
    const longest = longestMs(fn) === null ? "" : `\tmax=${ms(longestMs(fn))}`;
    return `${formatFunctionKey(fn.listedAs ?? fn)}\t${figures}${longest}\treason=${reason}${uncertain ? ", uncertain" : ""}\n`;
  });
  for (const { fn, listed, reason } of dependencies) {
    const figures = `total=${ms(fn.totalMs)}\tself=${ms(fn.selfMs)}\tmax=${ms(fn.longestRunMs)}`;
    lines.push(`${formatFunctionKey(listed)}\tcount=unknown\t${figures}\treason=${reason}\n`);
  }
  return `# Rule: a mean of ${thresholdUs} us or more per outermost call, less the probes inside it${budget}.${tests}\n${lines.join("")}`;
}

const DEBUG_LINE = /^(.*)\tcount=(?:\d+|unknown)(?:\t\w+=-?[\d.]+ms){3,4}\treason=[a-z ]+(?:, uncertain)?$/s;

/** The list that was written with a debug file, or undefined if the text is no debug file. It is empty after an empty run. */
export function listOfCandidateDebug(text: string): { list: string; isIntact: boolean } | undefined {
  if (text === "") return { list: "", isIntact: true };
  if (!text.startsWith("# Rule: a mean of ")) return undefined;
  const lines = text.split("\n").slice(1);
  const keys = lines.flatMap((line) => DEBUG_LINE.exec(line)?.[1] ?? []);
  return { list: keys.map((key) => `${key}\n`).join(""), isIntact: keys.length === lines.length - 1 && !lines.at(-1) };
}
