// How the wrapper and the program's threads talk under `--on-port`: through two files in a private folder. Each thread
// holds both open, so they still serve after it has dropped its rights.

/** Threads append a line of JSON to this whenever their `ThreadState` changes. */
export const STATES_FILE = "states";
/** The wrapper appends a byte to this for each order, so its length is the latest. */
export const ORDERS_FILE = "orders";

/** Every thread stops recording, and saves what it has as its last. */
export const SAVE = 1;
/** Main threads also end the recordings of their workers, for when one of those is blocked. */
export const FINISH = 2;

export interface Listener {
  /** Null for a Unix socket or a pipe, whose path is the address. */
  port: number | null;
  address: string;
  scheme: "http" | "https" | "tcp";
}

export interface ThreadState {
  pid: number;
  parentPid: number;
  threadId: number;
  /** The process's script. */
  entry: string;
  /** Those that have stayed open for a moment, the oldest first. */
  listeners: Listener[];
  /** The ids of the processes that it has started since its last line. They may leave the group, and outlive it. */
  children: number[];
  /** Whether any of its servers has had a connection. */
  reached: boolean;
  /** The last order that it has carried out, or 0. */
  obeyed: number;
  /** Which of SIGINT and SIGTERM it had a listener for by then. */
  handles: string[];
}
