import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary } from "../support/project.ts";
import { recordFiles } from "../support/record.ts";
import { durationMsOf, keptAt, lineFinder, PRELUDE, routeCounts } from "../support/requests.ts";
import { expectBetween } from "../support/timing.ts";

test("HTTPS and HTTP/2 are followed, by either API, and each request once", async () => {
  const source = `${PRELUDE}import https from "node:https";
    import http2 from "node:http2";
    // A shared key needs no certificate.
    const psk = Buffer.alloc(16, 1), tls = { ciphers: "PSK+HIGH", maxVersion: "TLSv1.2" };
    const serving = { ...tls, pskCallback: () => psk };
    const asking = { ...tls, pskCallback: () => ({ psk, identity: "test" }), checkServerIdentity() {} };
    async function work() {
      await sleep(5); // @work
    }
    const answer = (request, response) => request.resume().on("end", () => work().then(() => response.writeHead(201).end()));
    const answerStream = (stream, headers) => headers[":path"] === "/reset" ? session.destroy() : work().then(() => stream.respond({ ":status": 204 }));
    let session;
    async function ask(url, path, options) {
      const stream = (session = http2.connect(url, options)).request({ ":path": path, ":method": "POST" });
      await new Promise((resolve) => stream.end("body").resume().on("error", () => {}).on("close", resolve));
    }
    const secure = await listen(https.createServer(serving, answer));
    await once(https.get({ host: "127.0.0.1", port: secure, path: "/https", ...asking }), "response");
    await ask("https://127.0.0.1:" + await listen(http2.createSecureServer(serving, answer)), "/compatible?key=1", asking);
    const streams = "http://127.0.0.1:" + await listen(http2.createServer().on("stream", answerStream));
    await ask(streams, "/stream");
    await ask("http://127.0.0.1:" + await listen(http2.createServer().on("session", (each) => each.on("stream", answerStream))), "/session");
    await ask(streams, "/reset");
    await sleep(200);
    process.exit();`;
  const { profile } = await recordFiles({ "main.mjs": source }, ["--requests"]);
  const facts = profile.requests!.kept.map(({ path, scheme, httpVersion, status, waitTotals }) => {
    return [path, scheme, httpVersion, status, waitTotals.some(({ line }) => line === lineFinder(source)("work"))];
  });
  expect(facts.sort()).toEqual([
    ["/compatible", "https", "2", 201, true],
    ["/https", "https", "1.1", 201, true],
    ["/reset", "http", "2", null, false],
    ["/session", "http", "2", 204, true],
    ["/stream", "http", "2", 204, true],
  ]);
});

test("paths are grouped by their ids, routes stay bounded, and a late slow request is kept", async () => {
  const source = `${PRELUDE}
    const port = await listen(http.createServer((request, response) => request.url === "/users/999999" ? setTimeout(() => response.end(), 400) : response.end()));
    for (let id = 0; id < 500; id++) await get(port, "/users/" + id + "?page=2");
    for (const id of ["3f2504e0-4f89-41d3-9a0c-0305e82c3301", "507f1f77bcf86cd799439011", "2026-12-29", "ada@example.org"]) await get(port, "/v2/files/" + id + "/sha256");
    const word = (number) => [...number.toString(26)].map((digit) => String.fromCharCode(97 + parseInt(digit, 26))).join("");
    for (let number = 0; number < 100; number++) await get(port, "/posts/on-" + word(number));
    await get(port, "http://user:password@example.invalid/proxied?key=1");
    for (let number = 0; number < 400; number++) await get(port, "/scan-" + word(number) + "/" + word(number) + "/x");
    await get(port, "/users/999999");
    process.exit();`;
  const { profile } = await recordFiles({ "main.mjs": source }, ["--requests"]);
  const counts = routeCounts(profile);
  expect(counts).toMatchObject({ "GET /users/:id": 501, "GET /v2/files/:id/sha256": 4, "GET /posts/:id": 100 });
  expect(counts).toMatchObject({ "GET /proxied": 1, "GET (other)": 400 - (200 - 4) });
  expect(Object.keys(counts)).toHaveLength(201);
  const users = profile.requests!.kept.filter(({ route }) => route === "/users/:id");
  expect(users.length).toBeLessThanOrEqual(16);
  expect(users.filter(({ typical }) => typical)).toHaveLength(1);
  expect(durationMsOf(keptAt(profile, "/users/999999"))).toBeGreaterThan(398);
});

test.for(["SIGINT", "SIGKILL"] as const)("a request that is open at %s has the line where it waits", async (signal) => {
  const source = `${PRELUDE}
    async function lock() {
      await new Promise(() => {}); // @lock
    }
    const port = await listen(http.createServer(async (request) => {
      setTimeout(() => console.log("ready", process.pid), 1500);
      await lock();
    }));
    get(port, "/orders/7");`;
  const project = makeProject({ "main.mjs": source });
  const run = project.start(nodeBinary, [cli, "run", "--requests", "--", "node", "main.mjs"], {
    env: { COLUMNS: "200" },
  });
  await run.printed("\n");
  process.kill(Number(run.output.stdout.split(" ")[1]), signal);
  const { stderr } = await run.finished;
  const profile = checkRecording(project.path(".tickflame"));
  expect(profile.requests!.routes).toMatchObject([{ route: "/orders/:id", count: 0, open: 1, p50Ms: null }]);
  const request = keptAt(profile, "/orders/7");
  expect(request).toMatchObject({ ending: "open", status: null });
  expect(request.waitTotals[0]).toMatchObject({ line: lineFinder(source)("lock"), pending: 1 });
  expect(request.waitTotals[0].totalMs).toBeGreaterThan(500);
  expect(stderr).toMatch(new RegExp(`open #1, .*: waiting at lock \\(main.mjs:${lineFinder(source)("lock")}\\)`));
});

