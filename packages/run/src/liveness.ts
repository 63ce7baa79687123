// Whether the process that wrote a file is still running.
import { closeSync, openSync, readSync } from "node:fs";
import { hostname } from "node:os";

export interface ProcessIdentity {
  host?: string;
  pid?: number;
  /** When it started, in the kernel's own unit. It tells a process from a later one with its pid. Linux only. */
  birth?: string;
}

/** Undefined where the system has no `/proc`, or the process has gone. */
export function readStatus(pid: number): { state: string; birth: string } | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${pid}/stat`, "r");
    const bytes = new Uint8Array(1024);
    const text = new TextDecoder().decode(bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, 0)));
    // The second field is the program's name in parentheses, which can hold anything. These are fields 3 and 22.
    const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
    return { state: fields[0], birth: fields[19] };
  } catch {
    // Another system, or the permission model.
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function identifyProcess(pid: number): ProcessIdentity & { host: string; pid: number } {
  return { host: hostname(), pid, birth: readStatus(pid)?.birth };
}

export function isAlive({ host, pid, birth }: ProcessIdentity): boolean {
  if (host !== hostname() || pid === undefined || !Number.isInteger(pid) || pid <= 0) return false;
  const status = readStatus(pid);
  // A dead process answers signals until its parent waits for it, which in a container may be never.
  if (status) return status.state !== "Z" && status.state !== "X" && (birth ?? status.birth) === status.birth;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
