// npm run conformance -- DIR [--emitter text|babel] [--count] [--sample] [--allocations] [--requests] [--filter REGEXP] [--jobs N]
import { fork } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { startRun } from "@tickflame/run";
import { fail, readArguments, usersFolder } from "../command-line.ts";
import type { BatchRequest, BatchResult } from "./batch.ts";
import { abortsEngine, readsSourceText } from "./exceptions.ts";

const FOLDERS = ["test/language", "test/annexB/language"];
/** Realms and modules are slow to be collected, so a process takes only this many files. */
const FILES_PER_PROCESS = 250;
/** A timeout for each test would start a thread for each. */
const PROCESS_TIMEOUT_MS = 20 * 60_000;

const { values: flags, positionals } = readArguments({
  emitter: { type: "string", default: "text" },
  count: { type: "boolean" },
  sample: { type: "boolean" },
  requests: { type: "boolean" },
  allocations: { type: "boolean" },
  filter: { type: "string", default: "" },
  jobs: { type: "string", default: String(os.availableParallelism()) },
});
if (positionals.length !== 1) fail("Name a checkout of tc39/test262: npm run conformance -- DIR");
const suite = path.resolve(usersFolder, positionals[0]);
for (const folder of [...FOLDERS, "harness"]) {
  if (!fs.existsSync(path.join(suite, folder))) fail(`${suite} has no ${folder}. Name a checkout of tc39/test262.`);
}
const { emitter } = flags;
if (emitter !== "text" && emitter !== "babel") fail(`--emitter takes text or babel, not ${emitter}.`);
if (!/^[1-9]\d*$/.test(flags.jobs)) fail(`--jobs takes a number of processes, not ${flags.jobs}.`);

const files = FOLDERS.flatMap((folder) =>
  fs
    .readdirSync(path.join(suite, folder), { recursive: true, encoding: "utf8" })
    .map((file) => path.join(suite, folder, file)),
)
  .filter(
    (file) =>
      file.endsWith(".js") && !file.includes("_FIXTURE") && !abortsEngine(file) && new RegExp(flags.filter).test(file),
  )
  .sort();
if (files.length === 0) fail(`No test's path matches "${flags.filter}".`);

const { readProfile }: { readProfile(path: string): Profile } = createRequire(import.meta.url)("tickflame");
const results: BatchResult[] = [];
const warnings = new Set<string>();
let recordedCalls = 0;

function printFindings({ unparsed, failures }: BatchResult): void {
  for (const test of unparsed) console.log(`not parsed   ${test}`);
  for (const { test, reason } of failures) {
    console.log(readsSourceText(test) ? `source text  ${test}` : `FAILED       ${test}: ${reason.slice(0, 200)}`);
  }
}

async function runBatch(request: BatchRequest): Promise<void> {
  const out = fs.mkdtempSync(path.join(os.tmpdir(), "tickflame-conformance-"));
  // This process finishes the run. Among a thousand realms with patched prototypes, V8 takes minutes over that.
  const run = startRun(out, { command: ["test262"], root: suite });
  const child = fork(path.join(import.meta.dirname, "batch.ts"), {
    execArgv: [...process.execArgv, "--experimental-vm-modules", "--no-warnings"],
    env: { ...process.env, TICKFLAME_OUT: out, TICKFLAME_RUN: run.id },
    timeout: PROCESS_TIMEOUT_MS,
  });
  let result: BatchResult | undefined;
  child.on("message", (message) => (result = message as BatchResult)).send(request);
  const [status, signal] = await once(child, "close");
  const profile =
    result && fs.readdirSync(run.path).some((name) => name.endsWith(".journal")) ? readProfile(out) : undefined;
  fs.rmSync(out, { recursive: true });
  if (!result) fail(`The tests from ${request.files[0]} on ended their process with ${status ?? signal}.`);
  results.push(result);
  printFindings(result);
  for (const { calls } of profile?.functions ?? []) recordedCalls += calls;
  for (const warning of profile?.warnings ?? []) warnings.add(warning);
}

const options: BatchRequest["options"] = {
  count: flags.count,
  clock: flags.sample ? "sample" : undefined,
  requests: flags.requests,
  allocations: flags.allocations ? "*" : undefined,
};
let next = 0;
await Promise.all(
  Array.from({ length: Number(flags.jobs) }, async () => {
    while (next < files.length) {
      console.error(`${next} of ${files.length} files`);
      await runBatch({ suite, files: files.slice(next, (next += FILES_PER_PROCESS)), emitter, options });
    }
  }),
);

const total = (count: (result: BatchResult) => number): number =>
  results.reduce((sum, result) => sum + count(result), 0);
const failures = results.flatMap((result) => result.failures);
const unexpected = failures.filter(({ test }) => !readsSourceText(test));
const unparsed = results.flatMap((result) => result.unparsed);
for (const warning of warnings) console.log(`warning      ${warning}`);
console.log(`
Node ${process.versions.node}, ${emitter} emitter, ${files.length} files
runs                      ${total((result) => result.runs)}
pass plain                ${total((result) => result.passedPlain)}
pass instrumented too     ${total((result) => result.passedInstrumented)}
  of which not parsed     ${unparsed.length}
test a function's text    ${failures.length - unexpected.length}
fail                      ${unexpected.length}
calls recorded            ${recordedCalls}`);
process.exitCode = unexpected.length > 0 ? 1 : 0;
