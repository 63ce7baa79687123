import fs from "node:fs";
import { buildSync } from "esbuild";
import { expect, test, vi } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary, type Project } from "../support/project.ts";

const SHORT = ["--warmup", "0", "--iterations", "8"];

async function leaks(project: Project, args: string[]) {
  const result = await project.tickflame(["leaks", "--json", ...args]);
  expect(result.stdout, result.stderr).not.toBe("");
  return { ...result, ...JSON.parse(result.stdout) };
}

/** A process that nobody has reaped yet still takes a signal. */
function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return !fs.existsSync("/proc/self") || !/\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
const ended = (pid: number) => vi.waitFor(() => expect(isRunning(pid)).toBe(false), { timeout: 60_000 });

test("tells classes apart, at their own lines, from debugger statements through npm run", async () => {
  const project = makeProject({
    "package.json": JSON.stringify({ scripts: { soak: "node main.mjs" } }),
    "other.cjs": "module.exports = class Ticket {};",
    "main.mjs": `import Other from "./other.cjs";
      class Ticket {
        note = "a string of its own " + Math.random();
        constructor() {}
      }
      class Late extends Ticket {}
      class Noisy { parts = [{}] }
      const [sold, late, noise, others] = [[], [], [], [new Other()]];
      for (let i = 1; i <= 8; i++) {
        for (let j = 0; j < 10; j++) sold.push(new Ticket());
        if (i > 2) late.push(new Late());
        noise.push(new Noisy());
        console.log("iteration", others.length, (await import("node:inspector")).url());
        debugger;
      }`,
  });
  const result = await leaks(project, ["--ignore", "main.mjs|Noisy", "--", "npm", "run", "soak"]);
  expect(result).toMatchObject({ status: 1, format: 1, checkpoints: 8 });
  expect(result.stderr).toContain("iteration 1 undefined");
  expect(result.leaks).toMatchObject([
    { name: "Ticket", file: "main.mjs", line: 2, counts: [10, 20, 30, 40, 50, 60, 70, 80], tTest: { difference: 40 } },
    { name: "Late", file: "main.mjs", line: 6, counts: [0, 0, 1, 2, 3, 4, 5, 6] },
  ]);
  expect(result.leaks[0].retainers).toEqual(["(stack)", "variable sold: Array", "[10]: Ticket"]);
});

const SHOP = `import { checkpoint } from "tickflame/leaks";
interface Priced { price: number }

export class Ticket implements Priced {
  price = 1;

  constructor(readonly id: number) {}
}
export const shop = { sold: new Map<number, Ticket>() };
function issue(id: number): Ticket { return new Ticket(id); }
function sell(id: number): void { shop.sold.set(id, issue(id)); }
for (let id = 0; id < 8; id++) { sell(id); checkpoint(); }
`;

test("shows a class with its holder and its allocation stack, and none of the runtime's objects", async () => {
  // Compiled beforehand, because a compiler in the heap makes every snapshot several times as slow.
  const project = makeProject({ "src/shop.ts": SHOP });
  buildSync({ entryPoints: [project.path("src/shop.ts")], sourcemap: "inline", outfile: project.path("out/shop.mjs") });
  const { status, stdout } = await project.tickflame(["leaks", "--allocations", "Ticket", "--", "out/shop.mjs"]);
  expect(stdout).toMatch(/^Ticket {2}src\/shop.ts:4\n {2}instances +1 2 3 4 5 6 7 8\n/);
  expect(stdout).toMatch(/→ .sold: Map\n +→ entry: Ticket\n +allocated +8 times at src\/shop.ts:10, in issue < sell\n/);
  expect(stdout).toContain("1 leak in 8 checkpoints.");
  expect(status).toBe(1);
  checkRecording(project.path(".tickflame"));
});

test("sees through a minified bundle's source map, in a worker", async () => {
  const project = makeProject({
    "src/shop.ts": SHOP,
    "main.cjs": `new (require("worker_threads").Worker)("./out/shop.js")`,
  });
  const options = { minify: true, sourcemap: true, format: "cjs", outdir: project.path("out") } as const;
  buildSync({ entryPoints: [project.path("src/shop.ts")], ...options });
  const result = await leaks(project, ["--", "main.cjs"]);
  expect(result.leaks).toMatchObject([{ name: "Ticket", file: "src/shop.ts", line: 4 }]);
  expect(result.leaks[0].threadId).toBeGreaterThan(0);
});

