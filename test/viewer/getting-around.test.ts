// From a row to its worst case, and from there to a link. One recording serves all, and one start of Firefox.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { formatBytes, formatMs, makeReport, type Profile } from "@tickflame/profile";
import type { Page } from "playwright-core";
import { beforeAll, describe, expect } from "vitest";
import { bothBrowsersTest, openPage, pageTest } from "../support/browser.ts";
import { type Project, repo } from "../support/project.ts";
import { functionNamed, recordFiles, recordRun } from "../support/record.ts";
import {
  cellOf,
  eventually,
  focusedPane,
  namesInTable,
  openTab,
  openView,
  pressForStatus,
  rowOf,
  textOf,
  writeView,
} from "../support/view.ts";

const source = fs.readFileSync(path.join(repo, "fixtures/viewer/orders.js"), "utf8");
const lineWith = (text: string) => source.split("\n").findIndex((line) => line.includes(text)) + 1;
const RENDER = "renderTheOrdersDescription";
let project: Project;
let profile: Profile;
let view: Awaited<ReturnType<typeof writeView>>;

beforeAll(async () => {
  const recorded = await recordFiles({ "orders.mjs": source }, [
    "--clock",
    "exact",
    "--copies",
    "--allocations",
    "Invoice",
  ]);
  ({ project, profile } = recorded);
  view = await writeView(project);
});

const currentLine = (page: Page) => textOf(page, ".line[aria-current=true] code");
async function enter(page: Page, name: string, text = name) {
  await rowOf(page, name).filter({ hasText: text }).first().locator(".name").click();
  return pressForStatus(page, "Enter");
}
async function showFunction(page: Page, name: string) {
  await page.getByRole("searchbox").fill(`|${name}`);
  return enter(page, name);
}

/** All that an address has to keep. */
const viewOf = (page: Page) =>
  page.evaluate<Record<string, unknown>>(`({
    texts: [...document.querySelectorAll(
      "[aria-selected=true], [aria-pressed=true], [aria-sort$=ending], .range, .status, .line[aria-current=true] code"
    )].map((each) => (each.ariaSort ?? "") + each.textContent),
    search: document.querySelector("[type=search]").value,
  })`);
const showsAgain = (page: Page, earlier: object) => eventually(() => viewOf(page)).toEqual(earlier);

describe("every view has an address", () => {
  bothBrowsersTest("Reload, Back and a copied link give the same call, zoom, search and order", async () => {
    const page = await openView(view.file);
    await page.getByRole("button", { name: "Calls", exact: true }).click();
    await page.getByRole("searchbox").fill("orders.mjs |");
    await enter(page, "loadOrder");
    await pressForStatus(page, "w");
    await currentLine(page).toContain("function loadOrder");
    const onCall = await viewOf(page);
    expect(onCall.texts).toEqual(
      expect.arrayContaining(["descendingCalls", expect.stringMatching(/^loadOrder .* Took/)]),
    );

    for (const key of ["2", "b", "n", "n"]) await pressForStatus(page, key);
    await textOf(page, ".status").toMatch(/ Self /);
    const onFlame = await viewOf(page);
    await page.evaluate("navigator.clipboard.writeText = async (text) => void (window.copied = text)");
    await eventually(async () => {
      await page.locator(".copy").click();
      return page.locator(".copy").textContent();
    }).toContain("Copied");
    const link = new URL(await page.evaluate<string>("copied"));

    await page.reload();
    await page.locator("main").waitFor();
    await showsAgain(page, onFlame);
    await page.evaluate("history.go(-2)");
    await showsAgain(page, onCall);

    const copy = path.join(path.dirname(view.file), "a colleague's.html");
    fs.copyFileSync(view.file, copy);
    await showsAgain(await openView(copy, {}, link.hash), onFlame);
    const pasted = await openView(copy);
    await pasted.evaluate(
      `dispatchEvent(Object.assign(new Event("paste"), { clipboardData: { getData: () => ${JSON.stringify(link.href)} } }))`,
    );
    await showsAgain(pasted, onFlame);
  });

  pageTest("changing tabs loses neither zoom nor order", async () => {
    const page = await openView(view.file);
    await page.getByRole("button", { name: "Function", exact: true }).click();
    await page.getByRole("searchbox").fill("orders.mjs");
    for (const key of ["ArrowDown", "2", "w", "w"]) await pressForStatus(page, key);
    await page.locator(".line").first().waitFor();
    const before = await viewOf(page);
    for (const tab of ["Timeline", "Waits", "Allocations", "Functions", "Flame graph"]) await openTab(page, tab);
    await showsAgain(page, before);
  });

  pageTest("a fragment that makes no sense, or is of another run, breaks nothing", async () => {
    const names =
      "chart table direction thread class fn file line stall own request step steps sort.functions row.waits";
    const charts = ["timeline", "flame"].flatMap((name) => ["", ".box", ".y", ".fold"].map((part) => name + part));
    const page = await openView(view.file, {}, "#%E0%A4%A&&=&fn=99999");
    const opening = await page.locator("[aria-label=Source] h2").textContent();
    for (const value of ["-1", "1e99", "9_1", "1_99999_NaN", "1_1e9_1", "__proto__", "1_length", "<img src=x>"]) {
      for (const chart of ["timeline", "flame-graph"]) {
        const all = new URLSearchParams([...names.split(" "), ...charts].map((name) => [name, value]));
        await page.evaluate(`location.hash = ${JSON.stringify(`chart=${chart}&${all}&search=${chart}`)}`);
        await eventually(() => page.getByRole("searchbox").inputValue()).toBe(chart);
        expect(await page.locator(".range").textContent()).toMatch(/^[\d.]+( .?s)? – [\d.]+ .?s$/);
        expect(await page.locator("[aria-label=Source] h2").textContent()).toBe(opening);
      }
    }
    await page.evaluate(
      `location.hash = "run=other&table=waits&fn=${functionNamed(profile, "poll").id}&search=<img src=x>"`,
    );
    await textOf(page, ".notice").toContain("another run");
    await textOf(page, "[aria-label=Tables] [aria-selected=true]").toContain("Waits");
    expect(await page.locator("[aria-label=Source] h2").textContent()).toBe(opening);
    expect(await page.locator("img").count()).toBe(0);
  });
});

