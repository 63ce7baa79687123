// The formats of other tools. A new one is a file here, and a line in `WRITERS`.
import { TickflameError } from "../model/error.ts";
import type { Profile } from "../model/profile.ts";
import { requireTimes } from "../profile-trees.ts";
import { writeChromeTrace } from "./chrome.ts";
import { collapsedStacks } from "./collapsed.ts";
import { cpuProfileJson } from "./cpuprofile.ts";
import { writeGzipped } from "./gzip.ts";
import { otlpJson } from "./otlp.ts";
import { pprofMessage } from "./pprof.ts";
import { speedscopeJson } from "./speedscope.ts";

export type Write = (chunk: Uint8Array) => void;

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

const WRITERS = {
  chrome: writeChromeTrace,
  speedscope: (profile, write) => writeText(speedscopeJson(profile), write),
  pprof(profile, write) {
    for (const chunk of pprofMessage(profile)) write(chunk);
  },
  cpuprofile: (profile, write) => writeText(cpuProfileJson(profile), write),
  collapsed: (profile, write) => writeText(collapsedStacks(profile), write),
  otlp: (profile, write) => writeText(otlpJson(profile), write),
} satisfies Record<string, (profile: Profile, write: Write) => void>;

export type ExportFormat = keyof typeof WRITERS;
export const EXPORT_FORMATS = Object.keys(WRITERS) as ExportFormat[];

/** Checks that the profile can be put in the format. The result then writes it, a chunk at a time. */
export function prepareExport(profile: Profile, format: ExportFormat, gzip: boolean): (write: Write) => void {
  if (!EXPORT_FORMATS.includes(format)) {
    throw new TickflameError(`There is no format "${format}". The formats are ${EXPORT_FORMATS.join(", ")}.`);
  }
  if (format === "chrome" || format === "cpuprofile") {
    requireTimes(profile, `times for the format ${format}`, "export its counts as pprof, speedscope or collapsed");
  }
  const plain = (write: Write): void => WRITERS[format](profile, write);
  return gzip ? (write) => writeGzipped(write, plain) : plain;
}
