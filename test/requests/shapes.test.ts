import fs from "node:fs";
import path from "node:path";
import { type Profile, requestTree } from "@tickflame/profile";
import { beforeAll, describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, type Project } from "../support/project.ts";
import { durationMsOf, keptAt, lineFinder, requestFixture } from "../support/requests.ts";
import { expectBetween, sum } from "../support/timing.ts";

const source = requestFixture("shapes.mjs");
const lineOf = lineFinder(source);
let project: Project;
let profile: Profile;
let truth: any;

beforeAll(async () => {
  project = makeProject({ "main.mjs": source, "node_modules/library/index.js": requestFixture("library.mjs") });
  project.write({ "node_modules/library/package.json": '{ "name": "library", "type": "module", "main": "index.js" }' });
  const { status, stdout, stderr } = await project.tickflame(["run", "--requests", "--", "node", "main.mjs"]);
  expect(status, stderr).toBe(0);
  truth = JSON.parse(stdout);
  profile = checkRecording(project.path(".tickflame"));
});

const kept = (name: string) => keptAt(profile, `/${name}`);
const waitAt = (name: string, mark: string) => kept(name).waitTotals.find(({ line }) => line === lineOf(mark))!;
const waitedMs = (name: string) => sum(kept(name).waitTotals.map(({ totalMs }) => totalMs));
/** A timer starts before its wait does, and a busy machine can stop the thread in between. That is running time. */
const lessRunning = (name: string, ms: number) => ms - Math.min(kept(name).runningMs, ms / 4);
/** The lines from the top of the tree down to its deepest wait. */
function chainOf(name: string) {
  const rows = requestTree(kept(name)).filter((row) => row.type === "wait");
  expect(rows.map(({ depth }) => depth)).toEqual(rows.map((_, index) => index));
  return rows.slice(1).map(({ line }) => line);
}

describe("waits in a chain are added once", () => {
  test("through awaits", () => {
    expect(chainOf("chain")).toEqual(["chain", "service", "query"].map(lineOf));
    expectBetween(waitAt("chain", "query").totalMs, lessRunning("chain", 58), truth.chain);
    expectBetween(waitedMs("chain"), lessRunning("chain", 58), durationMsOf(kept("chain")));
    expect(waitAt("chain", "chain").inclusiveMs).toBeGreaterThan(lessRunning("chain", 58));
  });

  test("through a plain function that returns a promise", () => {
    expect(chainOf("returned")).toEqual(["returned", "passesOn", "service", "query"].map(lineOf));
    expectBetween(waitedMs("returned"), lessRunning("returned", 58), durationMsOf(kept("returned")));
  });

  test.for([
    ["steps", 116],
    ["handed", 58],
    ["limited", 58],
  ] as const)("through a promise that is handed on, in /%s", ([name, leastMs]) => {
    expectBetween(waitedMs(name), lessRunning(name, leastMs), durationMsOf(kept(name)));
  });

  test("through an async generator", () => {
    expect(waitAt("generator", "rows")).toMatchObject({ count: 3 });
    expect(chainOf("generator")).toEqual(["generator", "rows"].map(lineOf));
    expectBetween(waitedMs("generator"), lessRunning("generator", 55), durationMsOf(kept("generator")));
  });

  test("through a dependency that calls back after an await of its own", () => {
    expect(chainOf("transaction")).toEqual(["transaction", "inside"].map(lineOf));
    expect(waitAt("transaction", "transaction").totalMs).toBeGreaterThan(lessRunning("transaction", 36));
    expectBetween(waitedMs("transaction"), lessRunning("transaction", 95), durationMsOf(kept("transaction")));
  });
});

test("an N+1 is one row, with an exact count however long it is", () => {
  expect(waitAt("loop", "query").count).toBe(20);
  expect(chainOf("loop")).toEqual(["loop", "query"].map(lineOf));
  expect(kept("long").cut).toBe(true);
  expect(requestTree(kept("long")).map(({ count }) => count)).toEqual([1, 3000, 3000]);
  expect(waitedMs("long")).toBeLessThanOrEqual(durationMsOf(kept("long")));
});

test("waits side by side each count, and their row says how long they took together", () => {
  const row = requestTree(kept("parallel")).at(-1)!;
  expect(row).toMatchObject({ line: lineOf("query"), count: 3 });
  expect(row.inclusiveMs).toBeGreaterThan(lessRunning("parallel", 3 * 58));
  expectBetween(row.wallMs, lessRunning("parallel", 58), durationMsOf(kept("parallel")));
});

test("a call that nobody awaits takes nothing from its caller's wait", () => {
  const { totalMs, inclusiveMs } = waitAt("background", "background");
  expect(totalMs).toBeCloseTo(inclusiveMs, 1);
  expect(waitAt("background", "audit").totalMs).toBeGreaterThan(lessRunning("background", 18));
});

test("a request is followed through timers, callbacks, then, and the chunks of its body", () => {
  expect(waitAt("callbacks", "query").count).toBe(1);
  expectBetween(kept("callbacks").runningMs, truth.callbacks, durationMsOf(kept("callbacks")) - 5);
  expect(waitAt("body", "query").count).toBe(1);
});

test("a callback from a shared connection is not given to the request that opened it", () => {
  expect(waitAt("opener", "opener").count).toBe(1);
  expect(waitAt("opener", "query")).toBeUndefined();
});

