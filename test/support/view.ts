import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { openPage } from "./browser.ts";
import { type Project, repo } from "./project.ts";

export const shop = fs.readFileSync(path.join(repo, "fixtures/viewer/shop.ts"), "utf8");

export async function writeView(project: Project, flags: string[] = []) {
  const viewed = await project.tickflame(["view", "--no-open", ...flags]);
  expect(viewed.status, viewed.stderr).toBe(0);
  const file = viewed.stdout.trim();
  return { ...viewed, file, html: fs.readFileSync(file, "utf8") };
}

/** The test fails if the page ever logs an error or asks for anything but itself. */
export async function openView(file: string, options?: Parameters<typeof openPage>[1], fragment = "") {
  const url = pathToFileURL(file).href;
  const { page, errors, requests } = await openPage(url + fragment, options);
  // Firefox tells of no request for a file, and of those for `data:`, which is the page's own icon.
  const isOther = (request: string) => request.split("#")[0] !== url && !request.startsWith("data:image/svg");
  onTestFinished(() => expect({ errors, requests: requests.filter(isOther) }).toEqual({ errors: [], requests: [] }));
  await page.locator("main").waitFor();
  return page;
}

/** An assertion on something that the page will come to show. */
export function eventually<Value>(read: () => Promise<Value>) {
  return expect.poll(read, { timeout: 60_000 });
}

export const textOf = (page: Page, selector: string) =>
  eventually(async () => (await page.locator(selector).allTextContents())[0] ?? "");

export const namesInTable = (page: Page) => eventually(() => page.locator(".row .name").allTextContents());

export const rowOf = (page: Page, name: string) =>
  page.getByRole("row").filter({ has: page.getByText(name, { exact: true }) });

export const lineOf = (page: Page, code: string) => page.locator(".line").filter({ hasText: code });

/** The line below the chart, once the chart has been drawn again. */
export async function pressForStatus(page: Page, key: string) {
  await page.keyboard.press(key);
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
  return (await page.locator(".status").textContent())!;
}

export const openTab = (page: Page, name: string) => page.getByRole("tab", { name }).click();

/** The text of a row's cell under a heading. */
export async function cellOf(page: Page, name: string, heading: string) {
  const column = (await page.getByRole("columnheader").allTextContents()).indexOf(heading);
  expect(column, `a column ${heading}`).toBeGreaterThan(0);
  return (await rowOf(page, name).getByRole("gridcell").nth(column).textContent())!;
}

/** The name of the pane that has the keyboard's focus, if it shows that. */
export const focusedPane = (page: Page) =>
  eventually(() =>
    page.evaluate<string | undefined>(`(() => {
      const pane = document.activeElement.closest("section");
      return pane && getComputedStyle(pane, "::after").borderTopWidth === "2px" ? pane.ariaLabel : undefined;
    })()`),
  );
