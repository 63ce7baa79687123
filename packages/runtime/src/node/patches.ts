// Everything of Node's that tickflame replaces or adds to, in a program's own threads. docs/limits.md has the same
// list, and test/run/patches.test.ts holds both against what really changes.

/**
 * - `runtime`: the runtime has loaded. `recording`: an instrumented file has, too.
 * - `loader`: under `leaks`, and when `instrumenting` under `run`, `narrow` or `tickflame/register`. `oldNode`, `tsx` and
 *   `typescript` are the loader on a Node with no sound `registerHooks`, beside tsx, and with a lone TypeScript file.
 * - `testRunner`: in Jest or Vitest. `copies` and `leaks` are the flag and the command.
 * - `requests`: the flag is given. `serving`: an HTTP request has then arrived.
 * - `mappedFile`: the loader has instrumented a file that has a source map. `syncHooks`: the loader instruments, on a Node that has `registerHooks`.
 */
export type Occasion =
  | "runtime"
  | "recording"
  | "copies"
  | "requests"
  | "serving"
  | "loader"
  | "instrumenting"
  | "oldNode"
  | "syncHooks"
  | "tsx"
  | "typescript"
  | "mappedFile"
  | "testRunner"
  | "leaks";

export interface Patch {
  /** From a global or a built-in module, where `Module` is `node:module`. */
  targets: string[];
  /** Any one is enough. */
  when: Occasion[];
  reason: string;
  /** It is put back before any code of the program runs. */
  momentary?: true;
}

const RUNTIME: Patch[] = [
  {
    targets: ["process[tickflame.runtime]"],
    when: ["runtime"],
    reason: "All copies of tickflame in a thread share one recorder",
  },
  {
    targets: ["process.emit", "process.reallyExit", "process._fatalException", "process._events"],
    when: ["recording"],
    reason: "The recording is saved after the program's last exit listener. emit also hides the helper thread",
  },
  {
    targets: ["process._kill", "process.abort"],
    when: ["recording"],
    reason: "The recording is saved before the program kills itself",
  },
  {
    targets: ["worker_threads.Worker.prototype.terminate"],
    when: ["recording"],
    reason: "A worker's last samples and its end are noted before it is terminated",
  },
  {
    targets: ["process.env"],
    when: ["recording", "loader", "testRunner"],
    reason: "Children join the run",
  },
  {
    targets: [
      "globalThis.structuredClone",
      "worker_threads.Worker.prototype.postMessage",
      "worker_threads.MessagePort.prototype.postMessage",
      "worker_threads.BroadcastChannel.prototype.postMessage",
    ],
    when: ["copies"],
    reason: "Each copy is measured",
  },
  {
    targets: ["net.Server.prototype.emit"],
    when: ["requests"],
    reason: "A request is followed from its first listener",
  },
  {
    targets: ["http.IncomingMessage.prototype.emit", "http.OutgoingMessage.prototype.emit"],
    when: ["serving"],
    reason: "A request's events stay with it, and tell of its end. So do those of HTTP/2's sessions and streams",
  },
];

const HOSTS: Patch[] = [
  {
    targets: ["globalThis.__tickflame__"],
    when: ["instrumenting", "testRunner"],
    reason: "Instrumented files reach the runtime past mocks and resolvers",
  },
  { targets: ["Module[tickflame.loader]"], when: ["loader"], reason: "The loader is installed once" },
  { targets: ["Module.prototype._compile"], when: ["loader"], reason: "Required files are instrumented" },
  {
    targets: ["vm.Script.__proto__", "vm.compileFunction"],
    when: ["instrumenting"],
    reason: "A file that a package compiles by itself is instrumented, or said to be missing",
  },
  {
    targets: ["Module.prototype.load"],
    when: ["tsx"],
    reason: "Beside any other compiler for require, a file that never reaches ours is said to be missing",
  },
  {
    targets: ["Module.registerHooks"],
    when: ["syncHooks"],
    reason: "What the program's own load hooks read by themselves is instrumented",
  },
  {
    targets: ["Module._resolveFilename"],
    when: ["loader"],
    reason: "tickflame resolves where it isn't installed, and a lone TypeScript file's imports follow tsconfig.json",
  },
  {
    targets: [
      "worker_threads.Worker",
      "worker_threads.Worker.prototype.constructor",
      "child_process.spawnSync",
      "child_process.execFileSync",
      "child_process.execSync",
      "child_process.ChildProcess.prototype.spawn",
    ],
    when: ["loader"],
    reason: "A worker or child with an environment of its own joins the run",
  },
  {
    targets: ["Module._extensions", "process.sourceMapsEnabled"],
    when: ["typescript"],
    reason: "TypeScript and JSX can be required, and stack traces show their source",
  },
  {
    targets: ["Error.prepareStackTrace"],
    when: ["mappedFile"],
    reason: "Stack traces have the columns of the file on disk, which its source map goes by",
  },
  { targets: ["fs.readFileSync"], when: ["tsx"], reason: "tsx, and no other caller, is given instrumented source" },
  {
    targets: ["fs.promises.readFile"],
    when: ["oldNode"],
    reason: "Node's loader, and no other caller, is given instrumented ES modules",
  },
  { targets: ["Module.register"], when: ["oldNode"], reason: "Our hooks follow the program's onto their thread" },
  {
    targets: ["fs.readFileSync", "fs.realpathSync", "process.emitWarning"],
    when: ["oldNode"],
    reason: "Node's loader is started early and quietly, so that it keeps our way to read a required ES module",
    momentary: true,
  },
  {
    targets: ["Error.prepareStackTrace", "Error.stackTraceLimit"],
    when: ["oldNode", "tsx"],
    reason: "The caller of a read is looked up",
    momentary: true,
  },
  {
    targets: ["process.listeners(exit)"],
    when: ["testRunner"],
    reason: "Test runners put back the process.emit that they first saw, and the run must still be finished",
  },
];

const LEAKS: Patch[] = [
  {
    targets: ["v8[tickflame.leaks.checkpoint]"],
    when: ["leaks"],
    reason: "checkpoint() finds the command, even from a test runner's sandbox",
  },
];

export const PATCHES: Patch[] = [...RUNTIME, ...HOSTS, ...LEAKS];
