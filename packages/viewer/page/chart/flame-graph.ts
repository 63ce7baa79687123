import {
  allocationPaths,
  bottomUp,
  type CallNode,
  formatCount,
  formatMs,
  formatPercent,
  type Frame,
  inclusiveByGroup,
  type PathTable,
  printable,
  timePaths,
  topDown,
} from "@tickflame/profile/model";
import { asideOf, type Code, nameOf } from "../code.ts";
import { NEUTRAL } from "../palette.ts";
import type { Recording } from "../recording.ts";
import { nearestBox, NO_BOXES, toBoxes } from "./boxes.ts";
import type { FlameOptions } from "./charts.ts";
import {
  type Band,
  type BoxAt,
  type ChartContent,
  type Description,
  formatTimePosition,
  type Range,
} from "./content.ts";
import { searchFlame } from "./flame-search.ts";

export type TreeDirection = "top-down" | "bottom-up";

export interface Measure extends Pick<ChartContent, "leastStep" | "formatPosition"> {
  format(weight: number): string;
  /** By frame id. */
  code: Code[];
  /** Whether going across awaits has changed a frame's total. */
  isRegrouped?(frame: Frame): boolean;
  /** In a comparison: what a box says in place of its own figures, and its colour. */
  compare?: { describe(node: CallNode): Pick<Description, "facts" | "remark">; colourOf(node: CallNode): number };
}

export const TIME = {
  leastStep: 0.01,
  formatPosition: formatTimePosition,
  format: (us: number) => formatMs(us / 1000),
};
const COUNT = { leastStep: 1, formatPosition: formatCount, format: formatCount };
/** A smaller change is from rounding, and is lost in three digits. */
const UNSEEN_SHARE = 1e-4;

/** Lays out only what is in view and wide enough to see, because a bottom-up tree can have billions of nodes. */
function flameBand(
  root: CallNode,
  idOf: (frame: Frame) => number | null,
  direction: TreeDirection,
  measure: Measure,
): Band {
  const nameOfFrame = ({ name, functionId }: Frame): string =>
    functionId === null ? printable(name) : nameOf(measure.code[functionId]);
  const widthOf = (node: CallNode): number => (direction === "top-down" ? node.inclusive : node.exclusive);
  const share = (weight: number): string => `${measure.format(weight)} (${formatPercent(weight, root.inclusive)})`;
  /** `rest` stands for the node and the lighter siblings after it. Left blank, they would read as self time. */
  let items: { node: CallNode; start: number; width: number; rest?: number }[] = [];
  function label(item: number): string {
    const { node, rest } = items[item];
    return rest ? `(${formatCount(rest)} smaller)` : nameOfFrame(node.frame);
  }

  function layOut({ from, to }: Range, leastWidth: number, rowCount: number): void {
    items = [{ node: root, start: 0, width: root.inclusive }];
    for (const parent of items) {
      if (parent.rest || parent.node.depth >= rowCount) continue;
      const { children } = parent.node;
      for (let index = 0, start = parent.start; index < children.length && start <= to; index++) {
        const node = children[index];
        if (widthOf(node) < leastWidth) {
          const rest = children.slice(index).filter(widthOf);
          const width = rest.reduce((sum, each) => sum + widthOf(each), 0);
          if (width >= leastWidth) items.push({ node, start, width, rest: rest.length });
          break;
        }
        if (start + widthOf(node) >= from) items.push({ node, start, width: widthOf(node) });
        start += widthOf(node);
      }
    }
    band.boxes = toBoxes({
      length: items.length,
      start: items.map(({ start }) => start),
      end: items.map(({ start, width }) => start + width),
      row: items.map(({ node }) => node.depth),
      functionId: items.map(({ node, rest }) => (rest ? -1 : (idOf(node.frame) ?? -1))),
    });
  }

  function describe(item: number): Description {
    const { node, width, rest } = items[item];
    if (rest) return { title: label(item), facts: [["Together", share(width)]], remark: "Zoom in to see them." };
    const { file, line, package: packageName } = node.frame;
    const sampled = packageName === undefined ? undefined : `Sampled, in ${printable(packageName)}.`;
    const place =
      file === null
        ? undefined
        : { file, line: line ?? (node.frame.kind === "top level" ? 1 : null), functionId: idOf(node.frame) };
    const named = { title: label(item), place };
    if (measure.compare) return { ...named, ...measure.compare.describe(node) };
    if (node === root) return { ...named, facts: [["Total", measure.format(node.inclusive)]] };
    let top = node;
    while (direction === "bottom-up" && top.depth > 1) top = top.parent!;
    const of = top === node ? "" : ` of ${nameOfFrame(top.frame)}`;
    const isRegrouped = measure.isRegrouped?.(top.frame);
    const times: Description["facts"] = [
      [`Total${of}${isRegrouped ? " across awaits" : ""}`, share(node.inclusive)],
      [`Self${of}`, share(node.exclusive)],
    ];
    const calls: Description["facts"] = node.calls ? [[`Calls${of}`, formatCount(node.calls)]] : [];
    const remarks = [of && "Through these callers.", sampled, isRegrouped && "The table's Total goes by the stack."];
    const facts = of ? [...calls, ...times.reverse()] : [...times, ...calls];
    return { ...named, facts, remark: remarks.filter(Boolean).join(" ") };
  }

  /** A box is called by its row and its middle, which don't depend on what is in view. */
  const keyOf = (item: number): string =>
    `${items[item].node.depth}_${Number((items[item].start + items[item].width / 2).toPrecision(12))}`;
  function find(key: string): BoxAt | undefined {
    const [row, middle] = key.split("_").map(Number);
    if (!Number.isInteger(row) || !Number.isFinite(middle)) return undefined;
    layOut({ from: middle, to: middle }, 0, row);
    const box = nearestBox(band.boxes, row, middle, 0);
    return box < 0 ? undefined : { band, row, box };
  }

  const { compare } = measure;
  const colourOf =
    compare && ((item: number): number => (items[item].rest ? NEUTRAL : compare.colourOf(items[item].node)));
  const aside = (item: number): string =>
    items[item].rest ? "" : asideOf(measure.code[idOf(items[item].node.frame) ?? -1]);
  const band: Band = {
    name: "",
    boxes: NO_BOXES,
    look: "solid",
    colour: NEUTRAL,
    label,
    aside,
    describe,
    layOut,
    keyOf,
    find,
    colourOf,
  };
  return band;
}

