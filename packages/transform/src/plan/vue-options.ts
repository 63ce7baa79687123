// Vue's compiler reads the keys that `setup` and `data` return, but not from inside a probe's `try`. A template finds
// most of them on the instance all the same. It doesn't find `$q` there, and takes `Date` for the global.
import type { Function as FunctionNode, ObjectExpression } from "@babel/types";
import type { Place } from "./place.ts";

function keyOf(property: ObjectExpression["properties"][number]): string {
  if (property.type === "SpreadElement") return "";
  const { key } = property;
  return key.type === "Identifier" ? key.name : key.type === "StringLiteral" ? key.value : "";
}

/** Whether it is `setup` or `data` in a component's default export, and returns a key that the compiler has to see. */
export function returnsReservedKey({ node, parent }: Place<FunctionNode>): boolean {
  if (node.type !== "ObjectMethod" || !["setup", "data"].includes(keyOf(node))) return false;
  if (parent.parent.node.type !== "ExportDefaultDeclaration") return false;
  return node.body.body.some(
    (statement) =>
      statement.type === "ReturnStatement" &&
      statement.argument?.type === "ObjectExpression" &&
      statement.argument.properties.some((property) => /^[$A-Z]/.test(keyOf(property))),
  );
}
