// Finds the functions that V8's sampler speaks of, under the names that a candidate list needs.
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

export interface FunctionAt extends FunctionName {
  /** Its text shows that a call spends only nanoseconds in the function itself. */
  isTiny: boolean;
}

const compare = (a: CodePlace, b: CodePlace): number => a.line - b.line || a.column - b.column;

/**
 * For each place, the function whose head holds it, which is where V8 puts a function. Undefined where there is none,
 * or it can't have probes.
 *
 * @param filename Absolute.
 * @throws SourceError if the code doesn't parse.
 */
export function functionsAt(
  code: string,
  filename: string,
  root: string,
  places: CodePlace[],
): (FunctionAt | undefined)[] {
  if (isInstrumented(code)) return places.map(() => undefined);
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
  return places.map((place) => {
    // The last is the innermost: a parameter's default may be a function too.
    const id = nodes.findLastIndex(
      ({ loc, body }) => compare(loc!.start, place) <= 0 && compare(place, body.loc!.start) < 0,
    );
    if (id < 0) return undefined;
    const [file, name] = table.functions[id];
    return { file: table.files[file], name, isTiny: tinyNodes.has(nodes[id]) };
  });
}
