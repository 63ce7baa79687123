// npm run test:loader -- [--short] NODE...: runs the tests that depend on Node's version, with each binary under test.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

/** Files or folders. Add any whose programs may behave otherwise on another Node. */
const TESTS = [
  "test/run/code-cache.test.ts",
  "test/run/left-as-plain.test.ts",
  "test/run/loader.test.ts",
  "test/run/missed-hooks.test.ts",
  "test/run/other-loaders.test.ts",
  "test/run/option-files.test.ts",
  "test/run/own-options.test.ts",
  "test/run/patches.test.ts",
  "test/runtime/execve.test.ts",
  "test/runtime/endings.test.ts",
];
/** `--short` leaves these out, and keeps those of the loader and of a program's endings. */
const LONG_TESTS = [
  "test/maps/own-tools.test.ts",
  "test/requests/frameworks.test.ts",
  "test/requests/servers.test.ts",
  "test/requests/shapes.test.ts",
  "test/run/joined-frames.test.ts",
  "test/run/sampler-promises.test.ts",
  "test/run/start-up.test.ts",
  "test/run/whole-run.test.ts",
  "test/toolchain/vitest-versions.test.ts",
  "test/toolchain/vitest.test.ts",
];

const repo = path.resolve(import.meta.dirname, "..");
const vitest = path.join(createRequire(import.meta.url).resolve("vitest/package.json"), "../vitest.mjs");
const given = process.argv.slice(2).filter((word) => word !== "--short");
const tests = process.argv.includes("--short") ? TESTS : [...TESTS, ...LONG_TESTS];

/** npm starts a script in the package's folder, but a relative path is meant from where the user stands. */
function describeNode(name: string): { binary: string; version: string } {
  const cwd = process.env.INIT_CWD;
  const { status, stdout } = spawnSync(name, ["-p", "process.version + process.execPath"], { cwd, encoding: "utf8" });
  const [, version, binary] = (status === 0 && /^(v[\d.]+)(.+)/.exec(stdout)) || [];
  if (binary) return { binary, version };
  console.error(`${name} is not a Node binary. Usage: npm run test:loader -- /path/to/node...`);
  process.exit(2);
}

// Vitest passes over a name that matches nothing.
const missing = tests.find((name) => !fs.existsSync(path.join(repo, name)));
if (missing) throw new Error(`${missing} doesn't exist. Update the list in scripts/test-loader.ts.`);

const results = (given.length > 0 ? given : [process.execPath]).map(describeNode).map(({ binary, version }) => {
  const env = { ...process.env, TICKFLAME_TEST_NODE: binary };
  const { status } = spawnSync(process.execPath, [vitest, "run", ...tests], { cwd: repo, env, stdio: "inherit" });
  return { version, passed: status === 0 };
});
for (const { version, passed } of results) console.log(`Node ${version}: ${passed ? "passed" : "FAILED"}`);
process.exitCode = results.every(({ passed }) => passed) ? 0 : 1;
