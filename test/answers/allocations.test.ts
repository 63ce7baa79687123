import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { Profile as Pprof } from "pprof-format";
import { beforeAll, describe, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { byName, json, text } from "../support/output.ts";
import { recordRun } from "../support/record.ts";

const chain = Array.from({ length: 20 }, (_, index) => `f${index}`);
const project = makeProject({
  "worker.js": `function inWorker() { new Map(); }\ninWorker();`,
  "main.js": `class Hot {}
class Once {}
class Deep {}
function make() { return new Hot(); }
function loop() {
  for (let i = 0; i < 50000; i++) make();
  new Hot();
  new Hot();
}
function main() { loop(); make(); }
function down(n) { if (n > 0) down(n - 1); else new Deep(); }
${chain.map((name, index) => `function ${name}() { ${index < 19 ? `f${index + 1}` : "new Once"}(); }`).join("\n")}
main(); f0(); down(40); new Map();
new (require("node:worker_threads").Worker)("./worker.js");`,
});
let classes: Record<string, any>;
const weights = (nodes: any[]) => nodes.map((node) => [node.depth, node.name, node.inclusive, node.exclusive]);

beforeAll(async () => {
  await recordRun(project, ".tickflame", ["--allocations", "Hot,Once,Deep,Map", "--max-depth", "30"]);
  classes = byName((await json(project, "allocations")).classes);
});

describe.concurrent("allocations", () => {
  test("--json has whole stacks, innermost first, and marks one that is cut", () => {
    expect(classes.Once).toMatchObject({ file: "main.js", line: 2, count: 1 });
    expect(classes.Once.stacks).toEqual([{ count: 1, frames: chain.toReversed() }]);
    expect(classes.Deep.stacks).toEqual([{ count: 1, frames: Array(30).fill("down"), cut: true }]);
    expect(classes.Deep.nodes[0]).toMatchObject({ kind: "cut", inclusive: 1 });
    expect(classes.Map).toMatchObject({ file: null, count: 2 });
  });

  test("the top-down tree has exact counts at each node", async () => {
    expect(weights(classes.Hot.nodes)).toEqual([
      [1, "main", 50_003, 0],
      [2, "loop", 50_002, 2],
      [3, "make", 50_000, 50_000],
      [2, "make", 1, 1],
    ]);
    const table = await text(project, "allocations", "--class", "Hot");
    expect(table).toMatch(/^Hot \(main\.js:1\): 50,003 objects\n[^]*50,002 .* 2 +├ loop +main\.js:5\n/);
  });

  test("bottom-up by site ranks the lines", async () => {
    const flags = ["--class", "main.js|H*", "--bottom-up", "--by", "site", "--depth", "1"];
    const [hot, ...others] = (await json(project, "allocations", ...flags)).classes;
    expect(others).toEqual([]);
    expect(hot.nodes.map((node: any) => `${node.name}:${node.line} ${node.exclusive}`)).toEqual([
      "new Hot:4 50001",
      "new Hot:7 1",
      "new Hot:8 1",
    ]);
    expect(hot.stacks).toHaveLength(4);
  });

  test("--thread keeps one thread's", async () => {
    const { classes: inWorkers } = await json(project, "allocations", "--thread", "workers");
    expect(inWorkers).toMatchObject([{ name: "Map", count: 1, stacks: [{ frames: ["inWorker"] }] }]);
  });

  test("pprof has them, labelled by class", async () => {
    await text(project, "export", "--format", "pprof", "--out", "a.pb.gz");
    const { sample, sampleType, stringTable } = Pprof.decode(gunzipSync(fs.readFileSync(project.path("a.pb.gz"))));
    const column = sampleType.findIndex(({ type }) => stringTable.strings[Number(type)] === "alloc_objects");
    for (const { name, count } of Object.values(classes)) {
      const own = sample.filter(({ label }) => label.some(({ str }) => stringTable.strings[Number(str)] === name));
      expect(own.reduce((sum, { value }) => sum + Number(value[column]), 0)).toBe(count);
    }
  });

  test("a run that didn't trace them says how to", async () => {
    await recordRun(project, "plain", [], ["worker.js"]);
    const result = await project.tickflame(["allocations", "plain"]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("run --allocations") });
  });

  test("the library walks the same trees, and diffs and exports", async () => {
    project.link("tickflame");
    project.write({
      "use.mjs": `import { allocationTree, callTree, diffProfiles, exportProfile, readProfile, walkTree } from "tickflame";
const profile = readProfile();
const [make] = allocationTree(profile, { bottomUp: true }).children;
const inLoop = [...walkTree(callTree(profile, { focus: "*|loop" }))].map((node) => node.frame.name);
exportProfile(profile, { format: "collapsed", out: "library.txt" });
const { regressions } = diffProfiles(profile, profile, { maxCallsIncrease: 0 });
console.log(make.frame.name, make.exclusive, make.children[0].nextSibling.frame.name, inLoop[1], regressions.length);`,
    });
    expect(await project.node(["use.mjs"])).toMatchObject({ stdout: "make 50001 main loop 0\n", stderr: "" });
    expect(project.read("library.txt")).toMatch(/^\(top\).*;main \(main\.js:10\);loop \(main\.js:5\).* \d+$/m);
  });
});