export function flameContent(table: PathTable, direction: TreeDirection, measure: Measure): ChartContent | undefined {
  const root = direction === "top-down" ? topDown(table) : bottomUp(table);
  if (root.inclusive === 0) return undefined;
  const { leastStep, formatPosition } = measure;
  const sampledIds = new Map(table.frames.flatMap((frame, id) => (frame.kind === "sampled" ? [[frame, id]] : [])));
  const idOf = (frame: Frame): number | null => sampledIds.get(frame) ?? frame.functionId;
  const band = flameBand(root, idOf, direction, measure);
  return {
    extent: root.inclusive,
    leastStep,
    formatPosition,
    tracks: [{ bands: [band] }],
    search: (isMatch) =>
      searchFlame({ table, root, band, direction, format: measure.format }, (frame) => isMatch(frame, idOf(frame))),
  };
}

function totalsByFrame(table: PathTable): Float64Array {
  return inclusiveByGroup(table, [...table.frames.keys()], table.frames.length);
}

export function timeFlame(
  recording: Recording,
  { direction, thread, acrossAwaits }: FlameOptions,
): ChartContent | undefined {
  const threads = thread < 0 ? recording.threads : [recording.threads[thread]];
  const [onStack, measure] = [timePaths({ ...recording, threads }), { ...TIME, code: recording.code }];
  if (!acrossAwaits || !threads.some(({ asyncPaths }) => asyncPaths)) return flameContent(onStack, direction, measure);
  const table = timePaths({ ...recording, threads: threads.map((each) => ({ paths: each.asyncPaths ?? each.paths })) });
  const [before, after] = [totalsByFrame(onStack), totalsByFrame(table)];
  const regrouped = new Set(
    table.frames.filter((_, id) => Math.abs(after[id] - before[id]) > before[id] * UNSEEN_SHARE),
  );
  return flameContent(table, direction, { ...measure, isRegrouped: (frame) => regrouped.has(frame) });
}

export function allocationFlame(
  { functions, allocations }: Recording,
  { direction, thread, allocatedClass }: FlameOptions,
): ChartContent | undefined {
  const kept = (allocatedClass < 0 ? allocations : [allocations[allocatedClass]]).map((each) => ({
    ...each,
    stacks: each.stacks.filter((stack) => thread < 0 || stack.thread === thread),
  }));
  return flameContent(allocationPaths({ functions, allocations: kept }, "site"), direction, {
    ...COUNT,
    code: functions,
  });
}
