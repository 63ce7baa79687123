import { ts } from "../compiler.ts";
import { calleeOf, isAccess, isAssignmentPattern, isCallee, unwrap } from "../syntax.ts";

export interface Send {
  /** Its span is the site's. */
  node: ts.Node;
  kind: "call" | "new" | "property";
  /** What a call or a `new` invokes, as written. */
  callee?: ts.Expression;
  /** The object and the key, if the send looks up a member. In a destructuring, the pattern stands for the object. */
  member?: { receiver: ts.Node; key: ts.Node; computed: boolean };
}

function accessedMember(node: ts.Node): Send["member"] {
  if (!isAccess(node)) return undefined;
  return ts.isPropertyAccessExpression(node)
    ? { receiver: node.expression, key: node.name, computed: false }
    : { receiver: node.expression, key: node.argumentExpression, computed: true };
}

function destructuring(node: ts.Node, name: ts.Node): Send {
  const computed = ts.isComputedPropertyName(name);
  return {
    node,
    kind: "property",
    member: { receiver: node.parent, key: computed ? name.expression : name, computed },
  };
}

/** The send that a node makes, if any. A method call is one send, not a read and a call. */
export function sendAt(node: ts.Node): Send | undefined {
  const callee = calleeOf(node);
  if (callee) {
    return { node, kind: ts.isNewExpression(node) ? "new" : "call", callee, member: accessedMember(unwrap(callee)) };
  }
  if (isAccess(node)) return isCallee(node) ? undefined : { node, kind: "property", member: accessedMember(node) };
  if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent) && !node.dotDotDotToken) {
    return destructuring(node, node.propertyName ?? node.name);
  }
  if ((ts.isPropertyAssignment(node) || ts.isShorthandPropertyAssignment(node)) && isAssignmentPattern(node.parent)) {
    return destructuring(node, node.name);
  }
  return undefined;
}

/** An expression in short: arguments and all but the last steps of a chain are left out. */
function outline(wrapped: ts.Node, steps: number): string {
  const node = unwrap(wrapped);
  const callee = calleeOf(node);
  if (callee) return `${ts.isNewExpression(node) ? "new " : ""}${outline(callee, steps)}()`;
  if (isAccess(node)) {
    if (steps === 0) return "…";
    const receiver = outline(node.expression, steps - 1);
    if (ts.isElementAccessExpression(node)) return `${receiver}[${outline(node.argumentExpression, 1)}]`;
    return `${receiver}${node.questionDotToken ? "?." : "."}${node.name.text}`;
  }
  const text = node.getWidth() <= 40 ? node.getText() : "\n";
  if (text.includes("\n")) return "(…)";
  return ts.isBinaryExpression(node) ||
    ts.isConditionalExpression(node) ||
    ts.isAwaitExpression(node) ||
    ts.isFunctionLike(node)
    ? `(${text})`
    : text;
}

export function textOf({ node, kind, member }: Send): string {
  if (kind !== "property" || isAccess(node)) return outline(node, 2);
  const key = outline(member!.key, 1);
  return `{ ${member!.computed ? `[${key}]` : key} }`;
}
