// One run of the command that `--on-port` names. It is no part of the recording.
import { spawn } from "node:child_process";
import { messageOf } from "@tickflame/profile";
import { ownVariables } from "@tickflame/run";
import { type PortListener, urlOf } from "./choose-port.ts";
import { ProcessTree } from "./process-tree.ts";

const SHUTDOWN_MS = 1500;
const NOT_FOUND = 127;
const MOST_HELD_CHARACTERS = 20_000;
const OWN_PRELOAD =
  /(?:^|\s)(?:-r|--require|--import)[ =](?:"?tickflame\/register"?|"[^"]*[\\/]dist[\\/](?:register|leaks-preload)\.cjs")(?=\s|$)/g;

/** `held` shows its output only if it fails. */
export type LoadOutput = "inherited" | "stderr" | "held";

function environmentFor(server: PortListener): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = { ...process.env, PORT: String(server.port), PORT_URL: urlOf(server) };
  for (const name of Object.keys(ownVariables())) delete env[name];
  env.NODE_OPTIONS &&= env.NODE_OPTIONS.replace(OWN_PRELOAD, "").trim() || undefined;
  return env;
}

function describeFailure(status: number | null, signal: string | null): string | undefined {
  if (signal) return `was ended by ${signal}`;
  if (status === 0) return undefined;
  return `exited with status ${status}${status === NOT_FOUND ? ", which is the shell's for a command that it can't find" : ""}`;
}

export class Load {
  /** Undefined while it runs. `failure` follows "The load". */
  ending: { failure: string | undefined } | undefined;
  readonly #tree: ProcessTree | undefined;
  #held = "";

  constructor(command: string, server: PortListener, output: LoadOutput) {
    const isWindows = process.platform === "win32";
    const text = isWindows ? command.replace(/\$(PORT(?:_URL)?)\b/g, "%$1%") : command;
    const streams = { inherited: [1, 2], stderr: [2, 2], held: ["pipe" as const, "pipe" as const] }[output];
    const env = environmentFor(server);
    const child = spawn(text, { shell: true, env, detached: !isWindows, stdio: ["ignore", ...streams] });
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding("utf8").on("data", (more) => (this.#held = (this.#held + more).slice(-MOST_HELD_CHARACTERS)));
    }
    child.on("error", (error) => (this.ending ??= { failure: `could not start (${messageOf(error)})` }));
    child.on("exit", (status, signal) => (this.ending ??= { failure: describeFailure(status, signal) }));
    if (child.pid !== undefined) this.#tree = new ProcessTree(child.pid);
  }

  /** Ends all that it started, whether or not it has ended itself. */
  async stop(signal: NodeJS.Signals, isHurried: () => boolean): Promise<void> {
    const hasFailed = this.ending?.failure !== undefined;
    await this.#tree?.stop(signal, SHUTDOWN_MS, isHurried);
    if (hasFailed) process.stderr.write(this.#held);
  }
}
