// `tickflame/runtime` on Node. It only finds the thread's one runtime, or makes it.
//
// The runtime's parts are embedded as text. So this file loads no other, and works when it is copied into a build,
// bundled, or evaluated again and again in a test runner's sandbox: the runtime always lives in the real global scope.
// Everything here is hoisted, because an import cycle can call it before this module's body has run.
import type { RecordingSettings } from "@tickflame/profile/model";
import type { Prepare, Prepared } from "@tickflame/run/code-cache/load";
import type { LoadNotes, NodeRuntime, Sources } from "./api.ts";
import { inertRuntime } from "./inert.ts";
import { realmCode, recorderCode } from "./parts.ts";
import type { FilePlaces, Probes } from "./probes.ts";

/** `Uint8Array<ArrayBuffer>`, which a `Blob` takes, in a form that TypeScript before 5.7 can read too. */
type Bytes = ReturnType<Uint8Array["slice"]>;

declare const RECORDER_SOURCE: string;
declare const SESSION_SOURCE: string;
declare const FINISHER_SOURCE: string;
declare const HELPER_SOURCE: string;
/** Only where the loader runs this file. */
declare const __tickflamePrepare__: Prepare | undefined;

// oxlint-disable no-var -- `let` would be in its dead zone during an import cycle.
var found: NodeRuntime | undefined;
var prepared =
  typeof __tickflamePrepare__ === "function"
    ? {
        recorder: __tickflamePrepare__(recorderCode(sources().recorder)),
        session: __tickflamePrepare__(realmCode(sources().session)),
      }
    : undefined;
// oxlint-enable no-var

function sources(): Sources & { recorder: string } {
  return { recorder: RECORDER_SOURCE, session: SESSION_SOURCE, finisher: FINISHER_SOURCE, helper: HELPER_SOURCE };
}

function runtime(): NodeRuntime {
  if (found) return found;
  const vm = process.getBuiltinModule("node:vm");
  // In Jest, `process` is a copy.
  const realProcess: Record<symbol, NodeRuntime | undefined> = vm.runInThisContext("process");
  const key = Symbol.for("tickflame.runtime");
  found = realProcess[key];
  if (found) return found;
  const module = { exports: {} as { createRuntime(code: Sources, session?: Prepared): NodeRuntime } };
  const { filename, parameters, source } = recorderCode(sources().recorder);
  try {
    (prepared?.recorder?.() ?? vm.compileFunction(source, parameters, { filename }))(module, process.getBuiltinModule);
    found = module.exports.createRuntime(sources(), prepared?.session);
  } catch (error) {
    const { message } = error as Error;
    // The next try may be from higher up.
    if (message.includes("call stack")) throw error;
    process.stderr.write(`tickflame: nothing will be recorded, because the runtime could not load: ${message}\n`);
    found = inertRuntime(message);
  }
  Reflect.defineProperty(realProcess, key, { value: found });
  return found;
}

try {
  // A bundle that may run anywhere holds the browser's runtime too.
  if (typeof process === "object" && process.versions?.node) runtime();
} catch (error) {
  process.stderr.write(`tickflame: nothing will be recorded, because the runtime could not load: ${error}\n`);
}

/** Private: instrumented code calls this. */
export function register1(
  key: string,
  functionCount: number,
  siteCount: number,
  table: string,
  settings: RecordingSettings,
  places?: FilePlaces,
): Probes {
  return runtime().register1(key, functionCount, siteCount, table, settings, places);
}

/** Private: a loader starts the sampler before the program. What runs from `ownFolder` is not the program's. */
export function startSampler1(settings: RecordingSettings, ownFolder: string): void {
  found?.startSampler1?.(settings, ownFolder);
}

/** Private: where a host tells the sampler what it loads. Undefined unless the sampler has started. */
export function loadNotes1(): LoadNotes | undefined {
  return found?.loadNotes1?.();
}

/** Private: a loader does its work inside this, so that the function that said `require` isn't charged for it. */
export function untimed1<T>(work: () => T): T {
  return found ? found.untimed1(work) : work();
}

/** Private: a loader tells of code that runs with no probes. Returns false if the thread has no recording yet. */
export function noteLoss1(loss: { problem: string; advice: string; file?: string }): boolean {
  return found?.noteLoss1?.(loss) ?? false;
}

/** Private: the helper has a stuck thread save its samples. */
export function interrupt1(): void {
  found?.interrupt1?.();
}

/** Private: why this thread can record nothing, if so. */
export function failure1(): string | undefined {
  return found?.failure1;
}

/** Private: a flush for test runners, which kill their workers. It stands as the last until another call is made. */
export function settle1(): void {
  found?.settle1();
}

/** Private: ends the thread's recording as its exit would. Returns false if it has none. */
export function finish1(): boolean {
  return found?.finish1() ?? false;
}

/** Stops recording on this thread. Calls made in a pause aren't counted, and its time is in no total. */
export function pause(): void {
  found?.pause();
}

/** Ends a pause. */
export function resume(): void {
  found?.resume();
}

/** Puts a named instant on this thread's timeline. */
export function mark(name: string): void {
  found?.mark(name);
}

/** Writes everything that this thread has recorded so far, before it returns. */
export function flush(): void {
  found?.flush();
}

/** Switches the tracing of a class and its subclasses on or off, in a build made with `--allocations`. */
export function traceAllocations(constructor: abstract new (...args: never[]) => unknown, on: boolean = true): void {
  found?.traceAllocations(constructor, on);
}

/**
 * Returns what this thread has recorded so far, as a file that every command opens. Given a name, a page also
 * downloads that file, and Node writes it.
 */
export function saveRecording(filename?: string): Bytes {
  const bytes = new Uint8Array(found?.readRecording1() ?? []);
  if (filename) process.getBuiltinModule("node:fs").writeFileSync(filename, bytes);
  return bytes;
}
