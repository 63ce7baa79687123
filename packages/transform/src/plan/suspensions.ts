// Where an async function or a generator leaves the stack, and where it comes back. No edit here adds a microtask.
import type { ForOfStatement, ForStatement, Function as FunctionNode, Node, Statement } from "@babel/types";
import type { Edit, Site } from "./edit.ts";
import { childPlace, type Place, unwrap } from "./place.ts";
import { isMockCall } from "./skips.ts";

function isAwaitUsing(node: Node | null | undefined): node is Node {
  return node?.type === "VariableDeclaration" && node.kind === "await using";
}

function suspend(parent: Place, value: Node, site: Site): Edit {
  return { target: "expression", place: childPlace(parent, value), shape: "suspend", site };
}

/** The loop is suspended except in its body. `finally` covers every way out, a jump to an outer label included. */
function planLoop(place: Place<ForOfStatement | ForStatement>, site: Site, head: Node | null | undefined): Edit[] {
  let labelled: Place = place;
  while (labelled.parent.node.type === "LabeledStatement") labelled = labelled.parent;
  return [
    { target: "statement", place: labelled, shape: "resumeAfter" },
    ...(head ? [suspend(place, head, site)] : []),
    { target: "statement", place: childPlace(place, place.node.body), shape: "iteration", site },
  ];
}

/**
 * A synchronous resource declared after the last `await using` is disposed of just before the first await. One
 * between two of them could cost a microtask, so the statements there suspend for themselves if they leave the block.
 */
function planDisposal(place: Place, statements: Statement[]): Edit[] {
  const first = statements.findIndex(isAwaitUsing);
  if (first < 0) return [];
  const last = statements.findLastIndex(isAwaitUsing);
  const site: Site = { kind: "await using", node: statements[first] };
  const between = statements.slice(first, last).filter(({ type }) => type.endsWith("Statement"));
  return [
    place.node.type === "SwitchCase"
      ? { target: "statement", place: place.parent, shape: "resumeAfter" }
      : { target: "contents", place, shape: "resumeAfter" },
    ...between.map((statement): Edit => {
      return { target: "statement", place: childPlace(place, statement), shape: "suspendOnLeaving", site };
    }),
    { target: "statement", place: childPlace(place, statements[last]), shape: "suspendOnDispose", site },
  ];
}

/** The edits for one node in the body of `owner`, which is async or a generator, or else at a module's top level. */
export function planSuspension(place: Place, owner?: FunctionNode): Edit[] | undefined {
  const { node } = place;
  switch (node.type) {
    case "AwaitExpression":
    case "YieldExpression": {
      const site: Site = { kind: node.type === "AwaitExpression" ? "await" : "yield", node };
      return [
        { target: "expression", place, shape: "resume" },
        node.argument
          ? suspend(place, node.argument, site)
          : { target: "missing argument", place, shape: "suspend", site },
      ];
    }
    case "ReturnStatement":
      // An async generator awaits what it returns.
      if (!node.argument || !owner?.async || !owner.generator) return undefined;
      return [suspend(place, node.argument, { kind: "await", node })];
    case "ForOfStatement":
      if (node.await) return planLoop(place as Place<ForOfStatement>, { kind: "for await", node }, node.right);
      if (!isAwaitUsing(node.left)) return undefined;
      return planLoop(place as Place<ForOfStatement>, { kind: "await using", node: node.left }, undefined);
    case "ForStatement":
      if (!isAwaitUsing(node.init)) return undefined;
      return planLoop(place as Place<ForStatement>, { kind: "await using", node: node.init }, node.test);
    case "SwitchCase":
      return planDisposal(place, node.consequent);
    case "BlockStatement": {
      // A rejection, `throw()` and `return()` all pass over the resume that follows the suspension.
      const parent = place.parent.node;
      const handles = parent.type === "CatchClause" || (parent.type === "TryStatement" && parent.finalizer === node);
      const edits = planDisposal(place, node.body);
      return handles ? [{ target: "contents", place, shape: "resumeFirst" }, ...edits] : edits;
    }
    default:
      return undefined;
  }
}

/** The edits for one node outside any function. A test runner moves `await vi.hoisted()` above the file's probes. */
export function planTopLevelWait(place: Place): Edit[] {
  const awaited = place.node.type === "AwaitExpression" ? unwrap(place.node.argument) : undefined;
  return awaited?.type === "CallExpression" && isMockCall(awaited) ? [] : (planSuspension(place) ?? []);
}
