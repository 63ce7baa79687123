// A survey, then passes that each instrument only the candidates of the one before.
import fs from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { differentWork, type Pass, record, type Request } from "@tickflame/hosts";
import { countOf, formatCandidateList, formatMs } from "@tickflame/profile";
import type { FinishedRun } from "@tickflame/run";
import { note } from "../text/print.ts";
import { instrumentedCount, printWarnings } from "./summary.ts";

export interface Narrowing {
  passes: Pass[];
  /** Whether every pass made the same calls as the one before. */
  sameWork: boolean;
}

function stdinKind(): "file" | "pipe" | "other" {
  const stats = fs.fstatSync(0);
  if (stats.isFile()) return "file";
  return stats.isFIFO() || stats.isSocket() ? "pipe" : "other";
}

/** A file on stdin is opened afresh, where the system can do that, so that each pass reads all of it. */
function reopenStdin(): number | undefined {
  return stdinKind() === "file" && process.platform === "linux" ? fs.openSync("/dev/stdin", "r") : undefined;
}

/** The list is a private copy, because another run may replace the output folder's while this one's processes start. */
async function recordNarrowed(request: Request, { candidates, profile }: FinishedRun): Promise<Pass> {
  const list = path.join(profile.path, "next-pass.txt");
  fs.writeFileSync(list, formatCandidateList(candidates));
  const stdin = reopenStdin();
  try {
    // Samples are for finding the candidates, which then get their true times.
    const clock = request.options.clock === "sample" ? undefined : request.options.clock;
    const options = { ...request.options, clock, only: undefined, candidates: [list] };
    const pass = await record({ ...request, options, stdin });
    // An entry that matches nothing here means different work, which has a warning of its own.
    return { ...pass, warnings: pass.warnings.filter((text) => !/matche?s? no function/.test(text)) };
  } finally {
    fs.rmSync(list, { force: true });
    if (stdin !== undefined) fs.closeSync(stdin);
  }
}

function reasonToStop({ ended, finished }: Pass & { finished: FinishedRun }): string | undefined {
  const signal = ended.interruptedBy ?? ended.signal;
  if (signal) return `stopped by ${signal}`;
  return finished.candidates.length === 0 ? "no function is slow enough to be a candidate" : undefined;
}

export async function narrow(request: Request, passCount: number): Promise<Narrowing> {
  const result: Narrowing = { passes: [], sameWork: true };
  const warned = new Set<string>();
  let before: (Pass & { finished: FinishedRun }) | undefined;
  for (let number = 1; number <= passCount; number++) {
    const pass: Pass = await (before ? recordNarrowed(request, before.finished) : record(request));
    const { finished, ended } = pass;
    result.passes.push(pass);
    printWarnings({ ...pass, warnings: pass.warnings.filter((text) => !warned.has(text) && warned.add(text)) });
    const mode = finished?.profile.mode ?? (before ? "narrowed" : "survey");
    const instrumented = countOf(finished ? instrumentedCount(finished.profile) : 0, "function");
    const found = finished ? `, ${countOf(finished.candidates.length, "candidate")}` : "";
    note(
      `pass ${number} of ${passCount}, ${mode}: ${instrumented} instrumented, ${formatMs(ended.durationMs)}${found}`,
    );

    const difference = before && !ended.interruptedBy && differentWork(before, pass);
    if (difference) {
      result.sameWork = false;
      const cause = stdinKind() === "pipe" ? "time, chance, saved state or piped input" : "time, chance or saved state";
      note(`warning: passes ${number - 1} and ${number} did different work: ${difference}.`);
      note(`The candidates may not fit pass ${number}. Does the program depend on ${cause}?`);
    }
    if (!finished || number === passCount) break;

    // A Ctrl-C that came while the run was being finished is delivered now.
    await setImmediate();
    before = { ...pass, finished };
    const reason = reasonToStop(before);
    if (reason) {
      note(`no pass ${number + 1}: ${reason}.`);
      break;
    }
  }
  return result;
}
