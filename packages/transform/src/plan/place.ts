import type { Node } from "@babel/types";

/** A node with its ancestors. */
export interface Place<N extends Node = Node> {
  node: N;
  /** The program is its own parent. */
  parent: Place;
}

// The commonest nodes, whose children are cheaper to list than to look for.
const CHILD_KEYS = new Map<string, string[]>(
  Object.entries({
    ArrayExpression: ["elements"],
    AssignmentExpression: ["left", "right"],
    BinaryExpression: ["left", "right"],
    BlockStatement: ["body"],
    CallExpression: ["callee", "arguments"],
    ConditionalExpression: ["test", "consequent", "alternate"],
    ExpressionStatement: ["expression"],
    IfStatement: ["test", "consequent", "alternate"],
    LogicalExpression: ["left", "right"],
    MemberExpression: ["object", "property"],
    ObjectExpression: ["properties"],
    ObjectProperty: ["key", "value"],
    ReturnStatement: ["argument"],
    SwitchCase: ["test", "consequent"],
    UnaryExpression: ["argument"],
    VariableDeclaration: ["declarations"],
    VariableDeclarator: ["id", "init"],
  }),
);

const NOT_CODE = /^(?:loc|extra|range|typeAnnotation|returnType|typeParameters|typeArguments|\w+Comments)$/;

export function childKeysOf(node: Node): string[] {
  return (
    CHILD_KEYS.get(node.type) ??
    Object.keys(node).filter((key) => typeof node[key as keyof Node] === "object" && !NOT_CODE.test(key))
  );
}

/** Whether a node can't hold a function, a suspension or a `new`. */
export function isLeaf(node: Node): boolean {
  const { type } = node;
  if (type === "Identifier") return !node.decorators;
  return type === "StringLiteral" || type === "NumericLiteral" || type === "ThisExpression" || type === undefined;
}

/** Whether a node only adds brackets or a type to its `expression`. */
export function isTransparent(node: Node): node is Node & { expression: Node } {
  switch (node.type) {
    case "ParenthesizedExpression":
    case "TSAsExpression":
    case "TSInstantiationExpression":
    case "TSNonNullExpression":
    case "TSSatisfiesExpression":
    case "TSTypeAssertion":
    case "TypeCastExpression":
      return true;
    default:
      return false;
  }
}

export function unwrap(node: Node): Node {
  let inner = node;
  while (isTransparent(inner)) inner = inner.expression;
  return inner;
}

export function childPlace<N extends Node>(parent: Place, node: N): Place<N> {
  return { node, parent };
}
