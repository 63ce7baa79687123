import { callTree, type CallNode, type Profile, walkTree } from "@tickflame/profile";
import { beforeAll, describe, expect, test } from "vitest";
import { makeProject, type Project } from "../support/project.ts";
import { functionNamed, recordRun, SPIN } from "../support/record.ts";
import { checkRecording } from "../support/check-trace.ts";
import { expectBetween, sum } from "../support/timing.ts";

/** The lines are in the tests. Each call is timed from outside, which no latency can exceed. */
const MAIN = `import { setTimeout as sleep } from "node:timers/promises";
async function handler(i) { await sleep(i % 20 === 7 ? 100 : 20); }
async function atOnce() { return sleep(40); }
const arrow = async () => sleep(40);
async function resumed() { await 0; return sleep(40); }
async function cleaned() { try { return sleep(40); } finally { noop(); } }
async function overridden() { try { return sleep(400); } finally { return 1; } }
async function value(given) { return given; }
async function builder() { return { then: (resolve) => setTimeout(resolve, 40) }; }
function plain() { return sleep(40); }
function adopting() { return atOnce(); }
function cached() { return settled; }
function stuck() { return new Promise(() => {}); }
async function quick() { await 0; }
function noop() {}
const settled = Promise.resolve();
const took = {};
/* tickflame ignore next */
async function time(fn, count) {
  const one = async (_, i) => { const start = performance.now(); await fn(i); return performance.now() - start; };
  took[fn.name] = (await Promise.all(Array.from({ length: count }, one))).sort((a, b) => a - b);
}
await time(handler, 100);
for (const fn of [atOnce, arrow, resumed, cleaned, overridden, builder, plain, adopting]) await time(fn, 3);
for (let i = 0; i < 100; i++) await cached(), await value({ i }), await quick();
stuck();
console.log(JSON.stringify(took));`;

describe.each([
  ["the exact clock", ["--clock", "exact"]],
  ["ticks", ["--clock", "tick", "--requests"]],
  ["the sample clock", ["--clock", "sample", "--requests"]],
  ["a narrowed pass", ["--only", "*|*", "--requests"]],
])("on %s", (clock, flags) => {
  let profile: Profile;
  let took: Record<string, number[]>;
  const fn = (name: string) => functionNamed(profile, name);
  const waitsOf = (name: string) => profile.waits.filter(({ functionId }) => functionId === fn(name).id);
  /** A bucket is 3% off at most, and ticks move each end by the gap between two. */
  function expectLasted(ms: number | null, leastMs: number, mostMs: number) {
    const slackMs = clock === "ticks" ? 15 : 2;
    expectBetween(ms, 0.96 * leastMs - slackMs, 1.04 * mostMs + slackMs);
  }
  /** A timer counts from the loop's last look at the time, which may be a little before the call. */
  const LEAST_MS = 25;

  beforeAll(async () => {
    const project = makeProject({ "main.mjs": MAIN });
    took = JSON.parse((await project.tickflame(["run", ...flags, "main.mjs"])).stdout);
    profile = checkRecording(project.path(".tickflame"));
  });

  test("latency and a wait's percentiles are those of the calls", () => {
    const { latencyP50Ms, latencyP99Ms, latencyMaxMs } = fn("handler");
    const [wait] = waitsOf("handler");
    for (const ms of [latencyP99Ms, latencyMaxMs, wait.p99Ms]) expectLasted(ms, 85, took.handler[99]);
    // On a busy machine, ticks can be too far apart to vouch for these.
    for (const ms of [latencyP50Ms, wait.p50Ms])
      if (ms !== null || clock !== "ticks") expectLasted(ms, 10, took.handler[49]);
  });

  test.each([
    ["arrow", 4],
    ["resumed", 5],
    ["cleaned", 6],
  ])("%s lasts until its promise settles", (name, line) => {
    const wait = waitsOf(name).find(({ kind }) => kind === "return")!;
    expect(wait).toMatchObject({ line, count: 3, pending: 0 });
    expectLasted(wait.totalMs / 3, LEAST_MS, sum(took[name]) / 3);
    expectLasted(fn(name).waitMs! / 3, LEAST_MS, sum(took[name]) / 3);
    if (clock !== "ticks") expectLasted(fn(name).latencyMaxMs, LEAST_MS, took[name][2]);
  });

  test("what is no promise, or is overridden, is no wait, and a thenable leaves the latency unknown", () => {
    expect(["value", "overridden", "builder"].flatMap(waitsOf)).toEqual([]);
    expect(fn("overridden").latencyMaxMs ?? 0).toBeLessThan(200);
    expect(fn("builder")).toMatchObject({ latencyP50Ms: null, latencyP99Ms: null, latencyMaxMs: null });
  });

  test("a call that is too short for ticks counts, and gets no time from them", () => {
    expect(waitsOf("quick")).toMatchObject([{ count: 100 }]);
    if (clock === "the exact clock") expectBetween(fn("quick").latencyP50Ms, 0.0001, 0.3);
    else expect(fn("quick").latencyP50Ms ?? 0).toBeLessThan(0.3);
  });

  test("a plain function waits for its promise only with --requests", () => {
    if (!flags.includes("--requests")) return expect(["plain", "adopting", "stuck"].flatMap(waitsOf)).toEqual([]);
    for (const name of ["plain", "adopting"]) {
      expect(waitsOf(name)).toMatchObject([{ kind: "return", count: 3, pending: 0 }]);
      expectLasted(fn(name).waitMs! / 3, LEAST_MS, sum(took[name]) / 3);
      if (clock === "a narrowed pass") expectLasted(fn(name).latencyP50Ms, LEAST_MS, took[name][1]);
    }
    expect(waitsOf("cached")).toMatchObject([{ count: 100, pending: 0 }]);
    expect(waitsOf("cached")[0].totalMs).toBeLessThan(LEAST_MS);
    expect(waitsOf("stuck")).toMatchObject([{ line: 13, count: 0, pending: 1 }]);
  });
});

