// A child that starts after `setuid` can open nothing in the run, not even to say that it is missing. So its parent does.
import fs from "node:fs";
import { givenOutDir, type Loss, placeRun, readVariable } from "@tickflame/run";

const { statSync } = fs;
const { geteuid } = process;
const firstUser = geteuid?.();
const GROUP_OR_OTHERS_WRITE = 0o022;

export const CHILD_WITHOUT_RIGHTS: Loss = {
  problem: "A Node process started as a user who can't write to the run, so its calls are missing.",
  advice: "Run tickflame as that user, or have the child drop its rights once it has started.",
};

/** `uid` is the option of `spawn`. */
export function lacksRights(uid: unknown): boolean {
  const user = uid ?? geteuid?.();
  if (user === firstUser || user === 0) return false;
  try {
    const folder = statSync(placeRun(givenOutDir(), readVariable("run") ?? "").path);
    return folder.uid !== user && (folder.mode & GROUP_OR_OTHERS_WRITE) === 0;
  } catch {
    return true;
  }
}
