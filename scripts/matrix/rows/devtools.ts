import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../../../test/support/chromium.ts";
import { missingFrom, namesKnownTo, programWith } from "../../../test/support/devtools-names.ts";
import type { Project } from "../project.ts";
import type { Row } from "../row.ts";

const IMPORTER = "@paulirish/trace_engine";
const CALLS = {
  "src/main.js:3 Paint": 2,
  "src/main.js:7 request": 2,
  "src/main.js:9 request>new Promise": 2,
  "src/main.js:12 report": 1,
};

async function importedSpans(project: Project): Promise<string[]> {
  Reflect.set(globalThis, "DOMRect", class {});
  const { TraceModel } = await import(pathToFileURL(createRequire(project.path("x")).resolve(IMPORTER)).href);
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(project.read(".tickflame/trace.json")).traceEvents);
  return model.parsedTrace(0).data.UserTimings.performanceMeasures.map(({ name }: { name: string }) => name);
}

/** The titles of the bars in the flame chart of Chromium's own Performance panel. */
async function drawnInPanel(project: Project): Promise<string[]> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto("devtools://devtools/bundled/devtools_app.html?panel=timeline");
    await page.locator(".timeline.panel").waitFor();
    await page.evaluate(`import("./panels/timeline/timeline.js").then(({ TimelinePanel }) => {
      const panel = TimelinePanel.TimelinePanel.instance();
      globalThis.chart = panel.getFlameChart().getMainDataProvider();
      return panel.loadFromFile(new File([${JSON.stringify(project.read(".tickflame/trace.json"))}], "trace.json"));
    })`);
    const titles = "Array.from(chart.timelineData().entryLevels, (_, index) => chart.entryTitle(index))";
    for (const endMs = Date.now() + 60_000; Date.now() < endMs; await page.waitForTimeout(200)) {
      const drawn = await page.evaluate<string[]>(titles);
      if (drawn.length > 0) return drawn;
    }
    throw new Error("The Performance panel drew nothing.");
  } finally {
    await browser.close();
  }
}

const row: Row = {
  name: "devtools",
  title: "Chrome DevTools",
  fixture: "devtools",
  newest: { packages: [`${IMPORTER}@latest`] },
  programs: ["chromium"],
  async check(project) {
    project.expectCalls(await project.record(["node", "src/main.js"]), CALLS);
    assert.deepEqual(await importedSpans(project), ["request", "request"]);
    const ours = (await drawnInPanel(project)).filter((title) => /^(?:Paint|painted|request \()/.test(title));
    const expected = ["Paint (function)", "painted", "request (async)"];
    assert.deepEqual(ours.sort(), [...expected, ...expected].sort());

    const names = namesKnownTo(project.path("node_modules", IMPORTER));
    const { source, functions } = programWith(names);
    project.write("names.js", source);
    await project.run(["tickflame", "run", "--clock=exact", "--", "node", "names.js"]);
    assert.deepEqual(missingFrom(await importedSpans(project), functions, "async"), []);
    const drawn = await drawnInPanel(project);
    assert.deepEqual(missingFrom(drawn, names, "mark"), []);
    assert.deepEqual(missingFrom(drawn, functions, "function"), []);
  },
};

export default row;
