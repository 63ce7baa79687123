// The behaviour corpus under `tickflame run`. One wrapper serves many cases, each still in a process of its own.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, repo } from "../support/project.ts";

const DRIVER = `const { spawnSync } = require("node:child_process");
const path = require("node:path");
const results = process.argv.slice(2).map((file) => {
  const { status, stdout } = spawnSync(process.execPath, [path.resolve(file)], { cwd: path.dirname(file), encoding: "utf8" });
  return [file, { status, stdout }];
});
console.log(JSON.stringify(Object.fromEntries(results)));`;

/** What these print depends on the Node release, so a plain run says what to expect. */
const BY_RELEASE = /function-kind-and-length/;

// A driver that is a lone TypeScript file makes tickflame compile for its children too.
test.for([
  { language: "js", driver: "driver.cjs", flags: [], chosen: /./ },
  { language: "ts", driver: "driver.cts", flags: [], chosen: /./ },
  // test/corpus.test.ts has the rest with this option.
  { language: "js", driver: "driver.cjs", flags: ["--requests"], chosen: /promise|await-|frozen|stack-|fake-clocks/ },
])(
  "the $language cases print what they print without tickflame, given $flags",
  async ({ language, driver, flags, chosen }) => {
    const project = makeProject({ [driver]: DRIVER });
    fs.cpSync(path.join(repo, "fixtures/corpus", language), project.path("cases"), { recursive: true });
    const files = fs
      .readdirSync(project.path("cases"), { recursive: true, encoding: "utf8" })
      .map((it) => `cases/${it}`)
      .filter((file) => chosen.test(file));
    const expectedOf = (file: string) => file.replace(/\.[cm]?[jt]sx?$/, ".expected");
    const cases = files.filter((file) => expectedOf(file) !== file && files.includes(expectedOf(file)));
    expect(cases).toHaveLength(files.filter((file) => file.endsWith(".expected")).length);

    const expected: Record<string, object> = {};
    for (const file of cases) {
      const stdout = BY_RELEASE.test(file) ? (await project.node([file])).stdout : project.read(expectedOf(file));
      expected[file] = { status: 0, stdout };
    }
    const { stdout, stderr } = await project.tickflame(["run", ...flags, driver, ...cases]);
    expect(JSON.parse(stdout)).toEqual(expected);
    expect(stderr).not.toContain("runs as it is");
    const { functions, idleFunctions } = checkRecording(project.path(".tickflame"));
    const recorded = new Set([...functions, ...idleFunctions].map(({ file }) => file.split("/")[1]));
    expect(cases.filter((file) => !recorded.has(file.split("/")[1]))).toEqual([]);
  },
  600_000,
);
