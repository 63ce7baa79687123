// npm run test:loader -- NODE...: runs the loader's tests with each of these Node binaries under test.
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import path from "node:path";

const repo = path.resolve(import.meta.dirname, "..");
const vitest = path.join(createRequire(import.meta.url).resolve("vitest/package.json"), "../vitest.mjs");
const given = process.argv.slice(2);

/** npm starts a script in the package's folder, but a relative path is meant from where the user stands. */
function describeNode(name: string): { binary: string; version: string } {
  const cwd = process.env.INIT_CWD;
  const { status, stdout } = spawnSync(name, ["-p", "process.version + process.execPath"], { cwd, encoding: "utf8" });
  const [, version, binary] = (status === 0 && /^(v[\d.]+)(.+)/.exec(stdout)) || [];
  if (binary) return { binary, version };
  console.error(`${name} is not a Node binary. Usage: npm run test:loader -- /path/to/node...`);
  process.exit(2);
}

const results = (given.length > 0 ? given : [process.execPath]).map(describeNode).map(({ binary, version }) => {
  const env = { ...process.env, TICKFLAME_TEST_NODE: binary };
  const { status } = spawnSync(process.execPath, [vitest, "run", "test/run/"], { cwd: repo, env, stdio: "inherit" });
  return { version, passed: status === 0 };
});
for (const { version, passed } of results) console.log(`Node ${version}: ${passed ? "passed" : "FAILED"}`);
process.exitCode = results.every(({ passed }) => passed) ? 0 : 1;
