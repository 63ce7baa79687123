// A survey, then passes that each instrument only the candidates of the one before.
import fs from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { differentWork, findDependencyCandidates, type Pass, record, type Request } from "@tickflame/hosts";
import { carryOver, countOf, formatCandidateList, formatMs, type Profile } from "@tickflame/profile";
import { addDependencyCandidates, type FinishedRun, readVariable, storeFirstPass } from "@tickflame/run";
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

/** Counters and samples disturb the program least. A pass that a list narrows has no sampler to rely on. */
function withFirstClock(request: Request): Request {
  const { clock, only, candidates } = request.options;
  const hasSampler = request.sampler !== false && readVariable("sampler") !== "0" && !only && !candidates;
  return hasSampler && !clock ? { ...request, options: { ...request.options, clock: "sample" } } : request;
}

async function recordAgain(request: Request): Promise<Pass> {
  const stdin = reopenStdin();
  try {
    return await record({ ...request, sampler: false, stdin });
  } finally {
    if (stdin !== undefined) fs.closeSync(stdin);
  }
}

/** The list is a private copy, because another run may replace the output folder's while this one's processes start. */
async function recordNarrowed(request: Request, { candidates, dependencies, profile }: FinishedRun): Promise<Pass> {
  const list = path.join(profile.path, "next-pass.txt");
  fs.writeFileSync(list, formatCandidateList(candidates, dependencies));
  try {
    const pass = await recordAgain({
      ...request,
      options: { ...request.options, only: undefined, candidates: [list] },
    });
    // An entry that matches nothing here means different work, which has a warning of its own.
    return { ...pass, warnings: pass.warnings.filter((text) => !/matche?s? no function/.test(text)) };
  } finally {
    fs.rmSync(list, { force: true });
  }
}

const candidateCount = ({ candidates, dependencies }: FinishedRun): number => candidates.length + dependencies.length;

/** A pass on the sample clock has counts alone where the sampler couldn't start. */
const lacksTimes = ({ profile }: FinishedRun): boolean => profile.mode === "survey" && profile.clock === null;

function reasonToStop({ ended, finished }: Pass & { finished: FinishedRun }): string | undefined {
  if (ended.load?.failure) return "the load did not go through";
  const signal = ended.interruptedBy ?? ended.signal;
  if (signal) return `stopped by ${signal}`;
  const goesOn = candidateCount(finished) > 0 || lacksTimes(finished);
  return goesOn ? undefined : "no function is slow enough to be a candidate";
}

function recordNext(request: Request, before: FinishedRun | undefined): Promise<Pass> {
  if (!before) return record(withFirstClock(request));
  // Samples are for finding the candidates, which then get their true times.
  const clock = request.options.clock === "sample" ? undefined : request.options.clock;
  const withProbes = { ...request, options: { ...request.options, clock } };
  if (!lacksTimes(before)) return recordNarrowed(withProbes, before);
  note("the sampler gave no times, so the next pass is a survey with probes. To start with that, add --no-sampler.");
  return recordAgain(withProbes);
}

export async function narrow(request: Request, passCount: number): Promise<Narrowing> {
  let survey: FinishedRun | undefined;
  const narrowed: Profile[] = [];
  const result: Narrowing = { passes: [], sameWork: true };
  const warned = new Set<string>();
  let before: (Pass & { finished: FinishedRun }) | undefined;
  for (let number = 1; number <= passCount; number++) {
    const pass: Pass = await recordNext(request, before?.finished);
    const { finished, ended } = pass;
    result.passes.push(pass);
    printWarnings({ ...pass, warnings: pass.warnings.filter((text) => !warned.has(text) && warned.add(text)) });
    if (finished?.profile.mode === "survey") {
      survey = finished;
      addDependencyCandidates(finished, await findDependencyCandidates(finished.profile, request));
    } else if (finished && survey) {
      narrowed.push(finished.profile);
      storeFirstPass(finished, carryOver(survey.profile, survey.dependencies, narrowed));
    }
    const mode = finished?.profile.mode ?? (before ? "narrowed" : "survey");
    const instrumented = countOf(finished ? instrumentedCount(finished.profile) : 0, "function");
    const found = finished ? `, ${countOf(candidateCount(finished), "candidate")}` : "";
    note(
      `pass ${number} of ${passCount}, ${mode}: ${instrumented} instrumented, ${formatMs(ended.durationMs)}${found}`,
    );

    const difference = before && !ended.interruptedBy && !ended.load?.failure && differentWork(before, pass);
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