describe("callers across an await", () => {
  const main = `${SPIN}
    const spent = { orders: 0, user: 0 };
    const turn = () => new Promise(setImmediate);
    function parse(ms) { spent.orders += spin(ms); }
    function decode(ms) { spent.user += spin(ms); }
    async function query(use, ms) { await turn(); use(ms); }
    async function loadOrders() { await turn(); for (let i = 0; i < 100; i++) await query(parse, 0.5); }
    async function loadUser() { await turn(); await query(decode, 30); }
    function route() { return loadUser(); }
    async function handler() { await turn(); await Promise.all([loadOrders(), route()]); }
    async function poll(left) { await 0; if (left > 0) poll(left - 1); }
    await Promise.all([handler(), handler()]);
    poll(100_000);
    await turn();
    console.log(JSON.stringify(spent));`;
  const names = (node: CallNode): string[] =>
    node.parent ? [...names(node.parent), ...(node.frame.kind === "function" ? [node.frame.name] : [])] : [];
  const byPath = (root: CallNode) =>
    new Map(
      [...walkTree(root)].filter(({ frame }) => frame.kind === "function").map((node) => [names(node).join(" "), node]),
    );
  let project: Project;
  let profile: Profile;
  let spent: Record<string, number>;
  beforeAll(async () => {
    project = makeProject({ "main.mjs": main });
    spent = JSON.parse((await project.tickflame(["run", "--clock", "exact", "main.mjs"])).stdout);
    profile = checkRecording(project.path(".tickflame"));
  });

  test("each path has its own calls and its own callees", () => {
    const paths = byPath(callTree(profile, { asyncCallers: true }));
    expect(
      [...paths]
        .filter(([path]) => path.includes("query") && !path.includes("turn"))
        .map(([path, { calls }]) => `${path} ${calls}`)
        .sort(),
    ).toEqual([
      "handler loadOrders query 200",
      "handler loadOrders query parse null",
      "handler route loadUser query 2",
      "handler route loadUser query decode null",
    ]);
    expect(paths.get("handler loadOrders query parse")!.inclusive / 1000).toBeCloseTo(
      functionNamed(profile, "parse").totalMs!,
      3,
    );
    expect(paths.get("handler")!.inclusive / 1000).toBeGreaterThan(spent.orders + spent.user - 10);
    expect(functionNamed(profile, "handler").totalMs).toBeLessThan(spent.user);
  });

  test("a poller adds no more paths", () => {
    const polls = [...byPath(callTree(profile, { asyncCallers: true }))].filter(([path]) => path.includes("poll"));
    expect(polls.map(([, { calls }]) => calls)).toEqual([1, 1, 99_999]);
  });

  test("every frame keeps its own time, sampled ones too", () => {
    const exclusive = (asyncCallers: boolean) =>
      callTree(profile, { sampled: true, bottomUp: true, asyncCallers })
        .children.filter((node) => node.exclusive > 0)
        .map(({ frame, exclusive: us }) => [`${frame.file} ${frame.line} ${frame.name}`, us] as const);
    const expected = exclusive(false).map(([name, us]) => [name, expect.closeTo(us, 2)]);
    expect(Object.fromEntries(exclusive(true))).toEqual(Object.fromEntries(expected));
  });

  test("tree leads from a query to its handler, unless it is asked for the stacks", async () => {
    const args = ["tree", "--bottom-up", "--focus", "*|query", "--min", "0"];
    expect((await project.tickflame(args)).stdout).toMatch(
      / 202 +query .*\n.* 200 +├ loadOrders .*\n.* 200 +│ └ handler/,
    );
    expect((await project.tickflame([...args, "--no-async-callers"])).stdout).not.toMatch(/handler|calls {2}/);
  });

  test("on the sample clock, the samples go to the async callers", async () => {
    const sampled = await recordRun(project, "sampled", ["--clock", "sample"], ["main.mjs"]);
    const paths = byPath(callTree(sampled, { asyncCallers: true }));
    const [orders, user] = ["handler loadOrders query", "handler loadUser query"].map((path) => paths.get(path)!);
    expect([orders.calls, user.calls]).toEqual([200, 2]);
    expect((orders.inclusive + user.inclusive) / 1000).toBeGreaterThan(0.8 * functionNamed(sampled, "query").totalMs!);
  });
});
