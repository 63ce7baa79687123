// The values that a function returns, where its text leaves open that they are promises.
import type { Function as FunctionNode, Node } from "@babel/types";
import type { Edit, Site } from "./edit.ts";
import { calleeText } from "./names.ts";
import { childPlace, type Place, unwrap } from "./place.ts";

export interface Returned {
  /** Undefined for an arrow's expression. */
  statement?: Place;
  /** Undefined for a bare `return`. */
  value?: Place | undefined;
}

/** What is awaited is never a thenable. Nor is what a `yield` gives, where it stands for an `await`. */
const NEVER_PROMISES =
  /Literal$|^(?:Array|ArrowFunction|Await|Binary|Class|Function|Unary|Update|Yield)Expression$|^JSX(?:Element|Fragment)$/;

function mayDefineThen(member: Node): boolean {
  if (!("key" in member) || ("computed" in member && member.computed)) return true;
  const { key } = member;
  return /^(?:then|__proto__)$/.test(key.type === "Identifier" ? key.name : "value" in key ? String(key.value) : "");
}

/** An async function waits for any thenable, and a plain one is followed only to a real promise. */
function mayBePromise(expression: Node, thenablesToo: boolean): boolean {
  const pending = [expression];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const node = unwrap(next);
    if (node.type === "ConditionalExpression") pending.push(node.consequent, node.alternate);
    else if (node.type === "LogicalExpression")
      pending.push(node.right, ...(node.operator === "&&" ? [] : [node.left]));
    else if (node.type === "SequenceExpression") pending.push(node.expressions.at(-1)!);
    else if (isOpen(node, thenablesToo)) return true;
  }
  return false;
}

function isOpen(node: Node, thenablesToo: boolean): boolean {
  switch (node.type) {
    case "Identifier":
      return node.name !== "undefined";
    case "ThisExpression":
      return thenablesToo;
    case "ObjectExpression":
      return thenablesToo && node.properties.some(mayDefineThen);
    case "NewExpression":
      return thenablesToo || /promise/i.test(calleeText(node.callee));
    default:
      return !NEVER_PROMISES.test(node.type);
  }
}

const isUsing = (node: Node | null | undefined): boolean =>
  node?.type === "VariableDeclaration" && node.kind.endsWith("using");

/** Whether code can run between the `return` and the end of the call, and so throw or return something else. */
function mayBeOverridden(value: Place, owner: FunctionNode): boolean {
  for (let { parent } = value; parent.node !== owner; parent = parent.parent) {
    const { node } = parent;
    if (node.type === "ForOfStatement" || (node.type === "TryStatement" && node.finalizer)) return true;
    if (node.type === "BlockStatement" && node.body.some(isUsing)) return true;
    if (node.type === "SwitchStatement" && node.cases.some(({ consequent }) => consequent.some(isUsing))) return true;
    if (node.type === "ForStatement" && isUsing(node.init)) return true;
  }
  return false;
}

/** For an async function, the generator that a compiler made of one, or a plain function. */
export function planReturns(
  { place, returns }: { place: Place<FunctionNode>; returns: Returned[] },
  owner: number,
): Edit[] {
  const { node } = place;
  if ("kind" in node && (node.kind === "constructor" || node.kind === "set")) return [];
  const isPlain = !node.async && !node.generator;
  const edits: Edit[] = [];
  /** An overridden `return` has to be forgotten, on every other way out of the function. */
  const forgetting: Edit[] = [{ target: "contents", place: childPlace(place, node.body), shape: "forgetOtherwise" }];
  let hasOverridable = false;
  for (const { statement, value } of returns) {
    if (!value || !mayBePromise(value.node, !isPlain)) {
      if (statement) forgetting.push({ target: "statement", place: statement, shape: "forgetFirst" });
      continue;
    }
    const isOverridable = !isPlain && mayBeOverridden(value, node);
    hasOverridable ||= isOverridable;
    // A compiler's helper gets to see what a generator returns.
    const shape = isPlain ? "returnPlain" : node.generator || isOverridable ? "returnAsyncAsIs" : "returnAsync";
    const site: Site = { kind: "return", node: (statement ?? value).node };
    edits.push({ target: "expression", place: value, shape, site, owner });
  }
  return hasOverridable ? [...forgetting, ...edits] : edits;
}
