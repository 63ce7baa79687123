import fs from "node:fs";
import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { callsIn } from "../support/record.ts";

test("the cache and the stand-in for node are written past the program's fs and Math.random", async () => {
  const project = makeProject({
    "late.cjs": "exports.late = function late() { return 1; };",
    "child.cjs": "(function child() { return 1; })();",
    "main.cjs": `const fs = require("node:fs"), used = [];
      /* tickflame ignore next */
      function spy(owner, name) {
        const original = owner[name];
        owner[name] = (...args) => (/late|child/.test(args[0]) || used.push(name), original(...args));
      }
      for (const name of ["openSync", "writeSync", "renameSync"]) spy(fs, name);
      require("./late.cjs").late();
      spy(Math, "random");
      require("node:child_process").exec("NODE_OPTIONS=--no-warnings node child.cjs", () => console.log(used));`,
  });
  const env = { TICKFLAME_CACHE: project.path("cache") };
  const { stdout } = await project.tickflame(["run", "--", "node", "main.cjs"], { env });
  expect(stdout).toBe("[]\n");
  expect(callsIn(project)).toMatchObject({ "late.cjs|late": 1, "child.cjs|child": 1 });
  expect(fs.readdirSync(project.path("cache")).filter((name) => /^\w+$/.test(name))).toHaveLength(3);
});
