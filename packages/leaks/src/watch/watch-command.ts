// Runs a command until it has given its checkpoints, and judges it.
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ProcessTree, type ServedProgram } from "@tickflame/hosts";
import { countOf, TickflameError } from "@tickflame/profile";
import { toEnvironment } from "@tickflame/run";
import type { LeakSettings } from "../options.ts";
import type { LeakReport } from "../report.ts";
import { driveByLoad } from "./drive-by-load.ts";
import { openFolder, removeFolder } from "./folder.ts";
import { POLL_MS, Watcher } from "./watcher.ts";

export interface Exit {
  status: number | null;
  signal: NodeJS.Signals | null;
}

export interface CommandHost {
  /** Starts the command as the leader of a new process group, and resolves when it has ended. */
  launch(how: { preload: string; env: NodeJS.ProcessEnv; onStart(pid: number): void }): Promise<Exit>;
  everyMs?: number;
  /** Under `--on-port`. `launch` must go through it. */
  program?: ServedProgram;
  stdoutToStderr?: boolean;
  /** `total` includes the warm-up. */
  onCheckpoint(count: number, total: number): void;
  onNote(text: string): void;
}

export interface Search {
  /** Undefined if it was interrupted with too little to judge. */
  report: LeakReport | undefined;
  interruptedBy: NodeJS.Signals | undefined;
}

/** What ended the search. Nothing, if the command was stopped because it had given all its checkpoints. */
interface Ending {
  exit?: Exit;
  interruptedBy?: NodeJS.Signals;
  timedOut?: string;
  /** No more loads will run. */
  isDriven?: boolean;
}

const INTERRUPTS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
/** After its last checkpoint a program gets this long to end by itself, or to crash. */
const GRACE_MS = 1000;
/** How long a program gets to shut down once it is asked to. */
const SHUTDOWN_MS = 1500;
const HINT_AFTER_MS = 15_000;
/** Without a timeout, the search ends after this long with no checkpoint. */
const SILENCE_MS = 300_000;
const HOW_TO_MARK =
  'End each iteration with checkpoint() from "tickflame/leaks" or a debugger statement, or use --every SECONDS. ' +
  "For a server, use --on-port 'LOAD COMMAND'.";

/** Serves checkpoints until something ends the search. `ending` is also written to by the caller's listeners. */
async function follow(
  watcher: Watcher,
  ending: Ending,
  settings: LeakSettings,
  host: CommandHost,
  onPoll: () => void,
): Promise<void> {
  const startMs = performance.now();
  const everyMs = host.everyMs ?? 0;
  let [checkpoints, heardMs, doneMs, hinted] = [0, startMs, Infinity, false];
  for (; ; await delay(POLL_MS)) {
    watcher.serve();
    onPoll();
    const nowMs = performance.now();
    if (watcher.checkpoints > checkpoints) {
      [checkpoints, heardMs] = [watcher.checkpoints, nowMs];
      host.onCheckpoint(checkpoints, settings.warmup + settings.iterations);
    }
    if (watcher.done) doneMs = Math.min(doneMs, nowMs);
    if (ending.exit || ending.interruptedBy || ending.isDriven || (nowMs > doneMs + GRACE_MS && watcher.done)) return;
    const { timeoutMs } = settings;
    if (timeoutMs === undefined ? nowMs - heardMs > SILENCE_MS + everyMs : nowMs - startMs > timeoutMs) {
      const silence = `No checkpoint came for ${SILENCE_MS / 60_000} minutes`;
      if (!watcher.done) ending.timedOut = timeoutMs ? `The --timeout of ${timeoutMs / 1000} s ran out` : silence;
      return;
    }
    if (checkpoints === 0 && !host.program && !hinted && nowMs - startMs > HINT_AFTER_MS + everyMs) {
      hinted = true;
      host.onNote(`No checkpoint yet. ${everyMs ? "One by time needs the event loop to turn." : HOW_TO_MARK}`);
    }
  }
}

function conclude(watcher: Watcher, { exit, interruptedBy, timedOut }: Ending, host: CommandHost): Search {
  const shortfall = watcher.shortfall();
  const report = shortfall ? undefined : watcher.report();
  if (exit && exit.status !== 0 && !interruptedBy) {
    const how = exit.signal ? `was killed by ${exit.signal}` : `exited with code ${exit.status}`;
    const names = report?.leaks.map(({ name, file, line }) => (file ? `${name} (${file}:${line})` : name)) ?? [];
    const growing = names.length > 0 ? ` Until then these kept growing: ${names.join(", ")}.` : "";
    const after = countOf(watcher.checkpoints, "checkpoint");
    throw new TickflameError(`The program ${how} after ${after}, so there is no verdict.${growing}`);
  }
  const cutShort = interruptedBy ? `Interrupted by ${interruptedBy}` : timedOut;
  if (report) {
    if (cutShort) report.warnings.push(`${cutShort}, so only ${report.checkpoints} checkpoints were judged.`);
    return { report, interruptedBy };
  }
  const fact = `${cutShort ? `${cutShort}. ` : ""}The program gave ${shortfall}.`;
  if (interruptedBy) {
    host.onNote(fact);
    return { report, interruptedBy };
  }
  let advice = timedOut ? "Raise --timeout." : "Let it run more iterations.";
  if (host.program)
    advice = timedOut ? "Shorten the load, or raise --timeout." : "One process has to serve all the loads.";
  else if (host.everyMs !== undefined) advice = "Lower --every, or let it run longer. Its event loop has to turn.";
  else if (watcher.checkpoints === 0) advice = HOW_TO_MARK;
  throw new TickflameError(`${fact} ${advice}`);
}

/** Throws a `TickflameError` if the command crashes or gives too few checkpoints. */
export async function watchCommand(settings: LeakSettings, host: CommandHost): Promise<Search> {
  const { program } = host;
  const agent = { ...openFolder(settings, host.everyMs), onRequest: program !== undefined };
  const watcher = new Watcher(agent.folder, settings);
  const ending: Ending = {};
  let tree: ProcessTree | undefined;
  let failure: unknown;
  const exited = host
    .launch({
      preload: path.join(__dirname, "leaks-preload.cjs"),
      env: toEnvironment({ leaks: JSON.stringify(agent) }),
      onStart(pid) {
        tree = new ProcessTree(pid, watcher.pids, [agent.folder]);
        for (const signal of INTERRUPTS) process.on(signal, () => (ending.interruptedBy ??= signal));
      },
    })
    .then(
      (exit) => (ending.exit = exit),
      (error) => ([failure, ending.exit] = [error, { status: null, signal: null }]),
    );
  let ended: Ending;
  let doubts: string[];
  let isOver = false;
  const driving =
    program &&
    driveByLoad({ ...host, program, watcher, agent, isOver: () => isOver })
      .catch((error) => {
        // A crash has its own words, which name what grew until then.
        if (!program.server || !program.ownExit) failure ??= error;
      })
      .then(() => Object.assign(ending, { isDriven: true, exit: program.ownExit }));
  try {
    await follow(watcher, ending, settings, host, () => tree?.update());
    // Copied now, because the exit that stopping causes is no crash.
    ended = { ...ending };
    doubts = program?.doubts ?? [];
  } finally {
    isOver = true;
    await driving;
    removeFolder(agent.folder);
    await program?.stop();
    await tree?.stop(ending.interruptedBy ?? "SIGTERM", SHUTDOWN_MS);
    await exited;
  }
  if (failure) throw failure;
  const search = conclude(watcher, ended, host);
  search.report?.warnings.push(...doubts);
  return search;
}
