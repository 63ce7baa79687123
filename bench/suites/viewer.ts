// Writing, opening and redrawing the page of a run with a million slices, and of one with a tenth of that.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { countOf, type Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { renderPage } from "@tickflame/viewer";
import type { Browser } from "playwright-core";
import { launchChromium } from "../../test/support/chromium.ts";
import { recordManySlices } from "../many-slices.ts";
import { median, printMeasured, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

const FIRST_DRAW_TARGET_MS = 3000;
const REDRAW_TARGET_MS = 50;

/** A timeline is thinned a little before a million events, so a full million takes repeating the run's start. */
function extendToMillion(profile: Profile): Profile {
  const [thread] = profile.threads;
  const timeline = thread.readTimeline();
  const { length, functionId, startUs, endUs, depth, flags } = timeline.slices;
  const periodUs = thread.endUs - startUs[0];
  const million = { length: 1_000_000 };
  const repeat =
    (column: ArrayLike<number>, shift = 0) =>
    (_: unknown, at: number): number =>
      column[at % length] + Math.floor(at / length) * shift;
  const slices = {
    ...million,
    functionId: Int32Array.from(million, repeat(functionId)),
    startUs: Float64Array.from(million, repeat(startUs, periodUs)),
    endUs: Float64Array.from(million, repeat(endUs, periodUs)),
    depth: Uint16Array.from(million, repeat(depth)),
    flags: Uint8Array.from(million, repeat(flags)),
  };
  return { ...profile, threads: [{ ...thread, readTimeline: () => ({ ...timeline, slices }) }] };
}

/** Runs in the page. Reading a pixel back makes the browser finish its drawing, so that is timed too. */
const FIRST_DRAW = `new Promise(function check(resolve) {
  const canvas = document.querySelector(".chart canvas[data-drawn]");
  if (!canvas) return setTimeout(check, 5, resolve);
  canvas.getContext("2d").getImageData(0, 0, 1, 1);
  resolve(performance.now());
})`;

/** Runs in the page. It zooms in and out near the whole run, where every slice is in view, and times each frame. */
const REDRAWS = `(async () => {
  const canvas = document.querySelector(".chart canvas");
  const frame = () => new Promise(requestAnimationFrame);
  const times = [];
  for (const key of "wswswwadsswsws") {
    await frame();
    const before = document.querySelector(".range").textContent;
    let start;
    requestAnimationFrame(() => (start = performance.now()));
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await frame();
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
    if (document.querySelector(".range").textContent === before) throw new Error("The chart wasn't drawn again.");
  }
  return times;
})()`;

async function openOnce(browser: Browser, file: string): Promise<{ firstDrawMs: number; redrawsMs: number[] }> {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await page.goto(pathToFileURL(file).href, { waitUntil: "commit" });
  const firstDrawMs: number = await page.evaluate(FIRST_DRAW);
  const redrawsMs: number[] = await page.evaluate(REDRAWS);
  await page.close();
  return { firstDrawMs, redrawsMs };
}

export async function run({ repo, cli, scratch, rounds }: SuiteContext): Promise<void> {
  const variants = [92_000, 920_000].map((calls): Variant => {
    const { out, slices } = recordManySlices({ cli, scratch }, calls);
    return { name: countOf(slices, "slice"), cwd: out, args: [cli, "view", ".", "--no-open", "--out", "page.html"] };
  });
  printMeasured("tickflame view", runPaired(variants, rounds));

  const files = [...variants.map(({ cwd }) => path.join(cwd, "page.html")), path.join(scratch, "million.html")];
  const names = [...variants.map(({ name }) => name), "1,000,000 slices"];
  const assetsFolder = path.join(repo, "dist/viewer");
  fs.writeFileSync(files[2], renderPage(extendToMillion(readProfile(variants[1].cwd)), { assetsFolder }));
  const browser = await launchChromium();
  try {
    const samples = files.map((): Awaited<ReturnType<typeof openOnce>>[] => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, file] of files.entries()) samples[index].push(await openOnce(browser, file));
    }
    console.log(`\n### The page in Chromium ${browser.version()}, at 1920×1080 with no GPU\n`);
    console.log(
      `| | Size | First draw (target ${FIRST_DRAW_TARGET_MS} ms) | Redraw (target ${REDRAW_TARGET_MS} ms) | Slowest redraw |`,
    );
    console.log("| --- | --- | --- | --- | --- |");
    samples.forEach((opened, index) => {
      const redraws = opened.flatMap(({ redrawsMs }) => redrawsMs);
      const times = [median(opened.map(({ firstDrawMs }) => firstDrawMs)), median(redraws), Math.max(...redraws)];
      const size = `${(fs.statSync(files[index]).size / 1e6).toFixed(1)} MB`;
      console.log(`| ${[names[index], size, ...times.map((ms) => `${ms.toFixed(0)} ms`)].join(" | ")} |`);
    });
  } finally {
    await browser.close();
  }
}
