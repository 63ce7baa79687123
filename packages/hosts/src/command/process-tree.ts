// Makes sure that nothing a command started outlives the wrapper, however that ends.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

export const POLL_MS = 5;
/** SIGKILL takes a moment, in which the process still holds its port. */
const DYING_MS = 2000;
/** Its input ends when this process does, even by SIGKILL. The last line that it read names what is to be killed. */
const WATCHDOG_SCRIPT = 'while read -r line; do targets=$line; done; kill -s KILL -- $targets; rm -rf -- "$@"';

/** On Linux: the group of a process that hasn't ended. */
function liveGroupOf(pid: number | string): number | undefined {
  try {
    const text = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, , group] = text.slice(text.lastIndexOf(")") + 2).split(" ");
    // A dead process answers signals until its parent waits for it, which in a container may be never.
    const hasEnded = state === "X" || (state === "Z" && fs.readdirSync(`/proc/${pid}/task`).length === 1);
    return hasEnded ? undefined : Number(group);
  } catch {
    return undefined;
  }
}

/** A negative id is a process group. */
export function isRunning(id: number): boolean {
  try {
    process.kill(process.platform === "win32" ? Math.abs(id) : id, 0);
  } catch {
    return false;
  }
  if (process.platform !== "linux" || !fs.existsSync("/proc/self")) return true;
  if (liveGroupOf(Math.abs(id)) !== undefined) return true;
  return id < 0 && fs.readdirSync("/proc").some((name) => /^\d/.test(name) && liveGroupOf(name) === -id);
}

export class ProcessTree {
  readonly #leader: number;
  readonly #nodePids: Set<number>;
  readonly #watchdog: ChildProcess | undefined;
  #told = "";

  /**
   * @param leader Leads a process group of its own.
   * @param nodePids Kept up to date by the caller. They cover the processes that have left that group.
   * @param folders Are removed if this process is killed.
   */
  constructor(leader: number, nodePids: Set<number> = new Set(), folders: string[] = []) {
    this.#leader = leader;
    this.#nodePids = nodePids;
    // Windows ends a process's children with it.
    if (process.platform === "win32") return;
    const args = ["-c", WATCHDOG_SCRIPT, "tickflame", ...folders];
    this.#watchdog = spawn("/bin/sh", args, { detached: true, stdio: ["pipe", "ignore", "ignore"] });
    // Without a shell there is no watchdog, and `stop` still does its part.
    for (const source of [this.#watchdog, this.#watchdog.stdin]) source?.on("error", () => {});
    this.update();
  }

  get #targets(): number[] {
    return [-this.#leader, ...this.#nodePids];
  }

  get isRunning(): boolean {
    return [...this.#nodePids, -this.#leader].some(isRunning);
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

  async #ends(patienceMs: number, isHurried: () => boolean): Promise<boolean> {
    const deadlineMs = performance.now() + patienceMs;
    for (; this.isRunning; await delay(POLL_MS)) if (isHurried() || performance.now() > deadlineMs) return false;
    return true;
  }

  /** Returns false if something had to be killed, after `shutdownMs` or as soon as `isHurried` says so. */
  async stop(signal: NodeJS.Signals, shutdownMs: number, isHurried: () => boolean = () => false): Promise<boolean> {
    // A process that has left the group leads one of its own.
    const groups = this.#targets.map((id) => -Math.abs(id));
    if (process.platform === "win32") spawnSync("taskkill", ["/pid", String(this.#leader), "/t", "/f"]);
    else this.#signal(signal, [...new Set(groups)]);
    const hasEnded = await this.#ends(shutdownMs, isHurried);
    this.#signal("SIGKILL", process.platform === "win32" ? [...this.#nodePids] : [...groups, ...this.#nodePids]);
    await this.#ends(DYING_MS, () => false);
    this.#watchdog?.kill("SIGKILL");
    this.#watchdog?.stdin?.destroy();
    return hasEnded;
  }
}
