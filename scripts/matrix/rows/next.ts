import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { type Get, QUIET_NEXT, serveNext } from "../next-server.ts";
import { BUSY_MACHINE, type Project } from "../project.ts";
import type { Row } from "../row.ts";

type Bundler = "Turbopack" | "webpack";

const RUN = ["tickflame", "run", "--requests", "--"];
const PATHS = ["/api/users/ann", "/api/users/bob", "/api/users/7", "/users/ann", "/users/bob", "/api/orders/a/b"];
const ROUTES = { "/api/users/[id]": 3, "/users/[id]": 2, "/api/orders/[...path]": 1 };
const CALLS = {
  "src/app/api/users/[id]/route.ts:5 GET": 3,
  "src/app/layout.tsx:3 RootLayout": 2,
  "src/app/users/[id]/page.tsx:5 Badge": 2,
  "src/app/users/[id]/page.tsx:9 UserPage": 2,
  "src/lib/users.ts:6 score": 50,
  "src/lib/users.ts:12 loadUser": 5,
  "src/lib/users.ts:13 loadUser>new Promise": 5,
  "src/pages/api/orders/[...path].ts:3 listOrders": 1,
};
/** So that a probe in Next's own code fails the row. */
const EVERY_FILE = /./;

const majorOf = (project: Project): number => parseInt(project.versionOf("next"));

/** Turbopack is the default from version 16. */
function flagsFor(project: Project, bundler: Bundler): string[] {
  const isDefault = (bundler === "Turbopack") === majorOf(project) >= 16;
  return isDefault ? [] : [`--${bundler.toLowerCase()}`];
}

function configure(project: Project, experimental: object = {}): void {
  // The newest would write files for coding agents, and look for upgrades.
  const isNew = majorOf(project) >= 16;
  const config = {
    typescript: { ignoreBuildErrors: true },
    ...(isNew && { agentRules: false }),
    experimental: { ...experimental, ...(isNew && { agentUpgrade: false }) },
  };
  project.write("next.config.js", `module.exports = ${JSON.stringify(config)};`);
}

async function visitAll(get: Get): Promise<string> {
  const answers = [];
  for (const path of PATHS) answers.push(await get(path));
  for (const answer of answers) assert.match(answer, /^200 /);
  return answers.join("\n");
}

function expectRoutes({ requests }: Profile, counts: Record<string, number>): void {
  assert.deepEqual(Object.fromEntries(requests!.routes.map(({ route, count }) => [route, count])), counts);
  for (const { path, waits } of requests!.kept.filter(({ route }) => route.endsWith("/users/[id]"))) {
    const places = waits.map(({ file, line }) => `${file}:${line}`);
    assert.ok(places.includes("src/lib/users.ts:13"), `${path} waited only at: ${places.join(", ")}`);
  }
}

async function checkStart(project: Project, bundler: Bundler): Promise<void> {
  const build = (): Promise<unknown> =>
    project.run(["next", "build", ...flagsFor(project, bundler)], { env: QUIET_NEXT });
  if (bundler === "webpack") {
    configure(project);
    await build();
    await serveNext(project, [...RUN, "next", "start"], visitAll);
    assert.throws(() => project.profile(), /experimental\.serverSourceMaps/);
  }
  configure(project, bundler === "webpack" ? { serverSourceMaps: true } : {});
  await build();
  const plain = await serveNext(project, ["next", "start"], visitAll);
  // Version 15 gives each response a random key.
  const steady = (text: string): string => text.replace(/(?<=\\")[\w-]{21,22}(?=\\")/g, "key");
  project.expectSameOutput(plain, await serveNext(project, [...RUN, "next", "start"], visitAll), steady);
  project.expectCalls(project.profile(), CALLS, EVERY_FILE);
  expectRoutes(project.profile(), ROUTES);

  await serveNext(project, ["tickflame", "run", "--include=src/lib", "--", "next", "start"], visitAll);
  const inLib = Object.entries(CALLS).filter(([key]) => key.startsWith("src/lib/"));
  project.expectCalls(project.profile(), Object.fromEntries(inLib), EVERY_FILE);
}

async function checkDev(project: Project, bundler: Bundler): Promise<void> {
  configure(project);
  const dev = ["next", "dev", ...flagsFor(project, bundler)];
  // A page's scripts hold times and ids.
  const steady = (text: string): string => text.replace(/<script[^]*?<\/script>|<link [^>]*>/g, "");
  const plain = await serveNext(project, dev, visitAll);
  let more = 0;
  const recorded = await serveNext(project, [...RUN, ...dev], async (get) => {
    const answers = await visitAll(get);
    project.write("src/lib/users.ts", project.read("src/lib/users.ts").replace("score: total", "score: -total"));
    for (let answer = ""; !answer.includes('"score":-'); more++) {
      assert.ok(more < 30, "The edit was never served.");
      await sleep(1000);
      answer = await get("/api/users/ann");
    }
    return answers;
  });
  project.expectSameOutput(plain, recorded, steady);
  const calls = {
    ...CALLS,
    "src/app/api/users/[id]/route.ts:5 GET": 3 + more,
    "src/lib/users.ts:6 score": 10 * (5 + more),
    "src/lib/users.ts:12 loadUser": 5 + more,
    "src/lib/users.ts:13 loadUser>new Promise": 5 + more,
  };
  // Next.js kills its idle workers, so the run as a whole is never complete.
  const profile = readProfile(project.path(".tickflame"));
  assert.deepEqual(
    profile.warnings.filter((warning) => !BUSY_MACHINE.test(warning)),
    [],
  );
  const bundlers = profile.sampled!.filter(({ file }) => /\[turbopack\]\/|webpack-runtime|vendor-chunks/.test(file));
  assert.deepEqual([...new Set(bundlers.map(({ origin }) => origin))], ["dependency"]);
  project.expectCalls(profile, calls, EVERY_FILE);
  expectRoutes(profile, { ...ROUTES, "/api/users/[id]": 3 + more });
}

const rows: Row[] = (["start", "dev"] as const).flatMap((command) =>
  (["Turbopack", "webpack"] as const).map((bundler) => ({
    name: `next-${command}-${bundler.toLowerCase()}`,
    title: `\`next ${command}\`, ${bundler}`,
    fixture: "next",
    oldest: { packages: [bundler === "webpack" ? "next@15.0" : "next@15.5"] },
    newest: { packages: ["next@latest"] },
    check: (project) => (command === "start" ? checkStart : checkDev)(project, bundler),
  })),
);

rows.push({
  name: "next-edge",
  title: "`next start`, beside Edge middleware",
  fixture: "next",
  newest: { packages: ["next@latest"] },
  async check(project) {
    configure(project);
    project.write("src/middleware.ts", 'export function middleware(request: Request) { request.headers.get("a"); }');
    await project.run(["next", "build"], { env: QUIET_NEXT });
    const plain = await serveNext(project, ["next", "start"], visitAll);
    project.expectSameOutput(plain, await serveNext(project, [...RUN, "next", "start"], visitAll));
    const profile = readProfile(project.path(".tickflame"));
    project.expectCalls(profile, CALLS, EVERY_FILE);
    assert.match(profile.warnings.join("\n"), /\.next\/server\/edge\//);
  },
});

export default rows;
