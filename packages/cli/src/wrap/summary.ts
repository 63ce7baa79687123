// What `run` and `narrow` say at the end, and `summary` says again. Theirs goes to stderr, since stdout is the program's.
import path from "node:path";
import { type Pass, type Request, shellWords } from "@tickflame/hosts";
import {
  countOf,
  describeFindings,
  describeShortfall,
  type Findings,
  findingsOf,
  formatMs,
  labelledName,
  makeReport,
  messageOf,
  printable,
  type Profile,
  requestLines,
} from "@tickflame/profile";
import { failedToLoad, updateManifest } from "@tickflame/run";
import { describeIncomplete } from "../answers/open-run.ts";
import { formatFirstPass } from "../text/first-pass-table.ts";
import { formatHottest } from "../text/function-table.ts";
import { formatLatencies } from "../text/latency-table.ts";
import { note } from "../text/print.ts";
import { prose, type Terminal, terminalOf } from "../text/terminal.ts";
import { formatBreakdown, formatHotPlaces, formatLabelled, labelled } from "../text/whole-run.ts";
import { nextCommands, recordAgain, shown } from "./next-commands.ts";

export interface SummaryFacts {
  profile: Profile;
  /** The first pass of `narrow`, which has the samples that later passes lack. */
  survey: Profile | undefined;
  ended: { durationMs: number; signal: string | null };
  /** Why only samples were recorded. */
  note: string | undefined;
  /** The command that records a survey of the same program. */
  again: string[];
  ending: string[];
}

const MOST_WARNINGS = 30;
const MOST_STACKS = 3;
const MOST_LATENCIES = 5;
const MOST_FRAMES = 5;
const LEAST_OUTSIDE_MS = 300;
const MODES = { survey: "survey", narrowed: "narrowed run", count: "count" };

export function instrumentedCount({ functions, idleFunctions }: Profile): number {
  return functions.length + idleFunctions.length;
}

function headline({ ended }: SummaryFacts, profile: Profile): string {
  const { functions, threads } = profile;
  const calls = functions.reduce((sum, fn) => sum + fn.calls, 0);
  const processes = new Set(threads.map((thread) => thread.processKey)).size;
  const spread = [
    processes > 1 ? countOf(processes, "process", "processes") : [],
    threads.length > processes ? countOf(threads.length, "thread") : [],
  ].flat();
  const counted = `${countOf(calls, "call")} of ${countOf(functions.length, "function")} in`;
  const work = `${functions.length === 0 && profile.breakdown ? "sampled for" : counted} ${formatMs(ended.durationMs)}`;
  return `${MODES[profile.mode]}: ${[work, ...spread].join(", ")}`;
}

function endingOf({ ended }: SummaryFacts, { complete, running, threads, functions }: Profile): string[] {
  const lines = ended.signal ? [`The program was ended by ${ended.signal}.`] : [];
  if (running) lines.push(describeIncomplete({ running }));
  else if (!complete && threads.some((thread) => !thread.complete))
    lines.push("A thread that was cut short is recorded up to its last checkpoint.");
  const stuck = threads.filter((thread) => !thread.complete && thread.openStack.length > 0);
  for (const { openStack } of stuck.slice(0, MOST_STACKS)) {
    const frames = openStack.toReversed().map((id) => labelledName(functions[id]));
    lines.push(
      `Last seen in ${frames.slice(0, MOST_FRAMES).join(" < ")}${frames.length > MOST_FRAMES ? " < ..." : ""}`,
    );
  }
  return lines;
}

/** The breakdown is of Node's threads, and the headline of the whole command. */
function unseenTime({ ended }: SummaryFacts, { threads, durationMs }: Profile, terminal: Terminal): string[] {
  const firstMs = threads.reduce((first, { startUs }) => Math.min(first, startUs / 1000), durationMs);
  const outsideMs = ended.durationMs - (durationMs - firstMs);
  if (outsideMs < Math.max(ended.durationMs / 4, LEAST_OUTSIDE_MS)) return [];
  const text = `Another ${formatMs(outsideMs)} passed before and after the program, as in npm, a shell or Node's own start.`;
  return [prose(text, terminal, "dim")];
}

function formatFindings(profile: Profile, findings: Findings, terminal: Terminal): string {
  return describeFindings(profile, findings)
    .map(({ label, lines }) => formatLabelled(label, lines, terminal))
    .join("\n");
}

function probedSections(profile: Profile, terminal: Terminal): string[] {
  const none = profile.complete ? "Nothing was called" : "No call was saved";
  const idle = (): string => `${none}, of ${countOf(instrumentedCount(profile), "instrumented function")}.`;
  const latencies = formatLatencies(profile.functions, {
    top: MOST_LATENCIES,
    terminal,
    more: "tickflame report",
  });
  return [
    profile.functions.length > 0 ? formatHottest(profile, terminal) : idle(),
    ...latencies,
    ...formatFirstPass(profile.firstPass, { terminal }),
  ];
}

