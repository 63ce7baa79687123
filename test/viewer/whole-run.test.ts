import fs from "node:fs";
import { formatCount, formatMs, formatPercent, type Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { readSources } from "@tickflame/viewer";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { pageTest } from "../support/browser.ts";
import { makeProject } from "../support/project.ts";
import { functionNamed, recordRun } from "../support/record.ts";
import {
  eventually,
  lineOf,
  namesInTable,
  openTab,
  openView,
  pressForStatus,
  rowOf,
  textOf,
  writeView,
} from "../support/view.ts";

const MARKUP = "</script><img src=x onerror=window.ran=1>";
const burn = (ms: number) => `for (const end = Date.now() + ${ms}; Date.now() < end; ) for (let i = 0; i < 1e4; i++);`;
/** Exports `count(n)`, which counts down from n. */
const WASM = "AGFzbQEAAAABBQFgAX8AAwIBAAcJAQVjb3VudAAAChABDgADQCAAQQFrIgANAAsL";
const project = makeProject({
  "package.json": JSON.stringify({ name: `app${MARKUP}` }),
  "node_modules/dep/index.js": `require("./table.js");
exports.each = function each(callback) { ${burn(300)} callback(); };
exports.odd = { ${JSON.stringify(MARKUP)}() { ${burn(80)} } }[${JSON.stringify(MARKUP)}];
const { count } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from("${WASM}", "base64"))).exports;
exports.query = function query() { for (const end = Date.now() + 150; Date.now() < end; ) count(1e6); };`,
  "node_modules/dep/table.js": burn(120),
  "node_modules/dep/data.json": "[]",
  "node_modules/dep/unused.js": "// the-marker-of-an-unused-file",
  "node_modules/dep/cli.js": `const dep = require("./index.js");\nrequire("./data.json");\nsetTimeout(dep.query, 30);\nsetTimeout(dep.odd, 400);`,
  "main.js": `const dep = require("dep");
function visit() { ${burn(60)} }
function handle() { dep.each(visit); dep.odd(); }
async function health() { await new Promise((done) => setTimeout(done, 5)); }
setTimeout(() => { health(); handle(); }, 30);
${burn(30)}`,
});
let profile: Profile;
let file: string;
const sampled = (name: string) => profile.sampled!.find((each) => each.name === name)!;
const cellsOf = (page: Page, name: string) => eventually(() => rowOf(page, name).locator(".number").allTextContents());
const TALL = { viewport: { width: 1700, height: 1200 } };

beforeAll(async () => {
  profile = await recordRun(project, ".tickflame", ["--clock", "exact"]);
  ({ file } = await writeView(project));
});

pageTest("the page starts with where the wall time went", async () => {
  const page = await openView(file);
  const { wallMs, ownMs, dependenciesMs } = profile.breakdown!;
  expect(await page.locator(".breakdown li").allTextContents()).toEqual(
    expect.arrayContaining([
      `Wall time ${formatMs(wallMs)}`,
      `Your code ${formatPercent(ownMs, wallMs)}`,
      `Dependencies ${formatPercent(dependenciesMs, wallMs)}`,
    ]),
  );
  const [bar, part] = await Promise.all(
    [".breakdown div", ".breakdown div [title*=node_modules]"].map((selector) => page.locator(selector).boundingBox()),
  );
  expect(part!.width / bar!.width).toBeCloseTo(dependenciesMs / wallMs, 2);
});

pageTest("a sampled function has a row and its source, with no counts, and its time isn't its caller's", async () => {
  const page = await openView(file, TALL);
  const [self, total] = [sampled("each").selfMs, sampled("each").totalMs].map(formatMs);
  await cellsOf(page, "each").toEqual(["sampled", self, total, "-", "-", "-", expect.stringMatching(/^\d+ ms$/)]);
  expect(await rowOf(page, "each").locator(".package").textContent()).toBe("dep");
  await rowOf(page, "each").locator(".name").click();
  await textOf(page, ".line[aria-current=true] code").toContain("function each(callback)");
  expect(await lineOf(page, "function each").locator(".gutter span").allTextContents()).toEqual([
    "sampled",
    self,
    total,
    "2",
  ]);
  await textOf(page, ".figures").toMatch(/^Self .* Package dep .*no counts/);

  const { exclusiveMs, selfMs } = functionNamed(profile, "handle");
  await page.getByRole("searchbox").fill("main handle");
  await cellsOf(page, "handle").toContain(formatMs(exclusiveMs));
  await rowOf(page, "handle").locator(".name").click();
  await textOf(page, ".figures").toContain(
    `Calls 1 Self ${formatMs(exclusiveMs)} In sampled callees ${formatMs(selfMs! - exclusiveMs!)}`,
  );
});

/** Points at a box in the middle of the chart, and counts the colours in a short line of it. */
async function hoverAndCountColours(page: Page, title: string) {
  const canvas = page.locator(".chart canvas");
  const { x, y, width } = (await canvas.boundingBox())!;
  const lines: number[] = [];
  for (let down = 50; down < 400 && lines.length < 2; down += 6) {
    await page.mouse.move(x + width / 2, y + down);
    await pressForStatus(page, "Shift");
    if ((await page.getByRole("tooltip").allTextContents())[0]?.startsWith(`${title} `)) lines.push(down);
  }
  expect(lines, `a box of ${title}`).toHaveLength(2);
  return canvas.evaluate((element: any, top) => {
    const { data } = element.getContext("2d").getImageData(element.width / 2, top, 12, 1);
    return new Set(new Uint32Array(data.buffer)).size;
  }, lines[1]);
}

pageTest("the charts have sampled code between its caller and its callback, striped", async () => {
  const page = await openView(file, TALL);
  await rowOf(page, "each").locator(".name").dblclick();
  await textOf(page, ".status").toMatch(
    /^each node_modules\/dep\/index\.js:2 .* Sampled, in dep\. This is a run of samples/,
  );
  expect(await hoverAndCountColours(page, "handle")).toBe(1);
  expect(await hoverAndCountColours(page, "each")).toBe(2);
  await rowOf(page, "visit").locator(".name").dblclick();
  await page.locator(".chart").focus();
  expect(await pressForStatus(page, "ArrowUp")).toMatch(/^each /);
  expect(await pressForStatus(page, "ArrowUp")).toMatch(/^handle (?!.*sample)/i);

  await page.keyboard.press("2");
  await page.locator(".chart").focus();
  let status = "";
  for (const name of ["(all)", "(top)>setTimeout", "handle", "each"]) {
    const keys = ["ArrowDown", ...Array(8).fill("ArrowLeft"), ...Array(8).fill("ArrowRight")];
    while (keys.length > 0 && !status.startsWith(`${name} `)) status = await pressForStatus(page, keys.shift());
  }
  expect(status).toMatch(new RegExp(`^each .* Total ${formatMs(sampled("each").totalMs)} .* Sampled, in dep`));
  await textOf(page, ".toolbar h2").toBe("each");
});

pageTest("a package's row leads to its functions", async () => {
  const page = await openView(file, TALL);
  await openTab(page, "Packages");
  const inDep = profile.sampled!.filter((fn) => fn.package === "dep" && fn.totalMs > 0);
  const selfMs = inDep.reduce((sum, fn) => sum + fn.selfMs, 0);
  await cellsOf(page, "dep").toEqual([String(inDep.length), formatMs(selfMs), expect.stringMatching(/s$/)]);
  await rowOf(page, "dep").dblclick();
  await namesInTable(page).toHaveLength(inDep.length);
  await namesInTable(page).toContain("each");
});

pageTest(
  "a stall's row leads to its place on the timeline and to its stack, and a wait says it was blocked",
  async () => {
    const page = await openView(file, TALL);
    const stall = profile.stalls!.find(({ stack }) => stack.includes(sampled("each").id))!;
    await page.keyboard.press("2");
    await openTab(page, "Stalls");
    await rowOf(page, "handle").click();
    await textOf(page, ".status").toContain(`Stall main.js:3 Lasted ${formatMs(stall.durationMs)}`);
    await textOf(page, ".line[aria-current=true] code").toContain("function handle");
    expect(await page.locator(".stack .name").allTextContents()).toEqual(["each", "handle", "(top)>setTimeout"]);
    await hoverAndCountColours(page, "Stall");
    await textOf(page, ".tooltip li").toBe("each · dep");
    await page.locator(".stack button").first().click();
    await textOf(page, ".line[aria-current=true] code").toContain("function each");
    expect(await rowOf(page, "handle").getAttribute("aria-selected")).toBe("true");
    await page.getByRole("searchbox").fill("table.js");
    await textOf(page, ".row .badge").toBe("start-up");
    await namesInTable(page).toHaveLength(1);

    await page.keyboard.press("Escape");
    await openTab(page, "Waits");
    const [{ blockedMs, totalMs, p50Ms, p99Ms }] = profile.waits;
    expect(blockedMs).toBeGreaterThan(400);
    await eventually(() => page.getByRole("columnheader").nth(3).textContent()).toBe("Blocked");
    await cellsOf(page, "await in health").toEqual([
      "1",
      ...[totalMs, blockedMs, p50Ms, p99Ms, totalMs].map(formatMs),
      "0",
    ]);
    await openTab(page, "Functions");
    await page.getByRole("searchbox").fill("health");
    await rowOf(page, "health").locator(".name").dblclick();
    await textOf(page, ".status").toMatch(/Waited .* During stalls \d/);
  },
);

pageTest("modules are listed alone, with their imports and by package", async () => {
  const page = await openView(file, TALL);
  await openTab(page, "Modules");
  const inDep = profile.modules!.filter((each) => each.package === "dep").sort((a, b) => b.selfMs - a.selfMs);
  expect(inDep).toHaveLength(2);
  for (const each of inDep)
    await cellsOf(page, each.file).toEqual([each.loadingMs, each.selfMs, each.totalMs].map(formatMs));
  await rowOf(page, "node_modules/dep/table.js").click();
  await textOf(page, ".line code").toBe(burn(120));
  expect(await pressForStatus(page, "Enter")).toMatch(/^\(top\) node_modules\/dep\/table\.js.* Ran /);
  await page.getByLabel("By package").check();
  await cellsOf(page, "dep").toEqual(["2", formatMs(inDep[0].selfMs + inDep[1].selfMs)]);
  await rowOf(page, "dep").dblclick();
  await eventually(() => page.locator(".row .file").allTextContents()).toEqual(inDep.map((each) => each.file));
});

pageTest("the names of sampled functions and of packages are text", async () => {
  const page = await openView(file, TALL);
  await rowOf(page, MARKUP).locator(".name").dblclick();
  await textOf(page, ".status").toContain(MARKUP);
  await openTab(page, "Packages");
  await namesInTable(page).toContain(`app${MARKUP}`);
  for (const tab of ["Modules", "Stalls"]) await openTab(page, tab);
  await rowOf(page, "handle").click();
  await textOf(page, ".stack").toContain(`app${MARKUP}`);
  expect(await page.locator("img").count()).toBe(0);
  expect(await page.evaluate("window.ran")).toBeUndefined();
});

pageTest("a run with no instrumented function shows its dependency, and its WebAssembly", async () => {
  const bare = await recordRun(project, "bare", [], ["node_modules/dep/cli.js"]);
  expect(bare.functions).toEqual([]);
  const viewed = await writeView(project, ["bare"]);
  expect(viewed.stderr).not.toContain("No source");
  const page = await openView(viewed.file, TALL);
  await textOf(page, ".summary").toContain("no function with probes ran");
  expect(await page.getByRole("columnheader").allTextContents()).toEqual(["Function", "Calls", "Self", "Total"]);
  await textOf(page, "[aria-label=Source] .place").toContain("node_modules/dep/");
  await page.getByRole("searchbox").fill("wasm: [dep]");
  await page.locator(".row .name").first().dblclick();
  await textOf(page, ".status").toMatch(/ wasm:\/\/wasm\/\w+ Ran .* Sampled, in dep/);
  await textOf(page, "[aria-label=Source] .empty").toContain("WebAssembly has no source");
  await openTab(page, "Stalls");
  await namesInTable(page).toContain("query");
});

pageTest("what a narrowed pass didn't time is listed apart, with the first pass's figures", async () => {
  project.write({
    "hot.js": `function tiny(n) { for (let i = 0; i < 20; i++) n = (n * 31 + i) % 1009; return n; }
function job() { let n = 0; for (let i = 0; i < 3e5; i++) n = tiny(n); return n; }
for (let i = 0; i < 5; i++) job();
${burn(150)}`,
  });
  const narrowed = await project.tickflame(["narrow", "--out", "narrowed", "--", "node", "hot.js"]);
  expect(narrowed.status, narrowed.stderr).toBe(0);
  // Top-level code has no probes, so it is always there. Whether `tiny` is depends on what V8 inlined.
  const carried = readProfile(project.path("narrowed")).firstPass!.functions.filter((fn) => fn.file === "hot.js");
  const page = await openView((await writeView(project, ["narrowed"])).file, TALL);
  await openTab(page, "First pass");
  for (const { name, calls, selfMs, totalMs } of carried) {
    await cellsOf(page, name).toEqual([calls === null ? "-" : formatCount(calls), formatMs(selfMs), formatMs(totalMs)]);
  }
  await rowOf(page, "(top)").filter({ hasText: "hot.js" }).click();
  await textOf(page, ".toolbar h2").toBe("(top)");
  await textOf(page, ".line[aria-current=true] .line-number").toBe("1");
});

pageTest("a run without samples has none of this", async () => {
  await recordRun(project, "probes", ["--no-sampler"]);
  const page = await openView((await writeView(project, ["probes"])).file);
  expect(await page.getByRole("tab").allTextContents()).toEqual([
    "Timeline ",
    "Flame graph ",
    "Functions 5",
    "Latency 1",
    "Waits 1",
  ]);
  await openTab(page, "Waits");
  expect(await page.locator(".breakdown, .legend, .sampled, .package").count()).toBe(0);
  expect(await page.getByRole("columnheader").allTextContents()).not.toContain("Blocked");
});

test("a page holds only the files that ran, and of those without probes the busiest 4 MB", () => {
  const html = fs.readFileSync(file, "utf8");
  expect(html).toContain("function each(callback)");
  expect(html).not.toContain("the-marker-of-an-unused-file");
  expect(html).not.toContain(project.dir);

  const large = `\n\n${"//".padEnd(1.5 * 2 ** 20)}`;
  const sizes = { light: large, heavy: large, middle: large, small: "\n\n" };
  const timesMs = { light: 2, heavy: 9, middle: 5, small: 1 };
  const fileOf = (name: string) => `node_modules/${name}/index.js`;
  const { dir } = makeProject(Object.fromEntries(Object.entries(sizes).map(([name, text]) => [fileOf(name), text])));
  const many = Object.entries(timesMs).map(([name, ms]) => ({
    ...sampled("each"),
    file: fileOf(name),
    selfMs: ms,
    totalMs: ms,
  }));
  const { found, absent } = readSources({ ...profile, functions: [], sampled: many, modules: [] }, dir);
  expect(found.map((each) => each.file)).toEqual(["heavy", "middle", "small"].map(fileOf));
  expect(absent).toEqual([{ file: fileOf("light"), absent: expect.stringContaining("busiest 4 MB") }]);
});
