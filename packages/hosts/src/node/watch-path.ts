// A program under a `node --watch-path` that no wrapper foresaw.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import {
  findRoot,
  givenOutDir,
  isInside,
  isOn,
  makeAwayFolder,
  readVariable,
  say,
  setVariables,
  VARIABLES,
} from "@tickflame/run";

/** Node takes the flags out of the program's own `execArgv`. */
function wordsOfParent(): string[] {
  try {
    return process.platform === "linux"
      ? fs.readFileSync(`/proc/${process.ppid}/cmdline`, "utf8").split("\0")
      : execFileSync("ps", ["-o", "args=", "-p", String(process.ppid)], { encoding: "utf8" }).split(/\s+/);
  } catch {
    return [];
  }
}

function watchedFolders(): string[] {
  // Node sets this for the program that it watches.
  if (!process.env.WATCH_REPORT_DEPENDENCIES || readVariable("watched") === "0") return [];
  return wordsOfParent().flatMap((word, index, words) => {
    const given = word === "--watch-path" ? words[index + 1] : /^--watch-path=(.*)/s.exec(word)?.[1];
    return given ? [path.resolve(given)] : [];
  });
}

/** Call it before anything is written. With no wrapper to bring the files back, they stay where this puts them. */
export function avoidWatchedFolders(isFirst: boolean): void {
  const watched = watchedFolders();
  if (watched.length === 0) return;
  const isWatched = (folder: string): boolean => watched.some((one) => isInside(one, path.resolve(folder)));
  const outDir = givenOutDir();
  if (isWatched(outDir)) {
    const problem = `node --watch-path sees ${outDir}, and restarts the program whenever a file there changes`;
    if (isOn("wrapped")) return say(`warning: ${problem}. Set ${VARIABLES.watched}=1 before the word "tickflame".`);
    if (!isFirst) return;
    setVariables({ out: makeAwayFolder(watched) });
    say(`${problem}. So this start is recorded in ${givenOutDir()}. To choose the folder, set ${VARIABLES.out}.`);
  }
  if (isWatched(readVariable("cache") ?? path.join(findRoot(), "node_modules/.cache")))
    setVariables({ cache: path.resolve(givenOutDir(), "load-cache") });
}
