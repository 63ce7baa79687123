// Starts a row's commands, logs what they print, and leaves none of them running.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";

const TIMEOUT_MS = 8 * 60_000;
const GRACE_MS = 10_000;

export interface Finished {
  /** The exit code, or the signal's name. */
  status: number | string;
  stdout: string;
  stderr: string;
}

export interface Started {
  /** So far. */
  output: { stdout: string; stderr: string };
  finished: Promise<Finished>;
  /** Waits until either stream matches, and fails if the command ends first. */
  printed(pattern: RegExp): Promise<RegExpExecArray>;
  /** Signals the command's process group, as Ctrl-C does. */
  stop(signal?: NodeJS.Signals): Promise<Finished>;
}

const running = new Map<number, Started>();

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // It has just ended.
  }
}

export function startProcess(command: string[], cwd: string, env: NodeJS.ProcessEnv, log: string): Started {
  fs.appendFileSync(log, `\n$ ${command.join(" ")}\n`);
  const child = spawn(command[0], command.slice(1), { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]!.setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
      fs.appendFileSync(log, text);
    });
  }
  let ended = false;
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void stop("SIGKILL");
  }, TIMEOUT_MS);
  const finished = new Promise<Finished>((resolve) => {
    child.on("error", (error) => (output.stderr += error.message));
    child.on("close", (code, signal) => {
      ended = true;
      clearTimeout(timer);
      running.delete(child.pid!);
      resolve({ status: timedOut ? "a timeout" : (code ?? signal!), ...output });
    });
  });

  async function printed(pattern: RegExp): Promise<RegExpExecArray> {
    for (; ; await sleep(50)) {
      const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
      if (match) return match;
      if (ended) throw new Error(`${command.join(" ")} ended before it printed ${pattern}:\n${output.stderr}`);
    }
  }

  async function stop(signal: NodeJS.Signals = "SIGINT"): Promise<Finished> {
    if (ended || child.pid === undefined) return finished;
    signalGroup(child.pid, signal);
    // A daemon that left the group may hold the pipes open for ever.
    if (signal === "SIGKILL") for (const stream of [child.stdout, child.stderr]) stream!.destroy();
    return finished;
  }

  const started = { output, finished, printed, stop };
  if (child.pid !== undefined) running.set(child.pid, started);
  return started;
}

export async function stopProcesses(): Promise<void> {
  const stopAll = (signal: NodeJS.Signals): Promise<unknown> =>
    Promise.all([...running.values()].map((started) => started.stop(signal)));
  await Promise.race([stopAll("SIGTERM"), sleep(GRACE_MS, undefined, { ref: false })]);
  await stopAll("SIGKILL");
}
