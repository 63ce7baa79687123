// The one wait, call or copy that a total stands for.
import path from "node:path";
import { readProfile } from "@tickflame/run";
import { expect, test } from "vitest";
import { repo } from "../support/project.ts";
import { functionNamed, record, recordFiles } from "../support/record.ts";

test("the calls that are open at the end are those that wait, however many came and went", async () => {
  const { profile } = await recordFiles(
    {
      "main.mjs": `async function brief(fails) { await 0; if (fails) throw 1; }
async function passOn() { return brief(); }
async function* items() { await 0; yield 1; }
async function stuck() { await 0; await new Promise(Boolean); }
async function outer() { return stuck(); }
for (let i = 0; i < 9000; i++) await Promise.allSettled([brief(true), passOn(), items().next()]);
outer();
setTimeout(() => process.exit(), 30);
await new Promise(Boolean);`,
    },
    ["--no-sampler"],
  );
  const { openCalls, longestWaits } = profile.threads[0].readTimeline();
  const [outer, stuck] = openCalls.toSorted((a, b) => a.id - b.id);
  expect(openCalls).toHaveLength(2);
  expect(outer.functionId).toBe(functionNamed(profile, "outer").id);
  expect(stuck).toMatchObject({ functionId: functionNamed(profile, "stuck").id, parentId: outer.id });
  expect(stuck.endUs).toBe(profile.threads[0].endUs);
  expect(stuck.endUs - stuck.startUs).toBeGreaterThan(20_000);
  const pending = longestWaits.filter((wait) => wait.pending).map(({ line, kind }) => `${line} ${kind}`);
  expect(pending.sort()).toEqual(["4 await", "5 return", "9 await"]);
});

test("a call that was running at the end isn't taken to have been waiting", async () => {
  const { profile } = await record(
    `async function job(ms) {
      await new Promise((done) => (ms ? setTimeout(done, ms) : 0));
      job(0);
      for (const end = Date.now() + 100; Date.now() < end; );
      process.exit();
    }
    job(30);`,
    ["--clock", "exact"],
  );
  const { openCalls, longestWaits } = profile.threads[0].readTimeline();
  const [running, waiting] = openCalls.toSorted((a, b) => a.id - b.id);
  expect(running.runningUs).toBeGreaterThan(98_000);
  expect(waiting.runningUs).toBeLessThan(running.runningUs);
  expect(longestWaits.find(({ pending }) => pending)!.startUs).toBeGreaterThanOrEqual(waiting.startUs);
});

test("a site's longest wait lies where its call does", async () => {
  const { profile } = await record(
    `async function nap(ms) { await new Promise((done) => setTimeout(done, ms)); }
    (async () => { for (const ms of [5, 80, 5]) await nap(ms); })();`,
    ["--clock", "exact"],
  );
  const { spans, longestWaits } = profile.threads[0].readTimeline();
  const { id } = functionNamed(profile, "nap");
  const { startUs, endUs } = longestWaits.find(({ functionId }) => functionId === id)!;
  expect((endUs - startUs) / 1000).toBeCloseTo(profile.waits.find(({ functionId }) => functionId === id)!.maxMs, 5);
  const around = spans.functionId.filter(
    (each, row) => each === id && spans.startUs[row] <= startUs && endUs <= spans.endUs[row],
  );
  expect(around).toHaveLength(1);
});

const SENDER = `import { clone } from "dep";

function send() {

  structuredClone(0);
  clone("through a dependency");
}
send();
structuredClone("at the top level");`;

// TypeScript is compiled, which moves its lines.
test.each([
  ["main.ts", [], [5, 6, 9]],
  ["main.mjs", ["--no-sampler"], [5, 6, null]],
  ["main.ts", ["--no-sampler"], [null, null, null]],
])("in %s with %j a copy has the line of yours that made it, or none", async (file, flags, lines) => {
  const dependency = { "node_modules/dep/index.js": "exports.clone = (value) => structuredClone(value);" };
  const { profile } = await recordFiles({ [file]: SENDER, ...dependency }, ["--copies", ...flags]);
  const sites = profile.threads[0].readTimeline().copies.map(({ site }) => site);
  expect(sites).toEqual(lines.map((line) => line && { file, line }));
});

test("a released recording has none of these, and still opens", () => {
  for (const version of ["version-1", "version-2"]) {
    const [thread] = readProfile(path.join(repo, "fixtures/journals", version, "run")).threads;
    expect(thread.readTimeline()).toMatchObject({ openCalls: [], longestWaits: [] });
  }
});
