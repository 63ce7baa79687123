// A name says what a function is to its surroundings, and holds no position, so that it survives edits.
import type { Class, Function as FunctionNode, Node } from "@babel/types";
import { isTransparent, type Place, unwrap } from "./place.ts";

export const TOP_LEVEL = "(top)";
const ANONYMOUS = "(anonymous)";
const MAX_PATH_PARTS = 3;
const MAX_CALLBACK_LEVELS = 3;

export interface Surroundings {
  /** The name of the enclosing function or field. */
  outerName: string;
  /** What `this.x = ...` adds a member to. */
  thisName: string | undefined;
}

/** The name that a value is stored under. `key` is its last part, which the engine would give a function. */
interface Binding {
  name: string;
  key: string;
}

function keyText(key: Node, computed: boolean | null | undefined): string {
  if (key.type === "StringLiteral") return key.value || '""';
  if (key.type === "NumericLiteral" || key.type === "BigIntLiteral") return String(key.value);
  if (key.type === "PrivateName") return `#${key.id.name}`;
  if (key.type === "Identifier" && !computed) return key.name;
  return `[${pathParts(key, 2).join(".") || "computed"}]`;
}

/** The last parts of `a.b.c`, as far back as the expression is a plain path. */
function pathParts(expression: Node, limit: number): string[] {
  const parts: string[] = [];
  for (let node = unwrap(expression); parts.length < limit;) {
    if (node.type === "MemberExpression" || node.type === "OptionalMemberExpression") {
      const isNested = node.computed && limit < MAX_PATH_PARTS && node.property.type !== "StringLiteral";
      parts.unshift(isNested ? "[computed]" : keyText(node.property, node.computed));
      node = unwrap(node.object);
    } else if (node.type === "SequenceExpression") {
      node = unwrap(node.expressions.at(-1)!);
    } else {
      if (node.type === "Identifier") parts.unshift(node.name);
      else if (node.type === "ThisExpression") parts.unshift("this");
      else if (node.type === "Super") parts.unshift("super");
      break;
    }
  }
  return parts;
}

/** `a.b.c` for a callee, or as much of its end as is a plain path. */
export function calleeText(callee: Node): string {
  return pathParts(callee, MAX_PATH_PARTS).join(".");
}

function passesValueOn(parent: Node, child: Node): boolean {
  if (parent.type === "ConditionalExpression") return parent.test !== child;
  if (parent.type === "SequenceExpression") return parent.expressions.at(-1) === child;
  if (parent.type === "CallExpression" && parent.arguments[0] === child) {
    // `__name` is esbuild's keepNames.
    return /^(?:__name|Object\.(?:freeze|seal))$/.test(calleeText(parent.callee));
  }
  return parent.type === "LogicalExpression" || isTransparent(parent);
}

/** The outermost expression that has the same value. */
export function valuePlace(place: Place): Place {
  let outer = place;
  while (passesValueOn(outer.parent.node, outer.node)) outer = outer.parent;
  return outer;
}

function member(owner: string | undefined, key: string): Binding {
  return { name: owner ? `${owner}.${key}` : key, key };
}

function assignedBinding(target: Node, around: Surroundings): Binding | undefined {
  const parts = pathParts(target, 2 * MAX_PATH_PARTS);
  const key = parts.at(-1);
  if (key === undefined) return undefined;
  if (parts[0] === "module" && parts[1] === "exports" && parts.length > 2) parts.splice(0, 2);
  else if (parts[0] === "exports" && parts.length > 1) parts.shift();
  else if (parts[0] === "this") parts.splice(0, 1, ...(around.thisName ? [around.thisName] : []));
  return { name: parts.filter((part, index) => index === 0 || part !== "prototype").join("."), key };
}

/** What the members of an object literal belong to. A module's exports belong to nothing. */
function objectName(place: Place, around: Surroundings, depth: number): string | undefined {
  if (depth >= MAX_PATH_PARTS) return undefined;
  const name = bindingOf(place, around, depth + 1)?.name;
  return name === "default" || name === "module.exports" || name === "exports" ? undefined : name;
}

