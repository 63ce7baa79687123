// A signal must reach the wrapped command exactly once. Ctrl-C goes to the whole process group, so the command has it
// already; `kill PID` goes to the wrapper alone, which must pass it on. Node doesn't say who sent a signal, so a witness
// stands in the group: a `cat` that answers a line only if the signal has left it alive.
import { type ChildProcess, spawn } from "node:child_process";
import { isatty } from "node:tty";

const RELAYED: NodeJS.Signals[] =
  process.platform === "win32"
    ? ["SIGINT", "SIGBREAK", "SIGHUP"]
    : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM"];

/** `cat` ends by itself only when the wrapper has gone, which takes a SIGKILL. That one is passed on too. */
const WITNESS_SCRIPT = 'ulimit -c 0; cat && kill -s KILL "$1"';

const ECHO_MS = 200;

interface Witness {
  /** Undefined where there is no `sh` or no `cat` to ask. */
  survived(): Promise<boolean | undefined>;
  dismiss(): void;
}

function startWitness(commandPid: number): Witness {
  const witness = spawn("/bin/sh", ["-c", WITNESS_SCRIPT, "tickflame", String(commandPid)], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  const gone = new Promise<false | undefined>((resolve) => {
    const NOT_FOUND = 127;
    witness.on("error", () => resolve(undefined));
    witness.on("close", (status) => resolve(status === NOT_FOUND ? undefined : false));
  });
  // Writing to a dead witness fails, and `gone` has the answer then.
  witness.stdin.on("error", () => {});
  return {
    survived() {
      const answered = new Promise<true>((resolve) => witness.stdout.once("data", () => resolve(true)));
      witness.stdin.write("\n");
      return Promise.race([answered, gone]);
    },
    dismiss() {
      witness.kill("SIGKILL");
      witness.stdin.destroy();
    },
  };
}

export interface Relay {
  /** The signals that the wrapper got, whether or not it had to pass them on. */
  received: NodeJS.Signals[];
}

/**
 * Passes signals on to a started command. The listeners stay after the command has ended, so that a second Ctrl-C
 * doesn't cost the recording.
 */
export function relaySignals(command: ChildProcess & { pid: number }): Relay {
  const received: NodeJS.Signals[] = [];
  let witness = startWitness(command.pid);
  let running = true;
  let queue = Promise.resolve();

  async function relay(signal: NodeJS.Signals): Promise<void> {
    const survived = await witness.survived();
    if (!running) return;
    if (survived === false) witness = startWitness(command.pid);
    const fromConsole = process.platform === "win32" || (signal === "SIGINT" && [0, 1, 2].some(isatty));
    if (survived ?? !fromConsole) command.kill(signal);
  }

  for (const signal of RELAYED) {
    process.removeAllListeners(signal).on(signal, () => {
      received.push(signal);
      if (running) queue = queue.then(() => relay(signal));
    });
  }
  command.once("exit", () => {
    running = false;
    witness.dismiss();
  });
  return { received };
}

/** Ends this process by a signal, as its default action would. */
export function dieBy(signal: NodeJS.Signals): void {
  // Adding and removing a listener restores the default action, even of a signal that Node ignores, such as SIGPIPE.
  if (signal !== "SIGKILL") process.on(signal, () => {}).removeAllListeners(signal);
  process.kill(process.pid, signal);
}

let interrupts: NodeJS.Signals[] | undefined;

/**
 * For a command in a process group of its own, which a terminal's signals don't reach. Returns those that have asked
 * this process to stop. It is one list, and goes on growing, so that none is lost between two passes.
 */
export function watchInterrupts(): readonly NodeJS.Signals[] {
  if (interrupts) return interrupts;
  const received: NodeJS.Signals[] = (interrupts = []);
  let heardMs = -Infinity;
  for (const signal of RELAYED.filter((name) => /^SIG(?:INT|TERM|HUP|QUIT|BREAK)$/.test(name))) {
    process.on(signal, () => {
      // npm and npx pass on a Ctrl-C that this process has had already.
      if (performance.now() - heardMs > ECHO_MS) received.push(signal);
      heardMs = performance.now();
    });
  }
  return received;
}
