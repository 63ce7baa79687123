import type { Browser, BrowserContextOptions } from "playwright-core";
import { afterAll, onTestFinished, test } from "vitest";
import { findChromium, launchChromium, NO_CHROMIUM } from "./chromium.ts";

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser?.catch(() => undefined))?.close());

/** A test that needs Chromium. Where there is none it is skipped by name, unless CI is set: then it fails. */
export function browserTest(name: string, body: () => Promise<void>) {
  test(name, async ({ skip }) => {
    if (!findChromium()) {
      if (process.env.CI) throw new Error(`CI skips nothing, and ${NO_CHROMIUM}.`);
      // Straight to stderr, because a reporter may hide what a skipped test logs.
      process.stderr.write(`Skipped "${name}": ${NO_CHROMIUM}.\n`);
      skip(NO_CHROMIUM);
    }
    await body();
  });
}

/** Opens `url` in a fresh context, which closes with the test. `errors` and `requests` grow as the page runs. */
export async function openPage(url: string, options: BrowserContextOptions = {}) {
  browser ??= launchChromium();
  const context = await (await browser).newContext({ viewport: { width: 1280, height: 800 }, ...options });
  onTestFinished(() => context.close());
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  const errors: string[] = [];
  const requests: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
  context.on("request", (request) => requests.push(request.url()));
  await page.goto(url);
  return { page, errors, requests };
}
