// What the page shows of probes. whole-run.test.ts has what the sampler adds.
import { pathToFileURL } from "node:url";
import { formatMs, type Profile } from "@tickflame/profile";
import type { Page } from "playwright-core";
import { beforeAll, expect } from "vitest";
import { browserTest, pageTest, openPage } from "../support/browser.ts";
import {
  eventually,
  lineOf,
  namesInTable,
  openView,
  pressForStatus,
  rowOf,
  shop,
  textOf,
  writeView,
} from "../support/view.ts";
import { recordFiles } from "../support/record.ts";

let file: string;
let profile: Profile;
const fn = (name: string) => profile.functions.find((each) => each.name === name)!;

beforeAll(async () => {
  const recorded = await recordFiles({ "shop.ts": shop }, [
    "--clock",
    "exact",
    "--allocations",
    "Ticket",
    "--no-sampler",
  ]);
  ({ profile } = recorded);
  ({ file } = await writeView(recorded.project, ["--metrics"]));
});

const picture = (page: Page) => page.locator(".chart canvas").evaluate((canvas: any) => canvas.toDataURL());

async function rangeMs(page: Page) {
  const ends = (await page.locator(".range").textContent())!.split(" – ");
  const [from, to] = ends.map((end) => parseFloat(end) * ({ s: 1000, µs: 0.001 }[end.split(" ")[1]] ?? 1));
  return { from, span: to - from };
}
const spanMs = (page: Page) => eventually(async () => (await rangeMs(page)).span);

async function middleOfChart(page: Page) {
  const { x, y, width, height } = (await page.locator(".chart canvas").boundingBox())!;
  return { x: x + width / 2, y, height };
}

pageTest("the timeline zooms and pans by wheel, keys, dragging and the overview", async () => {
  const page = await openView(file);
  await page.keyboard.press("0");
  await eventually(async () => (await rangeMs(page)).from).toBe(0);
  const whole = (await rangeMs(page)).span;
  expect(whole / profile.durationMs).toBeCloseTo(1, 1);
  const before = await picture(page);

  const { x, y } = await middleOfChart(page);
  await page.mouse.move(x, y + 5);
  await page.mouse.wheel(0, -480);
  await spanMs(page).toBeLessThan(whole / 3);
  expect(await picture(page)).not.toBe(before);

  const { from } = await rangeMs(page);
  await page.mouse.down();
  await page.mouse.move(x - 300, y + 5, { steps: 3 });
  await page.mouse.up();
  await eventually(async () => (await rangeMs(page)).from).toBeGreaterThan(from);

  await page.keyboard.press("0");
  await spanMs(page).toBe(whole);
  await page.keyboard.press("w");
  await spanMs(page).toBeLessThan(whole * 0.7);

  const overview = (await page.locator(".overview canvas").boundingBox())!;
  await page.mouse.move(overview.x + overview.width * 0.8, overview.y + 5);
  await page.mouse.down();
  await page.mouse.move(overview.x + overview.width * 0.9, overview.y + 5);
  await page.mouse.up();
  await eventually(async () => Math.round((10 * (await rangeMs(page)).from) / whole)).toBe(8);
});

pageTest("the table sorts and searches, and the search dims the chart", async () => {
  const page = await openView(file, { viewport: { width: 1600, height: 800 } });
  await page.getByRole("button", { name: "Calls", exact: true }).click();
  await textOf(page, ".row .name").toBe("price");
  const { selfMs, totalMs, meanMs, maxMs } = fn("price");
  const cells = await rowOf(page, "price").locator(".number").allTextContents();
  expect(cells.slice(0, 5)).toEqual(["1,200", ...[selfMs, totalMs, meanMs, maxMs].map(formatMs)]);
  await page.getByRole("button", { name: "Function", exact: true }).click();
  await namesInTable(page).toEqual(["checkout", "fetchStock", "main", "price", "spin"]);
  expect(await rowOf(page, "spin").textContent()).toContain("candidate");

  const before = await picture(page);
  await page.keyboard.press("/");
  await page.keyboard.type("SHOP stock");
  await namesInTable(page).toEqual(["fetchStock"]);
  expect(await picture(page)).not.toBe(before);
  await page.keyboard.press("Enter");
  await textOf(page, ".toolbar h2").toBe("fetchStock");
  await page.getByRole("searchbox").fill("no such name");
  await textOf(page, ".table .empty").toBe("Nothing matches.");
  await page.keyboard.press("Escape");
  await namesInTable(page).toHaveLength(5);
});

pageTest("a row jumps to its function's slowest call, and a click on a call selects its function", async () => {
  const page = await openView(file);
  await rowOf(page, "checkout").locator(".name").click();
  await page.keyboard.press("Enter");
  const { functionId, startUs, endUs } = profile.threads[0].readTimeline().slices;
  const longestMs =
    Math.max(...endUs.map((end, at) => (functionId[at] === fn("checkout").id ? end - startUs[at] : 0))) / 1000;
  await textOf(page, ".status").toContain(`checkout shop.ts:20 Ran ${formatMs(longestMs)}`);
  await spanMs(page).toBeLessThan(longestMs * 1.1);

  await rowOf(page, "price").locator(".name").click();
  await textOf(page, ".toolbar h2").toBe("price");
  // How far down the row is depends on whether the run had a garbage collection.
  const { x, y, height } = await middleOfChart(page);
  let found = false;
  for (let down = 50; !found && down < height; down += 9) {
    await page.mouse.click(x, y + down);
    found = (await page.locator(".toolbar h2").textContent()) === "checkout";
  }
  expect(found).toBe(true);
  await textOf(page, "[role=tooltip]").toContain("checkout shop.ts:20");
  expect(await rowOf(page, "checkout").getAttribute("aria-selected")).toBe("true");

  await page.keyboard.press("ArrowUp");
  await textOf(page, ".toolbar h2").toBe("main");

  await rowOf(page, "fetchStock").locator(".name").dblclick();
  await textOf(page, ".status").toMatch(/fetchStock .* Took .* Waited .* Called by main/);
});

