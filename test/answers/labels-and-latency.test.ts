import { beforeAll, describe, expect, test } from "vitest";
import { json, text } from "../support/output.ts";
import { makeProject } from "../support/project.ts";
import { readPprof } from "../support/readers.ts";

const project = makeProject({
  "main.mjs": `import { setTimeout as sleep } from "node:timers/promises";
const routes = {}, app = { get: (path, handler) => (routes[path] = handler) };
app.get("/health", async () => { await sleep(0); });
app.get("/users/:id", async (n) => { await sleep(n === 7 ? 200 : 1); });
app.get("/report\\u001b[2J", () => { for (const until = Date.now() + 80; Date.now() < until; ); structuredClone([1]); });
for (let n = 0; n < 30; n++) await routes["/users/:id"](n);
for (let n = 0; n < 300; n++) await routes["/health"]();
Object.values(routes)[2]();`,
});
const USERS = '(top)>app.get~2 "/users/:id"';
const REPORT = '(top)>app.get~3 "/report\\u001b[2J"';
let summary: string;

beforeAll(async () => {
  summary = (await project.tickflame(["run", "--copies", "--", "node", "main.mjs"])).stderr;
});

describe.concurrent("labels", () => {
  test("are in the summary's table and sentences, as text", () => {
    expect(summary).toContain(`${REPORT}  `);
    expect(summary).toContain(`${USERS} (main.mjs:4)`);
    expect(summary).not.toContain("\u001b[2J");
  });

  test("are in each table of report, and beside the bare name in JSON", async () => {
    const tables = await Promise.all(
      [[], ["--waits"], ["--copies"], ["--stalls"]].map((flags) => text(project, "report", ...flags)),
    );
    expect(tables).toEqual([USERS, USERS, REPORT, REPORT].map((name) => expect.stringContaining(name)));
    const { functions, waits, copies, stalls } = await json(project, "report");
    const users = expect.objectContaining({ name: "(top)>app.get~2", label: "/users/:id" });
    const report = expect.objectContaining({ name: "(top)>app.get~3", label: "/report\u001b[2J" });
    const rows = [functions, waits, copies, stalls.map((stall: any) => stall.ownFrame)];
    expect(rows).toEqual([users, users, report, report].map((row) => expect.arrayContaining([row])));
    expect(project.read(".tickflame/candidates.txt")).toMatch(/^main\.mjs\|\(top\)>app\.get~3$/m);
  });

  test("stay in a narrow terminal", async () => {
    const { stdout } = await project.tickflame(["report"], { env: { COLUMNS: "60" } });
    expect(stdout).toMatch(/^ +30 .*app\.get~2 "\/users\/:id"/m);
    expect(Math.max(...stdout.split("\n").map((line) => line.length))).toBeLessThanOrEqual(60);
  });

  test.each(["chrome", "speedscope", "cpuprofile", "collapsed", "pprof"])("are in the frames of %s", async (format) => {
    await text(project, "export", "--format", format, "--out", format);
    const written = format === "pprof" ? JSON.stringify(readPprof(project.path(format))) : project.read(format);
    expect(written).toContain(format === "collapsed" ? REPORT : JSON.stringify(REPORT));
  });
});
