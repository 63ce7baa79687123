import fs from "node:fs";
import path from "node:path";
import { messageOf, type Profile, TickflameError } from "@tickflame/profile";
import { outDirOf } from "@tickflame/run";

/** Beside `trace.json`. A run that isn't in an output folder gets a page in the current one. */
export function defaultPageFile(profile: Profile): string {
  const outDir = outDirOf(profile.path);
  return outDir ? path.join(outDir, "view.html") : "tickflame-view.html";
}

/** Makes the file's folder if need be, and returns its absolute path. */
export function writePage(file: string, html: string): string {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, html);
    return path.resolve(file);
  } catch (error) {
    throw new TickflameError(
      `Couldn't write the page to "${file}" (${messageOf(error)}). Name another file with --out.`,
    );
  }
}