pageTest("the source pane has the TypeScript, with counts, times, waits and allocations by line", async () => {
  const page = await openView(file, { viewport: { width: 1280, height: 1400 } });
  const gutter = (code: string) => eventually(() => lineOf(page, code).locator(".gutter span").allTextContents());
  await rowOf(page, "price").locator(".name").click();
  await textOf(page, ".line[aria-current=true] code").toBe("function price(item: any): number {");
  await gutter("function price").toEqual([
    "1,200",
    formatMs(fn("price").selfMs),
    formatMs(fn("price").totalMs),
    "",
    "16",
  ]);
  expect(await lineOf(page, "new Ticket()").textContent()).toContain("3 × new Ticket");

  await page.getByRole("tab", { name: "Waits" }).click();
  await rowOf(page, "await in fetchStock").click();
  await textOf(page, ".line[aria-current=true]").toMatch(/await sleep\(30\);2 waits, max /);
  await gutter("await sleep").toEqual([
    "",
    "",
    "",
    formatMs(profile.waits.find(({ line }) => line === 28)!.totalMs),
    "28",
  ]);
  await gutter("function neverCalled").toEqual(["0", "", "", "", "31"]);
});

pageTest("--metrics marks call sites in the source", async () => {
  const page = await openView(file, { viewport: { width: 1280, height: 1400 } });
  await rowOf(page, "checkout").locator(".name").click();
  const marked = (code: string, selector: string) =>
    eventually(async () => (await lineOf(page, code).locator(selector).allTextContents()).join(""));
  await marked("spin(ms);", ".site[title=static]").toBe("spin(ms)");
  await marked("item.price", ".site.polymorphic[title=dynamic]").toBe("item.price");
  await marked("item.price", ".note").toBe("dynamic");
});

pageTest("the flame graphs go both ways, for time and for allocations, by keyboard alone", async () => {
  const page = await openView(file);
  async function descend(...names: string[]) {
    await page.locator(".chart").focus();
    for (const name of names) {
      // Which sibling is the widest depends on how busy the machine was, so this looks along the row.
      const keys = ["ArrowDown", ...Array(5).fill("ArrowLeft"), ...Array(5).fill("ArrowRight")];
      let status = "";
      while (keys.length > 0 && !status.startsWith(`${name} `)) status = await pressForStatus(page, keys.shift());
      expect(status.slice(0, name.length)).toBe(name);
    }
  }
  await page.keyboard.press("2");
  await descend("(all)", "main", "checkout");
  await textOf(page, ".status").toContain(`Total ${formatMs(fn("checkout").totalMs)}`);
  await page.keyboard.press("b");
  await descend("(all)", "spin", "checkout", "main");
  await textOf(page, ".status").toContain(`Self of spin ${formatMs(fn("spin").selfMs)}`);

  await page.keyboard.press("3");
  await descend("(all)", "new Ticket", "checkout", "main");
  await page.keyboard.press("b");
  await descend("(all)", "main", "checkout", "new Ticket");
  await textOf(page, ".status").toContain("shop.ts:22 Total 3 (100.0%)");
});

pageTest("a line gets no figures from the same line of another file", async () => {
  const { project } = await recordFiles(
    {
      "main.cjs": 'function here() { return require("./other.cjs"); }\nhere();',
      "other.cjs": "\nfunction there() { return Date.now(); } there();",
    },
    ["--no-sampler"],
  );
  const page = await openView((await writeView(project)).file);
  await rowOf(page, "here").locator(".name").click();
  await textOf(page, ".line[aria-current=true] code").toContain("function here");
  expect((await lineOf(page, "here();").locator(".gutter span").allTextContents()).join("")).toBe("2");
});

pageTest("the page forbids itself to load anything", async () => {
  const { page } = await openPage(pathToFileURL(file).href);
  expect(await page.evaluate("fetch('data:,').then(() => 'loaded', () => 'refused')")).toBe("refused");
});

// Only Chromium can be told what the system's theme is.
browserTest("the theme follows the system's, and the reader can switch it", async () => {
  const page = await openView(file, { colorScheme: "dark" });
  const corner = () =>
    eventually(() =>
      page.locator(".chart canvas").evaluate((canvas: any) => canvas.getContext("2d").getImageData(1, 1, 1, 1).data[0]),
    );
  await corner().toBeLessThan(40);
  await page.keyboard.press("t");
  await corner().toBe(255);
  await page.keyboard.press("?");
  await eventually(() => page.getByRole("dialog").isVisible()).toBe(true);
});
