// A callback's label is the string that its call was given first: a route, a test's title or an event's name.
import type {
  CallExpression,
  Function as FunctionNode,
  NewExpression,
  Node,
  OptionalCallExpression,
} from "@babel/types";
import { calleeText, valuePlace } from "./names.ts";
import { type Place, unwrap } from "./place.ts";

type Call = CallExpression | NewExpression | OptionalCallExpression;

const LONGEST_LABEL = 200;
/** Wrappers, arrays and options between a callback and its call. */
const MOST_LAYERS = 4;
/** Without a limit, a chain of calls would take time by the square of its length. */
const LONGEST_CHAIN = 12;

/** These use a callback up and return data, so the call around them isn't the callback's. */
const CONSUMES =
  /^(?:Promise$|(?:.*\.)?(?:map|flatMap|filter|reduce\w*|find\w*|some|every|sort|toSorted|forEach|from|groupBy|replace\w*|then|catch|finally)$)/;
/** Compiled JSX, whose first argument is a tag. Its source has no label either. */
const MAKES_ELEMENT = /^h$|(?:createElement|jsxs?|jsxDEV)\d*$/;
const CREDENTIALS = /(?<=:\/\/)[^/\s]*@/g;

function isCall(node: Node): node is Call {
  return node.type === "CallExpression" || node.type === "OptionalCallExpression" || node.type === "NewExpression";
}

function firstString({ arguments: [first] }: Call): string | undefined {
  const node = first && unwrap(first);
  if (node?.type === "StringLiteral") return node.value;
  return node?.type === "TemplateLiteral" && node.expressions.length === 0 ? node.quasis[0].value.cooked : undefined;
}

/** For any later call of `router.route("/users").get(…).post(…)`. */
function chainedRoute(call: Call): string | undefined {
  let callee = unwrap(call.callee);
  for (let calls = 0; calls < LONGEST_CHAIN && callee.type === "MemberExpression"; calls++) {
    const before = unwrap(callee.object);
    if (!isCall(before)) break;
    if (/(?:^|\.)route$/.test(calleeText(before.callee))) return firstString(before);
    callee = unwrap(before.callee);
  }
  return undefined;
}

function findString(start: Place): string | undefined {
  let place = start.node.type === "ObjectMethod" ? start.parent : start;
  for (let layers = 0; layers <= MOST_LAYERS; layers++) {
    const { node, parent } = valuePlace(place);
    const holder = parent.node;
    if (holder.type === "ArrayExpression") {
      place = parent;
    } else if (holder.type === "ObjectProperty" && node.type !== "ObjectExpression") {
      place = parent.parent;
    } else if (holder.type === "MemberExpression" && calleeText(holder) === "bind") {
      place = parent.parent;
    } else if (isCall(holder) && holder.callee !== node) {
      const callee = calleeText(holder.callee);
      if (MAKES_ELEMENT.test(callee)) break;
      const text = firstString(holder) ?? chainedRoute(holder);
      if (text !== undefined || CONSUMES.test(callee)) return text;
      place = parent;
    } else {
      break;
    }
  }
  return undefined;
}

/** What stands where an async function was written, once a compiler has moved its body into `generator`. */
function shellOf(generator: Place): Place | undefined {
  let [place, isResult] = [generator.parent, false];
  for (; isCall(place.parent.node); place = place.parent);
  if (place.parent.node.type === "ArrowFunctionExpression") return place.parent;
  for (; place.node.type !== "Program" && !("params" in place.node); place = place.parent) {
    isResult ||= place.node.type === "ReturnStatement";
  }
  const { node, parent } = valuePlace(place);
  // Babel makes the function in a closure that it calls at once.
  if (isCall(parent.node) && parent.node.callee === node) return parent;
  return isResult ? place : undefined;
}

/** @param isLowered Whether the function is the generator that a compiler made of an async function. */
export function labelOf(place: Place<FunctionNode>, isLowered: boolean): string | undefined {
  const shell = isLowered ? shellOf(place) : undefined;
  const text = (findString(place) ?? (shell && findString(shell)))?.replace(CREDENTIALS, "");
  if (!text || text.length <= LONGEST_LABEL) return text || undefined;
  // Routes and titles often differ only at the end.
  return `${text.slice(0, LONGEST_LABEL / 2)}…${text.slice(1 - LONGEST_LABEL / 2)}`.replace(/\p{Surrogate}/gu, "");
}
