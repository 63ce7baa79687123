import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary } from "../support/project.ts";
import { callsIn } from "../support/record.ts";

const SMALL = { "main.cjs": "function greet() { console.log('hello'); } greet(); greet();" };

describe("passes through", () => {
  test("stdin, arguments, NODE_OPTIONS and the exit code", async () => {
    const project = makeProject({
      "my preload.cjs": "globalThis.preloaded = (function preload() { return 1 + 1; })();",
      "main.cjs": `function main() {
        const globals = Object.keys(globalThis).filter((name) => name.includes("tickflame"));
        console.log(JSON.stringify([require("fs").readFileSync(0, "utf8"), process.argv.slice(2), preloaded, globals]));
        console.error("own error");
        process.exit(7);
      }
      main();`,
    });
    const env = { NODE_OPTIONS: '--require "./my preload.cjs"' };
    const words = ["--json", "--", "a b", "", "$HOME"];
    const { child, finished } = project.start(nodeBinary, [cli, "run", "--", "node", "main.cjs", ...words], { env });
    child.stdin.end("typed");
    const { status, stdout, stderr } = await finished;
    expect([status, JSON.parse(stdout)]).toEqual([7, ["typed", words, 2, []]]);
    expect(stderr).toMatch(/^own error\n/);
    expect(callsIn(project)["main.cjs|main"]).toBe(1);
  });

  test.runIf(fs.existsSync("/usr/bin/script") && process.platform === "linux")(
    "a terminal and its Ctrl-C",
    async () => {
      const project = makeProject({
        "main.cjs": `let count = 0;
        function onSignal() { if (count++ === 0) setTimeout(() => process.exit(40 + count), 500); }
        process.on("SIGINT", onSignal);
        setInterval(() => {}, 1000);
        console.log("terminal", process.stdin.isTTY, process.stdout.isTTY, process.stderr.isTTY, "ready");`,
      });
      const env = { CLI: cli, SHELL: "/bin/sh", NO_COLOR: "1" };
      const running = project.start("script", ["-qec", 'exec node "$CLI" run main.cjs', "/dev/null"], { env });
      await running.printed("ready");
      running.child.stdin.write("\x03");
      expect(await running.finished).toMatchObject({ status: 41, stdout: expect.stringContaining("true true true") });
      expect(callsIn(project)["main.cjs|onSignal"]).toBe(1);
    },
  );
});

