// Bun and Deno run this runtime through their copies of Node's modules. This is where those differ.
import { threadId } from "node:worker_threads";
import { givenOutDir } from "@tickflame/run";
import { wrapMethod } from "../wrap-method.ts";

type Finish = (exitCode?: number) => void;

interface DenoGlobal {
  exitCode: number;
  permissions: { querySync(descriptor: { name: string; kind?: string; path?: string }): { state: string } };
}

const { bun, deno } = process.versions;

/** Undefined on Node. */
export const otherRuntime: "Bun" | "Deno" | undefined = bun ? "Bun" : deno ? "Deno" : undefined;

/** Asks first, because Deno would stop the program with a prompt for each file and variable. */
export function requirePermissions(): void {
  const permissions = (globalThis as { Deno?: DenoGlobal }).Deno?.permissions;
  if (otherRuntime !== "Deno" || !permissions) return;
  const has = (name: string, scope?: object): boolean => permissions.querySync({ name, ...scope }).state === "granted";
  if (has("env") && has("read") && has("sys", { kind: "hostname" }) && has("write", { path: givenOutDir() })) return;
  throw new Error("Deno must be run with --allow-env --allow-read --allow-sys=hostname --allow-write");
}

/** Deno tells such a thread that it is the main one. */
export function isDenoWebWorker(programGlobal: typeof globalThis): boolean {
  return otherRuntime === "Deno" && "WorkerGlobalScope" in programGlobal && threadId === 0;
}

/** Calls `moveOurs` whenever the program has added a listener. */
function afterAdding(owner: object, methods: string[], moveOurs: (event: unknown) => void): void {
  for (const key of methods) {
    wrapMethod(owner, key, (add) => {
      return function (...args) {
        const result = Reflect.apply(add, this, args);
        moveOurs(args[0]);
        return result;
      };
    });
  }
}

/** Bun calls `exit` listeners without going through `process.emit`. So ours stands, and stays the last. */
function watchBun(finish: Finish): void {
  const { on, off } = process;
  const listener = (): void => {
    finish();
    void Promise.resolve().then(() => finish());
  };
  on.call(process, "exit", listener);
  afterAdding(process, ["on", "addListener", "once"], (event) => {
    if (event === "exit") on.call(off.call(process, "exit", listener), "exit", listener);
  });
}

/** `Deno.exit`, an uncaught error and a worker's `close` tell only the global object. */
function watchDeno(finish: Finish, programGlobal: typeof globalThis): Finish {
  const target = programGlobal as unknown as EventTarget & { Deno: DenoGlobal };
  const { addEventListener, removeEventListener, Deno } = target;
  const unlessHandled =
    (...handlers: string[]) =>
    (event: Event): void => {
      if (!event.defaultPrevented && handlers.every((name) => process.listenerCount(name) === 0)) finish(1);
    };
  let isExiting = false;
  wrapMethod(Deno, "exit", (exit) => {
    return function (...args) {
      isExiting = true;
      return Reflect.apply(exit, this, args);
    };
  });
  // `process.exit` calls the `exit` listeners before those of `unload`. When the loop runs out, they come after.
  let hasUnloaded = false;
  function unload(): void {
    hasUnloaded = true;
    if (isExiting || Reflect.get(process, "_exiting") || process.listenerCount("exit") === 0) finish(Deno.exitCode);
  }
  const listeners = new Map<unknown, (event: Event) => void>([
    ["unload", unload],
    ["error", unlessHandled("uncaughtException")],
    ["unhandledrejection", unlessHandled("uncaughtException", "unhandledRejection")],
  ]);
  function putLast(event: unknown): void {
    const listener = listeners.get(event);
    if (!listener) return;
    removeEventListener.call(target, event as string, listener);
    addEventListener.call(target, event as string, listener);
  }
  for (const event of listeners.keys()) putLast(event);
  afterAdding(target, ["addEventListener"], putLast);
  if (isDenoWebWorker(programGlobal)) {
    wrapMethod(target, "close", (close) => {
      return function (...args) {
        finish();
        return Reflect.apply(close, this, args);
      };
    });
  }
  // A worker has no `unload`.
  return (exitCode) => void ((hasUnloaded || "WorkerGlobalScope" in target || threadId !== 0) && finish(exitCode));
}

/** Calls `finish` at the endings that Node's hooks miss here, and perhaps again. Returns what those hooks should call. */
export function watchOtherEndings(finish: Finish, programGlobal: typeof globalThis): Finish {
  if (otherRuntime === "Bun") watchBun(finish);
  return otherRuntime === "Deno" ? watchDeno(finish, programGlobal) : finish;
}
