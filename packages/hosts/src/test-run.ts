// One run for all the processes and threads of a test runner.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { messageOf } from "@tickflame/profile";
import {
  createText,
  describeFinished,
  findRoot,
  finishRun,
  givenOutDir,
  isOn,
  joinRun,
  needsFinishing,
  readManifest,
  readVariable,
  say,
  setVariables,
  storeOwnExit,
} from "@tickflame/run";
import type { loadNotes1 } from "@tickflame/runtime";

const LIST_FILE = "candidates.txt";
const MADE_LIST_FILE = "made-list";

/** The parts of `tickflame/runtime` that are for hosts. */
export interface HostRuntime {
  settle1(): void;
  loadNotes1: typeof loadNotes1;
  finish1(): boolean;
  untimed1<T>(work: () => T): T;
}

/** Defines the global through which a runner's files reach the runtime, so that mocks and resolvers never see it. */
export function defineRuntime(): HostRuntime {
  const value: HostRuntime = createRequire(__filename)("./runtime/runtime.cjs");
  if (!("__tickflame__" in globalThis))
    Object.defineProperty(globalThis, "__tickflame__", { value, configurable: true });
  return value;
}

/**
 * Joins the run that the environment names, or else `id`, and names it there for the runtime and for children.
 *
 * @param ownerPid The runner's first process.
 * @returns The run's folder, if it belongs to that process and not to a wrapper.
 */
export function enterTestRun(id: string, command: string[], ownerPid: number): string | undefined {
  const [out, runId] = [path.resolve(givenOutDir()), readVariable("run") ?? id];
  setVariables({ out, run: runId });
  try {
    const run = joinRun(out, runId, { command, root: findRoot() }, ownerPid);
    return readManifest(run.path).pid === ownerPid ? run.path : undefined;
  } catch {
    // The runtime says that the folder can't be written, if it comes to record anything.
    return undefined;
  }
}

/**
 * The candidate list, if it is this very run that made it. A run may be finished and then go on, as when all of Jest's
 * workers are replaced or a watch starts another round, and a survey must not narrow itself half-way.
 */
export function listMadeByThisRun(): string | undefined {
  const [outDir, id] = [readVariable("out") ?? "", readVariable("run") ?? ""];
  return fs.existsSync(path.join(outDir, "runs", id, MADE_LIST_FILE)) ? path.join(outDir, LIST_FILE) : undefined;
}

export function finishTestRun(runPath: string): void {
  try {
    if (!fs.existsSync(path.join(runPath, "../..", LIST_FILE))) createText(path.join(runPath, MADE_LIST_FILE), "");
    const finished = needsFinishing(runPath) ? finishRun(runPath) : undefined;
    if (finished && !isOn("quiet")) describeFinished(finished, process.cwd()).forEach(say);
  } catch (error) {
    say(`cannot finish the run in ${runPath}: ${messageOf(error)}`);
  }
}

/** For the runner's first process, which finishes the run as it exits. It may be called again. */
export function ownTestRun(id: string): void {
  if (readVariable("runner") === String(process.pid)) return;
  setVariables({ runner: String(process.pid) });
  const runPath = enterTestRun(id, ["node", ...process.argv.slice(1)], process.pid);
  finishAtExit(runPath);
}

/**
 * Runners use signal-exit, which puts back the `process.emit` that it first saw, and so drops the runtime's own hook.
 *
 * @param ownRunPath A run to finish even if this thread has recorded nothing.
 */
export function finishAtExit(ownRunPath?: string): void {
  const { finish1 } = defineRuntime();
  process.on("exit", (code) => {
    if (finish1() || !ownRunPath || !fs.existsSync(ownRunPath)) return;
    storeOwnExit(ownRunPath, { exitCode: Number(process.exitCode ?? code), signal: null });
    finishTestRun(ownRunPath);
  });
}
