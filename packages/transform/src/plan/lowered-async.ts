// For a target before ES2017, compilers make an async function a generator, which a helper drives: `await` is `yield`.
import type { Function as FunctionNode, Node } from "@babel/types";
import type { FunctionKind } from "@tickflame/profile";
import { calleeText } from "./names.ts";
import { type Place, unwrap } from "./place.ts";

/** The helpers of TypeScript, Babel, swc and esbuild, under whatever prefix and suffix a bundler has given them. */
const DRIVES_ASYNC = /__awaiter|async_?to_?generator|__async(?![a-z])/i;
const DRIVES_ASYNC_GENERATOR = /__asyncGenerator|wrap_?async_?generator/i;
const MARKS_AWAIT = /__await(?!er)|await_?async_?generator/i;

export function calleeOf(node: Node): string {
  if (node.type !== "CallExpression" && node.type !== "NewExpression") return "";
  const callee = unwrap(node.callee);
  // webpack gets a default import with a call.
  return calleeText(callee.type === "CallExpression" ? callee.callee : callee);
}

export function isArgument({ node, parent }: Place): boolean {
  return parent.node.type === "CallExpression" && parent.node.callee !== node;
}

/** `return body.apply(this, arguments)`, with which Babel and swc keep a function's name and length. */
export function onlyForwards({ body }: FunctionNode): boolean {
  const only = body.type === "BlockStatement" && body.body.length === 1 ? body.body[0] : undefined;
  return only?.type === "ReturnStatement" && !!only.argument && /^[\w$]+\.apply$/.test(calleeOf(only.argument));
}

/** Minifying renames a helper, and leaves what TypeScript and esbuild pass to it. */
function hasArgumentsOfAwaiter({ parent: { node: call } }: Place): boolean {
  const given = call.type === "CallExpression" ? call.arguments : [];
  const isVoid = (node: Node): boolean => node.type === "UnaryExpression" && node.operator === "void";
  if (given.length === 4) return isVoid(given[2]) && (isVoid(given[0]) || given[0].type === "ThisExpression");
  const isThis = given[0]?.type === "ThisExpression" || given[0]?.type === "NullLiteral";
  return given.length === 3 && isThis && given[1].type === "NullLiteral";
}

/** What a function was before it was compiled, if the call that it is passed to tells. */
export function kindBeforeLowering(place: Place<FunctionNode>): FunctionKind | undefined {
  if (place.node.type !== "FunctionExpression" || place.node.async || !isArgument(place)) return undefined;
  // For ES5, Babel passes the function through regenerator first.
  const calls =
    !place.node.generator && isArgument(place.parent) ? [place.parent, place.parent.parent] : [place.parent];
  const callees = calls.map(({ node }) => calleeOf(node)).join(" ");
  if (DRIVES_ASYNC_GENERATOR.test(callees)) return "async generator";
  return DRIVES_ASYNC.test(callees) || (place.node.generator && hasArgumentsOfAwaiter(place)) ? "async" : undefined;
}

/** In what was an async generator, an `await` yields its value inside a helper's mark, which may have been minified. */
function isMarked(node: Node): boolean {
  const value = node.type === "YieldExpression" && node.argument ? unwrap(node.argument) : undefined;
  if (!value) return false;
  const callee = calleeOf(value);
  return MARKS_AWAIT.test(callee) || (value.type === "NewExpression" && /^[\w$]{1,2}$/.test(callee));
}

/** Corrects `kindBeforeLowering` by the generator's yields: esbuild passes the same to both of its helpers. */
export function kindByYields(place: Place, kind: FunctionKind | undefined, yields: Node[]): FunctionKind | undefined {
  const isGuess = kind === "async" && !DRIVES_ASYNC.test(calleeOf(place.parent.node));
  return isGuess && yields.some(isMarked) ? "async generator" : kind;
}

/** Whether a `yield` stands for an `await`, in a generator that was a function of this kind. */
export function standsForAwait(node: Node, kind: FunctionKind): boolean {
  return kind === "async" ? node.type === "YieldExpression" : isMarked(node);
}
