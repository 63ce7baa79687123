// Makes sure that nothing the command started outlives the search, however the search ends.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { isRunning, POLL_MS } from "./watcher.ts";

/** How long a program gets to shut down once it is asked to. */
const SHUTDOWN_MS = 1500;
/** Its input ends when this process does, even by SIGKILL. The last line that it read names what is to be killed. */
const WATCHDOG_SCRIPT = 'while read -r line; do targets=$line; done; kill -s KILL -- $targets; rm -rf -- "$1"';

export class ProcessTree {
  readonly #leader: number;
  readonly #nodePids: Set<number>;
  readonly #watchdog: ChildProcess | undefined;
  #told = "";

  /**
   * @param leader Leads a process group of its own.
   * @param nodePids Kept up to date by the caller. They cover the processes that have left that group.
   * @param folder Is removed if this process is killed.
   */
  constructor(leader: number, nodePids: Set<number>, folder: string) {
    this.#leader = leader;
    this.#nodePids = nodePids;
    // Windows ends a process's children with it.
    if (process.platform === "win32") return;
    const args = ["-c", WATCHDOG_SCRIPT, "tickflame", folder];
    this.#watchdog = spawn("/bin/sh", args, { detached: true, stdio: ["pipe", "ignore", "ignore"] });
    // Without a shell there is no watchdog, and `stop` still does its part.
    for (const source of [this.#watchdog, this.#watchdog.stdin]) source?.on("error", () => {});
    this.update();
  }

  get #targets(): number[] {
    return [-this.#leader, ...this.#nodePids];
  }

  update(): void {
    const line = `${this.#targets.join(" ")}\n`;
    if (line !== this.#told) this.#watchdog?.stdin?.write((this.#told = line));
  }

  #signal(signal: NodeJS.Signals, targets: number[]): void {
    for (const target of targets) {
      try {
        process.kill(target, signal);
      } catch {
        // It has ended already.
      }
    }
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (process.platform === "win32") spawnSync("taskkill", ["/pid", String(this.#leader), "/t", "/f"]);
    else this.#signal(signal, [-this.#leader]);
    const deadlineMs = performance.now() + SHUTDOWN_MS;
    while (isRunning(-this.#leader) && performance.now() < deadlineMs) await delay(POLL_MS);
    this.#signal("SIGKILL", this.#targets);
    this.#watchdog?.kill("SIGKILL");
    this.#watchdog?.stdin?.destroy();
  }
}
