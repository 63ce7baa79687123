import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { messageOf, TickflameError } from "@tickflame/profile";
import type { LeakSettings } from "../options.ts";
import type { AgentSettings } from "../protocol.ts";

/** Makes the folder for one search. Only this user can read it, because a snapshot holds all of the program's data. */
export function openFolder({ iterations, warmup, warmupGivesWay }: LeakSettings, everyMs?: number): AgentSettings {
  try {
    const folder = fs.mkdtempSync(path.resolve(os.tmpdir(), "tickflame-leaks-"));
    // The first snapshot makes Node load and allocate a little, so at least one belongs to the warm-up.
    return { folder, skip: warmupGivesWay ? 0 : Math.max(0, warmup - 2), total: warmup + iterations, everyMs };
  } catch (error) {
    throw new TickflameError(
      `Cannot make a folder for heap snapshots: ${messageOf(error)}. Set TMPDIR to a writable one.`,
    );
  }
}

/** Without its folder, a watched thread stops waiting and takes no more checkpoints. */
export function removeFolder(folder: string): void {
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
