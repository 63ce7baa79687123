import { type Candidate, resolveRule } from "../candidate-rule.ts";
import { formatFunctionKey } from "../model/function-key.ts";
import type { Profile } from "../model/profile.ts";

export function formatCandidateList(candidates: Candidate[]): string {
  return candidates.map(({ fn }) => `${formatFunctionKey(fn)}\n`).join("");
}

export function formatCandidateDebug(profile: Profile, candidates: Candidate[]): string {
  const { rule, thresholdUs, budgetPercent } = resolveRule(profile);
  const budget = rule === "budget" ? `, within an overhead budget of ${budgetPercent}%` : "";
  const ms = (value: number | null): string => `${(value ?? 0).toFixed(3)}ms`;
  const lines = candidates.map(({ fn, reason, uncertain, meanUs }) => {
    const figures = `count=${fn.calls}\ttotal=${ms(fn.totalMs)}\tmean=${ms(meanUs / 1000)}\tself=${ms(fn.selfMs)}`;
    return `${formatFunctionKey(fn)}\t${figures}\tmax=${ms(fn.maxMs)}\treason=${reason}${uncertain ? ", uncertain" : ""}\n`;
  });
  return `# Rule: a mean of ${thresholdUs} us or more per outermost call, less the probes inside it${budget}.\n${lines.join("")}`;
}
