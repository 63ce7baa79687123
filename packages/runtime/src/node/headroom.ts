// V8 aborts the process when it can't reserve memory for a worker, or start the sampler's thread, and libuv does when it
// can't start its pool. So under a limit of the system's, we look before we take anything. Only Linux shows its limits.
import { listSystemFolder, readSystemFile } from "./system-files.ts";

/** Each leaves the program several times what it takes: its stack, a 64 MB arena of malloc and, for the helper, a heap. */
const NEEDED_MB = { helper: 1024, sampler: 256 };
/** Ours, libuv's pool of four, and some workers or children. */
const NEEDED_THREADS = 16;

/** Infinity where the text has no such number, as for "unlimited". */
const numberIn = (text: string, pattern: RegExp): number => Number(pattern.exec(text)?.[1] ?? Infinity);

/** What `ulimit -v` and `ulimit -d` leave. */
export function freeMegabytes(limits: string = readSystemFile("/proc/self/limits")): number {
  const [space, data] = [/address space +(\d+)/, /data size +(\d+)/].map((row) => numberIn(limits, row));
  if (space === Infinity && data === Infinity) return Infinity;
  const status = readSystemFile("/proc/self/status");
  const usedBytes = (row: RegExp): number => 1024 * Number(row.exec(status)?.[1] ?? 0);
  const freeBytes = Math.min(space - usedBytes(/VmSize:\s+(\d+)/), data - usedBytes(/VmData:\s+(\d+)/));
  return Math.max(0, Math.floor(freeBytes / 2 ** 20));
}

/** `ulimit -u` counts all threads of the user, and doesn't bind root. */
function threadsLeftToUser(limits: string): number {
  const [most, user] = [numberIn(limits, /processes +(\d+)/), process.getuid?.()];
  if (most === Infinity || user === 0) return Infinity;
  const leftAtLeast = most - numberIn(readSystemFile("/proc/loadavg"), /\/(\d+)/);
  if (leftAtLeast >= NEEDED_THREADS) return leftAtLeast;
  return listSystemFolder("/proc")
    .filter((name) => /^\d/.test(name))
    .map((pid) => readSystemFile(`/proc/${pid}/status`))
    .filter((status) => numberIn(status, /Uid:\s+(\d+)/) === user)
    .reduce((left, status) => left - Number(/Threads:\s+(\d+)/.exec(status)?.[1] ?? 1), most);
}

/** A container's or a service's limit, in either version of cgroups. */
function threadsLeftToGroup(): number {
  const groups = readSystemFile("/proc/self/cgroup");
  const old = /:pids:(.*)/.exec(groups)?.[1];
  const folder = `/sys/fs/cgroup${old === undefined ? (/^0::(.*)/m.exec(groups)?.[1] ?? "") : `/pids${old}`}`;
  const most = numberIn(readSystemFile(`${folder}/pids.max`), /^(\d+)/);
  return most === Infinity ? most : most - Number(readSystemFile(`${folder}/pids.current`));
}

/** Why a thread of ours must not start, or undefined if it may. */
export function whyNoRoomFor(thread: keyof typeof NEEDED_MB): string | undefined {
  const limits = readSystemFile("/proc/self/limits");
  if (limits === "") return undefined;
  const freeMb = freeMegabytes(limits);
  if (freeMb < NEEDED_MB[thread]) return `ulimit -v or -d leaves ${freeMb} MB, and it needs ${NEEDED_MB[thread]}`;
  const threads = Math.max(0, Math.min(threadsLeftToUser(limits), threadsLeftToGroup()));
  if (threads >= NEEDED_THREADS) return undefined;
  return `ulimit -u or pids.max leaves ${threads} threads, and it needs ${NEEDED_THREADS}`;
}