test("the requests of a cluster's workers are summed by route, and have ids of their own", async () => {
  const source = `${PRELUDE}import cluster from "node:cluster";
    if (cluster.isPrimary) {
      const workers = [cluster.fork(), cluster.fork()];
      const [[{ port }]] = await Promise.all(workers.map((worker) => once(worker, "listening")));
      for (let id = 0; id < 6; id++) await once(http.get({ host: "127.0.0.1", port, path: "/jobs/" + id, agent: false }, (answer) => answer.resume()), "close");
      cluster.disconnect();
    } else await listen(http.createServer((request, response) => response.end()));`;
  const { profile } = await recordFiles({ "main.mjs": source }, ["--requests", "--no-sampler"]);
  expect(routeCounts(profile)).toEqual({ "GET /jobs/:id": 6 });
  const { kept } = profile.requests!;
  expect(kept.map(({ id }) => id).sort()).toEqual(["1.1", "1.2", "1.3", "2.1", "2.2", "2.3"]);
  expect(kept.map(({ blockedMs }) => blockedMs)).toEqual(kept.map(() => null));
  expect(kept.filter(({ typical }) => typical)).toHaveLength(1);
});

test("a request that two stalls held up charges each with its own time", async () => {
  const source = `${PRELUDE}
    function longer() { for (const until = Date.now() + 400; Date.now() < until; ); }
    function shorter() { for (const until = Date.now() + 200; Date.now() < until; ); }
    let arrive;
    const arrival = new Promise((resolve) => (arrive = resolve));
    const answered = get(await listen(http.createServer((request, response) => arrive(response))), "/");
    const response = await arrival;
    for (const stall of [longer, shorter]) await sleep(30).then(stall);
    await sleep(30);
    response.end();
    await answered;
    process.exit();`;
  const { project } = await recordFiles({ "main.mjs": source }, ["--requests"]);
  const { stdout } = await project.tickflame(["report", "--requests"]);
  const [, heldMs, restMs] = /(\d+) ms held up by longer .*, and (\d+) ms by \d other stall/.exec(stdout) ?? [];
  expectBetween(Number(heldMs), 380, 570);
  expect(Number(restMs)).toBeGreaterThan(180);
});

test("requests that were sent ahead on one connection all end with it", async () => {
  const source = `${PRELUDE}import net from "node:net";
    let arrived = 0;
    const port = await listen(http.createServer((request) => {
      if (request.url === "/read") request.resume();
      if (++arrived === 3) setTimeout(() => socket.destroy(), 20);
    }));
    const socket = net.connect(port, "127.0.0.1");
    socket.write(["/first", "/unread", "/read"].map((path) => "GET " + path + " HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n").join(""));
    await once(socket, "close");
    for (let turn = 0; turn < 5; turn++) await sleep(100);
    process.exit();`;
  const { profile } = await recordFiles({ "main.mjs": source }, ["--requests", "--no-sampler"]);
  expect(profile.requests!.kept.map(({ ending }) => ending)).toEqual(["aborted", "aborted", "aborted"]);
});

test("a promise that settled before any of the program ran is no wait", async () => {
  const source = `${PRELUDE}import { ready } from "early";
    const settings = () => ready; // @settings
    await get(await listen(http.createServer(async (request, response) => {
      await settings();
      await sleep(50);
      response.end();
    })), "/");
    process.exit();`;
  const early = "exports.ready = Promise.resolve(1);";
  const { profile } = await recordFiles({ "main.mjs": source, "node_modules/early/index.js": early }, ["--requests"]);
  const waits = keptAt(profile, "/").waitTotals.filter(({ line }) => line === lineFinder(source)("settings"));
  expect(waits.filter(({ pending }) => pending > 0)).toEqual([]);
});

test("a handler can wait for a frozen promise, and sees the keys that it would see anyway", async () => {
  const project = makeProject({
    "main.mjs": `${PRELUDE}
      const settings = Object.freeze(Promise.resolve("frozen"));
      const hasEmit = (object) => { for (const key in object) if (key === "emit") return true; return false; };
      const server = http.createServer(async (request, response) => {
        console.log(await settings, await settings.then((text) => text), [server, request, response].map(hasEmit).join());
        response.end();
      });
      await get(await listen(server), "/");
      process.exit();`,
  });
  const { status, stdout, stderr } = await project.tickflame(["run", "--requests", "--", "node", "main.mjs"]);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: "frozen frozen true,true,true\n" });
});

test("narrow's summary has the survey's requests, and its last pass says what it lacks", async () => {
  const source = `${PRELUDE}
    function work() { for (const until = Date.now() + 200; Date.now() < until; ); }
    await get(await listen(http.createServer(async (request, response) => {
      await sleep(600); // @wait
      response.end();
    })), "/");
    work();
    process.exit();`;
  const project = makeProject({ "main.mjs": source });
  const env = { COLUMNS: "200" };
  const { status, stderr } = await project.tickflame(["narrow", "--requests", "--", "node", "main.mjs"], { env });
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(new RegExp(`typical #1, .*main.mjs:${lineFinder(source)("wait")}\\b`));
  expect(stderr).toMatch(/report \S+ --requests/);
  const { stdout } = await project.tickflame(["report", "--requests"], { env });
  expect(stdout).toContain("A narrowed run has the waits of its listed functions alone.");
});