test("outbound calls have their URL, status and time, under the wait that was for them", () => {
  const calls = kept("outbound").outbound;
  expect(calls.map(({ client, url, status, failed }) => [client, url.replace(/:\d+/, ""), status, failed])).toEqual([
    ["fetch", "http://127.0.0.1/price/7", 200, false],
    ["http", "http://127.0.0.1/stock", 200, false],
    ["fetch", "http://127.0.0.1/broken", null, true],
  ]);
  for (const call of calls.slice(0, 2)) expect(call.endUs - call.startUs).toBeGreaterThan(48_000);
  const rows = requestTree(kept("outbound"));
  const at = rows.findIndex(({ type }) => type === "outbound");
  expect(rows[at - 1]).toMatchObject({ line: lineOf("fetch"), depth: rows[at].depth - 1 });
});

test("calls that queue for one connection stay with their own requests", () => {
  const served = profile.requests!.kept.filter(({ route, waits }) => route === "/queued/:id" && waits.length > 0);
  expect(
    served.map(({ path: own, outbound }) => [own, outbound.map(({ url }) => new URL(url).pathname)]).sort(),
  ).toEqual([1, 2, 3].map((id) => [`/queued/${id}`, [`/queued/${id}`]]));
});

test("a stall is its own request's running time, and names that request to those that it held up", async () => {
  const [culprit, victim] = [kept("culprit"), kept("victim")];
  expectBetween(culprit.runningMs, truth.culprit, durationMsOf(culprit));
  expect(culprit.blockedMs).toBeLessThan(truth.culprit / 4);
  expectBetween(victim.blockedMs, 0.9 * truth.culprit, durationMsOf(victim));
  const longest = victim.stalls.toSorted((a, b) => b.blockedMs - a.blockedMs)[0];
  expect(longest.heldBy).toEqual({ id: culprit.id, method: "GET", route: "/culprit" });
  const { stdout } = await project.tickflame(["report", "--request", victim.id], { env: { COLUMNS: "300" } });
  expect(stdout).toMatch(new RegExp(`held up for .* by .*main.mjs:\\d+.*, in request ${culprit.id}, GET /culprit`));
  expect(stdout).toContain(`await main.mjs:${lineOf("victim")}`);
});

test("a stall in a dependency that a request awaited is that request's own", () => {
  expect(kept("dependency").runningMs).toBeGreaterThanOrEqual(truth.dependency);
  expect(kept("dependency").blockedMs).toBeLessThan(truth.dependency / 4);
});

test("an aborted request has no status, and the line where it waited", () => {
  expect(kept("aborted")).toMatchObject({ ending: "aborted", status: null });
  expect(waitAt("aborted", "aborted").pending).toBe(1);
  expect(profile.requests!.routes.find(({ route }) => route === "/aborted")).toMatchObject({ count: 1, aborted: 1 });
});

test("no query, body, cookie or header is stored, but for a well-formed traceparent", async () => {
  const runs = project.path(".tickflame");
  const files = fs.readdirSync(runs, { recursive: true, encoding: "utf8" }).filter((name) => !name.startsWith("cache"));
  const stored = files.map((name) => path.join(runs, name)).filter((file) => fs.statSync(file).isFile());
  const text = stored.map((file) => fs.readFileSync(file, "latin1")).join();
  expect(text).toContain("/price/7");
  expect(text).not.toContain("SECRET");
  expect(kept("loop").traceparent).toBeNull();
  const { stdout } = await project.tickflame(["report", "--json", "--request", "0af7651916cd43dd8448eb211c80319c"]);
  expect(JSON.parse(stdout).request).toMatchObject({ path: "/chain", traceparent: kept("chain").traceparent });
});

test("report --json has the keys of the design", async () => {
  const { requests } = JSON.parse((await project.tickflame(["report", "--json"])).stdout);
  const some = expect.any(Number);
  expect(requests.routes).toContainEqual(
    expect.objectContaining({ method: "POST", route: "/body", count: 1, p50Ms: some, p99Ms: some, maxMs: some }),
  );
  const times = { startMs: some, durationMs: some, runningMs: some, blockedMs: some };
  const outbound = requests.slowest.find((request: any) => request.path === "/outbound");
  expect(outbound).toMatchObject({ id: kept("outbound").id, method: "GET", status: 200, ...times });
  expect(outbound.waits).toContainEqual(
    expect.objectContaining({ file: "main.mjs", line: lineOf("fetch"), count: 1, totalMs: some }),
  );
  expect(outbound.outbound[0]).toMatchObject({ method: "GET", url: expect.stringMatching(/7$/), durationMs: some });
});

test("the program sees no new listener or key on a request, and a run without the flag says what to type", async () => {
  const plain = await project.tickflame(["run", "--no-sampler", "--out", "plain", "--", "node", "main.mjs"]);
  const [keys, ...listeners] = JSON.parse(truth.seen);
  expect([keys, ...listeners]).toEqual(JSON.parse(JSON.parse(plain.stdout).seen));
  expect(JSON.parse((await project.tickflame(["report", "plain", "--json"])).stdout).requests).toBeNull();
  const refused = await project.tickflame(["report", "plain", "--requests"]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("run --requests -- node main.mjs") });
  const unknown = await project.tickflame(["report", "--request", "999"]);
  expect(unknown).toMatchObject({ status: 2, stderr: expect.stringContaining('kept no request "999"') });
});
