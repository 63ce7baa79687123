import { causeOf, formatMs, stallRows } from "@tickflame/profile";
import type { Page } from "playwright-core";
import { beforeAll, expect } from "vitest";
import { pageTest } from "../support/browser.ts";
import { lineWith, MARKUP, recordOddRequests, TRACE_ID } from "../support/odd-requests.ts";
import { functionNamed } from "../support/record.ts";
import { eventually, lineOf, openTab, openView, pressForStatus, rowOf, textOf, writeView } from "../support/view.ts";

let run: Awaited<ReturnType<typeof recordOddRequests>>;
let view: Awaited<ReturnType<typeof writeView>>;
const TALL = { viewport: { width: 1700, height: 1400 } };
const HEADING = ".request h2";
const CHOSEN_STEP = ".step[aria-selected=true] .text";
const LOOP = `main.js:${lineWith("// the loop")}`;

beforeAll(async () => {
  run = await recordOddRequests();
  view = await writeView(run.project);
});

const stepsOf = (page: Page) => eventually(() => page.locator(".step:not(.head) .text").allTextContents());
const stepOf = (page: Page, text: string) => page.locator(".step").filter({ hasText: text });
const currentLine = (page: Page) => textOf(page, ".line[aria-current=true] code");
const cellsOf = (page: Page, name: string) => eventually(() => rowOf(page, name).locator(".number").allTextContents());

function causeInReport(path: string) {
  const request = run.kept(path);
  const typical = run.profile.requests!.kept.find((each) => each.typical && each.route === request.route);
  return causeOf(run.profile, request, stallRows(run.profile), typical).text;
}

/** A route's row shows its slowest request. */
async function showRequest(page: Page, path: string) {
  await page.getByRole("searchbox").fill(path);
  await eventually(() => page.locator(".row .route").count()).toBe(1);
  await page.locator(".row .route").click();
  await textOf(page, HEADING).toContain(path);
}

pageTest("a route has its figures, and a request's loop is one step beside its line", async () => {
  const page = await openView(view.file, TALL);
  const { totalMs, p50Ms, p99Ms, maxMs } = run.profile.requests!.routes.find(({ route }) => route === "/lists/:id")!;
  await cellsOf(page, "GET /lists/:id").toEqual(["2", ...[totalMs, p50Ms, p99Ms, maxMs].map(formatMs), "0", "0"]);

  await showRequest(page, "/lists/1");
  await textOf(page, ".request dl").toContain(TRACE_ID);
  await stepsOf(page).toEqual(expect.arrayContaining([`5 × await ${LOOP}`, expect.stringMatching(/^5 × lookUp /)]));
  await textOf(page, ".step:not(.head) .number").toBe(formatMs(run.kept("/lists/1").runningMs));
  // The handler and its await, listAll and its await, find and its return.
  expect(await stepOf(page, "lookUp").getAttribute("aria-level")).toBe("7");
  expect(await stepOf(page, LOOP).locator(".bars i").count()).toBe(5);
  await stepOf(page, LOOP).locator(".name").click();
  await currentLine(page).toContain("// the loop");
  // The line was reached 10 times in the run.
  const line = lineWith("// the loop");
  const { inclusiveMs } = run.kept("/lists/1").waitTotals.find((wait) => wait.line === line)!;
  const gutter = await lineOf(page, "// the loop").locator(".gutter span").allTextContents();
  expect(gutter).toEqual(["5", formatMs(inclusiveMs), `${line}`]);

  await page.keyboard.press("ArrowRight");
  await eventually(() => stepOf(page, "no. ").count()).toBe(5);
  expect(await pressForStatus(page, "ArrowDown")).toMatch(/Took .* Start /);
  await textOf(page, CHOSEN_STEP).toBe("no. 1");
  for (const key of ["ArrowLeft", "ArrowLeft"]) await pressForStatus(page, key);
  await eventually(() => stepOf(page, "no. ").count()).toBe(0);

  await showRequest(page, "/proxy");
  await stepOf(page, "/missing").click();
  await textOf(page, ".status").toMatch(/^GET http:\/\/127\.0\.0\.1:\d+\/missing .* Status 404/);
  await currentLine(page).toContain("/missing");
  await stepOf(page, "/reset").click();
  await textOf(page, ".status").toContain("Status failed");
});

