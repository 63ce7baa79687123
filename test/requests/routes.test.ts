import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject } from "../support/project.ts";
import { PRELUDE, routeCounts } from "../support/requests.ts";

async function serve(source: string, ...packages: string[]) {
  const project = makeProject({ "main.mjs": `${PRELUDE}${source}\nprocess.exit();` });
  project.link(...packages);
  const { status, stderr } = await project.tickflame(["run", "--requests", "--no-sampler", "--", "node", "main.mjs"]);
  expect(status, stderr).toBe(0);
  return { stderr, profile: checkRecording(project.path(".tickflame")) };
}

test.for(["express", "express4"])("%s: a route has the patterns that its routers were mounted at", async (name) => {
  const source = `import express from "${name}";
    const [app, admin, api, posts] = [express(), express(), express.Router(), express.Router()];
    const answer = (request, response) => response.end();
    posts.get("/", answer).get("/:post", answer).get("/:post/fail", (request, response, next) => next(new Error()));
    api.use("/teams/:team/posts", posts).get("/health", answer);
    admin.get("/users/:name", answer);
    app.get("/", answer).use("/api", api).use("/v2", api).use("/admin", admin).use((error, request, response, next) => response.status(500).end());
    const port = await listen(http.createServer(app));
    for (const word of ["red", "posts"]) {
      for (const path of ["/", "/api/health", "/v2/health", "/admin/users/@", "/api/teams/@/posts", "/api/teams/@/posts/@", "/api/teams/@/posts/@/fail", "/nothing/7"]) await get(port, path.replaceAll("@", word));
    }`;
  const { profile } = await serve(source, name);
  const posts = ["", "/:post", "/:post/fail"].map((rest) => `/api/teams/:team/posts${rest}`);
  const routes = ["/", "/api/health", "/v2/health", "/admin/users/:name", ...posts, "/nothing/:id"];
  expect(routeCounts(profile)).toEqual(Object.fromEntries(routes.map((route) => [`GET ${route}`, 2])));
  const guessed = profile.requests!.routes.filter((each) => !each.fromFramework);
  expect(guessed.map((each) => each.route)).toEqual(["/nothing/:id"]);
});

test.for(["express", "express4"])("%s: a router or an app that is mounted twice has both places", async (name) => {
  const source = `import express from "${name}";
    const [app, shop, api] = [express(), express(), express.Router()];
    api.get("/users/:name", (request, response) => response.end());
    shop.get("/cart", (request, response) => response.end());
    app.use(api).use("/api", api).use("/api/v2", api).use("/shop", shop).use("/store", shop);
    const port = await listen(http.createServer(app));
    for (const path of ["/users/a", "/api/users/b", "/api/v2/users/c", "/api/users/d", "/users/e", "/shop/cart", "/store/cart"]) await get(port, path);`;
  expect(routeCounts((await serve(source, name)).profile)).toEqual({
    "GET /users/:name": 2,
    "GET /api/users/:name": 2,
    "GET /api/v2/users/:name": 1,
    "GET /shop/cart": 1,
    "GET /store/cart": 1,
  });
});

test.for(["fastify", "fastify4"])("%s: a route has its prefix, though a hook turns the request down", async (name) => {
  const source = `import fastify from "${name}";
    const app = fastify().addHook("onRequest", async (request, reply) => request.url.endsWith("root") ? reply.code(403).send() : undefined);
    app.register(async (api) => api.get("/users/:name", async () => "hello"), { prefix: "/api" });
    await app.listen({ port: 0, host: "127.0.0.1" });
    for (const path of ["/api/users/ada", "/api/users/root", "/nothing/7"]) await get(app.server.address().port, path);`;
  const { profile, stderr } = await serve(source, name);
  expect(routeCounts(profile)).toEqual({ "GET /api/users/:name": 2, "GET /nothing/:id": 1 });
  expect(stderr).toMatch(/^Requests +GET /m);
});

test("koa: a route has its prefix, though the router's middleware turns the request down", async () => {
  const source = `import Koa from "koa";
    import Router from "@koa/router";
    const router = new Router({ prefix: "/api" });
    router.use((context, next) => context.path.endsWith("root") ? (context.status = 401) : next());
    router.get("/users/:name", (context) => (context.body = "hello"));
    const port = await listen(http.createServer(new Koa().use(router.routes()).callback()));
    for (const path of ["/api/users/ada", "/api/users/root", "/nothing/7"]) await get(port, path);`;
  const { profile } = await serve(source, "koa", "@koa/router");
  expect(routeCounts(profile)).toEqual({ "GET /api/users/:name": 2, "GET /nothing/:id": 1 });
});
