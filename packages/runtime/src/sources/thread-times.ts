// What the system knows of this thread's time, which is exact where ticks and samples are not.
import { closeSync, openSync, readSync } from "node:fs";

export interface ThreadTimes {
  cpuUs: number;
  /** Ready to run, with no core free. 0 where the system doesn't say. */
  queuedUs: number;
}

/** Under this share of the time, a thread's waits can't hide much of its work. */
const WAITING_SHARE = 0.1;
/** Linux brings the times of a running thread up to date only every few milliseconds. */
const LEAST_WATCH_US = 80_000;

const threadCpuUsage = (process as { threadCpuUsage?(): NodeJS.CpuUsage }).threadCpuUsage?.bind(process);
const bytes = new Uint8Array(80);
let isOnLinux = process.platform === "linux";

export function threadCpuUs(): number | undefined {
  const usage = threadCpuUsage?.();
  return usage && usage.user + usage.system;
}

function readSchedulerTimes(): ThreadTimes {
  const file = openSync("/proc/thread-self/schedstat", "r");
  try {
    const [cpuNs, queuedNs] = String.fromCharCode(...bytes.subarray(0, readSync(file, bytes))).split(" ");
    return { cpuUs: Number(cpuNs) / 1000, queuedUs: Number(queuedNs) / 1000 };
  } finally {
    closeSync(file);
  }
}

/** Since the thread started. Undefined where neither the system nor Node tells. */
export function readThreadTimes(): ThreadTimes | undefined {
  if (isOnLinux) {
    try {
      return readSchedulerTimes();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EMFILE") return undefined;
      isOnLinux = false;
    }
  }
  const cpuUs = threadCpuUs();
  return cpuUs === undefined ? undefined : { cpuUs, queuedUs: 0 };
}

/** Returns a test of whether the thread has lately spent time in waits. It says yes where nobody knows. */
export function watchWaiting(readUs: () => number, startUs: number): () => boolean {
  let last = { atUs: startUs, busyUs: 0, hasWaited: true };
  return () => {
    const atUs = readUs();
    const times = atUs - last.atUs < LEAST_WATCH_US ? undefined : readThreadTimes();
    if (!times) return last.hasWaited;
    const busyUs = times.cpuUs + times.queuedUs;
    last = { atUs, busyUs, hasWaited: busyUs - last.busyUs < (1 - WAITING_SHARE) * (atUs - last.atUs) };
    return last.hasWaited;
  };
}
