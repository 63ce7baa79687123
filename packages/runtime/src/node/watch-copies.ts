// `--copies`: wraps everything that makes a structured clone.
import { BroadcastChannel, MessagePort, Worker } from "node:worker_threads";
import type { CopySize } from "../record/copies.ts";
import { callSites, type copySiteNamer, threadCpuUs } from "../sources/index.ts";
import { measureCopy } from "./copy-size.ts";
import { wrapMethod } from "../wrap-method.ts";
import type { Recorder } from "./session.ts";

/** Indexes into `COPY_KINDS`. */
const POST_MESSAGE = 0;
const STRUCTURED_CLONE = 1;

/** Node uses ports for workers' streams and for loader hooks, and the other two senders use one inside. */
function isNodes(site: NodeJS.CallSite | undefined): boolean {
  return site?.getFileName()?.startsWith("node:internal/") === true && isSender(site);
}

/** A port's bound `postMessage` can also be a timer's or an event's callback, and then the copy is the program's. */
function isSender(site: NodeJS.CallSite): boolean {
  return !/\/(?:timers|event_target|process\/task_queues)$/.test(site.getFileName() ?? "");
}

function measureSafely(message: unknown, transfer: unknown): CopySize {
  try {
    return measureCopy(message, transfer);
  } catch {
    // More objects than a Set holds, or a module namespace that isn't ready.
    return { objects: 0, bytes: 0, transferredBytes: 0, partial: true };
  }
}

/** `findSender` gives undefined where the recorder's own stack has the sender. */
export function watchCopies(
  recorder: Recorder,
  programGlobal: typeof globalThis,
  start: () => void,
  findSender: (wrapper: (...args: never[]) => unknown) => number | undefined,
  nameSite: ReturnType<typeof copySiteNamer>,
): void {
  function watch(owner: object, key: string, kind: number): void {
    wrapMethod(owner, key, (original) => {
      const wrapper = function (this: unknown, ...args: unknown[]): unknown {
        const measuredUs = recorder.readUs();
        let sender: number | undefined;
        let site = 0;
        const size = recorder.untimed(() => {
          if (recorder.clock.paused) return undefined;
          const [caller] = callSites(1, wrapper);
          if (isNodes(caller)) return undefined;
          start();
          site = nameSite(caller, wrapper);
          sender = findSender(wrapper);
          return measureSafely(args[0], owner === BroadcastChannel.prototype ? undefined : args[1]);
        });
        if (!size) return Reflect.apply(original, this, args);
        const cpuBeforeUs = threadCpuUs();
        const startUs = recorder.peekUs();
        const result = Reflect.apply(original, this, args);
        const endUs = recorder.peekUs();
        const cpuUs = cpuBeforeUs === undefined ? -1 : (threadCpuUs() ?? 0) - cpuBeforeUs;
        recorder.recordCopy({ kind, sender, site, measuredUs, startUs, endUs, cpuUs }, size);
        return result;
      };
      return wrapper;
    });
  }

  for (const sender of [Worker, MessagePort, BroadcastChannel]) watch(sender.prototype, "postMessage", POST_MESSAGE);
  watch(programGlobal, "structuredClone", STRUCTURED_CLONE);
}
