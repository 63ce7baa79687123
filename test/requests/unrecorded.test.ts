// Pauses and tickflame's own work are in a request's times, as its client saw them, and are named as such.
import { expect, test } from "vitest";
import { recordFiles } from "../support/record.ts";
import { durationMsOf, keptAt } from "../support/requests.ts";
import { expectBetween, sum } from "../support/timing.ts";

/** `/work` comes while `/wait` waits, which it ends. */
const server = (work: string) => `const http = require("node:http"), { once } = require("node:events");
  const { pause, resume } = require("tickflame/runtime");
  const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
  const get = (path) => http.get({ host: "127.0.0.1", port: server.address().port, path, agent: false }, (r) => r.resume());
  function work() { const start = performance.now(); ${work}; console.error("took", performance.now() - start); }
  const server = http.createServer(async function handle({ url }, response) {
    if (url === "/wait") await once(get("/work"), "close"), server.close();
    else work();
    response.end();
  }).listen(0, "127.0.0.1", () => get("/wait"));`;

async function recordServer(files: Record<string, string>) {
  const { project, profile } = await recordFiles(files, ["--requests"]);
  const report = async (...flags: string[]) => (await project.tickflame(["report", ...flags])).stdout;
  const [work, wait] = [keptAt(profile, "/work"), keptAt(profile, "/wait")];
  const detail = JSON.parse(await report("--request", work.id, "--json"));
  const hottestMs = sum((detail.request ?? detail).hottest.map(({ selfMs }) => selfMs));
  return { profile, work, wait, hottestMs, report };
}

test("a pause is named in the request that made it and in one that it held up", async () => {
  const { work, wait, hottestMs, report } = await recordServer({ "main.cjs": server("pause(); spin(1500); resume()") });
  for (const request of [work, wait]) expectBetween(request.unrecordedMs, 1500, durationMsOf(request));
  expect(hottestMs).toBeLessThan(work.runningMs - 1400);
  expect(await report("--request", wait.id)).toMatch(/Its times include [\d.]+ s of a pause/);
  expect(await report("--requests")).not.toContain("waiting at");
});

test("instrumenting a file in a request is not given to the last thing that was sampled", async () => {
  const big = Array.from({ length: 20_000 }, (_, n) => `exports.f${n} = function (x) { return x * ${n}; };`);
  const files = { "main.cjs": server(`require("./big.cjs")`), "big.cjs": big.join("\n") };
  const { profile, work, hottestMs } = await recordServer(files);
  expect(work.unrecordedMs).toBeGreaterThan(work.runningMs / 2);
  expect(hottestMs).toBeLessThan(work.runningMs - 0.6 * work.unrecordedMs);
  const { functionId, startUs, endUs } = profile.threads[0].readWholeTimeline().slices;
  const isLeaf = (id: number) => /^(?:readFile|\(garbage)/.test(profile.sampled![id - profile.functions.length]?.name);
  const leafUs = Array.from(functionId, (id, row) => (isLeaf(id) ? endUs[row] - startUs[row] : 0));
  expect(Math.max(...leafUs) / 1000).toBeLessThan(work.unrecordedMs / 4);
});
