// Each case has a cause for an empty recording. Where the advice is a flag, the test follows it.
import { describe, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";

const WORK = "function work() { return 1; } work();";
const project = makeProject({
  "main.cjs": WORK,
  "flat.cjs": `require("./main.cjs");`,
  "other/unused.cjs": WORK,
  "node_modules/tool/cli.js": WORK,
  "node_modules/loads/cli.js": `require("../../main.cjs");`,
  "node_modules/cross-env/cli.js": "",
  "package.json": JSON.stringify({ scripts: { start: "bun main.cjs" } }),
});
project.link("vitest");

async function record(name: string, args: string[]) {
  const { stdout } = await project.tickflame(["run", "--json", "--no-sampler", "--out", `out/${name}`, ...args]);
  return JSON.parse(stdout) as { reason: string | null; warnings: string[]; functions: { name: string }[] };
}

describe.concurrent("the advice", () => {
  test.for([
    ["include", ["--include", "other"], "node_modules/loads/cli.js", "add --include main.cjs."],
    ["exclude", ["--exclude", "main.*"], "flat.cjs", "leave out --exclude 'main.*'."],
    ["dependency", [], "node_modules/tool/cli.js", "add --include node_modules/tool."],
  ] as const)("helps: %s", async ([name, flags, script, advice]) => {
    const { reason } = await record(name, [...flags, script]);
    expect(reason!.slice(-advice.length)).toBe(advice);
    const added = /add (--include) (.*)\.$/.exec(reason!)?.slice(1);
    const followed = await record(name, [...(added ? [...flags, ...added] : []), script]);
    expect(followed.functions.map((fn) => fn.name)).toEqual(["work"]);
  });

  test.for([
    ["failed", ["sh", "-c", "exit 3"], /failed before it started a Node program\.$/],
    ["starter", ["node_modules/cross-env/cli.js"], /^cross-env started no Node program/],
    ["bun", ["sh", "-c", "true bun main.cjs"], /tickflame instrument/],
    ["bun-script", ["sh", "-c", "true npm start"], /tickflame instrument/],
    ["no-tests", ["node", "node_modules/vitest/vitest.mjs", "run"], /^The test runner ran no test\./],
  ] as const)("names the cause: %s", async ([name, command, reason]) => {
    expect((await record(name, [...command])).reason).toMatch(reason);
  });

  test.runIf(process.platform === "linux")("names a process that was left in the background", async () => {
    const { reason } = await record("background", ["sh", "-c", "(while kill -0 $PPID; do sleep 0.1; done) >&- 2>&- &"]);
    expect(reason).toMatch(/left a process running in the background \(pid \d+\)/);
  });

  test.runIf(process.platform === "linux")("names the selection too, if that left the program out", async () => {
    const script = "node main.cjs; (while kill -0 $PPID; do sleep 0.1; done) >&- 2>&- &";
    const { reason } = await record("both", ["--include", "other", "--", "sh", "-c", script]);
    expect(reason).toMatch(/add --include main\.cjs\. .*in the background/);
  });

  test("an include that matches no file is named, though another records", async () => {
    const { warnings } = await record("idle", ["--include", "main.cjs", "--include", "tool", "main.cjs"]);
    expect(warnings).toEqual([
      'warning: --include "tool" matches no file. For the package, write "node_modules/tool".',
    ]);
  });
});
