// Finds the functions that V8's sampler speaks of, under the names that a candidate list needs.
import type { FunctionName } from "@tickflame/profile";
import { readInputMap } from "../parse/input-map.ts";
import { parseSource } from "../parse/parse-source.ts";
import { resolveSelection } from "../selection/selection.ts";
import { isInstrumented, planFile } from "./plan.ts";

/** In the text that ran. The line counts from 1, and the column from 0. */
export interface CodePlace {
  line: number;
  column: number;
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
): (FunctionName | undefined)[] {
  if (isInstrumented(code)) return places.map(() => undefined);
  const { table, nodes } = planFile(parseSource(code, filename, undefined), code, {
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
    return id < 0 ? undefined : { file: table.files[table.functions[id][0]], name: table.functions[id][1] };
  });
}
