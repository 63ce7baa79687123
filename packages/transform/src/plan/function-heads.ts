// Finds the functions that V8's sampler speaks of, under the names that a candidate list needs.
import type { Node } from "@babel/types";
import type { FunctionName } from "@tickflame/profile";
import { readInputMap } from "../parse/input-map.ts";
import { parseSource } from "../parse/parse-source.ts";
import { resolveSelection } from "../selection/selection.ts";
import { findBriefFunctions } from "./brief.ts";
import { isInstrumented, planFile } from "./plan.ts";
import { scanFile } from "./scan.ts";

/** In the text that ran. The line counts from 1, and the column from 0. */
export interface CodePlace {
  line: number;
  column: number;
}

/** What comes before a function's body. V8 puts the function somewhere in it. */
export interface FunctionHead extends FunctionName {
  start: CodePlace;
  end: CodePlace;
  /** Its text shows that a call spends only nanoseconds in the function itself. */
  isTiny: boolean;
}

/**
 * Of the functions that can have probes, the outer ones first.
 *
 * @param filename Absolute.
 * @throws SourceError if the code doesn't parse.
 */
export function functionHeads(code: string, filename: string, root: string): FunctionHead[] {
  if (isInstrumented(code)) return [];
  const ast = parseSource(code, filename, undefined);
  const { functions } = scanFile(ast, code, false);
  const brief = findBriefFunctions(functions);
  const tiny = functions.filter((found) => brief.has(found) || found.callees?.every((name) => name === found.baseName));
  const tinyNodes = new Set(tiny.map(({ place }) => place.node));
  const { table, nodes } = planFile(ast, code, {
    filename,
    selection: resolveSelection({ root, clock: "exact" }),
    runtime: { kind: "global" },
    inputMap: readInputMap(code, filename, root, undefined),
  });
  const placeOf = ({ loc }: Node): CodePlace => ({ line: loc!.start.line, column: loc!.start.column });
  return nodes.map((node, id) => {
    const [file, name] = table.functions[id];
    return {
      file: table.files[file],
      name,
      start: placeOf(node),
      end: placeOf(node.body),
      isTiny: tinyNodes.has(node),
    };
  });
}
