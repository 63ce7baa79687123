import { messageOf } from "@tickflame/profile";
import { nameFunctions } from "@tickflame/transform";
import type { ts } from "./compiler.ts";
import type { FunctionMetrics } from "./model.ts";

type Label = Pick<FunctionMetrics, "name" | "line" | "column" | "instrumentable">;

/**
 * Gives the compiler's function nodes, in source order, the names that they have in a profile. The two parsers differ
 * on whether a function starts at its modifiers, but agree on where it ends.
 */
export function namesOf(file: ts.SourceFile, nodes: ts.Node[], warn: (text: string) => void): Map<ts.Node, Label> {
  const names = new Map<ts.Node, Label>();
  try {
    // Curried arrows all end at one place.
    const byEnd = new Map<number, ts.Node[]>();
    for (const node of nodes) byEnd.set(node.end, [...(byEnd.get(node.end) ?? []), node]);
    for (const { name, line, column, end, skip } of nodes.length > 0 ? nameFunctions(file.text, file.fileName) : []) {
      const node = byEnd.get(end)?.shift();
      if (node) names.set(node, { name, line, column, instrumentable: skip === undefined });
    }
  } catch (error) {
    warn(`${messageOf(error).split("\n")[0]} Its sends are counted, but its functions have no names.`);
  }
  let unnamed = 0;
  for (const node of nodes) {
    if (names.has(node)) continue;
    const { line, character: column } = file.getLineAndCharacterOfPosition(node.getStart(file));
    names.set(node, {
      name: ++unnamed === 1 ? "(unnamed)" : `(unnamed)~${unnamed}`,
      line: line + 1,
      column,
      instrumentable: false,
    });
  }
  return names;
}
