// `--on-port` with the many ways that a server can start, listen and end.
import { describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, nodeBinary } from "../support/project.ts";
import { HANDLER, leftRunning, NOTE_PID, SERVER, servedProject, underLoad } from "../support/served.ts";

/** A shared key spares the test a certificate. */
const TLS = `const tls = { ciphers: "PSK+HIGH", maxVersion: "TLSv1.2" }, psk = Buffer.from("a key");`;
const CLIENT_TLS = `{ ...tls, checkServerIdentity() {}, pskCallback: () => ({ psk, identity: "load" }) }`;
const HTTPS_LOAD = `${TLS} for (let n = 0; n < 30; n++) require("node:https").get(process.env.PORT_URL, ${CLIENT_TLS}, (response) => response.resume());`;
const HTTP2_LOAD = `const session = require("node:http2").connect(process.env.PORT_URL); let left = 30;
  for (let n = 0; n < 30; n++) session.request().resume().on("end", () => --left || session.close());`;
const BLOCKED = `function idle() {} idle(); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`;
const starting = (how: string): Record<string, string> => ({ "server.js": `${NOTE_PID} ${how}`, "child.js": SERVER });

const SERVERS: [name: string, files: Record<string, string>, command?: string[]][] = [
  [
    "a cluster that replaces its workers",
    {
      "server.js": `${HANDLER} const cluster = require("node:cluster");
        if (cluster.isWorker) http.createServer(handle).listen(0, "127.0.0.1");
        else { cluster.fork(); cluster.fork(); cluster.on("exit", function replace() { cluster.fork(); }); }`,
    },
  ],
  ["a worker", starting(`new (require("node:worker_threads").Worker)("./child.js");`)],
  ["a child with its own environment", starting(`require("node:child_process").fork("child.js", { env: {} });`)],
  [
    "a detached child",
    starting(`require("node:child_process").spawn("node", ["child.js"], { detached: true, stdio: "ignore" }).unref();`),
  ],
  ["a shell's background job", { "server.js": SERVER }, ["sh", "-c", "node server.js &"]],
  ["node --watch", { "server.js": SERVER }, ["node", "--watch", "server.js"]],
  ["an open inspector", { "server.js": SERVER }, ["node", "--inspect=127.0.0.1:0", "server.js"]],
  ["IPv6 alone", { "server.js": `${HANDLER} http.createServer(handle).listen(0, "::1");` }],
  [
    "HTTPS",
    {
      "server.js": `${HANDLER} ${TLS} require("node:https").createServer({ ...tls, pskCallback: () => psk }, handle).listen(0, "127.0.0.1");`,
      "load.js": HTTPS_LOAD,
    },
  ],
  [
    "HTTP/2",
    {
      "server.js": `${HANDLER} require("node:http2").createServer(handle).listen(0, "127.0.0.1");`,
      "load.js": HTTP2_LOAD,
    },
  ],
  [
    "a slow search for a free port",
    {
      "server.js": `${HANDLER} const probe = require("node:net").createServer().listen(0, "127.0.0.1");
        setTimeout(() => probe.close(() => http.createServer(handle).listen(0, "127.0.0.1")), 700);`,
    },
  ],
  [
    "a metrics server that opens first",
    { "server.js": `require("node:http").createServer().listen(0, "127.0.0.1"); ${SERVER}` },
  ],
  [
    "a handler that exits with 1",
    { "server.js": `${SERVER} process.on("SIGTERM", () => server.close(() => process.exit(1)));` },
  ],
  [
    "a blocked worker",
    { "server.js": `${SERVER} new (require("node:worker_threads").Worker)("./pool.js");`, "pool.js": BLOCKED },
  ],
  [
    "a server that exits after the last request",
    { "server.js": `${SERVER} let left = 30; server.on("request", () => --left || server.close());` },
  ],
];

