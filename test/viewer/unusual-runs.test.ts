import fs from "node:fs";
import { formatMs } from "@tickflame/profile";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { pageTest } from "../support/browser.ts";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject } from "../support/project.ts";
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

/** The status line for the first box of each row, from the top of the timeline down. */
async function readRows(page: Page, count: number) {
  await page.locator(".chart").focus();
  const rows = [];
  while (rows.length < count) rows.push(await pressForStatus(page, "ArrowDown"));
  return rows.join("\n");
}

pageTest("names, file names and source are text, whatever they hold", async () => {
  const markup = "</script><img src=x onerror=window.ran=1><!--<script>";
  const source = `\ufeffconst methods = { ${JSON.stringify(markup)}() { return "$& \u202e"; } };\r\nmethods[${JSON.stringify(markup)}]();\r\n`;
  const { project } = await recordFiles({ "a <b>&amp; 文.cjs": source }, ["--no-sampler"]);
  const page = await openView((await writeView(project)).file);
  await textOf(page, ".row .name").toContain(markup);
  await textOf(page, ".row .place").toBe("a <b>&amp; 文.cjs:1");
  await textOf(page, ".line code").toBe(source.slice(1).split("\r")[0].replace("\u202e", "\\u202e"));
  expect(await readRows(page, 3)).toContain(markup);
  expect(await page.locator("img, b").count()).toBe(0);
  expect(await page.evaluate("window.ran")).toBeUndefined();
});

pageTest("a --count run shows counts and no time, and says what became of its source", async () => {
  const { project } = await recordFiles({ "shop.ts": shop }, ["--count"]);
  let page = await openView((await writeView(project)).file);
  await textOf(page, ".empty").toContain("only counted calls");
  expect(await page.getByRole("columnheader").allTextContents()).toEqual(["Function", "Calls"]);
  await eventually(() => lineOf(page, "function price").locator(".gutter span").allTextContents()).toEqual([
    "1,200",
    "16",
  ]);
  expect(await page.locator(".notice").count()).toBe(0);

  project.write({ "shop.ts": `\n\n\n${shop}` });
  page = await openView((await writeView(project)).file);
  await textOf(page, ".notice").toContain("shown without figures");
  await eventually(() => lineOf(page, "function price").locator(".gutter span").allTextContents()).toEqual(["19"]);

  fs.rmSync(project.path("shop.ts"));
  page = await openView((await writeView(project)).file);
  await textOf(page, "[aria-label=Source] .empty").toContain("the file wasn't found");
  page = await openView((await writeView(project, ["--no-source"])).file);
  await textOf(page, "[aria-label=Source] .empty").toContain("--no-source");
});

