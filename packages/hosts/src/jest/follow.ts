// Makes a process or thread of Jest part of one recording.
import { spawn } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import path from "node:path";
import { isMainThread } from "node:worker_threads";
import { FINISHED_FILE, openLoadLog, readVariable, sharedRunId } from "@tickflame/run";
import { defineRuntime, enterTestRun, finishAtExit, ownTestRun } from "../test-run.ts";
import { missedJestHook } from "./missed-hook.ts";

interface JestRuntime {
  teardown(...args: unknown[]): unknown;
}

const IN_JEST_RUNTIME = /[\\/]node_modules[\\/]jest-runtime[\\/](?!node_modules[\\/])/;
const FOLLOWED = Symbol.for("tickflame.jest");

/**
 * Jest's first process often loads nothing of ours, and gives its workers half a second to exit. So each worker has a
 * companion that outlives it, and the last of those finishes the run. They hold the workers' stderr, for which Jest waits.
 */
function startCompanion(runPath: string): void {
  const marker = path.join(runPath, "workers", String(process.pid));
  try {
    fs.mkdirSync(path.dirname(marker), { recursive: true });
    fs.writeFileSync(marker, "");
    // A worker that replaces another, or one of a later round of --watch, opens the run again.
    fs.rmSync(path.join(runPath, FINISHED_FILE), { force: true });
  } catch {
    // The next command that reads the run finishes it.
    return;
  }
  const companion = spawn(process.execPath, [path.join(__dirname, "jest-companion.cjs"), marker], {
    stdio: ["pipe", "ignore", "inherit"],
    env: { ...process.env, NODE_OPTIONS: "" },
    // Windows ends a child with its parent unless it is detached. Elsewhere this spares it the signals of Jest's group.
    detached: true,
    windowsHide: true,
  });
  companion.on("error", () => {}).unref();
  (companion.stdin as Socket | null)?.unref();
}

function enterRun(): void {
  const isWorkerProcess = isMainThread && /[\\/]processChild\.js$/.test(process.argv[1] ?? "");
  const parentPid = isWorkerProcess ? process.ppid : process.pid;
  const id = readVariable("run") ?? sharedRunId("jest", parentPid);
  if (isMainThread && !isWorkerProcess) return ownTestRun(id);
  const runPath = enterTestRun(id, ["jest"], parentPid);
  finishAtExit();
  if (runPath && isWorkerProcess && readVariable("runner") !== String(parentPid)) startCompanion(runPath);
}

/** Returns false, and does nothing, unless this thread runs Jest's tests. It may be called again. */
export function followJest(): boolean {
  const { cache } = createRequire(__filename);
  const loaded = Object.keys(cache).flatMap((file) => (IN_JEST_RUNTIME.test(file) && cache[file]) || []);
  if (loaded.length === 0) return false;
  if (FOLLOWED in loaded[0]) return true;
  Object.defineProperty(loaded[0], FOLLOWED, { value: true });
  enterRun();
  const { settle1 } = defineRuntime();
  const prototype: JestRuntime | undefined = loaded
    .map(({ exports }) => exports?.default?.prototype)
    .find((candidate) => candidate?.teardown && Object.isExtensible(candidate));
  if (!prototype) {
    missedJestHook(openLoadLog(), "jest-runtime", "it has no teardown to replace");
    return true;
  }
  const { teardown } = prototype;
  // Each test file ends here, before its result is sent and its worker can be killed.
  prototype.teardown = function (...args) {
    settle1();
    return teardown.apply(this, args);
  };
  return true;
}
