import fs from "node:fs";
import path from "node:path";
import { messageOf, TickflameError } from "./error.ts";
import { writeChromeTrace } from "./formats/chrome.ts";
import { collapsedStacks } from "./formats/collapsed.ts";
import { cpuProfileJson } from "./formats/cpuprofile.ts";
import { pprofMessage } from "./formats/pprof.ts";
import { speedscopeJson } from "./formats/speedscope.ts";
import { writeGzipped } from "./gzip.ts";
import type { Profile } from "./model.ts";
import { requireTimes } from "./profile-trees.ts";
import { replaceFile, writeAll } from "./run/files.ts";

export const EXPORT_FORMATS = ["chrome", "speedscope", "pprof", "cpuprofile", "collapsed"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

type Write = (chunk: Uint8Array) => void;

export interface ExportOptions {
  format: ExportFormat;
  /** A file, which is replaced only once the export is whole, or a function that is given each chunk. */
  out: string | Write;
  /** Default: true for pprof, and for a file that ends in `.gz`. */
  gzip?: boolean;
}

const CHUNK_CHARACTERS = 1 << 20;

function writeText(pieces: Iterable<string>, write: Write): void {
  let pending = "";
  for (const piece of pieces) {
    pending += piece;
    if (pending.length < CHUNK_CHARACTERS) continue;
    write(Buffer.from(pending));
    pending = "";
  }
  write(Buffer.from(pending));
}

const WRITERS: Record<ExportFormat, (profile: Profile, write: Write) => void> = {
  chrome: writeChromeTrace,
  speedscope: (profile, write) => writeText(speedscopeJson(profile), write),
  cpuprofile: (profile, write) => writeText(cpuProfileJson(profile), write),
  collapsed: (profile, write) => writeText(collapsedStacks(profile), write),
  pprof(profile, write) {
    for (const chunk of pprofMessage(profile)) write(chunk);
  },
};

function writeInPlace(file: string, produce: (write: Write) => void): void {
  const descriptor = fs.openSync(file, "w");
  try {
    produce((chunk) => writeAll(descriptor, chunk));
  } finally {
    fs.closeSync(descriptor);
  }
}

function writeFile(file: string, recording: string, produce: (write: Write) => void): void {
  const existing = fs.statSync(file, { throwIfNoEntry: false });
  if (existing?.isDirectory() || /[/\\]$/.test(file)) {
    throw new TickflameError(`${file} is a folder. Name the file to write.`);
  }
  // A device or a pipe, such as /dev/stdout, must not be replaced.
  if (existing && !existing.isFile()) return writeInPlace(file, produce);
  const target = existing ? fs.realpathSync(file) : file;
  if (existing && (target + path.sep).startsWith(fs.realpathSync(recording) + path.sep)) {
    throw new TickflameError(`${file} belongs to the recording, and is left as it is. Name another file.`);
  }
  fs.mkdirSync(path.dirname(target), { recursive: true });
  replaceFile(target, produce);
}

/** Writes a profile in another tool's format, a chunk at a time. */
export function exportProfile(profile: Profile, { format, out, gzip }: ExportOptions): void {
  if (!EXPORT_FORMATS.includes(format)) {
    throw new TickflameError(`There is no format "${format}". The formats are ${EXPORT_FORMATS.join(", ")}.`);
  }
  if (format === "chrome" || format === "cpuprofile") {
    requireTimes(profile, `times for the format ${format}`, "export its counts as pprof, speedscope or collapsed");
  }
  const plain = (write: Write): void => WRITERS[format](profile, write);
  const compress = gzip ?? (format === "pprof" || (typeof out === "string" && out.endsWith(".gz")));
  const produce = compress ? (write: Write) => writeGzipped(write, plain) : plain;
  if (typeof out === "function") return produce(out);
  try {
    writeFile(out, profile.path, produce);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new TickflameError(`Could not write ${out} (${messageOf(error)}). Name a file that can be written.`);
  }
}
