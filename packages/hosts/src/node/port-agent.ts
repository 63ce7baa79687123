// The part of `--on-port` that runs in each thread of the program. It patches nothing: Node publishes its servers.
import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import fs from "node:fs";
import type { Server } from "node:net";
import path from "node:path";
import timers from "node:timers";
import { isMainThread, threadId } from "node:worker_threads";
import type * as Runtime from "@tickflame/runtime";
import { FINISH, type Listener, ORDERS_FILE, STATES_FILE, type ThreadState } from "./port-protocol.ts";

const LOOK_EVERY_MS = 40;
/** A search for a free port closes its server sooner. Turns of the loop count, and not time, which may pass in one. */
const LOOKS_TO_LAST = 4;

// Taken now, before the program can replace them.
const { openSync, readSync, writeSync } = fs;
const { stringify } = JSON;
const { queueMicrotask } = globalThis;
const realProcess = process;

function attempt(work: () => void): void {
  try {
    work();
  } catch {
    // The disk is full, or the program has closed our files. The wrapper says that it heard of no port.
  }
}

function describe(server: Server): Listener {
  const place = server.address();
  const speaksHttp = "httpAllowHalfOpen" in server || "updateSettings" in server;
  const scheme = speaksHttp ? ("setSecureContext" in server ? "https" : "http") : "tcp";
  return typeof place === "object" && place?.port
    ? { port: place.port, address: place.address, scheme }
    : { port: null, address: typeof place === "string" ? place : "", scheme };
}

/** With the thread paused, what it has saved stays true however it then shuts down, and whenever it dies. */
function obey(order: number): void {
  const runtime: typeof Runtime | undefined = Reflect.get(realProcess, Symbol.for("tickflame.runtime"));
  runtime?.pause();
  runtime?.settle1();
  if (order === FINISH && isMainThread) runtime?.finish1();
}

function watch(states: number, readOrder: () => number): void {
  const { pid, ppid: parentPid, argv } = realProcess;
  const identity = { pid, parentPid, threadId, entry: argv[1] ?? "" };
  const state: ThreadState = { ...identity, listeners: [], children: [], reached: false, obeyed: 0, handles: [] };
  const servers = new Map<Server, { listener: Listener; looks: number }>();
  const tell = (children: number[] = []): void =>
    void writeSync(states, `${stringify({ __proto__: null, ...state, children })}\n`);
  let toldReached = false;

  function look(): void {
    let hasChanged = toldReached !== state.reached;
    toldReached = state.reached;
    for (const [server, seen] of servers) {
      if (server.listening ? ++seen.looks === LOOKS_TO_LAST : servers.delete(server)) hasChanged = true;
    }
    const order = readOrder();
    if (order > state.obeyed) {
      obey(order);
      state.obeyed = order;
      state.handles = ["SIGINT", "SIGTERM"].filter((signal) => realProcess.listenerCount(signal) > 0);
    } else if (!hasChanged) return;
    state.listeners = [...servers.values()].flatMap(({ listener, looks }) =>
      looks >= LOOKS_TO_LAST ? [listener] : [],
    );
    tell();
  }

  tell();
  subscribe("tracing:net.server.listen:asyncEnd", (message) => {
    const { server } = message as { server: Server };
    servers.set(server, { listener: describe(server), looks: 0 });
  });
  subscribe("net.server.socket", () => (state.reached = true));
  subscribe("child_process", (message) => {
    // It has no id yet, and this process may end before the next look.
    const tellOfChild = (): void => {
      const { pid: child } = (message as { process: ChildProcess }).process;
      if (child !== undefined) tell([child]);
    };
    queueMicrotask(() => attempt(tellOfChild));
  });
  timers.setInterval(() => attempt(look), LOOK_EVERY_MS).unref();
}

/** Returns false if the load is over, as for a worker that a cluster starts in place of one that was stopped. */
export function startPortAgent(folder: string): boolean {
  try {
    const orders = openSync(path.join(folder, ORDERS_FILE), "r");
    const bytes = new Uint8Array(FINISH);
    const readOrder = (): number => readSync(orders, bytes, 0, bytes.length, 0);
    const isInTime = readOrder() === 0;
    watch(openSync(path.join(folder, STATES_FILE), "a"), readOrder);
    return isInTime;
  } catch {
    // Another user's process, or the permission model. It is recorded as in any run.
    return true;
  }
}
