import { describe, expect, test } from "vitest";
import { json, text } from "../support/output.ts";
import { makeProject } from "../support/project.ts";

const PROGRAM = `function work() { for (const end = Date.now() + 80; Date.now() < end; ); }
async function main() { await new Promise((done) => setTimeout(done, 5)); work(); } main();`;
const env = { FORCE_COLOR: "0", COLUMNS: "" };

describe.concurrent("summary", () => {
  test.for([["run"], ["narrow"], ["run", "--count"]])("prints again what %s %s ended with", async (words) => {
    const project = makeProject({ "main.js": PROGRAM });
    const ran = await project.tickflame([...words, "--include", "*.js", "--include", "absent", "main.js"], { env });
    const again = await project.tickflame(["summary"], { env });
    expect(again.stdout).toMatch(/^tickflame: [^]* work [^]*\nTrace /);
    expect(ran.stderr.slice(-again.stdout.length)).toBe(again.stdout);
    expect(again.stderr).toMatch(/warning: .*absent/);
  });

  test("of an earlier run names no file that a later one replaced", async () => {
    const project = makeProject({ "main.js": PROGRAM });
    const { run } = await json(project, "run", "--json", "main.js");
    await text(project, "run", "--count", "main.js");
    const printed = await text(project, "summary", run);
    expect(printed).toContain(`view ${run}`);
    expect(printed).not.toContain("trace.json");
  });

  test("says that the program failed, or is still running", async () => {
    const project = makeProject({
      "main.js": `${PROGRAM} process.exitCode = 3;`,
      "asks.js": `${PROGRAM} require("tickflame/runtime").flush();
        const plain = { ...process.env, NODE_OPTIONS: "" };
        require("child_process").execSync("node node_modules/tickflame/dist/cli.cjs summary", { env: plain, stdio: "inherit" });`,
    });
    project.link("tickflame");
    await project.tickflame(["run", "main.js"]);
    expect((await project.tickflame(["summary"])).stderr).toMatch(/warning: the program exited with status 3/);
    const { stdout } = await project.tickflame(["run", "asks.js"]);
    expect(stdout).toContain("still running");
    expect(stdout).not.toContain("cut short");
  });

  test("--json has report's first rows in under 20 kB, however long the names are", async () => {
    const name = (index: number) => `${"名".repeat(900)}${index}`;
    const many = Array.from(
      { length: 300 },
      (_, index) => `async function ${name(index)}() { await 1; } ${name(index)}();`,
    );
    const project = makeProject({ "main.js": [PROGRAM, ...many].join("\n") });
    await text(project, "run", "main.js", "x".repeat(30_000));
    const printed = await text(project, "summary", "--json");
    expect(Buffer.byteLength(printed)).toBeLessThan(20_000);
    const [brief, whole] = [JSON.parse(printed), await json(project, "report")];
    expect(Object.keys(brief)).toEqual(expect.arrayContaining(Object.keys(whole)));
    expect(brief.breakdown).toEqual(whole.breakdown);
    expect(brief.functions[0]).toMatchObject({ name: "work", calls: 1, selfMs: whole.functions[0].selfMs });
    expect(brief.functions.length + brief.omitted.functions).toBe(whole.functions.length);
  });
});

describe.concurrent("with --json, a failure is JSON", () => {
  const project = makeProject({ "main.js": "" });
  test.for([
    ...["summary", "report", "tree", "view", "allocations"].map((name) => [[name, "absent"], /no recording at absent/]),
    [["diff", "absent", "other"], /no recording at absent/],
    [["report", "--sort", "colour"], /^option '--sort/],
    [["report", "--colour"], /unknown option/],
    [["merge", "absent"], /--out/],
    [["instrument", "absent", "--out", "built"], /absent/],
    [["run", "--candidates", "absent", "main.js"], /absent/],
    [["leaks", "main.js"], /checkpoint/],
  ] as [string[], RegExp][])("%j", async ([[name, ...words], message]) => {
    const { status, stdout, stderr } = await project.tickflame([name, "--json", ...words]);
    expect(JSON.parse(stdout)).toMatchObject({ format: 1, error: { message: expect.stringMatching(message) } });
    expect([status, stderr.length > 0]).toEqual([2, true]);
  });

  test("also where --json comes after the mistake", async () => {
    const { stdout } = await project.tickflame(["report", "--sort", "colour", "--json"]);
    expect(JSON.parse(stdout).error.message).toMatch(/^option '--sort/);
  });

  test("but not for a --json of the program's", async () => {
    const { status, stdout } = await project.tickflame(["run", "--candidates", "absent", "main.js", "--json"]);
    expect([status, stdout]).toEqual([2, ""]);
  });
});
