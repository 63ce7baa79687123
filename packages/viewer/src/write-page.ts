import fs from "node:fs";
import path from "node:path";
import { messageOf, type Profile, TickflameError } from "@tickflame/profile";
import { outDirOf, placeFile } from "@tickflame/run";

const isOurPage = (start: string): boolean => /Content-Security-Policy[^]*<title>tickflame<\/title>/.test(start);

/** Beside `trace.json`, and never over a page of the user's. A run that isn't in an output folder gets a page in the current one. */
export function defaultPageFile(profile: Profile, onNote: (text: string) => void): string {
  const outDir = outDirOf(profile.path);
  const notes: string[] = [];
  const file = placeFile(outDir ? "view.html" : "tickflame-view.html", isOurPage, { outDir: outDir ?? ".", notes });
  for (const text of notes) onNote(text);
  return file;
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
