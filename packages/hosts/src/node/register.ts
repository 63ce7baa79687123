// `tickflame/register`: instruments a program as it loads. It runs first in every process and worker of a run.
import fs from "node:fs";
import path from "node:path";
import { isMainThread, parentPort } from "node:worker_threads";
import { messageOf, TickflameError } from "@tickflame/profile";
import {
  chooseRunId,
  findRoot,
  givenOutDir,
  isLauncher,
  isOn,
  type Loss,
  openLoadLog,
  readVariable,
  say,
  setVariables,
  startsAnotherProgram,
} from "@tickflame/run";
import { idleIncludes } from "@tickflame/transform/selection";
import { NEEDS_COMPILING, optionsFromEnvironment, optionsToVariables, withPreload } from "../environment.ts";
import { announceProgram } from "./announce.ts";
import { followChildren } from "./children.ts";
import { hookImports } from "./hook-imports.ts";
import { hookRequire } from "./hook-require.ts";
import { settleOwnOptions } from "./own-options.ts";
import { startPortAgent } from "./port-agent.ts";
import { createLoader } from "../loader/loader.ts";
import { INSTALLED, modules, nodeFlags, sourceMapsAreOn } from "../loader/node-internals.ts";
import { keepOutOfDaemon, pm2ProgramOf } from "../pm2/daemon.ts";
import { takeVariablesFromTurbo } from "../turbo/environment.ts";
import { avoidWatchedFolders } from "./watch-path.ts";
import type * as Runtime from "@tickflame/runtime";

/** Whether Node would refuse the entry, having no types to strip and no other loader to ask. */
function needsOwnCompiler(entry: string): boolean {
  const preloads = nodeFlags().matchAll(
    /(?:^| )(?:-r|--require|--import|--(?:experimental-)?loader)[ =]("[^"]*"|\S+)/g,
  );
  const isAlone = [...preloads].every(([, name]) => name.includes("tickflame/register") || name.includes(__filename));
  return NEEDS_COMPILING.test(entry) && !("typescript" in process.features && process.features.typescript) && isAlone;
}

/** With `--test` or `--watch`, Node only starts other processes, and gives this one no inspector. */
function onlySupervises(): boolean {
  const hasFlag = process.execArgv.some((flag) => /^--(?:test|watch|watch-path)(?:=|$)/.test(flag));
  return isMainThread && hasFlag && !/test-isolation[ =]none/.test(nodeFlags());
}

/** Makes the options mean the same in a child, which may start in another folder, and gives it this loader. */
function shareWithChildren(): void {
  const options = optionsFromEnvironment();
  const root = findRoot(options.root);
  if (!fs.existsSync(root)) throw new TickflameError(`TICKFLAME_ROOT names ${root}, which doesn't exist.`);
  const candidates = options.candidates && [options.candidates].flat().map((file) => path.resolve(file));
  if (isMainThread) idleIncludes(options, []).forEach(say);
  setVariables({
    ...optionsToVariables({ root: fs.realpathSync(root), candidates }),
    out: path.resolve(givenOutDir()),
    run: readVariable("run") ?? chooseRunId(),
    loader: "1",
  });
  process.env.NODE_OPTIONS = withPreload(process.env.NODE_OPTIONS, __filename);
}

/** Before the program starts, because the runtime captures the clocks and `fs` as it loads. */
function defineRuntime(): typeof Runtime {
  const runtime = require("./runtime/runtime.cjs");
  Object.defineProperty(globalThis, "__tickflame__", { value: runtime, configurable: true });
  return runtime;
}

function unrecorded(cause: string): Loss {
  const what = isMainThread ? `The process of ${path.basename(process.argv[1] ?? "node")}` : "A worker";
  return { problem: `${what} is not recorded: ${cause.replace(/[.\s]+$/, "")}.`, advice: "" };
}

function install(isFirst: boolean): void {
  const entry = isMainThread ? (process.argv[1] ?? "") : "";
  if (isMainThread) avoidWatchedFolders(isFirst);
  if (isFirst) shareWithChildren();
  else if (isMainThread) settleOwnOptions(openLoadLog);
  const pm2 = isOn("wrapped") ? pm2ProgramOf(entry) : undefined;
  if (pm2 && keepOutOfDaemon(pm2, __filename, openLoadLog())) return;
  if (pm2 || isLauncher(entry)) return followChildren(__filename);
  const portFolder = readVariable("onPort");
  if (portFolder !== undefined && !startPortAgent(portFolder)) setVariables({ instrument: "0" });
  if (needsOwnCompiler(entry)) setVariables({ typescript: "1" });

  const runtime = readVariable("instrument") === "0" ? undefined : defineRuntime();
  const failure = runtime?.failure1();
  const loader = createLoader({
    canRecord: failure === undefined,
    wantsSourceMaps: sourceMapsAreOn,
    isFirst,
    untimed: runtime?.untimed1,
    noteLoss: runtime?.noteLoss1,
  });
  loader.log.first({ kind: "started" });
  if (runtime) announceProgram(entry);
  if (failure !== undefined) loader.log.lost(unrecorded(failure));
  // As under tsx, stack traces show the TypeScript.
  if (loader.typescript) process.setSourceMapsEnabled(true);
  hookRequire(loader, hookImports(loader));
  followChildren(__filename, loader.log);
  // The samples of a tool such as nodemon would only add its waiting to the program's time.
  const isStarter =
    startsAnotherProgram(entry) && fs.existsSync(entry) && !loader.rewriter.selects(fs.realpathSync(entry));
  if (loader.wantsSampler && !onlySupervises() && !isStarter) runtime?.startSampler1(loader.settings!, __dirname);
  const notes = runtime?.loadNotes1();
  notes?.beforeSaving(() => loader.pollNotes?.());
  loader.notes = notes;
}

// Node's hooks thread is the one worker without a port to its parent. No code of the program runs there.
if ((isMainThread || parentPort) && !(INSTALLED in modules)) {
  Object.defineProperty(modules, INSTALLED, { value: true });
  takeVariablesFromTurbo();
  const isFirst = readVariable("loader") === undefined;
  try {
    install(isFirst);
  } catch (error) {
    // A bad option stops the program before it starts. Later, or for any other cause, the program comes first.
    const stops = isFirst && isMainThread && error instanceof TickflameError;
    if (stops) {
      say(messageOf(error));
      process.exit(2);
    }
    openLoadLog().lost(unrecorded(messageOf(error)));
  }
}