describe("every row leads to its worst case", () => {
  bothBrowsersTest("a wait to its longest, a copy to the largest and its line, a stall to the stall", async () => {
    const page = await openView(view.file);
    const report = makeReport(profile);
    await openTab(page, "Waits");
    await namesInTable(page).toEqual(
      report.waits.map(({ name }) => `await in ${name === "(top)" ? "(top level)" : name}`),
    );
    const { maxMs } = profile.waits.find(({ line }) => line === lineWith("// the wait"))!;
    expect(await enter(page, "await in fetchPrice")).toContain(`Waited ${formatMs(maxMs)} Start`);
    await currentLine(page).toContain("// the wait");
    const line = lineWith("// at the top level");
    const top = profile.topLevelWaits.find((wait) => wait.line === line)!;
    expect(await enter(page, "await in (top level)", `:${line}`)).toContain(`:${line} Waited ${formatMs(top.maxMs)}`);

    await openTab(page, "Copies");
    await namesInTable(page).toEqual(report.copies.map(({ name }) => `structuredClone in ${name}`));
    const largest = formatBytes(Math.max(...profile.threads[0].readTimeline().copies.map(({ bytes }) => bytes)));
    expect(await cellOf(page, "structuredClone in send", "Largest")).toBe(largest);
    expect(await enter(page, "structuredClone in send")).toContain(`Objects 9,001 Copied ${largest}`);
    await currentLine(page).toContain("// the largest");

    await openTab(page, "Stalls");
    await page.keyboard.press("g");
    for (const key of ["Home", "2", "g"]) await pressForStatus(page, key);
    expect(await pressForStatus(page, "Enter")).toContain(`Lasted ${formatMs(profile.stalls![0].durationMs)}`);
    await focusedPane(page).toBe("Charts");

    await openTab(page, "Allocation sites");
    expect(await enter(page, `new Invoice in ${RENDER}`)).toMatch(/^new Invoice .* Total 3 \(75/);
  });

  pageTest("an async function to a box whose length is in its row", async () => {
    const page = await openView(view.file);
    const status = await showFunction(page, "fetchPrice");
    const slowest = await cellOf(page, "fetchPrice", "Slowest");
    expect(parseFloat(slowest) * (slowest.endsWith(" s") ? 1000 : 1)).toBeGreaterThan(150);
    expect(status).toContain(`Took ${slowest} `);
  });

  pageTest("sampled code's slowest leaves out tickflame's own work, which its box may hold", async () => {
    const page = await openView(view.file, { viewport: { width: 1600, height: 800 } });
    await page.getByRole("searchbox").fill("[(node)]");
    await page.getByRole("button", { name: "Slowest", exact: true }).click();
    await page.locator("[aria-rowindex='2'] .name").click();
    const slowest = await page.locator("#selected-row [role=gridcell]").last().textContent();
    await textOf(page, ".figures").toContain(`Longest run ${slowest!.replace("≥ ", "")} `);
  });
});

pageTest("calls that were still waiting have spans, with a torn edge", async () => {
  const page = await openView(view.file);
  expect(await showFunction(page, "poll")).toMatch(/Took ≥ .* It hadn't ended when the recording did/);
  expect(await pressForStatus(page, "ArrowUp")).toMatch(/^serve .* Took ≥/);
  // The teeth make the box end at different places on different lines of pixels.
  await pressForStatus(page, "Escape");
  const ends = await page.locator(".chart canvas").evaluate((canvas: any) => {
    const { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(width - 8, 0, 8, height);
    const isColoured = (at: number) => data[4 * at] - data[4 * at + 2] > 25;
    return Array.from(
      { length: height },
      (_, y) => [0, 1, 2, 3, 4, 5, 6, 7].filter((x) => isColoured(8 * y + x)).length,
    );
  });
  expect(new Set(ends).size).toBeGreaterThan(3);

  await openTab(page, "Waits");
  expect(await enter(page, "await in poll")).toMatch(/Waited ≥ .* hadn't ended/);
});

pageTest("an async call that a promise's callback started is below the call that led to it", async () => {
  const page = await openView(view.file);
  for (const name of ["saveInvoice", "notify"]) {
    expect(await showFunction(page, name)).toContain("loadOrder led to it");
    expect(await pressForStatus(page, "ArrowUp")).toMatch(/^loadOrder /);
  }
});

pageTest("a search of the flame graph has a sum, and steps to matches that were out of sight", async () => {
  // Samples would add paths by chance.
  const { totalMs } = functionNamed(
    await recordRun(project, "probes", ["--no-sampler", "--clock", "exact"], ["orders.mjs"]),
    RENDER,
  );
  const page = await openView((await writeView(project, ["probes"])).file);
  for (const key of "2wwwwwwww") await page.keyboard.press(key);
  await pressForStatus(page, "/");
  await page.keyboard.type(RENDER);
  await textOf(page, ".matches").toContain(`2 matches, total ${formatMs(totalMs)} (`);
  const ranges = [await page.locator(".range").textContent()];
  for (const [key, reached] of [
    ["Enter", "1 of 2"],
    ["Shift+Enter", "2 of 2"],
  ]) {
    expect(await pressForStatus(page, key)).toMatch(new RegExp(`^${RENDER} `));
    await textOf(page, ".matches").toContain(reached);
    ranges.push(await page.locator(".range").textContent());
  }
  expect(ranges.at(-1)).not.toBe(ranges[0]);
  await page.locator(".chart").focus();
  expect(await pressForStatus(page, "ArrowUp")).toMatch(/^rarely /);
});

bothBrowsersTest(
  "in a 1024 by 700 window names are whole, the source has the room, and no table scrolls sideways",
  async () => {
    const page = await openView(view.file, { viewport: { width: 1024, height: 700 } });
    const overflowOf = (selector: string) =>
      page
        .locator(selector)
        .evaluateAll((all: any[]) => Math.max(...all.map((each) => each.scrollWidth - each.clientWidth)));
    for (const tab of await page.locator("[aria-label=Tables] [role=tab]").all()) {
      await tab.click();
      await eventually(() => overflowOf("html, .table, .toolbar")).toBe(0);
    }
    await openTab(page, "Functions");
    await showFunction(page, RENDER);
    expect(await rowOf(page, RENDER).textContent()).toContain("candidate");
    await page.mouse.move(0, 0);
    await eventually(() => overflowOf(".row .name")).toBe(0);
    const [gutter, listing] = await Promise.all(
      [".line.head .gutter", ".listing"].map((each) => page.locator(each).boundingBox()),
    );
    expect(gutter!.width / listing!.width).toBeLessThan(0.25);
  },
);

bothBrowsersTest("the focus shows, follows a jump, and comes back from a menu or a dialog", async () => {
  const page = await openView(view.file);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("/");
  await page.keyboard.type("|fetchPrice");
  await press("ArrowDown");
  await focusedPane(page).toBe("Tables");
  await press("Enter");
  await focusedPane(page).toBe("Charts");
  await press("?", "Escape");
  await focusedPane(page).toBe("Charts");
  await press("/", "Escape");
  await focusedPane(page).toBe("Charts");

  // A caller's button leaves the page as it is pressed.
  await page.locator(".callers button").first().focus();
  await press("Enter");
  await focusedPane(page).toBe("Source");
  await press("3");
  await focusedPane(page).toBe("Charts");
});

bothBrowsersTest("a page that was cut short says so, wherever the cut is", async () => {
  const { html, file } = view;
  const { page } = await openPage("about:blank");
  for (const mark of ["addEventListener", "--accent", 'id="columns"', "Slowest call"]) {
    const cut = path.join(path.dirname(file), `cut-${mark.length}.html`);
    fs.writeFileSync(cut, html.slice(0, html.indexOf(mark) + 20));
    await page.goto(pathToFileURL(cut).href);
    await eventually(() => page.locator("body").innerText()).toMatch(/^This file was cut short[^]{0,80}again\.$/);
  }
});