describe.skipIf(process.platform === "win32")("signals", () => {
  test("reach the program once, whether sent to the wrapper or to its group", async () => {
    const project = makeProject({
      "main.cjs": `function onSignal(name) { console.log(name); if (name === "SIGTERM") process.exit(3); }
        for (const name of ["SIGINT", "SIGHUP", "SIGUSR2", "SIGQUIT", "SIGALRM", "SIGTERM"]) process.on(name, onSignal);
        setInterval(() => {}, 1000);
        console.log("ready");`,
    });
    const wrapper = spawn(nodeBinary, [cli, "run", "main.cjs"], { cwd: project.dir, detached: true });
    let stdout = "";
    wrapper.stdout.on("data", (text) => (stdout += text));
    const closed = once(wrapper, "close");
    const [alone, group] = [wrapper.pid!, -wrapper.pid!];
    const sent = [
      [group, "SIGINT"],
      [alone, "SIGINT"],
      [group, "SIGHUP"],
      [alone, "SIGUSR2"],
      [alone, "SIGQUIT"],
      [alone, "SIGALRM"],
      [alone, "SIGTERM"],
    ] as const;
    for (const [index, [target, signal]] of sent.entries()) {
      await expect.poll(() => stdout.split("\n").length, { timeout: 60_000 }).toBeGreaterThan(index + 1);
      // Time for a second copy of the last signal to show.
      await setTimeout(400);
      process.kill(target, signal);
    }
    expect(await closed).toEqual([3, null]);
    expect(stdout).toBe("ready\nSIGINT\nSIGINT\nSIGHUP\nSIGUSR2\nSIGQUIT\nSIGALRM\nSIGTERM\n");
    expect(callsIn(project)["main.cjs|onSignal"]).toBe(7);
  });

  /** Prints once the open stack is on disk. */
  const STUCK = `const { flush } = require("tickflame/runtime");
    function step() { return 1 + 1; }
    function stuck() { step(); flush(); require("fs").writeSync(1, process.pid + " ready"); for (;;); }
    stuck();`;

  test.for([
    ["SIGINT", "wrapper"],
    ["SIGTERM", "wrapper"],
    ["SIGKILL", "program"],
  ] as const)("after %s to the %s, the run is finished and the wrapper dies the same way", async ([signal, target]) => {
    const project = makeProject({ "main.cjs": STUCK });
    const running = project.start(nodeBinary, [cli, "run", "main.cjs"]);
    await running.printed("ready");
    process.kill(target === "wrapper" ? running.child.pid! : parseInt(running.output.stdout), signal);
    const result = await running.finished;
    expect(result).toMatchObject({ status: null, signal, stderr: expect.stringContaining("Last seen in stuck") });
    expect(project.read(".tickflame/trace.json")).toContain("stuck");
    expect(callsIn(project)).toEqual({ "main.cjs|step": 1, "main.cjs|stuck": 1 });
  });

  test("SIGKILL to the wrapper leaves no program behind", async () => {
    const project = makeProject({ "main.cjs": STUCK });
    const running = project.start(nodeBinary, [cli, "run", "main.cjs"]);
    await running.printed("ready");
    running.child.kill("SIGKILL");
    // The streams close only when the program, which shares them, has gone.
    expect((await running.finished).signal).toBe("SIGKILL");
    expect((await project.tickflame(["report"])).stdout).toContain("stuck");
    expect(callsIn(project)["main.cjs|stuck"]).toBe(1);
  });

  test("a server stopped with Ctrl-C reports as many handler calls as it served", async () => {
    const project = makeProject({
      "server.mjs": `import http from "node:http";
        async function handle(request, response) { for await (const _ of request); response.end("ok"); }
        const server = http.createServer(handle).listen(0, "127.0.0.1", () => console.log(server.address().port));`,
    });
    const wrapper = spawn(nodeBinary, [cli, "run", "server.mjs"], { cwd: project.dir, detached: true });
    const closed = once(wrapper, "close");
    const port = parseInt(String(await once(wrapper.stdout, "data")));
    let served = 0;
    async function client() {
      for (let request = 0; request < 100; request++) {
        const response = await fetch(`http://127.0.0.1:${port}/`, { method: "POST", body: "data" });
        if ((await response.text()) === "ok") served++;
      }
    }
    await Promise.all(Array.from({ length: 10 }, client));
    await setTimeout(1000);
    process.kill(-wrapper.pid!, "SIGINT");
    expect(await closed).toEqual([null, "SIGINT"]);
    expect([served, callsIn(project)["server.mjs|handle"]]).toEqual([1000, 1000]);
  });
});