describe.concurrent("run --on-port", () => {
  test.each(SERVERS)("counts every request of %s", async (_, files, command) => {
    const project = servedProject(files);
    const { status, stderr, result, calls } = await underLoad(project, "node load.js 30", [], command);
    expect([status, calls("handle"), result.complete, result.warnings], stderr).toEqual([0, 30, true, []]);
    expect(stderr).not.toContain("was killed");
    expect(checkRecording(project.path(".tickflame")).outcome?.kind).toBe("finished");
  });

  test.each([["--count"], ["--clock=sample"], ["--no-sampler"]])(
    "kills a server that ignores signals, with %s",
    async (flag) => {
      const project = servedProject({ "server.js": `${SERVER} process.on("SIGTERM", work); setInterval(work, 10);` });
      const { status, stderr, result, calls } = await underLoad(project, "node load.js 30", [flag]);
      expect([status, calls("handle"), result.complete]).toEqual([0, 30, true]);
      expect(stderr).toContain("still running 5 s after SIGTERM, and was killed");
    },
  );

  test.each([
    ["", 2, "The program exited with status 0 before it listened"],
    [`throw new Error("no database");`, 1, "The program exited with status 1 before it listened"],
    [`${SERVER} server.on("request", () => server.close());`, 2, "The program exited with status 0 during the load"],
  ])("fails for a program that ends too soon: %#", async (source, code, message) => {
    const { status, stderr, result } = await underLoad(
      servedProject({ "server.js": NOTE_PID + source }),
      "node load.js 9; sleep 600",
    );
    expect([status, result.outcome.kind, stderr]).toEqual([code, "failed", expect.stringContaining(message)]);
  });

  test("fails if the server crashes under a supervisor that lives on", async () => {
    const project = servedProject({ "server.js": `${SERVER} server.on("request", () => process.exit(1));` });
    const { status, result } = await underLoad(project, "node load.js 9; true", [], ["node", "--watch", "server.js"]);
    expect([status, result.outcome.reason]).toEqual([2, expect.stringMatching(/The process on port \d+ ended during/)]);
  });

  test("says that it waits, and warns of a load that never connects", async () => {
    const project = servedProject({
      "server.js": `${HANDLER} setTimeout(() => http.createServer(handle).listen(0, "127.0.0.1"), 5500);`,
    });
    const { status, stderr, result } = await underLoad(project, "true");
    expect([status, result.warnings]).toEqual([0, [expect.stringContaining("The program got no connection")]]);
    expect(stderr).toContain("waiting up to 60 s for the program to listen on a port");
  });

  test("--port waits for that port alone", async () => {
    const { status, stderr } = await underLoad(servedProject({ "server.js": SERVER }), "true", [
      "--port",
      "1",
      "--port-timeout",
      "4",
    ]);
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/did not listen on port 1 within 4 s.* It listens on \d+\./),
    ]);
  });

  test("a command that can't start is an error at once", async () => {
    const { status, stderr } = await servedProject({}).tickflame(["run", "--on-port", "true", "--", "no-such-command"]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('"no-such-command" was not found')]);
  });

  test.each([
    ["SIGINT", `${NOTE_PID} console.log("loading"); setInterval(() => {}, 1000);`],
    ["SIGKILL", SERVER],
  ] as const)("leaves no process after %s to tickflame", async (signal, source) => {
    const project = servedProject({ "server.js": source });
    const run = project.start(nodeBinary, [cli, "run", "--on-port", "node load.js Infinity", "--", "npm", "start"]);
    await run.printed("loading");
    run.child.kill(signal);
    expect((await run.finished).signal).toBe(signal);
    await expect.poll(() => leftRunning(project), { timeout: 10_000 }).toEqual([]);
  });

  test("is suggested for a server that was stopped by a signal", async () => {
    const project = servedProject({
      "server.js": `${SERVER} server.on("listening", async () => {
        for (let n = 0; n < 300; n++) await (await fetch("http://127.0.0.1:" + server.address().port)).text();
        process.kill(process.pid, "SIGINT");
      });`,
    });
    const { stderr } = await project.tickflame(["run", "--", "node", "server.js"]);
    expect(stderr).toContain("tickflame narrow --on-port 'npx autocannon localhost:$PORT' -- node server.js");
  });
});

describe.concurrent("leaks --on-port", () => {
  const LEAKY = `${SERVER} class Session {} const kept = []; server.on("request", function keep() { kept.push(new Session()); });`;

  async function search(source: string, load: string, ...flags: string[]) {
    const project = servedProject({ "server.js": source });
    const args = ["leaks", "--json", "--iterations", "8", ...flags, "--on-port", load, "--", "npm", "start"];
    const finished = await project.tickflame(args);
    expect(leftRunning(project)).toEqual([]);
    return { ...finished, project, report: finished.stdout && JSON.parse(finished.stdout) };
  }

  test("takes a checkpoint after each load, and says who allocates", async () => {
    const { status, stderr, report, project } = await search(LEAKY, "node load.js 10", "--allocations", "Session");
    const counts = [40, 50, 60, 70, 80, 90, 100, 110];
    expect([status, report.leaks]).toMatchObject([1, [{ name: "Session", counts, stacks: [{ count: 110 }] }]]);
    expect(stderr.match(/^loading$/gm)).toHaveLength(1);
    expect(checkRecording(project.path(".tickflame"))).toMatchObject({ complete: true, outcome: { kind: "finished" } });
  });

  test("finds nothing in a sound server", async () => {
    const { status, report } = await search(SERVER, "node load.js 10");
    expect([status, report]).toMatchObject([0, { leaks: [], checkpoints: 8 }]);
  });

  test("with --every, checkpoints come while the load runs", async () => {
    const { status, report } = await search(LEAKY, "node load.js Infinity", "--every", "0.3");
    expect([status, report.leaks.map((leak: any) => leak.name)]).toEqual([1, ["Session"]]);
  });

  test("a later load that fails gives no verdict, and shows its output", async () => {
    const { status, stderr } = await search(
      LEAKY,
      "if [ -e once ]; then echo refused; exit 4; fi; touch once; node load.js 1",
    );
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^refused\n[^]*The load exited with status 4/m)]);
  });

  test("a crash gives no verdict", async () => {
    const source = `${LEAKY} server.on("request", () => kept.length > 25 && process.exit(5));`;
    const { status, stderr } = await search(source, "node load.js 10");
    expect([status, stderr]).toEqual([2, expect.stringContaining("exited with code 5 after 2 checkpoints")]);
  });
});
