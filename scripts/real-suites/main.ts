// npm run real-suites -- [NODE...] [--suite NAME] [--from DIR] [--work DIR] [--filter REGEXP] [--shard I/N]
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { messageOf, type Profile } from "@tickflame/profile";
import { describeNode, fail, outsideRepository, readArguments, type TestedNode, usersFolder } from "../command-line.ts";
import { prepare, testFilesOf } from "./prepare.ts";
import { compare, readTap, type Results } from "./results.ts";
import { type Suite, SUITES } from "./suites.ts";

/** A suite that hangs is a difference too. */
const TIMEOUT_MS = 20 * 60_000;
const repo = path.resolve(import.meta.dirname, "../..");
const cli = path.join(repo, "dist/cli.cjs");

type Row = Record<string, string | number> & { differ: number };

const { values: flags, positionals } = readArguments({
  suite: { type: "string", multiple: true, default: SUITES.map(({ name }) => name) },
  from: { type: "string" },
  work: { type: "string", default: path.join(os.homedir(), ".cache/tickflame-real-suites") },
  filter: { type: "string", default: "" },
  shard: { type: "string", default: "1/1" },
});
const suites = flags.suite.map(
  (given) =>
    SUITES.find(({ name }) => name === given) ??
    fail(`--suite takes one of ${SUITES.map(({ name }) => name).join(", ")}, not ${given}.`),
);
const [shard, shards] = /^([1-9]\d*)\/(\d+)$/.exec(flags.shard)?.slice(1).map(Number) ?? [];
if (!(shard <= shards)) fail(`--shard takes a part and the number of parts, such as 1/4, not ${flags.shard}.`);
const workFolder = outsideRepository(flags.work);
if (!fs.existsSync(cli)) fail(`${cli} doesn't exist. Run "npm run build" first.`);
const { readProfile }: { readProfile(path: string): Profile } = createRequire(import.meta.url)("tickflame");

/** Keeps the output in `log`.tap and `log`.err. */
async function runTests(node: string, args: string[], cwd: string, log: string): Promise<[Results, string]> {
  const streams = [`${log}.tap`, `${log}.err`].map((file) => fs.openSync(file, "w"));
  const env = { ...process.env, PATH: path.dirname(node) + path.delimiter + process.env.PATH, NO_COLOR: "1" };
  const child = spawn(node, args, { cwd, env, stdio: ["ignore", ...streams], timeout: TIMEOUT_MS });
  const [status, signal] = await once(child, "close");
  for (const stream of streams) fs.closeSync(stream);
  return [readTap(fs.readFileSync(`${log}.tap`, "utf8")), child.killed ? "a timeout" : String(status ?? signal)];
}

/** Prints what differs, and returns the row for the table. */
async function check(suite: Suite, folder: string, { binary, version }: TestedNode): Promise<Row> {
  const files = testFilesOf(suite, folder)
    .filter((file) => new RegExp(flags.filter).test(file))
    .filter((_, index) => index % shards === shard - 1);
  if (files.length === 0) fail(`--filter "${flags.filter}" and --shard ${flags.shard} leave no file of ${suite.name}.`);
  const logs = path.join(workFolder, "logs", `${suite.name}-${version}-${shard}`);
  const out = path.join(logs, "recording");
  fs.rmSync(logs, { recursive: true, force: true });
  fs.mkdirSync(logs, { recursive: true });
  console.log(`${suite.name} ${suite.tag} on Node ${version}: ${files.length} files, output in ${logs}`);

  const args = [...suite.runner, ...files];
  const [plain, plainEnd] = await runTests(binary, args, folder, path.join(logs, "plain"));
  const wrapped = [cli, "run", "--out", out, "--", binary, ...args];
  const [recorded, recordedEnd] = await runTests(binary, wrapped, folder, path.join(logs, "run"));
  const profile = readProfile(out);
  fs.rmSync(out, { recursive: true });

  const differences = compare(plain, recorded);
  const stated = differences.filter(
    ({ test, plain, recorded }) => ![plain, recorded].includes("absent") && suite.exceptions?.tests.includes(test),
  );
  const passes = (results: Results): number => [...results.values()].filter((verdict) => verdict === "pass").length;
  const calls = profile.functions.reduce((sum, one) => sum + one.calls, 0);
  const problems = differences
    .filter((difference) => !stated.includes(difference))
    .map((difference) => `${difference.test}: ${difference.plain} plain, ${difference.recorded} under run`);
  if (plainEnd !== recordedEnd && !(stated.length > 0 && [plainEnd, recordedEnd].every((end) => /^[01]$/.test(end)))) {
    problems.push(`The command ended with ${plainEnd} plain, and ${recordedEnd} under run`);
  }
  if (passes(plain) === 0) problems.push("No test passes plain, so nothing was compared");
  if (calls === 0) problems.push("No call was recorded, so nothing was compared");
  for (const { test } of stated) console.log(`  exception    ${test}: ${suite.exceptions?.reason}`);
  for (const { files, reason } of suite.leftOut ?? []) console.log(`  left out     ${files.source}: ${reason}`);
  const said = fs.readFileSync(path.join(logs, "run.err"), "utf8");
  for (const [, warning] of said.matchAll(/^tickflame: warning: (.*)/gm)) console.log(`  warning      ${warning}`);
  for (const problem of problems) console.log(`  DIFFERS      ${problem}`);
  return {
    suite: suite.name,
    node: version,
    tests: plain.size,
    "pass plain": passes(plain),
    "pass under run": passes(recorded),
    exceptions: stated.length,
    differ: problems.length,
    calls,
  };
}

const nodes = (positionals.length > 0 ? positionals : [process.execPath]).map(describeNode);
const rows = [];
try {
  for (const suite of suites) {
    const folder = prepare(suite, workFolder, flags.from && path.resolve(usersFolder, flags.from));
    for (const node of nodes) rows.push(await check(suite, folder, node));
  }
} catch (error) {
  fail(messageOf(error));
}
console.table(rows);
process.exitCode = rows.some(({ differ }) => differ > 0) ? 1 : 0;
