// Svelte's compiler accepts two of its runes only directly in a function's body, and so not inside a probe's `try`.
import type { Function as FunctionNode, Node } from "@babel/types";
import { calleeText } from "./names.ts";
import { unwrap } from "./place.ts";

function calls(expression: Node, rune: RegExp): boolean {
  const node = unwrap(expression);
  return node.type === "CallExpression" && rune.test(calleeText(node.callee));
}

function expressionsOf(statements: Node[]): Node[] {
  return statements.flatMap((statement) => (statement.type === "ExpressionStatement" ? [statement.expression] : []));
}

/** A constructor with `this.count = $state(0)`. */
export function declaresStateField(node: FunctionNode): boolean {
  if (node.type !== "ClassMethod" || node.kind !== "constructor") return false;
  return expressionsOf(node.body.body).some(
    (each) => each.type === "AssignmentExpression" && calls(each.right, /^\$(?:state|derived)(?:\.|$)/),
  );
}

/** `$inspect.trace()` has to be the first statement, so not even a counter can go before it. */
export function startsWithTrace({ body }: FunctionNode): boolean {
  const first = body.type === "BlockStatement" ? body.body[0] : undefined;
  return first?.type === "ExpressionStatement" && calls(first.expression, /^\$inspect\.trace$/);
}
