// Finds the brief functions: those whose text shows that they take nanoseconds, whatever they are given. A hot survey
// stops timing them. They have no loop, and call only a few built-ins and the file's other brief functions.
import type { Function as FunctionNode, Node } from "@babel/types";
import { boundNames } from "./declarations.ts";
import { type Place, unwrap } from "./place.ts";

export interface Caller {
  place: Place<FunctionNode>;
  /** Without the suffix of a repeat. */
  baseName: string;
  /** `f`, `Owner.f`, or `.f` for a method of `this`. Undefined once the function is known not to be brief. */
  callees: string[] | undefined;
}

const QUICK_METHODS = new Set(["charAt", "charCodeAt", "codePointAt", "hasOwnProperty", "pop", "push"]);
const QUICK_FUNCTIONS = /^(?:Math\.\w+|Number\.is\w+|Array\.isArray|String\.fromCharCode)$/;

/** What may take long without being a call. */
const UNBOUNDED = new Set<string>([
  "ArrayPattern",
  "BigIntLiteral",
  "ClassDeclaration",
  "ClassExpression",
  "DoWhileStatement",
  "ForInStatement",
  "ForOfStatement",
  "ForStatement",
  "ImportExpression",
  "JSXElement",
  "JSXFragment",
  "RestElement",
  "SpreadElement",
  "TaggedTemplateExpression",
  "WhileStatement",
] satisfies Node["type"][]);

/** Null for a quick built-in, and undefined for a callee that has no name to find it by. */
function nameCallee(callee: Node): string | null | undefined {
  if (callee.type === "Identifier") return callee.name;
  if (callee.type !== "MemberExpression" && callee.type !== "OptionalMemberExpression") return undefined;
  const { property, computed } = callee;
  const key =
    property.type === "PrivateName" ? `#${property.id.name}` : property.type === "Identifier" && property.name;
  if (computed || !key) return undefined;
  const object = unwrap(callee.object);
  if (object.type === "ThisExpression") return `.${key}`;
  if (QUICK_METHODS.has(key)) return null;
  if (object.type !== "Identifier") return undefined;
  return QUICK_FUNCTIONS.test(`${object.name}.${key}`) ? null : `${object.name}.${key}`;
}

/** Takes note of one node of a function's own body. */
export function noteWork(caller: Caller, node: Node): void {
  if (node.type === "CallExpression" || node.type === "OptionalCallExpression" || node.type === "NewExpression") {
    const name = nameCallee(unwrap(node.callee));
    if (name === undefined) caller.callees = undefined;
    else if (name !== null) caller.callees?.push(name);
  } else if (UNBOUNDED.has(node.type) || (node.type === "VariableDeclaration" && node.kind === "using")) {
    caller.callees = undefined;
  }
}

/** The names that a call of this function can have. */
function callNames(baseName: string): string[] {
  const dot = baseName.lastIndexOf(".");
  if (dot < 0) return [baseName];
  return baseName.endsWith(".constructor") ? [baseName.slice(0, dot)] : [baseName, baseName.slice(dot)];
}

function addTo<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}

/** A name is brief once every function of the file that has it is. So recursion never is. */
export function findBriefFunctions<Found extends Caller>(functions: Found[]): Set<Found> {
  const doubtsByName = new Map<string, number>();
  const callersByName = new Map<string, Found[]>();
  const doubts = new Map<Found, number>();
  const brief = new Set<Found>();
  for (const found of functions) {
    for (const name of callNames(found.baseName)) doubtsByName.set(name, (doubtsByName.get(name) ?? 0) + 1);
    const { callees } = found;
    if (!callees) continue;
    if (callees.length === 0) brief.add(found);
    else if (!boundNames(found.place.node.params).some((name) => callees.includes(name))) {
      doubts.set(found, callees.length);
      for (const name of callees) addTo(callersByName, name, found);
    }
  }
  // The loop also visits what it adds.
  for (const found of brief) {
    for (const name of callNames(found.baseName)) {
      doubtsByName.set(name, doubtsByName.get(name)! - 1);
      if (doubtsByName.get(name) !== 0) continue;
      for (const caller of callersByName.get(name) ?? []) {
        doubts.set(caller, doubts.get(caller)! - 1);
        if (doubts.get(caller) === 0) brief.add(caller);
      }
    }
  }
  return brief;
}
