// Finds and starts Chromium. It is apart from browser.ts because the benchmark needs it, and can't import Vitest.
import fs from "node:fs";
import path from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const INSTALLED = [
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
];

export const NO_CHROMIUM = "no Chromium was found. Install it, or set CHROMIUM to its path";

export function findChromium(): string | undefined {
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .flatMap((dir) => NAMES.map((name) => path.resolve(dir, name)));
  const places = process.env.CHROMIUM ? [process.env.CHROMIUM] : [...onPath, ...INSTALLED, chromium.executablePath()];
  return places.find((place) => fs.existsSync(place));
}

export function launchChromium(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(`This needs a browser, but ${NO_CHROMIUM}.`);
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath, args });
}
