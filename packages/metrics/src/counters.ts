import { type Counters, METRICS, type Metrics, parentOf, type SendSite } from "./model.ts";

export function emptyCounters(): Counters {
  return Object.fromEntries(METRICS.map((metric) => [metric, 0])) as Counters;
}

export function countSites(sites: readonly SendSite[]): Counters {
  const counters = emptyCounters();
  for (const { metric } of sites) {
    counters[metric]++;
    counters[parentOf(metric)!]++;
  }
  counters.send = sites.length;
  return counters;
}

export function sumCounters(parts: readonly { counters: Counters }[]): Counters {
  const sum = emptyCounters();
  for (const { counters } of parts) for (const metric of METRICS) sum[metric] += counters[metric];
  return sum;
}

const GROUPS = (["send", "monomorphic", "polymorphic"] as const).map((group) => ({
  group,
  children: METRICS.filter((metric) => parentOf(metric) === group),
}));

function checkEqual(what: string, counted: number, expected: number): void {
  if (counted === expected) return;
  throw new Error(`The metrics don't add up: ${what} is ${counted}, not ${expected}. This is a bug in tickflame.`);
}

function checkLevel(where: string, counters: Counters, parts?: readonly { counters: Counters }[]): void {
  for (const { group, children } of GROUPS) {
    const sum = children.reduce((total, child) => total + counters[child], 0);
    checkEqual(`"${group}" in ${where}`, counters[group], sum);
  }
  if (!parts) return;
  const sum = sumCounters(parts);
  for (const metric of METRICS) checkEqual(`"${metric}" in ${where}`, counters[metric], sum[metric]);
}

/** Throws unless every sum holds, and each file has the sends that `expectedSends` counted by other means. */
export function checkCounters(metrics: Metrics, expectedSends: ReadonlyMap<string, number>): void {
  for (const { file, counters, functions } of metrics.files) {
    for (const fn of functions) checkLevel(`${file}|${fn.name}`, fn.counters);
    checkLevel(file, counters, functions);
    checkEqual(`"send" in ${file}`, counters.send, expectedSends.get(file) ?? 0);
  }
  for (const { name, counters } of metrics.packages) {
    const files = metrics.files.filter((file) => file.package === name);
    checkLevel(`package ${name}`, counters, files);
  }
  checkLevel("the program", metrics.counters, metrics.packages);
  const total = [...expectedSends.values()].reduce((sum, count) => sum + count, 0);
  checkEqual(`"send" in the program`, metrics.counters.send, total);
}