/** `sampled` is the run that the findings are of: this one, or the survey before it. */
function placeSections(
  facts: SummaryFacts,
  profile: Profile,
  sampled: Profile,
  findings: Findings | null,
  terminal: Terminal,
): string[] {
  if (!sampled.breakdown || !findings) return probedSections(profile, terminal);
  const parts = formatBreakdown(sampled.breakdown, sampled.threads.length, terminal);
  const found = formatFindings(sampled, findings, terminal);
  if (sampled !== profile) {
    const [before, after] = ["Where the survey's time went:", "Also from the survey:"].map((text) =>
      prose(text, terminal, "bold"),
    );
    return [`${before}\n${parts}`, ...probedSections(profile, terminal), found && `${after}\n${found}`];
  }
  const first = [parts, ...unseenTime(facts, profile, terminal)].join("\n");
  if ((facts.note && failedToLoad(profile)) || findings.hottest.length === 0) return [first];
  return [first, formatHotPlaces(findings, terminal), found];
}

export function printWarnings({ warnings }: Pick<Pass, "warnings">): void {
  for (const warning of warnings.slice(0, MOST_WARNINGS)) note(warning.replace(/^(?!warning:)/i, "warning: "));
  if (warnings.length > MOST_WARNINGS) note(`${countOf(warnings.length - MOST_WARNINGS, "more warning")} not shown.`);
}

/** `survey` is the first pass of `narrow`, which has the samples that later passes lack. */
export function printSummary(request: Request, pass: Pass, survey?: Profile): void {
  printRecorded(request, pass, survey);
  // Last, where the eye falls.
  if (pass.ended.load?.failure) note(`error: ${pass.ended.load.failure}`);
}

/** Under npm or npx, the command may not be on the user's own PATH. */
export const binWords = (): string[] => (process.env.npm_execpath ? ["npx", "tickflame"] : ["tickflame"]);

const sampledOf = (profile: Profile, survey?: Profile): Profile => (profile.breakdown ? profile : (survey ?? profile));

export function formatSummary(
  facts: SummaryFacts,
  terminal: Terminal,
  findings: Findings | null = findingsOf(sampledOf(facts.profile, facts.survey)),
): string {
  const { profile } = facts;
  const sampled = sampledOf(profile, facts.survey);
  const shortfall = !findings && describeShortfall(profile, shellWords(facts.again));
  const sections = [
    [`tickflame: ${headline(facts, profile)}`, ...endingOf(facts, profile).map(printable)].join("\n"),
    ...placeSections(facts, profile, sampled, findings, terminal),
    formatLabelled("Requests", requestLines(sampled), terminal),
    facts.note && prose(`No function was recorded, only samples. ${facts.note}`, terminal, "yellow"),
    shortfall && printable(shortfall),
    facts.ending.join("\n"),
  ];
  return sections.filter(Boolean).join("\n\n");
}

function printRecorded(request: Request, pass: Pass, survey?: Profile): void {
  const { finished, ended, warnings } = pass;
  if (!finished) return note(`nothing was recorded. ${pass.reason}`);
  const { profile, traceFile, candidates, candidatesFile } = finished;
  const sampled = sampledOf(profile, survey);
  const findings = findingsOf(sampled);
  const listedCount = candidates.length + finished.dependencies.length;
  const listed = candidatesFile && `${shown(candidatesFile)} (${countOf(listedCount, "function")})`;
  const ending = [
    labelled("Trace", shown(traceFile)),
    ...(listed && (listedCount > 0 || !findings) ? [labelled("Candidates", listed)] : []),
    ...nextCommands(request, { ...pass, finished }, sampled, findings).map((words, index) =>
      labelled(index === 0 ? "Next" : "or", shellWords([...binWords(), ...words])),
    ),
  ];
  const again = [...binWords(), ...recordAgain(request, "run")];
  const facts = { profile, survey, ended, note: pass.note, again, ending };
  process.stderr.write(`\n${formatSummary(facts, terminalOf(process.stderr), findings)}\n`);
  try {
    const runFrom = path.relative(".", profile.path);
    updateManifest(profile.path, { told: { wallMs: ended.durationMs, warnings, note: pass.note, ending, runFrom } });
  } catch (error) {
    note(`warning: "tickflame summary" will lack this run's warnings: ${messageOf(error)}`);
  }
}

/** What `--json` prints of a pass: the keys of `report --json`, and how the command ended. */
export function passAsJson({ ended, outcome, finished, reason, note: diagnosis, warnings }: Pass): object {
  return {
    ...(finished ? makeReport(finished.profile) : { format: 1, functions: [] }),
    warnings,
    outcome,
    recorded: finished !== undefined,
    reason: reason ?? null,
    note: diagnosis ?? null,
    exitCode: ended.status,
    signal: ended.signal,
    ...(ended.load && { port: ended.load.port }),
    ...(ended.load?.failure && { error: { message: ended.load.failure } }),
    wallMs: ended.durationMs,
    instrumented: finished ? instrumentedCount(finished.profile) : 0,
    run: finished?.profile.path ?? null,
    traceFile: finished?.traceFile ?? null,
    candidatesFile: finished?.candidatesFile ?? null,
  };
}