const CHANGES = `class Lazy {} class Steady {} class Gone {} class Other {}
  globalThis.held = { steady: new Steady(), gone: new Gone() };
  for (let i = 0; i < 8; i++) {
    if (i === 4) Object.assign(held, { lazy: new Lazy(), other: new Other(), gone: null });
    debugger;
  }`;

test("--rule t-test, --strict and --class", async () => {
  const project = makeProject({ "main.cjs": CHANGES });
  const flags = ["--rule", "t-test", "--class", "*|La*,Typo", "--strict", "Steady,Gone"];
  const result = await leaks(project, [...flags, "--", "main.cjs"]);
  expect(result.leaks).toMatchObject([
    { name: "Lazy", counts: [0, 0, 0, 0, 1, 1, 1, 1], retainers: ["(global)", ".held: Object", ".lazy: Lazy"] },
    { name: "Gone", counts: [1, 1, 1, 1, 0, 0, 0, 0], retainers: [] },
  ]);
  expect(result.warnings).toEqual(["--class Typo matches no class in the program."]);
});

test("exits with 0 for no leak", async () => {
  const result = await leaks(makeProject({ "main.cjs": CHANGES }), ["--", "main.cjs"]);
  expect(result).toMatchObject({ status: 0, leaks: [], checkpoints: 8 });
});

test("--every watches a server, and stops it and its children though they ignore SIGTERM", async () => {
  const project = makeProject({
    "server.cjs": `class Session {}
      const sessions = [];
      process.on("SIGTERM", () => {});
      const child = require("child_process").spawn("sleep", ["1000"]);
      require("fs").writeFileSync("pids", JSON.stringify([process.pid, child.pid]));
      setInterval(() => sessions.push(new Session()), 2);`,
  });
  const result = await leaks(project, ["--every", "0.05", ...SHORT, "--", "server.cjs"]);
  expect(result.leaks).toMatchObject([{ name: "Session", line: 1 }]);
  for (const pid of JSON.parse(project.read("pids"))) await ended(pid);
});

test.each(["SIGINT", "SIGKILL"] as const)("a busy child and its snapshots don't outlive a %s", async (signal) => {
  const project = makeProject({
    "spin.cjs": `require("fs").writeSync(1, process.pid + " ready"); for (;;);`,
    "tmp/kept": "",
  });
  const env = { TMPDIR: project.path("tmp") };
  const run = project.start(nodeBinary, [cli, "leaks", "--", "sh", "-c", "node spin.cjs; true"], { env });
  await run.printed("ready");
  run.child.kill(signal);
  expect((await run.finished).signal).toBe(signal);
  await ended(parseInt(run.output.stdout));
  const folders = () => fs.readdirSync(project.path("tmp")).filter((name) => name.startsWith("tickflame-leaks"));
  await vi.waitFor(() => expect(folders()).toEqual([]), { timeout: 60_000 });
});

test.each([
  [[], "debugger;", /gave 1 checkpoint, and at least 8 are needed/],
  [["--warmup", "50"], "for (let i = 0; i < 9; i++) debugger;", /9 checkpoints, .* after the warm-up of 50/],
  [[], "", /gave 0 checkpoints.*checkpoint\(\)/],
  [[], "throw new Error('boom')", /boom[^]*exited with code 1 after 0 checkpoints/],
  [[], "process.kill(process.pid, 'SIGKILL')", /was killed by SIGKILL/],
  [["--timeout", "0.5"], "setInterval(() => {}, 1000)", /--timeout of 0.5 s ran out/],
  [["--iterations", "7"], "", /--iterations takes a whole number of at least 8, not 7/],
  [["--every", "0"], "", /--every takes a number of seconds above 0/],
  [["--warmup", "soon"], "", /'soon' is invalid/],
  [["--ignore", "a|b|c"], "", /--ignore: "a\|b\|c" is not file\|name/],
  [["--include", "src/**"], "", /need --allocations/],
])("exits with 2 and no verdict: %j %s", async (flags, source, message) => {
  const result = await makeProject({ "main.cjs": source }).tickflame(["leaks", ...flags, "--", "main.cjs"]);
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
});
