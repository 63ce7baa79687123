import assert from "node:assert/strict";
import fs from "node:fs";
import { readProfile } from "@tickflame/run";
import { findChromium } from "../../../test/support/chromium.ts";
import type { Project } from "../project.ts";
import type { Row } from "../row.ts";
import { checkVitest, steady, VITEST } from "../vitest-runs.ts";

const CALLS = { "src/cart.ts:3 price": 23, "src/cart.ts:7 checkOut": 4 };
const CALLS_IN_PAGES = { "src/cart.ts:3 price": 321, "src/cart.ts:7 checkOut": 1, "src/worker.js:3 answer": 1 };

async function check(project: Project): Promise<void> {
  await checkVitest(project, CALLS);
  assert.match(project.read("wrapped/candidates.txt"), /^src\/cart\.ts\|checkOut\n(?:src\/.*\n)*$/);

  // Now tickflame is installed outside Vitest's root.
  for (const name of ["src", "test"]) fs.cpSync(project.path(name), project.path("sub", name), { recursive: true });
  project.write("sub/package.json", '{ "type": "module" }');
  project.write("sub/vitest.config.js", "export default {};");
  const profile = await project.record([...VITEST, "--pool=threads"], { cwd: "sub", flags: ["--root=."], steady });
  project.expectCalls(profile, CALLS);
}

const inBrowser = {
  fixture: "vitest-browser",
  programs: ["chromium"],
  async check(project: Project) {
    const env = { CHROMIUM: findChromium() };
    await checkVitest(project, CALLS_IN_PAGES, { env });
    assert.match(readProfile(project.path("wrapped")).warnings.join(), /^a browser has no sampler/);

    await project.run(["tickflame", "narrow", "--", ...VITEST], { env });
    // On a busy machine, price can be slow enough to be a candidate too.
    const withPrice = project.read(".tickflame/candidates.txt").includes("src/cart.ts|price\n");
    const narrowed = { "src/cart.ts:7 checkOut": 1, ...(withPrice && { "src/cart.ts:3 price": 321 }) };
    project.expectCalls(project.profile(), narrowed, /^src\/cart/);
  },
};

const rows: Row[] = [
  {
    name: "vitest",
    title: "Vitest",
    fixture: "vitest",
    oldest: { packages: ["vitest@3.0", "vite@6", "jsdom@26"] },
    newest: { packages: ["vitest@latest", "vite@latest", "jsdom@26"], node: "22.12" },
    check,
  },
  {
    name: "vitest-4",
    title: "Vitest 4, the last for Node 20",
    fixture: "vitest",
    newest: { packages: ["vitest@4", "vite@latest", "jsdom@26"] },
    check,
  },
  {
    name: "vitest-browser",
    title: "Vitest's browser mode",
    oldest: { packages: ["vitest@3.2", "@vitest/browser@3.2", "vite@6", "playwright@latest"] },
    newest: {
      packages: ["vitest@latest", "@vitest/browser-playwright@latest", "vite@latest", "playwright@latest"],
      node: "22.12",
    },
    ...inBrowser,
  },
  {
    name: "vitest-4-browser",
    title: "Vitest 4's browser mode",
    newest: { packages: ["vitest@4", "@vitest/browser-playwright@4", "vite@latest", "playwright@latest"] },
    ...inBrowser,
  },
];

export default rows;
