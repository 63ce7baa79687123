import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { makeRunId } from "./folder.ts";
import { readStatus } from "./liveness.ts";

/** Pids are reused, so this tells one process from an earlier one with its pid. */
function startOf(pid: number): string {
  if (process.platform === "win32") {
    return execFileSync("powershell", [
      "-NoProfile",
      "-Command",
      `(Get-Process -Id ${pid}).StartTime.Ticks`,
    ]).toString();
  }
  if (process.platform !== "linux") return execFileSync("ps", ["-o", "lstart=", "-p", String(pid)]).toString();
  return readStatus(pid)!.birth + fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8);
}

/** An id that all the children of one process arrive at by themselves. */
export function sharedRunId(runner: string, parentPid: number): string {
  try {
    return `${runner}-${parentPid}-${startOf(parentPid).replace(/\W/g, "")}`;
  } catch {
    // Each child is then a run of its own.
    return makeRunId(Date.now(), String(process.pid));
  }
}

/** The run that this process and its children record into, where no wrapper has named one. */
export function chooseRunId(): string {
  // `node --test` gives `--import` only to the test files' processes.
  return process.env.NODE_TEST_CONTEXT ? sharedRunId("test", process.ppid) : makeRunId(Date.now(), String(process.pid));
}
