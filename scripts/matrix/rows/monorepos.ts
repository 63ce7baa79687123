import assert from "node:assert/strict";
import fs from "node:fs";
import type { Project } from "../project.ts";
import type { Row } from "../row.ts";

const LIB = { "packages/lib/src/index.js:1 price": 320 };
const CALLS = { ...LIB, "packages/app/src/index.js:3 total": 1, "packages/shop/src/index.js:3 total": 1 };
const ANY_FILE = /./;

/** Tasks end in any order, and the tools print times and hashes. */
const steady = (text: string): string =>
  text
    .split("\n")
    .filter((line) => !/Time:|cache (?:miss|bypass)|no caches are enabled|^\s*$/.test(line))
    .sort()
    .join("\n");

async function checkPackages(project: Project, command: string[]): Promise<void> {
  const env = { TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1", UNLISTED: "set" };
  const profile = await project.record(command, { env, steady });
  project.expectCalls(profile, CALLS, ANY_FILE);
  const packages = new Set(
    profile.modules!.filter(({ file }) => file.startsWith("packages/")).map((one) => one.package),
  );
  assert.deepEqual([...packages].sort(), ["@acme/lib", "app", "shop"]);
  assert.ok(!fs.existsSync(project.path("packages/app/.tickflame")), "A task made a run of its own.");

  await project.run(["tickflame", "run", "--include", "node_modules/@acme/lib", "--", ...command], { env });
  project.expectCalls(project.profile(), LIB, ANY_FILE);
}

const turborepo: Row = {
  name: "turborepo",
  title: "Turborepo",
  fixture: "monorepo",
  oldest: { packages: ["turbo@2.3"] },
  newest: { packages: ["turbo@latest"] },
  async check(project) {
    project.write(".gitignore", "node_modules\n.turbo\n");
    await project.run(["git", "init", "--quiet"]);
    // The plain run comes first and fills the cache, so the counts show that no task was replayed.
    const turbo = ["turbo", "run", "test"];
    await checkPackages(project, turbo);

    const cache = project.path(".turbo/cache");
    assert.notDeepEqual(fs.readdirSync(cache), []);
    fs.rmSync(cache, { recursive: true });
    const env = { TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1", TURBO_CACHE: "local:rw" };
    for (const flags of [[], ["--force"], ["--no-cache"]]) {
      await project.run(["tickflame", "run", "--", ...turbo, ...flags], { env });
      project.expectCalls(project.profile(), CALLS, ANY_FILE);
      assert.deepEqual(fs.existsSync(cache) ? fs.readdirSync(cache) : [], [], `It was cached with [${flags}].`);
    }
  },
};

const pnpm: Row = {
  name: "pnpm",
  title: "pnpm workspaces",
  fixture: "monorepo",
  oldest: { packages: ["pnpm@9"] },
  newest: { packages: ["pnpm@latest"] },
  // npm installs pnpm in a folder apart, and pnpm installs the project.
  async install(project, [tool, tarball]) {
    fs.rmSync(project.path("node_modules"), { recursive: true, force: true });
    project.write(".pnpm-itself/package.json", "{}");
    await project.run(["npm", "install", "--prefix=.pnpm-itself", "--no-audit", "--no-fund", tool]);
    project.write("package.json", JSON.stringify({ private: true, devDependencies: { tickflame: `file:${tarball}` } }));
    project.write("pnpm-workspace.yaml", 'packages: ["packages/*"]\nupdateNotifier: false\n');
    for (const file of ["packages/app/package.json", "packages/shop/package.json"])
      project.write(file, project.read(file).replace('"*"', '"workspace:*"'));
    const app = "packages/app/package.json";
    project.write(app, project.read(app).replace('"node ', '"NODE_OPTIONS=--no-warnings node '));
    const program = project.path(".pnpm-itself/node_modules/.bin/pnpm");
    await project.run([program, "install", "--no-frozen-lockfile", "--store-dir=.pnpm-itself/store"]);
    fs.symlinkSync(program, project.path("node_modules/.bin/pnpm"));
    fs.symlinkSync(project.path(".pnpm-itself/node_modules/pnpm"), project.path("node_modules/pnpm"));
  },
  check: (project) => checkPackages(project, ["pnpm", "--recursive", "test"]),
};

const rows: Row[] = [turborepo, pnpm];

export default rows;
