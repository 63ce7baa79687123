import type { Browser, BrowserContextOptions } from "playwright-core";
import { afterAll, onTestFinished, test } from "vitest";
import { findChromium, launchChromium, NO_CHROMIUM } from "./chromium.ts";
import { findFirefox, launchFirefox, NO_FIREFOX } from "./firefox.ts";

const ENGINES = {
  Chromium: { find: findChromium, launch: launchChromium, absent: NO_CHROMIUM },
  Firefox: { find: findFirefox, launch: launchFirefox, absent: NO_FIREFOX },
};
type Engine = keyof typeof ENGINES;

const browsers: Partial<Record<Engine, Promise<Browser>>> = {};
/** That of the test that is running. */
let current: Engine = "Chromium";
afterAll(async () => {
  for (const browser of Object.values(browsers)) await (await browser.catch(() => undefined))?.close();
});

/** A test that needs a browser. Where there is none it is skipped by name, unless CI is set: then it fails. */
export function browserTest(name: string, body: (engine: Engine) => Promise<void>, engine: Engine = "Chromium") {
  test(name, async ({ skip }) => {
    const { find, absent } = ENGINES[engine];
    if (!find()) {
      if (process.env.CI) throw new Error(`CI skips nothing, and ${absent}.`);
      // Straight to stderr, because a reporter may hide what a skipped test logs.
      process.stderr.write(`Skipped "${name}": ${absent}.\n`);
      skip(absent);
    }
    current = engine;
    onTestFinished(() => void (current = "Chromium"));
    await body(engine);
  });
}

export function bothBrowsersTest(name: string, body: (engine: Engine) => Promise<void>) {
  browserTest(name, body);
  browserTest(`${name}, in Firefox`, body, "Firefox");
}

/** A test of the viewer's page. `ALL_IN_FIREFOX=1` runs it there too, for which CI has no time. */
export const pageTest: typeof bothBrowsersTest = process.env.ALL_IN_FIREFOX ? bothBrowsersTest : browserTest;

/** Opens `url` in a fresh context, which closes with the test. `errors` and `requests` grow as the page runs. */
export async function openPage(url: string, options: BrowserContextOptions = {}) {
  const browser = (browsers[current] ??= ENGINES[current].launch());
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
