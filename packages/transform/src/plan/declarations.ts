// A body's function declarations become block-scoped inside `try`. That shows only when something else in the
// function has the same name, and those are turned into `var`s.
import type { Function as FunctionNode, FunctionDeclaration, Node } from "@babel/types";
import type { Edit } from "./edit.ts";
import { childPlace, type Place } from "./place.ts";

export interface Declarations {
  /** The function declarations directly in the body. */
  own: Place<FunctionDeclaration>[];
  /** The patterns of `var`s, and the names of function declarations at any depth. */
  bindings: Node[];
  hasDirectEval: boolean;
}

export function findDeclarations(place: Place<FunctionNode>): Declarations | undefined {
  const { body } = place.node;
  if (body.type !== "BlockStatement") return undefined;
  const own: Place<FunctionDeclaration>[] = [];
  for (const statement of body.body) {
    if (statement.type !== "FunctionDeclaration" && statement.type !== "LabeledStatement") continue;
    let inner: Place = childPlace(childPlace(place, body), statement);
    while (inner.node.type === "LabeledStatement") inner = childPlace(inner, inner.node.body);
    if (inner.node.type === "FunctionDeclaration") own.push(inner as Place<FunctionDeclaration>);
  }
  return own.length > 0 ? { own, bindings: [], hasDirectEval: false } : undefined;
}

export function boundNames(patterns: readonly Node[]): string[] {
  const names: string[] = [];
  const pending: (Node | null)[] = [...patterns];
  while (pending.length > 0) {
    const node = pending.pop();
    if (node?.type === "Identifier") names.push(node.name);
    else if (node?.type === "AssignmentPattern") pending.push(node.left);
    else if (node?.type === "RestElement") pending.push(node.argument);
    else if (node?.type === "ObjectProperty") pending.push(node.value);
    else if (node?.type === "TSParameterProperty") pending.push(node.parameter);
    else if (node?.type === "ObjectPattern") for (const property of node.properties) pending.push(property);
    else if (node?.type === "ArrayPattern") for (const element of node.elements) pending.push(element);
  }
  return names;
}

export function planDeclarations(place: Place<FunctionNode>, { own, bindings, hasDirectEval }: Declarations): Edit[] {
  const uses = new Map<string, number>([["arguments", 1]]);
  for (const name of boundNames([...place.node.params, ...bindings])) uses.set(name, (uses.get(name) ?? 0) + 1);
  const clashing = own.filter(({ node }) => hasDirectEval || uses.get(node.id!.name)! > 1);
  if (clashing.length === 0) return [];
  const names = clashing.map(({ node }) => node.id!.name);
  return [
    { target: "makers", place: childPlace(place, place.node.body), names },
    ...clashing.map((declaration, id): Edit => ({ target: "declaration", place: declaration, name: names[id], id })),
  ];
}
