// How much memory a leak pins, and how fast that grows.
import type { Census, HeapHistory } from "../heap/history.ts";
import { retainedBy } from "../heap/retained.ts";
import type { Leak } from "../report.ts";
import { type Finding, populationOf } from "./findings.ts";
import { sum, type Window } from "./rule.ts";

export type Weighed = Pick<Finding, "group" | "measure" | "node">;
type Weight = Pick<Leak, "retainedBytes" | "bytesPerIteration">;

/** An object that holds a class's leaked instances under so many names is a dictionary of them. */
const LEAST_KEYS = 3;

/** A group of a built-in class may have strangers from the start, which a property of the same name holds. */
function membershipOf(history: HeapHistory, findings: Weighed[]): (node: number) => boolean {
  const { graph, reach, groupOf } = history.latest as Census;
  const piling = new Set(findings.filter(({ measure }) => measure === "counts").map(({ group }) => group));
  const isPiling = history.groups.map((group) => piling.has(group));
  const shown = new Set(findings.map(({ node }) => node));
  const parents = new Set(findings.map(({ node }) => reach.parent[node]));
  const isDeclared = findings.some(({ group }) => group.heapClass.start);
  const keys = new Map<number, number>();
  for (const { node } of findings.filter(({ group }) => piling.has(group))) {
    keys.set(reach.parent[node], (keys.get(reach.parent[node]) ?? 0) + 1);
  }
  const isOfClass = history.groups.map(({ heapClass }) => heapClass === findings[0]?.group.heapClass);
  return (node) => {
    if (!isOfClass[groupOf[node]]) return false;
    const parent = reach.parent[node];
    if (isPiling[groupOf[node]]) return isDeclared || parents.has(parent) || history.birthOf(graph.nodeId[node]) > 0;
    return shown.has(node) || (keys.get(parent) ?? 0) >= LEAST_KEYS;
  };
}

/** `findings` are of one class. */
export function weigh(history: HeapHistory, window: Window, findings: Weighed[]): Weight {
  const { graph, reach, groupOf } = history.latest as Census;
  const swelling = findings.filter(({ measure }) => measure === "bytes");
  const swollen = new Set(swelling.map(({ node }) => node));
  const isMember = membershipOf(history, findings);
  // Bytes are dated by the leaked object that they are part of, or inside a collection by its entry.
  const datedBy = new Uint32Array(graph.nodeCount);
  let [retainedBytes, gainedBytes] = [0, 0];
  for (const node of retainedBy(graph, reach, isMember)) {
    const outer = datedBy[reach.parent[node]];
    const isEntry = groupOf[node] >= 0 && (outer === 0 || swollen.has(outer) || !isMember(outer));
    const dated = (datedBy[node] = isMember(node) || isEntry ? node : outer || node);
    const birth = history.birthOf(graph.nodeId[dated]);
    retainedBytes += graph.nodeBytes[node];
    // An object of the final interval may only be in use.
    if (!swollen.has(dated) && birth > window.first && birth < window.last) gainedBytes += graph.nodeBytes[node];
  }
  const piling = findings.filter(({ measure }) => measure === "counts").map(({ group }) => group);
  if (swelling.length === 0) gainedBytes *= populationOf(piling, window).lastingShare();
  const intervals = window.last - window.first;
  const series = [...new Set(swelling.map(({ group }) => group))].map((group) => populationOf([group], window).bytes);
  const swelledBytes = sum(series.map((bytes) => Math.max(0, bytes[intervals] - bytes[0])));
  return { retainedBytes, bytesPerIteration: Math.round(gainedBytes / (intervals - 1) + swelledBytes / intervals) };
}
