import http from "node:http";
import type { AddressInfo } from "node:net";
import { describeShortfall } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import type { Page, Request } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { browserTest, openPage } from "../support/browser.ts";
import { checkProfile } from "../support/check-trace.ts";
import type { Project } from "../support/project.ts";
import { functionNamed } from "../support/record.ts";
import { expectBetween } from "../support/timing.ts";
import {
  copyExample,
  expectRun,
  expectSurvey,
  packedCli,
  packedProject,
  runCount,
  sourceCalls,
  succeed,
} from "./example.ts";

const CALLS = {
  "src/app.tsx|App": 3,
  "src/app.tsx|searchHere": 1,
  "src/app.tsx|searchInWorker": 1,
  "src/app.tsx|showAnswer": 1,
  "src/chains.ts|chainLength": 100_000,
  "src/chains.ts|longestChain": 2,
  "src/worker.ts|answer": 1,
};
const PATIENCE = { timeout: 90_000, interval: 200 };

async function serve(project: Project, start: "createServer" | "preview" = "createServer") {
  const script = `const server = await (await import("vite")).${start}({ server: { port: 0 }, preview: { port: 0 } });
    await server.listen?.();
    console.log("Serving " + server.resolvedUrls.local[0] + " now");`;
  project.write({ "serve.mjs": script });
  const server = project.start(process.execPath, ["serve.mjs"]);
  const stop = async () => void (server.child.kill(), await server.finished);
  onTestFinished(stop);
  await server.printed(" now");
  return { url: /Serving (\S+)/.exec(server.output.stdout)![1], stop };
}

async function searchTwice(page: Page) {
  await page.getByText("Search here").click();
  await page.getByText("Found: 324").waitFor();
  await page.getByText("Search in a worker").click();
  await page.getByText("Found: 324, 324").waitFor();
}

const latest = (project: Project) => readProfile(project.path(".tickflame"));

async function arrival(project: Project, calls: Record<string, number>) {
  await expect.poll(() => latest(project).complete && sourceCalls(latest(project)), PATIENCE).toEqual(calls);
}

browserTest("the React app does both passes under the dev server, and hot reload duplicates nothing", async () => {
  const project = await copyExample("vite-react");
  const survey = await serve(project);
  const { page, errors } = await openPage(survey.url);
  await searchTwice(page);
  // Nothing has read the run yet, so it is the server that writes the list.
  await expect.poll(() => project.read(".tickflame/candidates.txt"), PATIENCE).toContain("longestChain");
  await arrival(project, CALLS);
  const profile = expectRun(project, "survey", CALLS);
  expect(profile).toMatchObject({ clock: "exact", resolutionUs: 100 });
  expect(profile.threads.map(({ threadName }) => threadName)).toEqual(["main", "worker"]);

  project.write({ "src/app.tsx": `\n\n${project.read("src/app.tsx").replace("Found:", "Lengths:")}` });
  await page.getByText("Lengths: 324, 324").waitFor();
  const reloaded = { ...CALLS, "src/app.tsx|App": 4 };
  await arrival(project, reloaded);
  expect(latest(project).functions.filter(({ name }) => name === "App")).toMatchObject([{ line: 8 }]);
  expect(runCount(project)).toBe(1);
  expect(errors).toEqual([]);
  await page.close();
  await survey.stop();

  const narrowed = expectSurvey(project, reloaded, "src/chains.ts|longestChain");
  if ("src/app.tsx|App" in narrowed) narrowed["src/app.tsx|App"] = 3;
  project.write({ "src/app.tsx": project.read("src/app.tsx").replace("Lengths:", "Found:") });
  await searchTwice((await openPage((await serve(project)).url)).page);
  await arrival(project, narrowed);
  expectRun(project, "narrowed", narrowed);
});

