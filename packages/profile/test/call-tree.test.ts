import fc from "fast-check";
import { expect, test } from "vitest";
import { bottomUp, type CallNode, focusPaths, timePaths, topDown, walkTree } from "../src/model/call-tree.ts";
import { inclusiveByGroup, wholeWeights } from "../src/model/path-table.ts";

const functions = ["a", "b", "c", "d"].map((name) => ({ name, file: "f.js", line: 1 }));
const CUT = "(paths not kept)";

interface RawNode {
  parent: number;
  functionId: number;
  selfUs: number;
  cutUs: number;
}

function thread(nodes: RawNode[]) {
  const all = [{ parent: -1, functionId: -1, selfUs: 0, cutUs: 0 }, ...nodes];
  const paths = {
    length: all.length,
    parent: Int32Array.from(all, (node, index) => (index === 0 ? -1 : node.parent % index)),
    functionId: Int32Array.from(all, (node) => node.functionId),
    selfUs: Float64Array.from(all, (node) => node.selfUs),
    cutUs: Float64Array.from(all, (node) => node.cutUs),
  };
  return { paths };
}

/** The independent model: every stack spelled out, outermost first. */
function samplesOf(threads: ReturnType<typeof thread>[]) {
  return threads.flatMap(({ paths }) => {
    const stacks: string[][] = [[]];
    for (let node = 1; node < paths.length; node++) {
      stacks.push([...stacks[paths.parent[node]], functions[paths.functionId[node]].name]);
    }
    return stacks.flatMap((stack, node) => [
      { stack, us: paths.selfUs[node] },
      { stack: [...stack, CUT], us: paths.cutUs[node] },
    ]);
  });
}

const rawNode = fc.record({
  parent: fc.nat(),
  functionId: fc.nat(3),
  selfUs: fc.nat(100),
  cutUs: fc.constantFrom(0, 0, 0, 7),
});
const anyThreads = fc.array(fc.array(rawNode, { maxLength: 30, size: "max" }).map(thread), { maxLength: 3 });
const settings = { seed: 5, numRuns: 60 };
const chainOf = (node: CallNode): string[] => (node.parent ? [...chainOf(node.parent), node.frame.name] : []);
const text = (stack: string[]) => `/${stack.map((name) => `${name}/`).join("")}`;

function weigher(threads: ReturnType<typeof thread>[]) {
  const samples = samplesOf(threads);
  return (holds: (stack: string) => boolean) =>
    samples.reduce((sum, { stack, us }) => sum + (holds(text(stack)) ? us : 0), 0);
}

test("a top-down node weighs the stacks that start with its path", () => {
  const property = fc.property(anyThreads, (threads) => {
    const weigh = weigher(threads);
    for (const node of walkTree(topDown(timePaths({ functions, threads })))) {
      const path = text(chainOf(node));
      expect(node.inclusive).toBe(weigh((stack) => stack.startsWith(path)));
      expect(node.exclusive).toBe(weigh((stack) => stack === path));
      expect(node.inclusive).toBe(node.children.reduce((sum, child) => sum + child.inclusive, node.exclusive));
      expect(node.inclusive).toBeGreaterThanOrEqual(node.nextSibling?.inclusive ?? 0);
      expect((node.nextSibling?.previousSibling ?? node) === node).toBe(true);
    }
  });
  fc.assert(property, settings);
});

test("a bottom-up node weighs the stacks that hold its chain, each once", () => {
  const property = fc.property(anyThreads, (threads) => {
    const weigh = weigher(threads);
    const root = bottomUp(timePaths({ functions, threads }));
    expect(root.children.reduce((sum, child) => sum + child.exclusive, 0)).toBe(weigh(() => true));
    for (const node of walkTree(root)) {
      const chain = text(chainOf(node).reverse());
      expect(node.inclusive).toBe(weigh((stack) => stack.includes(chain)));
      expect(node.exclusive).toBe(weigh((stack) => stack.endsWith(chain)));
    }
  });
  fc.assert(property, settings);
});

test("a focus and a group weigh the stacks that hold any of their functions", () => {
  const property = fc.property(anyThreads, (threads) => {
    const table = timePaths({ functions, threads });
    const expected = weigher(threads)((stack) => /\/[ab]\//.test(stack));
    const chosen = ({ name }: { name: string }) => name === "a" || name === "b";
    const groups = table.frames.map((frame) => (chosen(frame) ? 0 : -1));
    expect(topDown(focusPaths(table, chosen)).inclusive).toBe(expected);
    expect(bottomUp(table, chosen).inclusive).toBe(expected);
    expect(inclusiveByGroup(table, groups, 1)[0]).toBe(expected);
  });
  fc.assert(property, settings);
});

test("a path of 100,000 frames is walked without recursion, and counts once", () => {
  const deep = thread(Array.from({ length: 100_000 }, (_, parent) => ({ parent, functionId: 0, selfUs: 1, cutUs: 0 })));
  const table = timePaths({ functions, threads: [deep] });
  expect([...walkTree(topDown(table))].at(-1)?.depth).toBe(100_000);
  const [top] = bottomUp(table).children;
  expect([top.inclusive, top.exclusive, top.children[0].inclusive]).toEqual([100_000, 100_000, 99_999]);
});

test("whole weights lose nothing when every node is lighter than the unit", () => {
  const nodes = Array.from({ length: 1000 }, (_, parent) => ({
    parent,
    functionId: parent % 2,
    selfUs: 0.3,
    cutUs: 0,
  }));
  const table = timePaths({ functions, threads: [thread(nodes)] });
  const sums = [0, 0];
  wholeWeights(table, 1).forEach((weight, node) => node > 0 && (sums[table.frame[node]] += weight));
  expect(sums).toEqual([150, 150]);
});
