import { expect, test } from "vitest";
import { describeModules } from "../src/whole/modules.ts";

const frames = [
  ["", "a.js", 0, 0],
  ["down", "a.js", 3, 0],
  ["get", "node:internal/util", 9, 0],
  ["(garbage collector)", "", -1, -1],
  ["listOnTimeout", "node:internal/timers", 9, 0],
];
const [TOP, LONE, GC, TIMER, CUT] = [1, 2, 3, 5, 105];
/** From node 6 on, a hundred calls of `down` whose callers V8 dropped. */
const parents = [0, 0, 0, 0, 0, 4, 0, ...Array.from({ length: 99 }, (_, at) => 6 + at)];
const frameOf = [0, 0, 2, 3, 4, 4, ...Array(100).fill(1)];
const PARTS = { [LONE]: "builtinsMs", [TIMER]: "builtinsMs", [GC]: "gcMs" };

/** Each sample stands for 1 ms. */
function topLevelMs(node: number[]) {
  const raw = { parents, frames, frameOf, runs: { node, endUs: node.map((_, at) => 1000 * (at + 1)) } };
  const stacks = { part: node.map((each) => PARTS[each] ?? "ownMs"), lengthUs: node.map(() => 1000), stack: node };
  return describeModules([{ raw, stacks, marks: [] } as any], () => "shop")[0].selfMs;
}

test("a deep recursion stays in its file after a sample whose stack V8 couldn't walk", () => {
  expect(topLevelMs([TOP, CUT, CUT])).toBe(3);
  expect(topLevelMs([TOP, CUT, LONE, CUT, CUT])).toBe(4);
  expect(topLevelMs([TOP, LONE, GC, CUT, CUT])).toBe(3);
});

test("one that a timer starts is in no file", () => {
  expect(topLevelMs([TOP, TIMER, CUT, CUT])).toBe(1);
  expect(topLevelMs([TOP, TIMER, LONE, CUT, CUT])).toBe(1);
});
