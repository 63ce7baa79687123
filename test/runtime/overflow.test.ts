import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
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

// Which call in a probe is the one with no room depends on where the stack stands, so this tries many places.
const SWEEP = `function dive() { try { return dive(); } catch { return 0; } }
for (let pad = 0; pad < 64; pad++) Reflect.apply(dive, null, Array(pad).fill(0));`;

// The optimiser shrinks some of a probe's frames before others, and these flags hold it at such a stage.
test.each(["--no-turbo-inlining", "--turbo-filter=-pop"])(
  "with %s, every call at the edge has its slice",
  async (flag) => {
    const project = instrumentedProject(EMITTERS[0], { "main.cjs": SWEEP }, { clock: "exact" });
    const { status } = await project.node(["--stack-size=150", "--no-concurrent-recompilation", flag, "main.cjs"]);
    expect(status).toBe(0);
    const { functions } = checkRecording(project.path(".tickflame"));
    expect(functions.find(({ name }) => name === "dive")!.calls).toBeGreaterThan(20_000);
  },
);
