import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";

async function run(name: string, source: string) {
  const project = makeProject({ [name]: source });
  project.link("tickflame");
  const { status, stdout, stderr } = await project.node([name]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}

test("finds what only the function under test holds, and not what it returns", async () => {
  const report = await run(
    "main.mjs",
    `import { checkpoint, findLeaks } from "tickflame/leaks";
    class Kept {}
    class Returned {}
    function makeIteration() {
      const kept = [];
      return async () => (kept.push(new Kept()), checkpoint(), new Returned());
    }
    console.log(JSON.stringify(await findLeaks(makeIteration(), { iterations: 8, warmup: 1, strict: "Returned" })));`,
  );
  expect(report.leaks).toMatchObject([{ name: "Kept", file: "main.mjs", line: 2, counts: [2, 3, 4, 5, 6, 7, 8, 9] }]);
  expect(report.leaks[0].retainers).toContain("variable kept: Array");
});

test("adds nothing to the heap that even the bare t-test could find", async () => {
  const report = await run(
    "main.cjs",
    `require("tickflame/leaks").findLeaks(() => {}, { iterations: 8, rule: "t-test" })
      .then((report) => console.log(JSON.stringify(report)));`,
  );
  expect(report).toEqual({ format: 1, leaks: [], checkpoints: 8, warnings: [] });
});

test("rejects for a throw, a hang and bad input", async () => {
  const messages = await run(
    "main.mjs",
    `import { findLeaks } from "tickflame/leaks";
    const results = await Promise.allSettled([
      findLeaks(() => { throw new Error("boom"); }),
      findLeaks(() => new Promise(() => {}), { timeout: 0.1 }),
      findLeaks(() => {}, { iterations: 3 }),
      findLeaks(() => {}, { iteration: 30 }),
      findLeaks("work"),
    ]);
    console.log(JSON.stringify(results.map(({ reason }) => reason.message)));`,
  );
  expect(messages).toEqual([
    "boom",
    expect.stringMatching(/timeout of 0.1 s ran out with 0 checkpoints/),
    expect.stringMatching(/iterations takes a whole number of at least 8, not 3/),
    expect.stringMatching(/no findLeaks option iteration\./),
    expect.stringMatching(/the function to repeat, not 'work'/),
  ]);
});
