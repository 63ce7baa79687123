// Each test's result, from a runner's TAP, and the differences between two runs.

export type Verdict = "pass" | "fail" | "skip";
export type Results = Map<string, Verdict>;

export interface Difference {
  test: string;
  plain: Verdict | "absent";
  recorded: Verdict | "absent";
}

/** A test is named with the subtests around it. Those that share a name are numbered in their order. */
export function readTap(text: string): Results {
  const results: Results = new Map();
  const repeats = new Map<string, number>();
  const groups: string[] = [];
  for (const line of text.split(/\r?\n/)) {
    const group = /^((?: {4})*)# Subtest: (.*)/.exec(line);
    if (group) groups.splice(group[1].length / 4, Infinity, group[2]);
    const point = /^((?: {4})*)(ok|not ok) \d+ ?(?:- )?(.*?)(?: # (SKIP|TODO|time=).*)?$/.exec(line);
    if (!point) continue;
    const [, indent, status, title, directive = ""] = point;
    const name = [...groups.slice(0, indent.length / 4), title].join(" > ");
    const count = (repeats.get(name) ?? 0) + 1;
    repeats.set(name, count);
    const verdict = /SKIP|TODO/.test(directive) ? "skip" : status === "ok" ? "pass" : "fail";
    results.set(count > 1 ? `${name} (${count})` : name, verdict);
  }
  return results;
}

export function compare(plain: Results, recorded: Results): Difference[] {
  return [...new Set([...plain.keys(), ...recorded.keys()])]
    .map((test): Difference => ({ test, plain: plain.get(test) ?? "absent", recorded: recorded.get(test) ?? "absent" }))
    .filter((difference) => difference.plain !== difference.recorded);
}