pageTest("the keyboard leads from a request that was held up to its culprit, or to where one waits", async () => {
  const page = await openView(view.file, TALL);
  await page.keyboard.press("1");
  await page.getByRole("searchbox").fill("/victim");
  await eventually(() => page.locator(".row .route").count()).toBe(1);
  for (const key of ["Enter", "Home", "Enter"]) await pressForStatus(page, key);
  await textOf(page, HEADING).toBe("GET /victim");
  const { blockedMs } = run.kept("/victim").stalls.find(({ heldBy }) => heldBy?.route === "/crunch")!;
  await textOf(page, ".request p").toBe(causeInReport("/victim"));
  await textOf(page, ".request p").toMatch(/ held up by .*crunch .*GET \/crunch/);
  await textOf(page, ".step[aria-selected=true] .number").toBe(formatMs(blockedMs));
  await currentLine(page).toContain("function crunch");
  await textOf(page, ":focus[role=treegrid] [aria-selected=true]").toContain("Held up by GET /crunch");

  await page.keyboard.press("Enter");
  await textOf(page, HEADING).toBe("GET /crunch");
  await textOf(page, CHOSEN_STEP).toContain("Its own stall");
  await page.keyboard.press("Home");
  await textOf(page, CHOSEN_STEP).toContain("Running");

  for (const [path, ending] of [
    ["/stuck/60000", "aborted"],
    ["/stuck/70000", "open"],
  ]) {
    await showRequest(page, path);
    await textOf(page, ".request .badge").toBe(ending);
    await textOf(page, ".request p").toMatch(new RegExp(`^waiting at .*main.js:${lineWith("// stuck")}\\)`));
    await currentLine(page).toContain("// stuck");
  }
});

pageTest("labels are shown and found, and they and paths are text", async () => {
  const page = await openView(view.file, TALL);
  await showRequest(page, `/${MARKUP}`);
  await textOf(page, HEADING).toBe(`PURGE /${MARKUP}`);
  await page.getByRole("searchbox").fill("onerror");
  const label = JSON.stringify(MARKUP);
  for (const table of ["Waits", "Functions", "Latency"]) {
    await openTab(page, table);
    await eventually(() => page.locator(".row .label").allTextContents()).toEqual([` ${label}`]);
  }
  await page.locator(".row .label").click();
  await textOf(page, "[aria-label=Source] h2").toContain(label);
  expect(await page.evaluate("[window.ran, document.images.length]")).toEqual([undefined, 0]);

  await page.getByRole("searchbox").fill("/victim");
  await page.getByText('"/victim"').first().dblclick();
  await textOf(page, ".status strong").toMatch(/app\.get~\d "\/victim"$/);
});

pageTest("an async function has its latency, and its calls by their callers", async () => {
  const page = await openView(view.file, TALL);
  const { latencyP50Ms, latencyP99Ms, latencyMaxMs } = functionNamed(run.profile, "lookUp");
  await openTab(page, "Timeline");
  await openTab(page, "Latency");
  await cellsOf(page, "lookUp").toEqual(["10", ...[latencyP50Ms, latencyP99Ms, latencyMaxMs].map(formatMs)]);
  // Eight of these calls were made after an await, with no handler on the stack.
  await rowOf(page, "lookUp").locator(".name").click();
  const callers = () => eventually(() => page.locator(".callers li").allTextContents());
  await callers().toEqual(['10 × from find ← listAll ← (top)>app.get "/lists/:id"']);
  await page.locator(".callers").getByText("listAll").click();
  await currentLine(page).toContain("function listAll");
  await rowOf(page, "hang").locator(".name").click();
  await callers().toEqual([expect.stringMatching(/^2 × .*\/stuck\/:ms"$/), expect.stringMatching(/^1 × .*\/victim"$/)]);
});
