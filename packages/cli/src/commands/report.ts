import path from "node:path";
import { shellWords } from "@tickflame/hosts/shell-words";
import {
  describeShortfall,
  findRequests,
  type KeptRequest,
  requestDetail,
  stallRows,
  makeReport,
  type Profile,
  printable,
  type Report,
  requireTimes,
  SORT_KEYS,
  type SortKey,
  TickflameError,
} from "@tickflame/profile";
import { type Command, Option } from "commander";
import { limitOption, listOption, runArgument, threadOption } from "../answers/flags.ts";
import { describeRun, openRun, patternsOf, surveyCommand } from "../answers/open-run.ts";
import { formatReport, type ReportView } from "../answers/report-text.ts";
import { requestDetailSections, requestSections } from "../answers/request-text.ts";
import { note, print, printJson } from "../text/print.ts";
import { terminalOf } from "../text/terminal.ts";

interface Flags extends Omit<ReportView, "top" | "terminal" | "requestSections"> {
  requests?: boolean;
  request?: string;
  top?: number;
  focus?: string[];
  thread?: string[];
  json?: boolean;
}

const DEFAULT_TOP = 25;
const GROUP_SORT_KEYS: SortKey[] = ["self", "total", "calls", "name"];

function firstRows(report: Report, top: number | undefined): Report {
  const { functions, groups, waits, copies, sampled, modules, modulePackages, stalls, requests } = report;
  const first = <Row>(rows: Row[]): Row[] => rows.slice(0, top);
  return {
    ...report,
    functions: first(functions),
    waits: first(waits),
    copies: first(copies),
    groups: groups && first(groups),
    sampled: sampled && first(sampled),
    modules: modules && first(modules),
    modulePackages: modulePackages && first(modulePackages),
    stalls: stalls && first(stalls),
    requests: requests && { routes: first(requests.routes), slowest: first(requests.slowest) },
  };
}

function requireSampler(profile: Profile, wanted: "stalls" | "modules"): void {
  if (profile.breakdown) return;
  if (profile.firstPass?.breakdown) {
    const survey = path.join(path.dirname(profile.path), profile.firstPass.id);
    throw new TickflameError(
      `Run ${profile.id} is a narrowed pass, which has no ${wanted}. Its survey has: ` +
        printable(shellWords(["tickflame", "report", survey, `--${wanted}`])),
    );
  }
  throw new TickflameError(
    `Run ${profile.id} was recorded without the sampler, so it has no ${wanted}. Record a survey, with none of ` +
      `--no-sampler, --count, --candidates and --only: ${printable(surveyCommand(profile))}`,
  );
}

function requireWaits(profile: Profile): void {
  requireTimes(profile, "waits", "leave out --waits");
  if (profile.clock !== "sample" || profile.settings.asyncFrames || profile.functions.length === 0) return;
  throw new TickflameError(
    `Run ${profile.id} was instrumented for --clock sample by tickflame 0.1.0, so it has no waits. ` +
      "Instrument and record it again, or leave out --waits.",
  );
}

function requireRequests(profile: Profile): void {
  if (profile.requests) return;
  const command = shellWords(["tickflame", "run", "--requests", "--", ...profile.command]);
  throw new TickflameError(`Run ${profile.id} was recorded without --requests. To follow them: ${printable(command)}`);
}

function chooseRequest(profile: Profile, id: string): KeptRequest {
  const [found, ...others] = findRequests(profile, id);
  if (!found) {
    throw new TickflameError(
      `Run ${profile.id} kept no request "${printable(id)}". It keeps the slowest of each route and a typical one, ` +
        "which --requests --top all lists.",
    );
  }
  if (others.length > 0) note(`That trace has other requests too: ${others.map((each) => each.id).join(", ")}.`);
  return found;
}

function report(run: string | undefined, flags: Flags): void {
  const { sort, by, top } = flags;
  if (by !== "function" && !GROUP_SORT_KEYS.includes(sort)) {
    throw new TickflameError(`--sort ${sort} is for functions. With --by ${by}, use ${GROUP_SORT_KEYS.join(", ")}.`);
  }
  const profile = openRun(run, flags);
  if (flags.requests || flags.request !== undefined) requireRequests(profile);
  const request = flags.request === undefined ? undefined : chooseRequest(profile, flags.request);
  if (flags.waits) requireWaits(profile);
  if (flags.stalls) requireSampler(profile, "stalls");
  if (flags.modules) requireSampler(profile, "modules");
  if (profile.clock === null && !["self", "calls", "name"].includes(sort)) {
    note(`A --count run has no times for --sort ${sort}, so it is sorted by calls.`);
  }
  const made = makeReport(profile, { sort, by, focus: flags.focus && patternsOf(flags.focus, "--focus", [profile]) });
  const view = { ...flags, top: top ?? DEFAULT_TOP, terminal: terminalOf(process.stdout) };
  const detail = request && requestDetail(profile, request, stallRows(profile));
  if (flags.json) return printJson({ ...firstRows(made, top), ...(detail && { request: detail }) });
  const sections = [
    ...(flags.requests ? requestSections(profile, view) : []),
    ...(detail ? requestDetailSections(profile, request, detail, view) : []),
  ];
  const shortfall = sections.length === 0 && describeShortfall(profile, surveyCommand(profile));
  print(
    formatReport([...describeRun(profile), ...(shortfall ? [shortfall] : [])], made, {
      ...view,
      requestSections: sections,
    }),
  );
}

export function define(command: Command): void {
  command
    .description("Print where a run's time went, and its functions with their calls and times")
    .addArgument(runArgument())
    .addOption(new Option("--sort <column>", "what ranks the functions").choices(SORT_KEYS).default("self"))
    .addOption(limitOption("--top <n>", `how many rows, or all (default: ${DEFAULT_TOP}, and all with --json)`))
    .addOption(new Option("--by <group>", "what a row is").choices(["function", "file", "package"]).default("function"))
    .addOption(listOption("--focus <file|name>", "only these functions, with their combined time; * is a wildcard"))
    .addOption(threadOption())
    .option("--waits", "rank await sites by time waited")
    .option("--stalls", "list each time that the event loop was blocked, and by what")
    .option("--requests", "list each route's count and latency, and why its slowest requests were slow")
    .option("--request <id>", "show one kept request's own tree, by its id or its trace id")
    .option("--modules", "rank files and packages by their loading and top-level time")
    .option("--copies", "rank the senders of copies between threads by bytes")
    .option("--threads", "list the run's threads")
    .option("--json", "print one JSON value")
    .action(report);
}
