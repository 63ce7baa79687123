import path from "node:path";
import { countOf, type Profile, TickflameError, TIME_CUT_NAME } from "@tickflame/profile";
import { EXPORT_FORMATS, type ExportFormat } from "@tickflame/profile/export";
import { exportProfile } from "@tickflame/run/export";
import { type Command, Option } from "commander";
import { runArgument, threadOption } from "../answers/flags.ts";
import { describeIncomplete, openRun } from "../answers/open-run.ts";
import { note, printBytes, printJson } from "../text/print.ts";

interface Flags {
  format: ExportFormat;
  out: string;
  gzip?: boolean;
  json?: boolean;
  thread?: string[];
}

const READERS: Record<ExportFormat, string> = {
  chrome: "Chrome DevTools' Performance panel or ui.perfetto.dev",
  speedscope: "speedscope",
  pprof: "go tool pprof",
  cpuprofile: "Chrome DevTools or VS Code",
  collapsed: "flamegraph.pl or speedscope",
  otlp: "Jaeger, or send it to /v1/traces of any OpenTelemetry collector",
};

function noteLimits(profile: Profile, format: ExportFormat): void {
  const { clock, complete, threads } = profile;
  if (!complete) note(describeIncomplete(profile));
  if (format === "otlp") {
    const cut = profile.requests!.kept.filter((request) => request.cut).length;
    if (cut > 0) note(`${countOf(cut, "request")} did more than is kept of one, so the later spans are missing.`);
    return;
  }
  if (clock === null) note("A --count run has no times or call paths, so the export holds each function's calls.");
  if (format !== "chrome" && threads.some(({ wholePaths }) => wholePaths.cutUs.some((us) => us > 0))) {
    note(`The run had more call paths than are kept. The time of the others is in frames named ${TIME_CUT_NAME}.`);
  }
}

function exportRun(run: string | undefined, flags: Flags): void {
  const { format, out, gzip } = flags;
  if (out.trim() === "") throw new TickflameError("--out is empty. Name a file, or - for stdout.");
  if (out === "-" && flags.json) throw new TickflameError("--out - and --json both need stdout. Name a file.");
  if (out === "-" && process.stdout.isTTY && (gzip || format === "pprof")) {
    throw new TickflameError("--out - would write compressed bytes to the terminal. Name a file, or use a pipe.");
  }
  const profile = openRun(run, flags);
  exportProfile(profile, { format, gzip, out: out === "-" ? printBytes : out });
  noteLimits(profile, format);
  if (flags.json) printJson({ format: 1, file: path.resolve(out), complete: profile.complete });
  if (out !== "-") note(`Wrote ${out}. Open it with ${READERS[format]}.`);
}

export function define(command: Command): void {
  command
    .description("Write a run in another tool's format")
    .addArgument(runArgument())
    .addOption(new Option("--format <format>", "the format").choices(EXPORT_FORMATS).makeOptionMandatory())
    .requiredOption("--out <file>", "the file to write, or - for stdout")
    .option("--gzip", "compress it (the default for pprof, and for a file that ends in .gz)")
    .addOption(threadOption())
    .option("--json", "print the file's path as JSON")
    .action(exportRun);
}
