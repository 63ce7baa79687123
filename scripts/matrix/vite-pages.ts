// Drives the page that the Vite, Vue and Svelte fixtures all make: a button, and a paragraph that counts its clicks.
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { launchChromium } from "../../test/support/chromium.ts";
import type { Project } from "./project.ts";

type Calls = Record<string, number>;
/** Does more with the page, and returns what it saw. */
export type Visit = (page: Page) => Promise<string>;

const PATIENCE_MS = 60_000;
export const WITH_PLUGIN: NodeJS.ProcessEnv = { WITH_PLUGIN: "1" };

/** Returns the paragraph's text, once the click has changed it. */
export async function click(page: Page): Promise<string> {
  const count = parseInt(await page.innerText("p")) + 1;
  await page.click("button");
  await page.getByText(new RegExp(`^${count} cost .*seen ${count}$`)).waitFor();
  return page.innerText("p");
}

/** Clicks twice on the page that a command of Vite serves. Returns all that the page showed and logged. */
async function visit(project: Project, command: string[], env: NodeJS.ProcessEnv, more?: Visit): Promise<string> {
  const server = project.start(["vite", ...command, "--host", "127.0.0.1"], { env });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    const seen: string[] = [];
    page.on("console", (message) => message.type() !== "debug" && seen.push(message.text()));
    page.on("pageerror", ({ message }) => seen.push(message));
    await page.goto((await server.printed(/http:\/\/127\.0\.0\.1:\d+\//))[0]);
    seen.push(await click(page), await click(page), (await more?.(page)) ?? "");
    return seen.join("\n");
  } finally {
    await browser.close();
    await server.stop();
  }
}

/** A page sends its recording a few times a second. */
async function arrival(project: Project, out: string, calls: Calls): Promise<void> {
  for (const endMs = performance.now() + PATIENCE_MS; ; await sleep(250)) {
    try {
      return project.expectCalls(project.profile(out), calls);
    } catch (error) {
      if (performance.now() > endMs) throw error;
    }
  }
}

/** `edit` comes after the calls have been checked, and must leave the files as they were. */
export async function checkDevServer(project: Project, calls: Calls, edit?: Visit): Promise<void> {
  const plain = await visit(project, ["dev"], {}, edit);
  const recorded = await visit(project, ["dev"], { ...WITH_PLUGIN, TICKFLAME_OUT: "dev" }, async (page) => {
    await arrival(project, "dev", calls);
    return (await edit?.(page)) ?? "";
  });
  project.expectSameOutput(plain, recorded);
}

export async function checkBuild(project: Project, calls: Calls): Promise<void> {
  await project.run(["vite", "build"]);
  const plain = await visit(project, ["preview"], {});
  await project.run(["vite", "build"], { env: { ...WITH_PLUGIN, TICKFLAME_PRODUCTION: "1" } });
  const recorded = await visit(project, ["preview"], {}, async (page) => {
    const download = page.waitForEvent("download");
    await page.evaluate("void __tickflame__.saveRecording('page.tickflame')");
    await (await download).saveAs(project.path("page.tickflame"));
    return "";
  });
  project.expectSameOutput(plain, recorded);
  project.expectCalls(project.profile("page.tickflame"), calls);
}
