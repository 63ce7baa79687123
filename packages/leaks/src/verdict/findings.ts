// Applies the rule to every class of a thread. A finding is one group that grows, with an object to show for it.
import type { HeapClass } from "../heap/classes.ts";
import type { Collection } from "../heap/collections.ts";
import type { Census, Group, HeapHistory } from "../heap/history.ts";
import { indexesOf, keepsRising, Population, sum, type Window } from "./rule.ts";
import { isConstant, trendOf } from "./t-test.ts";

export interface Finding {
  group: Group;
  measure: "counts" | "bytes";
  /** The group's leaked object with the shortest path, or the collection that grows. */
  node: number;
  /** Where the first of the group's new objects comes among all that were reached. A holder comes before the held. */
  rank: number;
  /** Compares findings of one class and measure. */
  weight: number;
  reason: string;
}

export function populationOf(groups: Group[], window: Window): Population {
  return new Population(
    groups.map(({ tallies }) => tallies),
    window,
  );
}

export function groupsByClass(history: HeapHistory): Map<HeapClass, Group[]> {
  const classes = new Map<HeapClass, Group[]>();
  for (const group of history.groups) {
    if (!classes.get(group.heapClass)?.push(group)) classes.set(group.heapClass, [group]);
  }
  return classes;
}

/** The groups to blame for a class whose instances pile up, or none if they don't. */
function leakingGroups(groups: Group[], window: Window): Group[] {
  const whole = populationOf(groups, window);
  if (isConstant(whole.counts) || whole.shrinks()) return [];
  const leaking = groups.filter((group) => populationOf([group], window).leaks());
  if (leaking.length > 0 || !whole.leaks()) return leaking;
  // Each leaked object is held under a name of its own.
  return groups.filter((group) => sum(populationOf([group], window).survivors()) > 0);
}

/** The numbers of entries over the latest snapshots in which they are known. */
function entriesOf({ lengths, references }: Collection, window: Window): number[] {
  const series = lengths[window.last] === undefined ? references : lengths;
  const known = indexesOf(window).map((index) => series[index]);
  return known.slice(known.findLastIndex((value) => value === undefined) + 1);
}

function findCollections(history: HeapHistory, census: Census, window: Window): Finding[] {
  const findings: Finding[] = [];
  for (const collection of history.collections.values()) {
    const bytes = indexesOf(window).flatMap((index) => collection.storeBytes[index] ?? []);
    const weight = bytes[bytes.length - 1] - (collection.storeBytes[window.first] ?? 0);
    if (weight <= 0 || !keepsRising(entriesOf(collection, window), window.last - window.first)) continue;
    const group = history.groups[census.groupOf[collection.node]];
    const reason = "one of them keeps gaining entries";
    findings.push({ group, measure: "bytes", node: collection.node, rank: Infinity, weight, reason });
  }
  return findings;
}

/** Gives each finding its object, in one pass over the heap. Those whose group has none left are dropped. */
export function withObjects(history: HeapHistory, window: Window, found: Omit<Finding, "node" | "rank">[]): Finding[] {
  const { graph, reach, groupOf } = history.latest as Census;
  const byGroup = new Map(found.map((finding) => [finding.group, { ...finding, node: -1, rank: Infinity, merit: -1 }]));
  const byIndex = history.groups.map((group) => byGroup.get(group));
  reach.order.forEach((node, rank) => {
    const finding = byIndex[groupOf[node]];
    if (!finding) return;
    const birth = history.birthOf(graph.nodeId[node]);
    const isNew = birth > window.first;
    if (isNew) finding.rank = Math.min(finding.rank, rank);
    // An object of the final interval may be in use still, and be held by something innocent.
    const age = isNew && birth < window.last ? 2 : Number(isNew);
    const merit = finding.measure === "counts" ? age : age + sizeWithStores(history.latest as Census, node);
    if (merit > finding.merit) Object.assign(finding, { node, merit });
  });
  return [...byGroup.values()].filter(({ node }) => node >= 0);
}

function sizeWithStores({ graph, reach, groupOf }: Census, node: number): number {
  const targets = graph.edgeTarget.subarray(graph.firstEdge[node], graph.firstEdge[node + 1]);
  const isStore = (target: number): boolean => groupOf[target] < 0 && reach.parent[target] === node;
  return targets.reduce(
    (bytes, target) => bytes + (isStore(target) ? graph.nodeBytes[target] : 0),
    graph.nodeBytes[node],
  );
}

export function findGrowth(history: HeapHistory, classes: Map<HeapClass, Group[]>, window: Window): Finding[] {
  const found: Omit<Finding, "node" | "rank">[] = [];
  for (const groups of classes.values()) {
    const leaking = leakingGroups(groups, window);
    if (leaking.length > 0) {
      const survivors = populationOf(leaking, window).survivors();
      const reason = `objects from ${survivors.filter(Boolean).length} of ${survivors.length} intervals are still alive`;
      for (const group of leaking) {
        found.push({ group, measure: "counts", weight: sum(populationOf([group], window).survivors()), reason });
      }
    }
    for (const group of groups) {
      const population = populationOf([group], window);
      if (!population.swells() || leaking.includes(group) || trendOf(population.counts) < 0) continue;
      const weight = population.bytes[population.bytes.length - 1] - population.bytes[0];
      found.push({ group, measure: "bytes", weight, reason: "their size keeps growing" });
    }
  }
  const collections = findCollections(history, history.latest as Census, window);
  const isKnown = ({ node }: Finding): boolean => collections.some((collection) => collection.node === node);
  return [...withObjects(history, window, found).filter((f) => f.measure === "counts" || !isKnown(f)), ...collections];
}
