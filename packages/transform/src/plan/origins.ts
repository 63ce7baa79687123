// Where each function came from.
import type { Node } from "@babel/types";
import type { FunctionKind } from "@tickflame/profile";
import { describeFunction, type NamedFunction } from "./name-functions.ts";
import { UniqueNames } from "./names.ts";
import type { FoundFunction } from "./scan.ts";

export interface Position {
  /** From the root, with `/`. */
  file: string;
  line: number;
  column: number;
}

export interface Origin extends Position, Pick<NamedFunction, "name" | "kind" | "endLine" | "skip"> {
  /** Where the original is async and the compiled function isn't. */
  loweredFrom?: FunctionKind;
  /** What the lists of version 0.1.0 call it, where that differs. */
  formerFile?: string | undefined;
  formerName?: string;
}

export const isAsync = (kind: FunctionKind): boolean => kind === "async" || kind === "async generator";

export interface Origins {
  /** Functions must be asked for in source order. Undefined if nothing in its original can be selected. */
  ofFunction(found: FoundFunction): Origin | undefined;
  ofNode(node: Node): Position;
}

export function ownOrigins(file: string): Origins {
  const names = new UniqueNames();
  return {
    ofFunction(found) {
      const { name, kind, line, column, endLine, skip } = describeFunction(found, names);
      return { file, name, kind, line, column, endLine, skip };
    },
    ofNode: ({ loc }) => ({ file, line: loc?.start.line ?? 1, column: loc?.start.column ?? 0 }),
  };
}
