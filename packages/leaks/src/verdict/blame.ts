// One leak makes several classes grow: the array that holds the objects, the objects, and the strings in them.
// This tells which finding is the leak, and which only follow from it.
import { type HeapClass, isProgramClass } from "../heap/classes.ts";
import type { Census, HeapHistory } from "../heap/history.ts";
import { pathTo } from "../heap/retainers.ts";
import { contentsLister } from "../heap/stores.ts";
import type { Finding } from "./findings.ts";
import type { Window } from "./rule.ts";

export interface Choice {
  isIgnored(heapClass: HeapClass): boolean;
  isWanted(heapClass: HeapClass): boolean;
}

export interface Blamed extends Finding {
  heldBy: HeapClass | undefined;
}

function isString({ name, start }: HeapClass): boolean {
  return name === "String" && !start;
}

function isDeclared({ kind, start }: HeapClass): boolean {
  return kind === "object" && start !== undefined;
}

/** The findings worth reporting. */
export function blame(history: HeapHistory, window: Window, findings: Finding[], choice: Choice): Blamed[] {
  const census = history.latest as Census;
  const { graph, groupOf } = census;
  const contentsOf = contentsLister(graph);
  const piling = new Map(findings.filter(({ measure }) => measure === "counts").map((found) => [found.group, found]));
  const classOf = (node: number): HeapClass | undefined => history.groups[groupOf[node]]?.heapClass;
  const leakOf = (node: number): Finding | undefined =>
    history.birthOf(graph.nodeId[node]) > window.first ? piling.get(history.groups[groupOf[node]]) : undefined;
  const isShown = (heapClass: HeapClass): boolean => choice.isWanted(heapClass) && !choice.isIgnored(heapClass);
  const speaksFor = (heapClass: HeapClass): boolean => choice.isWanted(heapClass) || choice.isIgnored(heapClass);

  function holdsLeak(node: number): boolean {
    for (const content of contentsOf(node)) {
      const heapClass = leakOf(content)?.group.heapClass;
      if (heapClass && !isString(heapClass) && speaksFor(heapClass)) return true;
    }
    return false;
  }

  const swelling = findings.filter(({ measure }) => measure === "bytes");
  const containers = new Map(swelling.map(({ node, group }) => [node, group.heapClass]));
  return findings.flatMap((finding): Blamed[] => {
    const { heapClass } = finding.group;
    const above = pathTo(census, finding.node).slice(0, -1);
    const holders = above
      .flatMap((node) => leakOf(node) ?? [])
      .filter(({ group, rank }) => group.heapClass !== heapClass && rank < finding.rank)
      .map(({ group }) => group.heapClass);
    if (choice.isIgnored(heapClass) || (finding.measure === "bytes" && holdsLeak(finding.node))) return [];
    const heldBy = holders.find(isShown);
    if (isDeclared(heapClass) && isProgramClass(heapClass)) return isShown(heapClass) ? [{ ...finding, heldBy }] : [];

    // Plain objects, collections and closures belong to the nearest of the program's classes that holds them.
    const owner = above.map(classOf).findLast((outer) => outer && isDeclared(outer) && isProgramClass(outer));
    if (holders.some(choice.isIgnored) || (owner && choice.isIgnored(owner))) return [];
    const isPart = !isProgramClass(heapClass) && holders.some((holder) => isDeclared(holder) && isShown(holder));
    const stringHolders = [...holders, ...above.flatMap((node) => containers.get(node) ?? [])];
    if (isPart || (isString(heapClass) && stringHolders.some(speaksFor))) return [];
    return choice.isWanted(heapClass) || (owner && choice.isWanted(owner)) ? [{ ...finding, heldBy }] : [];
  });
}
