import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { cli, makeProject, nodeBinary } from "../support/project.ts";
import { recordFiles } from "../support/record.ts";
import { durationMsOf, keptAt, lineFinder, routeCounts } from "../support/requests.ts";
import { expectBetween } from "../support/timing.ts";

const PRELUDE = `import http from "node:http";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
const listen = async (server) => (await once(server.listen(0, "127.0.0.1"), "listening"), server.address().port);
const agent = new http.Agent({ keepAlive: true });
const get = (port, path) => new Promise((resolve) => http.get({ host: "127.0.0.1", port, path, agent }, (answer) => answer.resume().on("end", resolve)));
`;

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

test.for(["express", "express4"])("%s: a route has the patterns that its routers were mounted at", async (name) => {
  const project = makeProject({
    "main.mjs": `${PRELUDE}import express from "${name}";
      const [app, admin, api, posts] = [express(), express(), express.Router(), express.Router()];
      const answer = (request, response) => response.end();
      posts.get("/", answer).get("/:post", answer).get("/:post/fail", (request, response, next) => next(new Error()));
      api.use("/teams/:team/posts", posts).get("/health", answer);
      admin.get("/users/:name", answer);
      app.get("/", answer).use("/api", api).use("/v2", api).use("/admin", admin).use((error, request, response, next) => response.status(500).end());
      const port = await listen(http.createServer(app));
      for (const word of ["red", "posts"]) {
        for (const path of ["/", "/api/health", "/v2/health", "/admin/users/@", "/api/teams/@/posts", "/api/teams/@/posts/@", "/api/teams/@/posts/@/fail", "/nothing/7"]) await get(port, path.replaceAll("@", word));
      }
      process.exit();`,
  });
  project.link(name);
  const { status, stderr } = await project.tickflame(["run", "--requests", "--no-sampler", "--", "node", "main.mjs"]);
  expect(status, stderr).toBe(0);
  const posts = "/api/teams/:team/posts";
  const routes = [
    "/",
    "/api/health",
    "/v2/health",
    "/admin/users/:name",
    posts,
    `${posts}/:post`,
    `${posts}/:post/fail`,
  ];
  const profile = checkRecording(project.path(".tickflame"));
  expect(routeCounts(profile)).toEqual(
    Object.fromEntries([...routes, "/nothing/:id"].map((route) => [`GET ${route}`, 2])),
  );
  expect(profile.requests!.routes.filter((each) => !each.fromFramework).map((each) => each.route)).toEqual([
    "/nothing/:id",
  ]);
});

test.for(["fastify", "fastify4"])("%s: a route has its prefix, though a hook turns the request down", async (name) => {
  const project = makeProject({
    "main.mjs": `${PRELUDE}import fastify from "${name}";
      const app = fastify().addHook("onRequest", async (request, reply) => request.url.endsWith("root") ? reply.code(403).send() : undefined);
      app.register(async (api) => api.get("/users/:name", async () => "hello"), { prefix: "/api" });
      await app.listen({ port: 0, host: "127.0.0.1" });
      for (const path of ["/api/users/ada", "/api/users/root", "/nothing/7"]) await get(app.server.address().port, path);
      process.exit();`,
  });
  project.link(name);
  const { status, stderr } = await project.tickflame(["run", "--requests", "--no-sampler", "--", "node", "main.mjs"]);
  expect(status, stderr).toBe(0);
  expect(routeCounts(checkRecording(project.path(".tickflame")))).toEqual({
    "GET /api/users/:name": 2,
    "GET /nothing/:id": 1,
  });
  expect(stderr).toMatch(/^Requests +GET /m);
});