describe("the summary", () => {
  test("has the hottest functions, and a next command that works when pasted", async () => {
    const project = makeProject({ "it's.cjs": SMALL["main.cjs"] });
    const { stdout, stderr } = await project.tickflame(["run", "--out", "my out", "--threshold-us", "0", "it's.cjs"], {
      env: { npm_execpath: "" },
    });
    expect(stdout).toBe("hello\nhello\n");
    expect(stderr).toMatch(/survey: 2 calls of 1 function in [\d.]+ m?s\n/);
    expect(stderr).toMatch(/\n +2 .* greet +\(project\) +it's\.cjs:1\n/);
    expect(stderr).toMatch(/Trace +my out\/trace\.json/);

    const next = /Next +tickflame (.*)/.exec(stderr)![1];
    await project.run("sh", ["-c", `node "$CLI" ${next}`], { env: { CLI: cli } });
    expect(checkRecording(project.path("my out"))).toMatchObject({ mode: "narrowed", functions: [{ calls: 2 }] });
  });

  test("--json keeps stdout to itself, and --copies records copies", async () => {
    const project = makeProject({
      "main.cjs": "function send() { structuredClone([{}, {}]); console.log('sent'); } send();",
    });
    const { stdout, stderr } = await project.tickflame(["run", "--json", "--copies", "main.cjs"]);
    expect(stderr).toMatch(/^sent\n/);
    expect(JSON.parse(stdout)).toMatchObject({
      format: 1,
      mode: "survey",
      recorded: true,
      exitCode: 0,
      functions: [{ file: "main.cjs", name: "send", calls: 1 }],
      copies: [{ name: "send", objects: 3 }],
      run: checkRecording(project.path(".tickflame")).path,
    });
  });

  test("warns of list entries that matched nothing", async () => {
    const project = makeProject({ ...SMALL, "list.txt": "main.cjs|greet\nmain.cjs|gone\n" });
    const { stderr } = await project.tickflame(["run", "--candidates", "list.txt", "main.cjs"]);
    expect(stderr.match(/warning.*/g)).toEqual([`warning: list.txt:2: "main.cjs|gone" matches no function.`]);
    expect(callsIn(project)).toEqual({ "main.cjs|greet": 2 });
  });

  test.for([
    [["sh", "-c", "exit 0"], "started no Node program"],
    [["node", "-e", "(() => 1 + 1)()"], "--eval"],
    [["node_modules/tool/cli.js"], "--include node_modules/tool"],
    [["--exclude", "*.cjs", "main.cjs"], "leave out every file that was loaded, such as main.cjs"],
    [["--only", "*|nothing", "main.cjs"], "No function that the program loaded is in the list"],
    [["flat.cjs"], "such as flat.cjs, define no functions"],
    [["--out", "main.cjs/out", "main.cjs"], "Cannot write to"],
  ] as const)("says why nothing was recorded: %j", async ([args, reason]) => {
    const project = makeProject({ ...SMALL, "flat.cjs": "1;", "node_modules/tool/cli.js": SMALL["main.cjs"] });
    const { status, stderr } = await project.tickflame(["run", "--no-sampler", ...args]);
    expect(status).toBe(0);
    expect(stderr.split("\n").find((line) => line.includes("nothing was recorded"))).toContain(reason);
  });
});

test.for([
  [["flat.cjs"], ["", "old"]],
  [
    ["--only", "*|nothing", "main.cjs"],
    ["old", ""],
  ],
  [
    ["--count", "flat.cjs"],
    ["old", "old"],
  ],
  [
    ["node", "missing.cjs"],
    ["old", "old"],
  ],
] as const)("a program that ran and recorded nothing leaves no stale list: %j", async ([args, expected]) => {
  const lists = [".tickflame/candidates.txt", ".tickflame/candidates_subsequent.txt"];
  const project = makeProject({ ...SMALL, "flat.cjs": "1;", [lists[0]]: "old", [lists[1]]: "old" });
  await project.tickflame(["run", ...args]);
  expect(lists.map(project.read)).toEqual(expected);
});

test.for([
  [["no-such-program"], 'The command "no-such-program" was not found'],
  [["missing.ts"], 'The script "missing.ts" was not found'],
  [["node main.cjs"], "without quotes"],
  [["./package-lock.json"], "not executable"],
  [["--candidates", "missing.txt", "main.cjs"], "missing.txt doesn't exist"],
  [[], "missing required argument"],
] as const)("refuses %j", async ([args, message]) => {
  const project = makeProject(SMALL);
  const result = await project.tickflame(["run", ...args]);
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  const { status, stderr } = await project.tickflame(["report"]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/never started|There is no recording/)]);
});
