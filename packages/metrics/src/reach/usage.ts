import { ts } from "../compiler.ts";
import { isAccess, isAssignment, isCallee, withWrappers, writtenKey } from "../syntax.ts";

/** What is done with a value: `a.b.c()` takes `b`, then `c`, and lets nothing escape. `f(a.b)` lets `b` escape. */
export interface Usage {
  path: string[];
  /** True if the value at the end of the path goes where it isn't followed, so that any member of it may be used. */
  escapes: boolean;
}

export const ESCAPE: Usage = { path: [], escapes: true };
export const DIRECT: Usage = { path: [], escapes: false };

export function through(name: string, { path, escapes }: Usage): Usage {
  return { path: [name, ...path], escapes };
}

export function rest({ path, escapes }: Usage): Usage {
  return { path: path.slice(1), escapes };
}

function isConsumed(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword) return true;
  if (isAssignment(parent)) return parent.left === node;
  return (
    isCallee(node) || ts.isTypeOfExpression(parent) || ts.isHeritageClause(parent) || ts.isExpressionStatement(parent)
  );
}

export function usageOf(value: ts.Node): Usage {
  const path: string[] = [];
  for (let node = withWrappers(value); ; node = withWrappers(node.parent)) {
    const { parent } = node;
    const name = isAccess(parent) && parent.expression === node ? writtenKey(parent) : undefined;
    if (name === undefined) return { path, escapes: !isConsumed(node) };
    path.push(name);
  }
}
