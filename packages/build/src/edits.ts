// Sees to it that no change to an output is lost when the output is replaced or deleted.
import fs from "node:fs";
import path from "node:path";
import { RUNTIME_FOLDER } from "@tickflame/transform/selection";
import type { Entry } from "./manifest.ts";
import type { OutputFolder } from "./output-folder.ts";
import { outputDigest, parseOutputStamp } from "./stamps.ts";
import { someOf } from "./summary.ts";

const KEPT_FOLDER = `${RUNTIME_FOLDER}/edited`;

/** `unknown` is for a file that an interrupted build wrote, or one with no digest whose folder was copied. */
type Verdict = "absent" | "ours" | "edited" | "unknown";

/** @param output The entry's own, or its map. */
function judge(file: string, output: string, entry: Entry | undefined): Verdict {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return "absent";
  const isMap = output === entry?.map;
  const digest = isMap ? entry.mapDigest : entry?.digest;
  if (digest && outputDigest(file) === digest) return "ours";
  if (!entry?.written) return "unknown";
  if (digest) return "edited";
  // Version 0.1.0 noted only the output's stamp. It wrote a map just before its output.
  const { size, mtimeMs } = parseOutputStamp(entry.written);
  if (isMap) return stats.mtimeMs <= mtimeMs ? "ours" : "unknown";
  if (stats.size !== size) return "edited";
  return stats.mtimeMs === mtimeMs ? "ours" : "unknown";
}

export class EditKeeper {
  readonly #folder: OutputFolder;
  readonly #warn: (text: string) => void;
  readonly #moved: { output: string; keptAs: string; verdict: Verdict }[] = [];

  constructor(folder: OutputFolder, warn: (text: string) => void) {
    this.#folder = folder;
    this.#warn = warn;
  }

  #moveAside(output: string, verdict: Verdict): void {
    const out = this.#folder.path;
    let number = 1;
    while (fs.lstatSync(path.join(out, KEPT_FOLDER, `${output}.${number}`), { throwIfNoEntry: false })) number++;
    const keptAs = `${KEPT_FOLDER}/${output}.${number}`;
    fs.mkdirSync(path.join(out, keptAs, ".."), { recursive: true });
    fs.renameSync(path.join(out, output), path.join(out, keptAs));
    this.#moved.push({ output, keptAs, verdict });
  }

  /** Comes before an output or a map is written. `entry` is the one that wrote it last. */
  beforeReplacing(output: string, entry: Entry | undefined): void {
    const verdict = judge(path.join(this.#folder.path, output), output, entry);
    if (verdict === "edited" || verdict === "unknown") this.#moveAside(output, verdict);
  }

  /** Deletes an output or a map that is no longer needed, unless someone has changed it. */
  remove(output: string, entry: Entry): void {
    const file = path.join(this.#folder.path, output);
    const verdict = judge(file, output, entry);
    if (verdict === "ours") fs.unlinkSync(file);
    if (verdict === "unknown") this.#moveAside(output, verdict);
    if (verdict === "edited") {
      this.#warn(`${path.join(this.#folder.given, output)} has no source any more, but was edited, so it is kept.`);
    }
  }

  #discard(keptAs: string): void {
    const out = this.#folder.path;
    fs.unlinkSync(path.join(out, keptAs));
    for (let folder = keptAs; (folder = path.posix.dirname(folder)) !== RUNTIME_FOLDER;) {
      if (fs.readdirSync(path.join(out, folder)).length > 0) break;
      fs.rmdirSync(path.join(out, folder));
    }
  }

  /** For the end of a build, even of one that failed. What was only written again as it was isn't kept. */
  settle(): void {
    const { path: out, given } = this.#folder;
    const kept = this.#moved.splice(0).filter(({ output, keptAs }) => {
      const isSame = outputDigest(path.join(out, output)) === outputDigest(path.join(out, keptAs));
      if (isSame) this.#discard(keptAs);
      return !isSame;
    });
    for (const { output, keptAs } of kept.filter(({ verdict }) => verdict === "edited")) {
      const [was, now] = [path.join(given, output), path.join(given, keptAs)];
      this.#warn(`warning: ${was} was edited, and is now rebuilt. The edited file is ${now}. Edit the source instead.`);
    }
    const doubtful = kept.filter(({ verdict }) => verdict === "unknown").map(({ output }) => path.join(out, output));
    if (doubtful.length === 0) return;
    const place = path.join(given, KEPT_FOLDER);
    this.#warn(
      `warning: what may have been edited since it was built is now in ${place}: ${someOf(new Set(doubtful))}.`,
    );
  }
}