browserTest("a production build is instrumented only on request, and its download opens like a run", async () => {
  const project = await copyExample("vite-react");
  const build = (env = {}) => succeed(project.node(["node_modules/vite/bin/vite.js", "build"], { env }));
  const bundle = () => project.read(`dist${/src="(.*?)"/.exec(project.read("dist/index.html"))![1]}`);
  expect((await build()).stderr).toContain("production build, so it is not instrumented");
  expect(bundle()).not.toContain("tickflame");
  expect((await build({ TICKFLAME_PRODUCTION: "1" })).stderr).toContain("this production build is instrumented");

  const { page, errors, requests } = await openPage((await serve(project, "preview")).url);
  await searchTwice(page);
  const download = page.waitForEvent("download");
  await page.evaluate("void __tickflame__.saveRecording('page.tickflame')");
  await (await download).saveAs(project.path("page.tickflame"));
  expect([...errors, ...requests.filter((url) => url.includes("__tickflame__"))]).toEqual([]);

  const profile = readProfile(project.path("page.tickflame"));
  checkProfile(profile);
  const { "src/worker.ts|answer": _, ...onPage } = CALLS;
  const calls = { ...onPage, "src/chains.ts|chainLength": 50_000, "src/chains.ts|longestChain": 1 };
  expect(sourceCalls(profile)).toEqual(calls);
  expect(profile.functions.find(({ name }) => name === "longestChain")?.line).toBe(7);
  expect((await packedCli(project, ["report", "page.tickflame"])).stdout).toContain("longestChain");
  expect(describeShortfall({ ...profile, durationMs: 1e6 }, "tickflame run")).toMatch(/The sampler needs Node\.$/);
  await packedCli(project, ["view", "page.tickflame", "--out", "page.html"]);
  expect(project.exists("page.html")).toBe(true);
  await packedCli(project, ["merge", "page.tickflame", "--out", ".tickflame"]);
  expectSurvey(project, calls, "src/chains.ts|longestChain");
});

const ISOLATED_APP = {
  "vite.config.mjs": `import tickflame from "tickflame/vite";
    const headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
    export default { plugins: [tickflame()], server: { headers } };`,
  "index.html": '<link rel="icon" href="data:,"><script type="module" src="/src/main.js"></script>',
  "src/main.js": `function step() { return performance.now(); }
    function spin(ms) {
      const start = performance.now();
      let steps = 1;
      while (step() < start + ms || steps < 100_000) steps++;
      return { steps, ms: performance.now() - start };
    }
    globalThis.spin = spin;`,
};

browserTest("an isolated page moves to ticks when it is hot, and each page load is a run", async () => {
  const project = await packedProject(ISOLATED_APP, ["vite"]);
  const { page, errors } = await openPage((await serve(project)).url);
  const spun = { calls: 0, steps: 0, ms: 0 };
  const spin = async (forMs = 200) => {
    const { steps, ms } = await page.evaluate<{ steps: number; ms: number }>(`spin(${forMs})`);
    Object.assign(spun, { calls: spun.calls + 1, steps: spun.steps + steps, ms: spun.ms + ms });
    await arrival(project, { "src/main.js|spin": spun.calls, "src/main.js|step": spun.steps });
  };
  // The ticking worker takes a moment to start.
  do await spin();
  while (latest(project).clock !== "tick" && spun.calls < 20);
  // Long enough that a late tick at either end is a small share.
  await spin(2000);
  const profile = expectRun(project, "survey", { "src/main.js|spin": spun.calls, "src/main.js|step": spun.steps });
  expect(profile.clock).toBe("tick");
  expect(profile.resolutionUs).toBeGreaterThan(400);
  expectBetween(functionNamed(profile, "spin").totalMs, spun.ms * 0.9, spun.ms * 1.1);

  await page.reload();
  Object.assign(spun, { calls: 0, steps: 0 });
  await spin();
  expect(runCount(project)).toBe(2);

  // The page leaves in the task that did the work, so it has only its last moment in which to send.
  const last = await page.evaluate<{ steps: number }>("setTimeout(() => (location.href = 'about:blank')), spin(1)");
  await arrival(project, { "src/main.js|spin": 2, "src/main.js|step": spun.steps + last.steps });
  expect(errors).toEqual([]);
});

