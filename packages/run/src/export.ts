import fs from "node:fs";
import path from "node:path";
import { messageOf, type Profile, TickflameError } from "@tickflame/profile";
import { type ExportFormat, prepareExport, type Write } from "@tickflame/profile/export";
import { replaceFile, writeAll } from "./files.ts";

export interface ExportOptions {
  format: ExportFormat;
  /** A file, which is replaced only once the export is whole, or a function that is given each chunk. */
  out: string | Write;
  /** Default: true for pprof, and for a file that ends in `.gz`. */
  gzip?: boolean;
}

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

/** A file with no trace would be valid, and its reader would show nothing and not say why. */
function requireRequests({ requests }: Profile): void {
  if (requests?.kept.length) return;
  const cause = requests
    ? "no HTTP request came in this run. Send the server some while it is recorded"
    : "this run didn't follow any. Record it again with --requests";
  throw new TickflameError(
    `The format otlp holds requests, and ${cause}: tickflame run --requests --on-port 'LOAD COMMAND' -- node server.js`,
  );
}

/** Writes a profile in another tool's format, a chunk at a time. */
export function exportProfile(profile: Profile, { format, out, gzip }: ExportOptions): void {
  if (format === "otlp") requireRequests(profile);
  const compress = gzip ?? (format === "pprof" || (typeof out === "string" && out.endsWith(".gz")));
  const produce = prepareExport(profile, format, compress);
  if (typeof out === "function") return produce(out);
  try {
    writeFile(out, profile.path, produce);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new TickflameError(`Could not write ${out} (${messageOf(error)}). Name a file that can be written.`);
  }
}
