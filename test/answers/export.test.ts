import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { makeProject } from "../support/project.ts";
import { devTools, readPprof, treeWeights } from "../support/readers.ts";
import { readWithSpeedscope } from "../support/speedscope.ts";
import { json, text } from "../support/output.ts";
import { recordRun, SPIN } from "../support/record.ts";

const ODD = 'a;b "c"\n計';
const project = makeProject({
  "worker.js": `${SPIN}\nfunction work() { spin(4); }\nwork();`,
  "main.js": `${SPIN}
function leaf() { spin(3); }
function down(n) { spin(1); if (n > 0) down(n - 1); else leaf(); }
function tiny() { return 1; }
function main() { leaf(); down(3); for (let i = 0; i < 100; i++) tiny(); ({ ${JSON.stringify(ODD)}() { spin(2); } })[${JSON.stringify(ODD)}](); }
main();
new (require("node:worker_threads").Worker)("./worker.js");`,
  "deep.js": `function down(n) { if (n > 0) down(n - 1); }\ndown(900);`,
});
let functions: any[];

beforeAll(async () => {
  await Promise.all([
    recordRun(project, ".tickflame", ["--clock", "exact", "--no-sampler"]),
    recordRun(project, "counts", ["--count"]),
  ]);
  ({ functions } = await json(project, "report"));
  expect(functions).toHaveLength(6);
});

async function exported(format: string, file: string, ...more: string[]) {
  await text(project, "export", ...more, "--format", format, "--out", file);
  return project.path(file);
}

/** Weights are in microseconds. */
function expectReportTotals(weightsOf: (fn: any) => { self: number; total: number } | undefined, withinUs = 10) {
  for (const fn of functions) {
    const { self, total } = weightsOf(fn) ?? { self: 0, total: 0 };
    expect(Math.abs(self - fn.selfMs * 1000), `self of ${fn.name}`).toBeLessThan(withinUs);
    expect(Math.abs(total - fn.totalMs * 1000), `total of ${fn.name}`).toBeLessThan(withinUs);
  }
}

describe.concurrent("an export has the report's totals", () => {
  test("speedscope, read by speedscope", async () => {
    const { frames, profileNames } = await readWithSpeedscope(await exported("speedscope", "p.speedscope.json"));
    expect(profileNames).toHaveLength(2);
    expectReportTotals((fn) => frames.get(fn.name));
  });

  test("collapsed, read by speedscope", async () => {
    const { frames } = await readWithSpeedscope(await exported("collapsed", "p.txt"));
    expectReportTotals((fn) => frames.get(`${fn.name.replace(";", ":").replace("\n", "\\n")} (${fn.file}:${fn.line})`));
  });

  test("pprof, read by pprof-format and by speedscope", async () => {
    const file = await exported("pprof", "p.pb.gz");
    const { types, sum } = readPprof(file);
    expect(types).toEqual(["calls/count", "time/nanoseconds"]);
    for (const { name, calls } of functions) expect(sum("calls/count", (stack) => stack.includes(name))).toBe(calls);
    expectReportTotals(({ name }) => ({
      self: sum("time/nanoseconds", (stack) => stack[0] === name) / 1000,
      total: sum("time/nanoseconds", (stack) => stack.includes(name)) / 1000,
    }));
    const { frames } = await readWithSpeedscope(file);
    expectReportTotals(({ name }) => ({ self: frames.get(name)!.self / 1000, total: frames.get(name)!.total / 1000 }));
  });

  test("cpuprofile, read by DevTools", async () => {
    const file = await exported("cpuprofile", "p.cpuprofile");
    const { CPUProfileDataModel } = await import("@paulirish/trace_engine/models/cpu_profile/CPUProfileDataModel.js");
    const { profileHead } = new CPUProfileDataModel(JSON.parse(fs.readFileSync(file, "utf8")));
    const read = ({ functionName, self, total }: any) => ({ name: functionName, self: self * 1e3, total: total * 1e3 });
    const weights = treeWeights(profileHead.children, read);
    expectReportTotals((fn) => weights.get(fn.name));
    const main = profileHead.children.find((node) => node.functionName === "main")!;
    expect(main.callFrame).toMatchObject({ lineNumber: 6, url: expect.stringMatching(/^file:.*\/main\.js$/) });
  });

  test("chrome, gzipped, read by DevTools", async () => {
    const file = await exported("chrome", "made/for/it/trace.json.gz");
    const inflated = new Blob([fs.readFileSync(file)]).stream().pipeThrough(new DecompressionStream("gzip"));
    const { traceEvents }: any = await new Response(inflated).json();
    const model = (await devTools()).TraceModel.Model.createWithAllHandlers();
    await model.parse(traceEvents);
    const threads = [...model.parsedTrace(0)!.data.Renderer.processes.values()].flatMap((each) => [
      ...each.threads.values(),
    ]);
    expect(threads.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["main", expect.stringMatching(/^worker \d+ \(worker\.js\)$/)]),
    );
    const roots = threads.flatMap((thread) => [...(thread.tree?.roots ?? [])]);
    const weights = treeWeights(roots, ({ entry, selfTime }) => ({
      name: entry.name,
      self: selfTime,
      total: entry.dur,
    }));
    expectReportTotals((fn) => weights.get(fn.name), 30);
  });
});