browserTest("the endpoint takes only its own pages' recordings, of a bounded size", async () => {
  const project = await packedProject(ISOLATED_APP, ["vite"]);
  const { url } = await serve(project);
  const { page } = await openPage("about:blank");
  const posted = page.waitForRequest((request: Request) => request.method() === "POST");
  await page.goto(url);
  const first = await posted;
  const body = first.postDataBuffer()!;
  const origin = new URL(url).origin;
  const post = (query: Record<string, string>, headers: Record<string, string>, chunks: Buffer[] = [body]) =>
    new Promise<number | undefined>((resolve, reject) => {
      const target = new URL(first.url());
      for (const [name, value] of Object.entries({ thread: "another", ...query })) target.searchParams.set(name, value);
      const request = http.request(target, { method: "POST", headers }, (response) =>
        resolve(response.resume().statusCode),
      );
      for (const chunk of chunks) request.write(chunk);
      request.on("error", reject).end();
    });
  await expect.poll(() => latest(project).threads.length, PATIENCE).toBe(1);

  expect(await post({}, {})).toBe(403);
  expect(await post({}, { origin: "http://localhost:1" })).toBe(403);
  expect(await post({}, { origin, "sec-fetch-site": "same-site" })).toBe(403);
  expect(await post({ token: "stale" }, { origin })).toBe(410);
  expect(await post({ thread: "../outside" }, { origin })).toBe(400);
  expect(await post({ from: "5" }, { origin })).toBe(400);
  expect(await post({}, { origin }, [Buffer.from("not a recording")])).toBe(400);
  expect(await post({}, { origin }, Array(65).fill(Buffer.alloc(2 ** 20)))).toBe(413);
  expect(latest(project).threads).toHaveLength(1);
  expect(await post({}, { origin })).toBe(200);
  expect(latest(project).threads).toHaveLength(2);
});

/** Like nginx by default, it replaces `Host` and adds no header. It passes on only what is under `base`. */
async function reverseProxy(target: string, base: string) {
  const server = http.createServer((request, response) => {
    if (!request.url!.startsWith(base)) return void response.writeHead(404).end();
    const headers = { ...request.headers, host: new URL(target).host };
    // A browser sends this only to HTTPS and localhost, so the proxy's other name stands for a plain HTTP site.
    if (request.headers.host!.startsWith("127.")) delete headers["sec-fetch-site"];
    const passed = http.request(new URL(request.url!, target), { method: request.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(passed.on("error", () => response.writeHead(502).end()));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

browserTest("behind a reverse proxy the endpoint takes its own page's recording, and no other page's", async () => {
  const config = `import tickflame from "tickflame/vite";
    export default { plugins: [tickflame()], base: "/app/", server: { cors: true } };`;
  const project = await packedProject({ ...ISOLATED_APP, "vite.config.mjs": config }, ["vite"]);
  const port = await reverseProxy((await serve(project)).url, "/app/");
  const { page } = await openPage("about:blank");
  let posted!: Request;
  for (const [index, host] of ["localhost", "127.0.0.1"].entries()) {
    [posted] = await Promise.all([
      page.waitForRequest((request) => request.method() === "POST" && request.url().includes(host)),
      page.goto(`http://${host}:${port}/app/`),
    ]);
    expect((await posted.response())!.status()).toBe(200);
    const { steps } = await page.evaluate<{ steps: number }>("spin(1)");
    await arrival(project, { "src/main.js|spin": 1, "src/main.js|step": steps });
    expect(runCount(project)).toBe(index + 1);
  }

  // A request that is lost is sent again.
  await page.route(/recording/, (route) => route.abort(), { times: 2 });
  await page.evaluate("spin(0)");
  await expect.poll(() => sourceCalls(latest(project))["src/main.js|spin"], PATIENCE).toBe(2);

  // A page of another origin, which has the token, and which the server's CORS lets in everywhere else.
  await page.goto(`http://localhost:${port}/app/src/main.js`);
  const url = posted.url().replace(/thread=\w+/, "thread=another");
  const send = (headers: string) =>
    page.evaluate(`fetch("${url}", { method: "POST", headers: ${headers},
      body: new Uint8Array([${[...posted.postDataBuffer()!]}]) }).then(({ status }) => status, () => "blocked")`);
  expect(await send("{}")).toBe(403);
  expect(await send('{ "tickflame-origin": location.origin }')).toBe("blocked");
  expect([runCount(project), latest(project).threads.length]).toEqual([2, 1]);
});
