import type { Function as FunctionNode } from "@babel/types";
import type { FunctionKind } from "@tickflame/profile";
import type { SourceType } from "../parse/module-kind.ts";
import { parseSource } from "../parse/parse-source.ts";
import { UniqueNames } from "./names.ts";
import { type FoundFunction, scanFile } from "./scan.ts";
import type { SkipReason } from "./skips.ts";

export interface NamedFunction {
  name: string;
  kind: FunctionKind;
  /** Offsets in the text. A method starts at its first decorator or modifier; `export` is not part of a function. */
  start: number;
  end: number;
  bodyStart: number;
  /** From 1. A method's is that of its key. */
  line: number;
  /** From 0. */
  column: number;
  endLine: number;
  /** Why the function is never instrumented. */
  skip: SkipReason | undefined;
}

export function kindOf({ async, generator }: FunctionNode): FunctionKind {
  if (async) return generator ? "async generator" : "async";
  return generator ? "generator" : "sync";
}

/** Takes each name from `names`, so functions must come in source order. */
export function describeFunction(
  { place: { node }, baseName, skip }: FoundFunction,
  names: UniqueNames,
): NamedFunction {
  const { line = 1, column = 0 } = ("key" in node ? node.key : node).loc?.start ?? {};
  const [start, end, bodyStart] = [node.start ?? 0, node.end ?? 0, node.body.start ?? 0];
  const endLine = node.loc?.end.line ?? line;
  return { name: names.take(baseName), kind: kindOf(node), start, end, bodyStart, line, column, endLine, skip };
}

/**
 * Every function of a source that has a body, in source order, under the name that it has in a profile.
 *
 * @throws SourceError if the source doesn't parse.
 */
export function nameFunctions(code: string, filename: string, sourceType?: SourceType): NamedFunction[] {
  const names = new UniqueNames();
  const { functions } = scanFile(parseSource(code, filename, sourceType), code, false);
  return functions.map((found) => describeFunction(found, names));
}