describe.concurrent("export", () => {
  test("a deep path survives being written in many chunks", async () => {
    const {
      functions: [down],
    } = await recordRun(project, "deep", ["--clock", "exact", "--no-sampler"], ["deep.js"]);
    const { sum } = readPprof(await exported("pprof", "deep.pb.gz", "deep"));
    expect(sum("time/nanoseconds", () => true) / 1e6).toBeCloseTo(down.selfMs!, 2);
    const plain = await text(project, "export", "deep", "--format", "collapsed", "--out", "-");
    expect(plain.length).toBeGreaterThan(2 ** 20);
    const zipped = fs.readFileSync(await exported("collapsed", "deep.txt", "deep", "--gzip"));
    expect(gunzipSync(zipped).toString() === plain).toBe(true);
  });

  test("a --count run gives calls, or a refusal that leaves the file alone", async () => {
    const { types, sum } = readPprof(await exported("pprof", "counts.pb.gz", "counts"));
    expect([types, sum("calls/count", ([name]) => name === "tiny")]).toEqual([["calls/count"], 100]);
    const { frames } = await readWithSpeedscope(await exported("speedscope", "counts.json", "counts"));
    expect(frames.get("tiny")).toEqual({ self: 100, total: 100 });
    project.write({ "kept.cpuprofile": "earlier" });
    const refused = await project.tickflame(["export", "counts", "--format", "cpuprofile", "--out", "kept.cpuprofile"]);
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("--count") });
    expect(project.read("kept.cpuprofile")).toBe("earlier");
  });

  test.each([
    ["svg", "x", /'svg'.*chrome, speedscope/],
    ["pprof", "counts", /counts is a folder/],
    ["pprof", "main.js/x", /Could not write main\.js\/x/],
  ])("--format %s --out %s is refused", async (format, out, message) => {
    const result = await project.tickflame(["export", "--format", format, "--out", out]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });
});

test("--json names the file, and is refused when the export needs stdout", async () => {
  const printed = await json(project, "export", "--format", "collapsed", "--out", "named.txt");
  expect(printed).toEqual({ format: 1, file: project.path("named.txt"), complete: true });
  expect(project.read("named.txt")).toContain("leaf");
  const both = await project.tickflame(["export", "--format", "collapsed", "--out", "-", "--json"]);
  expect(both.status).toBe(2);
  expect(JSON.parse(both.stdout)).toEqual({ format: 1, error: { message: expect.stringContaining("need stdout") } });
});
