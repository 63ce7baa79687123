// Finds every box of a flame graph that matches, also those that are out of view or too narrow to be laid out.
import { type CallNode, formatPercent, type Frame, inclusiveByGroup, type PathTable } from "@tickflame/profile/model";
import type { Band, BoxAt, Matches } from "./content.ts";
import type { TreeDirection } from "./flame-graph.ts";

interface Flame {
  table: PathTable;
  root: CallNode;
  band: Band;
  direction: TreeDirection;
  format(weight: number): string;
}

/** `path` goes from below the root down to the box. */
function findPath({ root, band, direction }: Flame, path: Frame[]): BoxAt {
  const widthOf = (node: CallNode): number => (direction === "top-down" ? node.inclusive : node.exclusive);
  let [node, start] = [root, 0];
  for (const frame of path) {
    for (node = node.children[0]; node.frame !== frame; node = node.nextSibling!) start += widthOf(node);
  }
  return band.find!(`${path.length}_${start + widthOf(node) / 2}`)!;
}

/** Bottom-up, only the first row counts: the rows below divide the same time among callers. */
export function searchFlame(flame: Flame, isMatch: (frame: Frame) => boolean): Matches {
  const { table, root, direction, format } = flame;
  const describe = (name: string, weight: number): string =>
    `${name} ${format(weight)} (${formatPercent(weight, root.inclusive)})`;
  if (direction === "bottom-up") {
    const found = root.children.filter(({ frame, exclusive }) => exclusive > 0 && isMatch(frame));
    const sum = describe(
      "self",
      found.reduce((all, { exclusive }) => all + exclusive, 0),
    );
    return { count: found.length, sum, boxAt: (index) => findPath(flame, [found[index].frame]) };
  }
  const groups = table.frames.map((frame) => (isMatch(frame) ? 0 : -1));
  const found = [...table.frame.keys()].filter(
    (node) => node > 0 && groups[table.frame[node]] === 0 && table.inclusive[node] > 0,
  );
  found.sort((a, b) => table.inclusive[b] - table.inclusive[a]);
  function boxAt(index: number): BoxAt {
    const path: Frame[] = [];
    for (let node = found[index]; node > 0; node = table.parent[node]) path.push(table.frames[table.frame[node]]);
    return findPath(flame, path.reverse());
  }
  return { count: found.length, sum: describe("total", inclusiveByGroup(table, groups, 1)[0]), boxAt };
}
