// The functions whose text is read by something other than the engine, or where a probe would be seen.
import type { CallExpression, Comment, Function as FunctionNode, Node } from "@babel/types";
import { calleeText } from "./names.ts";
import { type Place, unwrap } from "./place.ts";
import { startsWithTrace } from "./runes.ts";

export type SkipReason =
  | "ignore comment"
  | "empty function"
  | "pure selector"
  | "parameter list"
  | "worklet"
  | "asm.js"
  | "Svelte trace"
  | "mock factory"
  | "CommonJS export"
  | "with statement"
  | "compiler helper";

export interface IgnoreComments {
  wholeFile: boolean;
  /** The offsets at which an ignored node starts. */
  starts: Set<number>;
}

export function readIgnoreComments(comments: readonly Comment[], code: string): IgnoreComments {
  const ignored: IgnoreComments = { wholeFile: false, starts: new Set() };
  const gap = /(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/y;
  for (const comment of comments) {
    const what = /^[\s*!]*tickflame\s+ignore\s+(next|file)\b/.exec(comment.value)?.[1];
    if (what === "file") ignored.wholeFile = true;
    if (what !== "next") continue;
    // A bracket may be the start of the next node, or only surround it.
    for (let offset = comment.end!; ; offset++) {
      gap.lastIndex = offset;
      gap.test(code);
      offset = gap.lastIndex;
      ignored.starts.add(offset);
      if (code[offset] !== "(") break;
    }
  }
  return ignored;
}

/** Test runners lift these calls above everything else in the file. */
export function isMockCall({ callee }: CallExpression): boolean {
  if (callee.type !== "MemberExpression" || callee.property.type !== "Identifier") return false;
  if (callee.property.name !== "mock" && callee.property.name !== "hoisted") return false;
  // Calls chain, as in jest.mock("a").mock("b", factory).
  let receiver: Node = callee.object;
  while (receiver.type === "CallExpression" && receiver.callee.type === "MemberExpression") {
    receiver = receiver.callee.object;
  }
  return receiver.type === "Identifier" && /^(?:jest|vi|vitest)$/.test(receiver.name);
}

function returnedBy({ body }: FunctionNode): Node | undefined {
  if (body.type !== "BlockStatement") return body;
  const [only] = body.body;
  return (body.body.length === 1 && only.type === "ReturnStatement" && only.argument) || undefined;
}

/** `Object.defineProperty(exports, "x", { get() { return m.x; } })`, which Node recognises by its text. */
function isExportGetter(place: Place<FunctionNode>): boolean {
  const property = place.node.type === "ObjectMethod" ? place : place.parent;
  if (!("key" in property.node) || property.node.key.type !== "Identifier" || property.node.key.name !== "get") {
    return false;
  }
  const call = property.parent.parent.node;
  if (call.type !== "CallExpression" || calleeText(call.callee) !== "Object.defineProperty") return false;
  const value = returnedBy(place.node);
  const source = value?.type === "MemberExpression" ? value.object : value;
  return source?.type === "Identifier" && /^(?:module\.)?exports$/.test(calleeText(call.arguments[0]));
}

/** The loop that Babel and Rollup write for `export *`, which Node also recognises by its text. */
function isExportLoop({ node, parent }: Place<FunctionNode>): boolean {
  const call = parent.node;
  if (node.type !== "FunctionExpression" || call.type !== "CallExpression") return false;
  if (call.callee.type !== "MemberExpression" || calleeText(call.callee) !== "forEach") return false;
  const keys = call.callee.object;
  const [first] = node.body.body;
  if (keys.type !== "CallExpression" || calleeText(keys.callee) !== "Object.keys") return false;
  if (first?.type !== "IfStatement") return false;
  let test: Node = first.test;
  while (test.type === "LogicalExpression") test = test.left;
  return test.type === "BinaryExpression" && test.right.type === "StringLiteral" && test.right.value === "default";
}

/** `x => x.a.b`, from whose text libraries read the path. Compiled to ES5, it is an anonymous argument. */
function isPureSelector({ node, parent }: Place<FunctionNode>): boolean {
  const [parameter] = node.params;
  if (node.params.length !== 1 || parameter.type !== "Identifier" || node.async || node.generator) return false;
  const isArgument = node.type === "FunctionExpression" && !node.id && parent.node.type === "CallExpression";
  if (!isArgument && (node.type !== "ArrowFunctionExpression" || node.body.type === "BlockStatement")) return false;
  const result = returnedBy(node);
  if (!result) return false;
  let path = unwrap(result);
  if (path.type === "Identifier") return false;
  while (path.type === "MemberExpression" || path.type === "OptionalMemberExpression") {
    if (path.computed && path.property.type !== "StringLiteral" && path.property.type !== "NumericLiteral") break;
    path = unwrap(path.object);
  }
  return path.type === "Identifier" && path.name === parameter.name;
}

/** The function that holds a file's coverage counters. */
function isIstanbuls({ node }: Place<FunctionNode>): boolean {
  if (node.type !== "FunctionDeclaration" || !/^cov_[0-9a-z]{6,}$/.test(node.id?.name ?? "")) return false;
  const [first] = node.body.body;
  const declared = first?.type === "VariableDeclaration" ? first.declarations[0].id : undefined;
  return declared?.type === "Identifier" && declared.name === "path";
}

/** Why a function is left alone together with everything in it. */
export function reasonToSkipWhole(place: Place<FunctionNode>): SkipReason | undefined {
  const { body } = place.node;
  if (body.type !== "BlockStatement") return undefined;
  for (const { value } of body.directives) {
    if (value.value === "use asm") return "asm.js";
    if (value.value === "worklet") return "worklet";
  }
  if (isIstanbuls(place)) return "compiler helper";
  return isExportGetter(place) || isExportLoop(place) ? "CommonJS export" : undefined;
}

/** Why a function is too slight to be worth changing its text, or has no room for a probe. */
export function reasonToSkipTrivial(place: Place<FunctionNode>): SkipReason | undefined {
  const { body, params } = place.node;
  if (body.type === "BlockStatement" && body.body.length === 0) {
    return params.some((parameter) => parameter.type === "TSParameterProperty") ? undefined : "empty function";
  }
  if (startsWithTrace(place.node)) return "Svelte trace";
  return isPureSelector(place) ? "pure selector" : undefined;
}
