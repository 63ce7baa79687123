import { describe, expect, test } from "vitest";
import { EMITTERS, instrumentedProject } from "../support/emitters.ts";

// Each probe here runs after the program's work has succeeded, and is first called with next to no stack left.
const CASES = [
  {
    what: "a returned value",
    options: { requests: true },
    code: `let done = 0;
      function dive() { try { return dive(); } catch { done++; return 0; } }`,
  },
  {
    what: "a returned promise",
    options: { requests: true },
    code: `let done = 0;
      const promise = Promise.resolve();
      function dive() { try { return dive(); } catch { done++; return promise; } }`,
  },
  {
    what: "a new object",
    options: { allocations: "Item" },
    code: `let done = 0;
      class Item { constructor() { done++; } }
      Reflect.construct(Item, []);
      done = 0;
      function dive() { try { dive(); } catch { new Item(); } }`,
  },
];

describe.each(EMITTERS)("at the edge of a stack overflow, through the %s emitter", (emitter) => {
  test.each(CASES)("$what isn't lost to its probe", async ({ options, code }) => {
    const project = instrumentedProject(emitter, { "main.cjs": `${code}\ndive();\nconsole.log(done);` }, options);
    const { stdout, status } = await project.node(["main.cjs"], { env: { TICKFLAME_QUIET: "1" } });
    expect([stdout, status]).toEqual(["1\n", 0]);
  });
});
