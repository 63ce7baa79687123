// From one thread's history to the leaks that it shows.
import type { FunctionPatterns } from "@tickflame/profile";
import { type HeapClass, isProgramClass } from "../heap/classes.ts";
import type { Census, Group, HeapHistory } from "../heap/history.ts";
import { describeRetainers } from "../heap/retainers.ts";
import { type LeakSettings, patternsOf } from "../options.ts";
import type { Leak } from "../report.ts";
import { blame, type Blamed, type Choice } from "./blame.ts";
import { type Finding, findGrowth, groupsByClass, populationOf, withObjects } from "./findings.ts";
import type { ClassLocator } from "./locate.ts";
import type { Window } from "./rule.ts";
import { compareHalves, isConstant, trendOf } from "./t-test.ts";
import { weigh, type Weighed } from "./weigh.ts";

export interface Verdict {
  leaks: Omit<Leak, "pid" | "threadId">[];
  /** The program's classes that grew significantly and are no leak by the rule. */
  nearMisses: string[];
}

type Cause = Pick<Finding, "measure" | "reason"> & { node?: number; parts?: Weighed[]; heldBy?: HeapClass };

/** Locating a class parses its script, which is spared where there is no pattern. */
function matcherOf(patterns: FunctionPatterns, locator: ClassLocator): (heapClass: HeapClass) => boolean {
  return (heapClass) => {
    if (patterns.entries.length === 0) return false;
    const { name, file } = locator.locate(heapClass);
    return patterns.matches(file ?? "", name);
  };
}

/** The object to show for a class that is reported as a whole: one of the group that changed most. All that grew are weighed. */
function causeOfWhole(history: HeapHistory, groups: Group[], window: Window, cause: Cause): Cause {
  const found = groups.map((group) => {
    const series = populationOf([group], window)[cause.measure];
    return { ...cause, group, weight: series[series.length - 1] - series[0] };
  });
  const ranked = withObjects(history, window, found).sort((a, b) => b.weight - a.weight);
  return { ...cause, node: ranked[0]?.node, parts: ranked.filter(({ weight }, rank) => weight > 0 || rank === 0) };
}

/** A leak of its own comes before one that follows from another, and objects that pile up before bytes. */
function compareFindings(a: Blamed, b: Blamed): number {
  const held = Number(a.heldBy !== undefined) - Number(b.heldBy !== undefined);
  return held || b.measure.localeCompare(a.measure) || b.weight - a.weight;
}

export function compareLeaks(a: Verdict["leaks"][number], b: Verdict["leaks"][number]): number {
  const order = (leak: typeof a): number => (leak.file === null ? 2 : 0) + (leak.kind === "closure" ? 1 : 0);
  return b.retainedBytes - a.retainedBytes || order(a) - order(b);
}

export function judge(history: HeapHistory, locator: ClassLocator, window: Window, settings: LeakSettings): Verdict {
  const census = history.latest as Census;
  const classes = groupsByClass(history);
  const isStrict = matcherOf(patternsOf(settings, "strict"), locator);
  const choice: Choice = {
    isIgnored: matcherOf(patternsOf(settings, "ignore"), locator),
    isWanted: settings.class.length > 0 ? matcherOf(patternsOf(settings, "class"), locator) : () => true,
  };

  const causes = new Map<HeapClass, Cause>();
  const blamed =
    settings.rule === "survivors" ? blame(history, window, findGrowth(history, classes, window), choice) : [];
  for (const finding of blamed.sort(compareFindings).reverse()) causes.set(finding.group.heapClass, finding);
  const nearMisses: string[] = [];
  for (const [heapClass, groups] of classes) {
    const population = populationOf(groups, window);
    // V8 trims the first few instances of a class once it has seen how many properties they get.
    const measures = (["counts", "bytes"] as const).filter((measure) => measure === "counts" || !heapClass.start);
    const changed = measures.find((measure) => !isConstant(population[measure]));
    if (!changed || causes.has(heapClass) || choice.isIgnored(heapClass)) continue;
    const grown = measures.find((measure) => trendOf(population[measure]) > 0);
    const setCause = (cause: Cause): unknown => causes.set(heapClass, causeOfWhole(history, groups, window, cause));
    if (isStrict(heapClass)) {
      setCause({ measure: changed, reason: "it changed, and is watched strictly" });
    } else if (grown && choice.isWanted(heapClass)) {
      const isNearMiss = isProgramClass(heapClass) && growsAtEnd(population.counts);
      if (settings.rule === "t-test") setCause({ measure: grown, reason: "the t-test finds it growing" });
      else if (isNearMiss) nearMisses.push(locator.locate(heapClass).name);
    }
  }

  const nameOf = (node: number): string => {
    const { heapClass } = history.groups[census.groupOf[node]];
    if (heapClass.kind === "object") return heapClass.start ? locator.locate(heapClass).name : heapClass.name;
    const { name, file, line } = locator.locate(heapClass);
    return `${name === "(closure)" ? "function" : `function ${name}`}${file ? ` (${file}:${line})` : ""}`;
  };
  const leaks = [...causes].map(([heapClass, { measure, reason, node, parts, heldBy }]) => {
    const weighed = parts ?? blamed.filter(({ group }) => group.heapClass === heapClass);
    const population = populationOf(classes.get(heapClass) ?? [], window);
    return {
      ...locator.locate(heapClass),
      kind: heapClass.kind,
      counts: population.counts,
      bytes: population.bytes,
      ...weigh(history, window, weighed),
      measure,
      tTest: compareHalves(population[measure]),
      reason,
      retainers: node === undefined ? [] : describeRetainers(census, node, nameOf),
      heldBy: heldBy ? locator.locate(heldBy).name : null,
    };
  });
  return { leaks, nearMisses };
}

function growsAtEnd(counts: number[]): boolean {
  return counts[counts.length - 1] > Math.max(...counts.slice(0, -Math.ceil(counts.length / 4)));
}
