// Babel maps the code that it adds to wherever the code before it came from, which may be the head of a function.
import type { Function as FunctionNode, Node } from "@babel/types";
import { decodedMappings, type TraceMap } from "@jridgewell/trace-mapping";
import { calleeOf } from "./lowered-async.ts";
import type { FoundFunction } from "./scan.ts";

const HELPER_NAME = /^(?:_[a-z]|async(?:Generator|FromSync)|ownKeys|applyDecs)[\w$]*/i;
/** The place before the helper, and one more if it has a comment. */
const MOST_PLACES = 2;

function mapsToFewPlaces({ loc }: Node, map: TraceMap): boolean {
  if (!loc) return false;
  const places = new Set<string>();
  for (let line = loc.start.line; line <= loc.end.line; line++) {
    for (const [column, ...place] of decodedMappings(map)[line - 1] ?? []) {
      if (line === loc.end.line && column >= loc.end.column) break;
      if (line === loc.start.line && column < loc.start.column) continue;
      if (places.add(place.slice(0, 3).join()).size > MOST_PLACES) return false;
    }
  }
  return true;
}

/** `isWritten` tells whether the original has a name. Babel calls its copies of `load` `_load`, `_load2` and so on. */
export function isBabelHelper(found: FoundFunction, map: TraceMap, isWritten: (name: string) => boolean): boolean {
  const name = HELPER_NAME.exec(found.baseName)?.[0];
  if (!name || isWritten(name.replace(/\$?\d+$/, "")) || isWritten(name.replace(/^_|\d+$/g, ""))) return false;
  return mapsToFewPlaces(found.place.node, map);
}

/** `function (_context) { while (1) switch (...) }`, which is all that ES5 has for a generator's body. */
export function isStateMachine({ params: [context], body }: FunctionNode): boolean {
  const first = body.type === "BlockStatement" ? body.body[0] : undefined;
  const isLoop = first?.type === "WhileStatement" && first.body.type === "SwitchStatement";
  return isLoop && context?.type === "Identifier" && /^_context\d*$/.test(context.name);
}

/** `function () { _load = _asyncToGenerator(...); return _load.apply(this, arguments); }`, which runs only once. */
export function replacesItself({ body }: FunctionNode): boolean {
  const first = body.type === "BlockStatement" && body.body.length === 2 ? body.body[0] : undefined;
  const set = first?.type === "ExpressionStatement" ? first.expression : undefined;
  if (set?.type !== "AssignmentExpression" || set.left.type !== "Identifier") return false;
  return set.left.name.startsWith("_") && /async_?to_?generator|wrap_?async/i.test(calleeOf(set.right));
}
