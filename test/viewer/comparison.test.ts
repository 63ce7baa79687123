import { diffProfiles, formatMs, type Profile } from "@tickflame/profile";
import { compareRuns } from "@tickflame/viewer";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { pageTest } from "../support/browser.ts";
import { makeProject } from "../support/project.ts";
import { functionNamed, recordRun } from "../support/record.ts";
import {
  cellOf,
  eventually,
  namesInTable,
  openView,
  pressForStatus,
  rowOf,
  textOf,
  writeView,
} from "../support/view.ts";

/** It works for so long, so that a busy machine changes little. */
const burn = (ms: string | number) =>
  `for (const end = Date.now() + ${ms}; Date.now() < end; ) for (let i = 0; i < 1e4; i++);`;
const ROUTES = ["/a", "/b"].map((route) => `on("${route}", () => { return Date.now(); });`);
const program = (isAfter: boolean) => `const dep = require("dep");
function on(route, handler) { for (let i = 0; i < (route === "/a" ? 3 : 7); i++) handler(); }
function grows() { ${burn(isAfter ? 250 : 10)} }
function shrinks() { ${burn(isAfter ? 10 : 250)} }
function ${isAfter ? "added" : "removed"}() { ${burn(30)} }
function main() { grows(); shrinks(); ${isAfter ? "added" : "removed"}(); dep.query(${isAfter ? 250 : 30}); }
dep.${isAfter ? "connect" : "open"}(100);
${(isAfter ? ROUTES.toReversed() : ROUTES).join("\n")}
main();`;
const dependency = ["query", "open", "connect"].map(
  (name) => `exports.${name} = function ${name}(ms) { ${burn("ms")} };`,
);
const project = makeProject({ "node_modules/dep/index.js": dependency.join("\n") });
let before: Profile;
let after: Profile;

beforeAll(async () => {
  project.write({ "main.js": program(false) });
  before = await recordRun(project, "before", ["--clock", "exact"]);
  project.write({ "main.js": program(true) });
  after = await recordRun(project, "after", ["--clock", "exact"]);
});

/** Whether the matching box is more red, which is positive, or more blue. */
async function warmthOf(page: Page, name: string) {
  await page.getByRole("searchbox").fill(`|${name}`);
  const status = await pressForStatus(page, "Enter");
  const warmth = await page.locator(".chart canvas").evaluate((canvas: any) => {
    // From below the row of (all), which no search dims.
    const { data } = canvas.getContext("2d").getImageData(0, 46, canvas.width, canvas.height);
    // What doesn't match is pale. The commonest colour of the rest is that of no text or stripe.
    const counts = new Map<number, number>();
    for (let at = 0; at < data.length; at += 4) {
      const redness = data[at] - data[at + 2];
      if (Math.abs(redness) > 70 && data[at] + data[at + 2] > 250) counts.set(redness, (counts.get(redness) ?? 0) + 1);
    }
    return Math.sign([...counts].sort((a, b) => b[1] - a[1])[0][0]);
  });
  return { status, warmth };
}

pageTest("two runs show what grew and what shrank, in the table and the flame graph", async () => {
  const { file, html } = await writeView(project, ["before", "after"]);
  expect(html).not.toContain(project.dir);
  const page = await openView(file, { viewport: { width: 1500, height: 1000 } });
  await eventually(async () => (await page.locator(".row .name").allTextContents()).slice(0, 6)).toEqual(
    expect.arrayContaining(["grows", "shrinks", "query"]),
  );
  const [grewFrom, grewTo] = [before, after].map((run) => functionNamed(run, "grows"));
  expect(await cellOf(page, "grows", "Self change")).toBe(`+${formatMs(grewTo.exclusiveMs! - grewFrom.exclusiveMs!)}`);
  expect(await cellOf(page, "shrinks", "Total change")).toMatch(/^−\d/);
  const [fromMs, toMs] = [before, after].map(({ sampled }) => sampled!.find(({ name }) => name === "query")!.selfMs);
  expect(await cellOf(page, "query", "Self change")).toBe(`+${formatMs(toMs - fromMs)}`);

  const times = [grewFrom, grewTo].map(({ totalMs }) => formatMs(totalMs)).join(" → ");
  expect(await warmthOf(page, "grows")).toEqual({
    status: expect.stringContaining(`Total ${times} Change +`),
    warmth: 1,
  });
  expect(await warmthOf(page, "query")).toEqual({ status: expect.stringMatching(/^query .* Change \+/), warmth: 1 });
  expect(await warmthOf(page, "shrinks")).toEqual({ status: expect.stringContaining("Change −"), warmth: -1 });

  await page.getByRole("button", { name: "Before", exact: true }).click();
  expect(await warmthOf(page, "removed")).toEqual({
    status: expect.stringMatching(/^removed .* → 0 Change/),
    warmth: -1,
  });
  expect(await rowOf(page, "removed").locator(".badge").textContent()).toBe("gone");
  await textOf(page, "[aria-label=Source]").toContain("ran only before");

  // Samples miss what is brief, so they can't tell that code didn't run.
  for (const [name, side] of [
    ["open", "after"],
    ["connect", "before"],
  ]) {
    await page.getByRole("searchbox").fill(`dep/index.js|${name}`);
    await rowOf(page, name).locator(".name").click();
    await textOf(page, "[aria-label=Source]").toContain(`No sample caught it ${side}`);
  }

  // Its flame graph and its ids aren't those of the run after alone.
  await eventually(async () => page.url()).toContain("&fn=");
  const alone = await openView((await writeView(project, ["after"])).file, {}, new URL(page.url()).hash);
  await textOf(alone, ".notice").toContain("another run");
});

test("a run that has only samples is compared by them", () => {
  const [first, second] = [before, after].map((run) => ({ ...run, idleFunctions: [], functions: [] }));
  expect(diffProfiles(first, second).warnings).toHaveLength(1);
  const unprobed = (run: Profile) => ({ ...run, sampled: [], threads: [] });
  expect(compareRuns(unprobed(first), unprobed(second)).comparison.warnings).toEqual([]);
});

test("routes that changed places are matched as diff matches them", () => {
  const routes = compareRuns(before, after).comparison.changes.filter(({ id }) => after.functions[id]?.label);
  const calls = routes.map((change) => [after.functions[change.id].label, change.before?.calls, change.after?.calls]);
  expect(calls.sort()).toEqual([
    ["/a", 3, 3],
    ["/b", 7, 7],
  ]);
});

test("a function with probes has one path in both runs, whichever frames a sample caught above it", () => {
  for (const { paths } of compareRuns(before, after).trees!) {
    const nodes = [...paths.functionId.keys()].filter(
      (node) => paths.functionId[node] === functionNamed(after, "main").id,
    );
    expect(new Set(nodes.map((node) => paths.parent[node]))).toEqual(new Set([0]));
  }
});

pageTest("runs that were timed in different ways are compared by their calls alone", async () => {
  await recordRun(project, "counted", ["--count"]);
  const { file, stderr } = await writeView(project, ["counted", "before"]);
  expect(stderr).toContain("only calls are compared");
  const page = await openView(file);
  await textOf(page, ".notice").toContain("only calls are compared");
  expect(await page.getByRole("columnheader").allTextContents()).toEqual([
    "Function",
    "Calls before",
    "Calls after",
    "Calls change",
  ]);
  await namesInTable(page).toEqual(expect.arrayContaining(["added", "removed"]));
  await page.keyboard.press("2");
  expect(await page.locator(".legend").textContent()).not.toContain("Grew");
});
