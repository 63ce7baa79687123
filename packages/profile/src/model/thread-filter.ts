import type { ThreadIdentity } from "./profile.ts";

export function threadLabel({ pid, threadId, processName, threadName }: ThreadIdentity): string {
  return `${threadName} of ${processName} (${pid}:${threadId})`;
}

/** A choice is `main`, `workers`, a thread's number, `PID:NUMBER`, `PID:*`, or a thread's or a process's name. */
export function isChosenThread(thread: ThreadIdentity, choice: string): boolean {
  const { pid, threadId, processName, threadName } = thread;
  const kind = threadId === 0 ? "main" : "workers";
  return [kind, `${threadId}`, `${pid}:${threadId}`, `${pid}:*`, threadName, processName].includes(choice);
}
