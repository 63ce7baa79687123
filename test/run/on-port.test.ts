import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, nodeBinary } from "../support/project.ts";
import { HANDLER, leftRunning, NOTE_PID, SERVER, servedProject, underLoad } from "../support/served.ts";

describe.concurrent("--on-port", () => {
  test("narrows a server behind npm, under a load that differs from pass to pass", async () => {
    const project = servedProject({ "server.js": SERVER });
    const load = `env > load.env; if [ -e once ]; then node load.js 130; else touch once; node load.js 110; fi`;
    const env = { TICKFLAME_QUIET: "1", NODE_OPTIONS: "--no-deprecation" };
    const args = ["narrow", "--json", "--on-port", load, "--", "npm", "start"];
    const { status, stdout, stderr } = await project.tickflame(args, { env });
    expect([status, stderr]).toEqual([0, expect.not.stringMatching(/warning|error|ended by|killed/i)]);
    const { passes, sameWork, port } = JSON.parse(stdout);
    const outcome = { kind: "finished", exitCode: 0, signal: null, reason: null };
    expect(passes).toMatchObject([
      { mode: "survey", complete: true, outcome },
      { mode: "narrowed", complete: true, outcome },
    ]);
    expect(passes.map((pass: any) => pass.functions.find((fn: any) => fn.name === "work").calls)).toEqual([110, 130]);
    expect(sameWork).toBe(true);
    expect(stderr).toContain(`PORT=${port}, for http://127.0.0.1:${port}`);
    expect(project.read("load.env").match(/^(?:TICKFLAME_|NODE_OPTIONS).*/gm)).toEqual([
      "NODE_OPTIONS=--no-deprecation",
    ]);
    expect(checkRecording(project.path(".tickflame")).threads).toHaveLength(1);
    expect(leftRunning(project)).toEqual([]);
  });

  test("takes the server's port of several, runs its handler, and is complete however that ends", async () => {
    const project = servedProject({
      "server.js": `${HANDLER}
        const probe = http.createServer().listen(0, "127.0.0.1", () => probe.close(start));
        function start() {
          http.createServer(handle).listen(0, "127.0.0.1");
          require("node:net").createServer().listen(0, "127.0.0.1");
        }
        setInterval(function beat() {}, 1);
        process.once("SIGINT", () => setTimeout(() => { console.log("cleaned up"); process.kill(process.pid, "SIGINT"); }, 300));`,
    });
    const { status, stderr, result, calls } = await underLoad(project, "node load.js 20", ["--port-timeout", "90"]);
    expect([status, result.complete, calls("handle")]).toEqual([0, true, 20]);
    expect(stderr).toMatch(/also listens on \d+: to choose, add --port/);
    expect(stderr).toContain("cleaned up");
    expect(stderr).toMatch(
      /tickflame run --candidates \S+ --on-port 'node load.js 20' --port-timeout 90 -- node server/,
    );
    checkRecording(project.path(".tickflame"));
  });

  test("a load that fails is an error, keeps the recording, fails a gate and leaves nothing running", async () => {
    const project = servedProject({ "server.js": SERVER });
    const { status, result, calls } = await underLoad(project, "sleep 600 & echo $! >> pids; node load.js 5; exit 3");
    const message = expect.stringContaining("The load exited with status 3");
    expect([status, calls("handle")]).toEqual([2, 5]);
    expect(result).toMatchObject({ outcome: { kind: "failed", reason: message }, error: { message } });
    const gate = await project.tickflame(["diff", result.run, result.run, "--max-calls-increase", "5"]);
    expect([gate.status, gate.stderr]).toEqual([2, message]);
  });

  test("a program that listens on no port is stopped at the limit", async () => {
    const project = servedProject({ "server.js": `${HANDLER} http.createServer(handle).listen("app.sock");` });
    const { status, stderr, result } = await underLoad(project, "touch loaded", ["--port-timeout", "3"]);
    expect([status, result.outcome.kind, project.exists("loaded")]).toEqual([2, "failed", false]);
    expect(stderr).toMatch(/did not listen on a port within 3 s.* the socket app.sock, which is not a port/);
  });

  test("a crash during the load stops the load, and gives the program's status", async () => {
    const project = servedProject({ "server.js": `${SERVER} server.on("request", () => process.exit(7));` });
    const { status, result, calls } = await underLoad(project, "echo $$ >> pids; node load.js 9; sleep 600");
    expect([status, calls("handle")]).toEqual([7, 1]);
    expect(result.outcome).toMatchObject({
      kind: "failed",
      reason: "The program exited with status 7 during the load.",
    });
  });

  test("Ctrl-C during the load ends both, with a whole recording and no second pass", async () => {
    const project = servedProject({ "server.js": SERVER });
    const run = project.start(nodeBinary, [cli, "narrow", "--on-port", "node load.js Infinity", "--", "server.js"]);
    await run.printed("loading");
    run.child.kill("SIGINT");
    const { signal, stderr } = await run.finished;
    expect([signal, stderr]).toEqual(["SIGINT", expect.stringContaining("no pass 2: stopped by SIGINT")]);
    expect(checkRecording(project.path(".tickflame"))).toMatchObject({ complete: true, outcome: { kind: "stopped" } });
    expect(leftRunning(project)).toEqual([]);
  });

  test.each([
    [["--on-port", ""], "--on-port takes a command"],
    [["--port", "3000"], "--port needs --on-port"],
    [["--on-port", "true", "--port", "70000"], "from 1 to 65535"],
    [["--on-port", "true", "--port-timeout", "0"], "seconds above 0"],
  ])("refuses %j", async (flags, message) => {
    const project = servedProject({ "server.js": NOTE_PID });
    const { status, stderr } = await project.tickflame(["run", ...flags, "--", "server.js"]);
    expect([status, stderr, project.exists("pids")]).toEqual([2, expect.stringContaining(message), false]);
  });
});