function bindingOf(place: Place, around: Surroundings, depth: number): Binding | undefined {
  const { node, parent } = valuePlace(place);
  const holder = parent.node;
  switch (holder.type) {
    case "VariableDeclarator":
      return holder.id.type === "Identifier" ? member(undefined, holder.id.name) : undefined;
    case "AssignmentExpression":
    case "AssignmentPattern":
      return holder.right === node ? assignedBinding(holder.left, around) : undefined;
    case "ObjectProperty":
      if (holder.value !== node) return undefined;
      return member(objectName(parent.parent, around, depth), keyText(holder.key, holder.computed));
    case "ClassProperty":
    case "ClassPrivateProperty":
    case "ClassAccessorProperty":
      return holder.value === node ? member(undefined, around.outerName) : undefined;
    case "ExportDefaultDeclaration":
    case "TSExportAssignment":
      return member(undefined, "default");
    default:
      return undefined;
  }
}

/** What an anonymous function is to the code around it. */
function roleOf(place: Place): string {
  const { node, parent } = valuePlace(place);
  const holder = parent.node;
  switch (holder.type) {
    case "CallExpression":
    case "OptionalCallExpression":
      return holder.callee === node ? "(iife)" : calleeText(holder.callee) || ANONYMOUS;
    case "NewExpression":
      return holder.callee === node ? "(iife)" : `new ${calleeText(holder.callee) || ANONYMOUS}`;
    case "MemberExpression":
      return /^(?:call|apply)$/.test(keyText(holder.property, holder.computed)) ? "(iife)" : ANONYMOUS;
    case "ReturnStatement":
    case "ArrowFunctionExpression":
      return "(returned)";
    case "JSXExpressionContainer": {
      const attribute = parent.parent.node;
      if (attribute.type !== "JSXAttribute") return "children";
      return attribute.name.type === "JSXIdentifier" ? attribute.name.name : attribute.name.name.name;
    }
    default:
      return ANONYMOUS;
  }
}

function callbackName(outerName: string, role: string): string {
  const levels = outerName.split(">");
  if (levels.length > MAX_CALLBACK_LEVELS) levels.splice(1, 1);
  return `${levels.join(">")}>${role}`;
}

export function nameClass(place: Place<Class>, around: Surroundings): string {
  return place.node.id?.name ?? bindingOf(place, around, 0)?.name ?? ANONYMOUS;
}

/** The `name` that a class or a function has at run time, if the source tells. */
export function runtimeName(place: Place<Class | FunctionNode>, around: Surroundings): string | undefined {
  return ("id" in place.node ? place.node.id?.name : undefined) ?? bindingOf(place, around, 0)?.key;
}

export function nameMember(className: string, node: Node & { key: Node; computed?: boolean | null }): string {
  return `${className}.${keyText(node.key, node.computed)}`;
}

/** A function's name, without the suffix of a repeat. For a class's method, `around.thisName` is the class. */
export function nameFunction(place: Place<FunctionNode>, around: Surroundings): string {
  const { node } = place;
  if ("key" in node) {
    const owner = node.type === "ObjectMethod" ? objectName(place.parent, around, 0) : around.thisName;
    const accessor = node.kind === "get" || node.kind === "set" ? `${node.kind}:` : "";
    return member(owner, accessor + keyText(node.key, node.computed)).name;
  }
  const own = node.type === "ArrowFunctionExpression" ? undefined : node.id?.name;
  if (own !== undefined && node.type === "FunctionDeclaration") return own;
  const binding = bindingOf(place, around, 0);
  if (own !== undefined) return binding?.key === own ? binding.name : own;
  return binding?.name ?? callbackName(around.outerName, roleOf(place));
}

/** Hands out the names of one file, with `~2`, `~3` on repeats. */
export class UniqueNames {
  readonly #uses = new Map<string, number>();

  take(base: string): string {
    let count = this.#uses.get(base) ?? 0;
    let name = base;
    while (this.#uses.has(name)) name = `${base}~${++count}`;
    this.#uses.set(name, 1);
    this.#uses.set(base, count || 1);
    return name;
  }
}
