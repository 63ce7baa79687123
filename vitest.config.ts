import { configDefaults, defineConfig } from "vitest/config";

/**
 * These need npm, other tools, heap snapshots, samples, a load, hundreds of processes or long in a browser.
 * `npm run test:slow` has them, so that `npm test` stays short.
 */
const SLOW = [
  "test/corpus.test.ts",
  "test/installed.test.ts",
  "test/leaks/command.test.ts",
  "test/leaks/suite.test.ts",
  "test/real-packages.test.ts",
  "test/released.test.ts",
  "test/requests/frameworks.test.ts",
  "test/run/corpus.test.ts",
  "test/run/on-port-servers.test.ts",
  "test/run/sampler-promises.test.ts",
  "test/toolchain/*.test.ts",
  "test/viewer/getting-around.test.ts",
  "test/viewer/unusual-runs.test.ts",
  "test/viewer/whole-run.test.ts",
];

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "slow" ? SLOW : ["test/**/*.test.ts", "packages/*/test/**/*.test.ts"],
    exclude: [...configDefaults.exclude, ...(mode === "quick" ? SLOW : [])],
    globalSetup: ["test/support/build.ts", "test/support/shared-folder.ts"],
    // Most tests start real processes, and must pass on a busy machine.
    testTimeout: 180_000,
    hookTimeout: 300_000,
    maxWorkers: 2,
    maxConcurrency: 2,
  },
}));
