// What the system knows of this thread's time, which is exact where ticks and samples are not.
import { closeSync, openSync, readSync } from "node:fs";

export interface ThreadTimes {
  cpuUs: number;
  /** Ready to run, with no core free. 0 where the system doesn't say. */
  queuedUs: number;
}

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

/** The time that the thread has run or been ready to, or NaN if nobody knows. */
export function readBusyUs(): number {
  const times = readThreadTimes();
  return times ? times.cpuUs + times.queuedUs : Number.NaN;
}