pageTest("a killed run says so, and shows the call that was running and the wait that never ended", async () => {
  const project = makeProject({
    "hang.mjs": `import { flush } from "tickflame/runtime";
      async function stuck() { await new Promise(Boolean); }
      function die() { for (const until = Date.now() + 20; Date.now() < until; ); flush(); process.kill(process.pid, "SIGKILL"); }
      stuck();
      die();`,
  });
  project.link("tickflame");
  await project.tickflame(["run", "--", "hang.mjs"]);
  const { file } = await writeView(project);
  expect(checkRecording(project.path(".tickflame")).complete).toBe(false);
  const page = await openView(file, { viewport: { width: 1600, height: 800 } });
  await textOf(page, ".notice").toContain("incomplete");
  await rowOf(page, "die").locator(".name").dblclick();
  await textOf(page, ".status").toMatch(/Ran ≥ .* Its end wasn't recorded/);
  await page.getByRole("tab", { name: "Waits" }).click();
  await eventually(() => rowOf(page, "await in stuck").locator(".number").allTextContents()).toEqual([
    "0",
    "-",
    "-",
    "-",
    "-",
    "1",
  ]);
  await rowOf(page, "await in stuck").locator(".name").dblclick();
  await textOf(page, ".status").toContain("Waited ≥");
  expect(await pressForStatus(page, "ArrowDown")).toMatch(/^stuck .* Took ≥/);
});

pageTest("threads get tracks, with their marks, copies and collections", async () => {
  const { project } = await recordFiles(
    {
      "main.mjs": `import v8 from "node:v8";
        import vm from "node:vm";
        import { Worker } from "node:worker_threads";
        import { mark } from "tickflame/runtime";
        function send(worker) { worker.postMessage([{}, {}]); }
        mark("<ready>");
        v8.setFlagsFromString("--expose-gc");
        vm.runInNewContext("gc")();
        for (let i = 0; i < 2; i++) send(new Worker("./worker.cjs"));`,
      "worker.cjs": `require("node:worker_threads").parentPort.once("message", function receive(items) { return items.length; });`,
    },
    ["--copies", "--no-sampler"],
  );
  const page = await openView((await writeView(project)).file);
  await textOf(page, ".summary").toContain("3 threads");
  const rows = await readRows(page, 14);
  for (const text of ["<ready>", "Garbage collection", "postMessage main.mjs:5", "Objects 3", "receive"])
    expect(rows).toContain(text);

  await page.getByRole("tab", { name: "Copies" }).click();
  await namesInTable(page).toEqual(["postMessage in send"]);
  await page.getByRole("tab", { name: "Flame graph" }).click();
  await page.getByLabel("Thread").selectOption("2");
  expect(await readRows(page, 2)).toMatch(/\(all\).*\nreceive/);

  await eventually(async () => page.url()).toContain("flame.box=1_1_");
  await page.reload();
  await textOf(page, ".status").toMatch(/^receive/);
  expect(await page.getByLabel("Thread").inputValue()).toBe("2");
  // A menu keeps the focus once it has closed.
  await page.getByLabel("Thread").focus();
  await page.keyboard.press("1");
  await textOf(page, "[aria-label=Charts] [aria-selected=true]").toContain("Timeline");
});

pageTest("a call that isn't in a thinned trace isn't made up, and a large file opens at its function", async () => {
  // On the tick clock, a few calls in millions do span a tick. Of many functions called once, some surely don't.
  const names = Array.from({ length: 50 }, (_, index) => `brief${index}`);
  const source = `${"// padding\n".repeat(30_000)}function main() { for (const until = Date.now() + 30; Date.now() < until; ); }
    ${names.map((name) => `function ${name}() { return 1; }`).join("\n")}
    function hot() { return 1; }
    for (let i = 0; i < 3e6; i++) hot();
    ${names.map((name) => `for (let i = 0; i < 1e4; i++) hot(); ${name}();`).join("")}
    main();`;
  const { project, profile } = await recordFiles({ "big.cjs": source }, ["--clock", "tick"]);
  const { slices, sliceThresholdUs } = profile.threads[0].readTimeline();
  expect(sliceThresholdUs).toBeGreaterThan(0);
  const missing = profile.functions.find(({ id }) => !slices.functionId.includes(id))!;
  const page = await openView((await writeView(project)).file);
  await page.getByRole("searchbox").fill(missing.name);
  await rowOf(page, missing.name).locator(".name").dblclick();
  await textOf(page, "[role=alert]").toContain("The timeline has no call of this function");
  await textOf(page, ".line[aria-current=true] .line-number").toBe(String(missing.line));
  expect(await page.locator(".line").count()).toBeLessThan(100);
});

pageTest("the flame graph goes across awaits, and says where that changes a total", async () => {
  const source = `async function query() { await 0; for (const until = Date.now() + 20; Date.now() < until; ); }
    async function list() { for (let i = 0; i < 3; i++) await query(); }
    process.on("beforeExit", async () => { process.removeAllListeners("beforeExit"); await list(); });`;
  const { project, profile } = await recordFiles({ "main.cjs": source }, ["--no-sampler", "--clock", "exact"]);
  const { totalMs } = profile.functions.find(({ name }) => name === "query")!;
  const page = await openView((await writeView(project)).file);
  await page.getByRole("tab", { name: "Flame graph" }).click();
  const [, handler, list, query] = (await readRows(page, 4)).split("\n");
  expect(handler).toMatch(/process\.on "beforeExit" .* Total across awaits .* Calls 1 .*by the stack/);
  expect(list).toMatch(/^list .* Total across awaits /);
  expect(query).toMatch(/^query .* Calls 3/);
  expect(query).toContain(`Total ${formatMs(totalMs)} (`);
  await page.getByRole("checkbox", { name: "Across awaits" }).uncheck();
  expect(await readRows(page, 2)).toMatch(/\nquery [^\n]* Total \d/);
});

pageTest("a run with no samples in which no function ran says so", async () => {
  const { project } = await recordFiles(
    {
      "idle.cjs": 'function idle() { return 1; }\nrequire("tickflame/runtime").mark("only this");',
    },
    ["--no-sampler"],
  );
  const page = await openView((await writeView(project)).file);
  await textOf(page, ".table .empty").toBe("No instrumented function ran.");
  for (const key of "2bwj1f") await page.keyboard.press(key);
  await textOf(page, ".summary").toContain("0 calls");
});

pageTest("a survey with hot tiny functions opens on the most self time, which is orange", async () => {
  const { project, profile } = await recordFiles(
    {
      "main.cjs": `const { tiny } = require("./tiny.cjs");
        function slow() { for (const until = Date.now() + 30; Date.now() < until; ); }
        for (let i = 0; i < 2e6; i++) tiny(i);
        slow();`,
      "tiny.cjs": "exports.tiny = function tiny(n) { return n + 1; };",
    },
    ["--no-sampler"],
  );
  expect(profile.functions.find(({ name }) => name === "tiny")!.selfMs).toBeNull();
  const page = await openView((await writeView(project)).file);
  await textOf(page, "[aria-label=Source] h2").toBe("slow");
  const colour = await rowOf(page, "slow").locator(".swatch").getAttribute("style");
  expect(Number(/([\d.]+)\)/.exec(colour!)![1])).toBeLessThan(90);
});
