// The flame graph of one run of a comparison, coloured by how each box differs from the same path in the other.
import {
  bottomUp,
  type CallNode,
  formatCount,
  formatPercent,
  type Frame,
  timePaths,
  topDown,
} from "@tickflame/profile/model";
import { isSampled } from "../code.ts";
import { growthOf, signed } from "../comparison.ts";
import { CHANGE_SHADES, GREW, NEUTRAL, SHRANK } from "../palette.ts";
import type { Recording } from "../recording.ts";
import type { FlameOptions } from "./charts.ts";
import type { ChartContent, Description } from "./content.ts";
import { flameContent, TIME } from "./flame-graph.ts";

/** A box stays grey if it changed by less than this much of itself, or of the whole graph. */
const LEAST_OWN_SHARE = 0.1;
const LEAST_WHOLE_SHARE = 0.005;

const keyOf = ({ functionId, kind }: Frame): number | string => functionId ?? kind;

/** Makes a function that gives the node of the same path under another root. */
function twinFinder(otherRoot: CallNode): (node: CallNode) => CallNode | undefined {
  const twins = new Map<CallNode, CallNode | undefined>();
  return (node) => {
    const unknown: CallNode[] = [];
    for (let at = node; at.parent && !twins.has(at); at = at.parent) unknown.push(at.parent);
    for (const parent of unknown.reverse()) {
      const others = (parent.parent ? twins.get(parent) : otherRoot)?.children ?? [];
      const byFrame = new Map(others.map((other) => [keyOf(other.frame), other]));
      for (const child of parent.children) twins.set(child, byFrame.get(keyOf(child.frame)));
    }
    return node.parent ? twins.get(node) : otherRoot;
  };
}

export function comparedFlame(recording: Recording, options: FlameOptions): ChartContent | undefined {
  const { allCode, compared, changeOf } = recording;
  const { direction, acrossAwaits, isBefore } = options;
  const functions = allCode.map((code) => ({ ...code, line: code.line ?? 1 }));
  const tables = compared!.map(({ paths, asyncPaths }) =>
    timePaths({ functions, threads: [{ paths: (acrossAwaits && asyncPaths) || paths }] }),
  );
  const wholeUs = Math.max(...tables.map(({ inclusive }) => inclusive[0]));
  const [shown, other] = isBefore ? tables : tables.toReversed();
  const twinOf = twinFinder((direction === "top-down" ? topDown : bottomUp)(other));
  const sidesOf = (node: CallNode): (CallNode | undefined)[] =>
    isBefore ? [node, twinOf(node)] : [twinOf(node), node];
  const widthsOf = (node: CallNode): number[] =>
    sidesOf(node).map((side) => side?.[direction === "top-down" || !node.parent ? "inclusive" : "exclusive"] ?? 0);
  function isUntimed({ frame }: CallNode): boolean {
    const change = changeOf.get(frame.functionId ?? -1);
    return change !== undefined && growthOf(change, "totalMs") === null;
  }

  function colourOf(node: CallNode): number {
    const [beforeUs, afterUs] = widthsOf(node);
    const sizeUs = Math.abs(afterUs - beforeUs);
    const share = sizeUs / Math.max(beforeUs, afterUs);
    if (!(share >= LEAST_OWN_SHARE) || sizeUs < LEAST_WHOLE_SHARE * wholeUs || isUntimed(node)) return NEUTRAL;
    return (afterUs > beforeUs ? GREW : SHRANK) + Math.min(CHANGE_SHADES - 1, Math.floor(share * (CHANGE_SHADES + 1)));
  }

  function describe(node: CallNode): Pick<Description, "facts" | "remark"> {
    const [beforeUs, afterUs] = widthsOf(node);
    const name = direction === "top-down" || !node.parent ? "Total" : "Self";
    if (isUntimed(node)) {
      return { facts: [[name, TIME.format(isBefore ? beforeUs : afterUs)]], remark: "The other run only counted it." };
    }
    const percent = beforeUs > 0 ? ` (${signed(afterUs - beforeUs, (us) => formatPercent(us, beforeUs))})` : "";
    const facts: Description["facts"] = [
      [name, `${TIME.format(beforeUs)} → ${TIME.format(afterUs)}`],
      ["Change", signed(afterUs - beforeUs, TIME.format) + percent],
    ];
    const sides = sidesOf(node);
    if (name === "Total" && node.parent)
      facts.push(["Self", sides.map((side) => TIME.format(side?.exclusive ?? 0)).join(" → ")]);
    if (node.calls) facts.push(["Calls", sides.map((side) => formatCount(side?.calls ?? 0)).join(" → ")]);
    const code = allCode[node.frame.functionId ?? -1];
    const remarks = [
      direction === "bottom-up" && node.depth > 1 && "Of the function at the top, through these callers.",
      !twinOf(node) && "The other run has no time on this path.",
      code && isSampled(code) && "Sampled, and without the functions with probes that it called.",
    ];
    return { facts, remark: remarks.filter(Boolean).join(" ") };
  }

  // Sampled code without a source has no line.
  for (const frame of shown.frames) if (frame.functionId !== null) frame.line = allCode[frame.functionId].line;
  return flameContent(shown, direction, { ...TIME, code: allCode, compare: { describe, colourOf } });
}
