// Journals to the model.
import path from "node:path";
import * as format from "../journal/format.ts";
import { messageOf, TickflameError } from "../model/error.ts";
import type { RecordingSettings } from "../model/names-table.ts";
import type { CallPaths, Profile, ThreadIdentity, ThreadProfile, Timeline } from "../model/profile.ts";
import { sumAllocations } from "./allocations.ts";
import { separateBuilds } from "./builds.ts";
import { closeUpMeasuring } from "./close-up.ts";
import { sumFunctions, tickIntervalUs, warnOfMissedTicks } from "./functions.ts";
import { type Journal, readJournal, rowsOf } from "./read-journal.ts";
import { readRequests, type RequestThread } from "./requests.ts";
import { endOfSamplesUs, SAMPLE_US, usesSampleClock } from "./samples.ts";
import { sumCopies, sumWaits } from "./sites.ts";
import { planThinning, type ThinningPlan } from "./thinning.ts";
import { ThreadNames } from "./thread-names.ts";
import { readTimeline } from "./timeline.ts";
import { readPaths } from "./paths.ts";
import { STACK_ROWS } from "../journal/rows.ts";
import { joinSamples, MOST_SAMPLED_SLICES, type SampledThread } from "../whole/index.ts";
import { packageNamer } from "../package-of.ts";

/** What the owner of a run knows of it. Reading a profile opens these journals, and touches nothing else. */
export interface RunSource extends Pick<Profile, "path" | "root" | "command" | "outcome" | "warnings"> {
  /** In groups that share a time base. */
  journals: string[][];
  isAlive(thread: format.ThreadRecord): boolean;
}

export interface ReadOptions {
  /** Keeps only the threads for which this is true. */
  thread?: (thread: ThreadIdentity) => boolean;
}

interface Placed {
  journal: Journal;
  processKey: number;
  identity: ThreadIdentity;
  /** What to add to the thread's times to get the run's. */
  shiftUs: number;
}

const LIMIT_WARNINGS: [number, string][] = [
  [format.FUNCTION_LIMIT, "a thread loaded over 524,288 functions or sites; the files after that were not recorded"],
  [format.MARK_LIMIT, "a thread made over 50,000 marks; the later ones were not recorded"],
  [format.SAMPLE_LIMIT, "a thread's samples filled their 32 MB; the time after that is unknown"],
  [format.ALLOCATION_LIMIT, "a thread had too many distinct allocation sites; some allocations were not counted"],
];

/** Puts the threads of one machine on one time base, which starts with the earliest. */
function place(journals: Journal[], processKeys: Map<string, number>, part: number): Placed[] {
  const first = journals[0].thread;
  const origins = journals.map(({ thread }) => {
    const monotonicUs = thread.originUs - first.originUs;
    const wallUs = (thread.wallOriginMs - first.wallOriginMs) * 1000;
    // The monotonic clock is the finer, but machines don't share it, and a program can fake it.
    return thread.host === first.host && Math.abs(monotonicUs - wallUs) < 1e6 ? monotonicUs : wallUs;
  });
  const zeroUs = journals.reduce(
    (least, { thread }, index) => Math.min(least, origins[index] + thread.startUs),
    Infinity,
  );
  const processOf = ({ host, pid, birth, runtime, wallOriginMs }: format.ThreadRecord): string =>
    `${part} ${host} ${pid} ${runtime ? birth : wallOriginMs}`;
  const mains = journals.filter(({ thread }) => thread.threadId === 0);
  const processNames = new Map(mains.map(({ thread }) => [processOf(thread), thread.processName]));
  return journals
    .map((journal, index) => ({ journal, shiftUs: origins[index] - zeroUs, process: processOf(journal.thread) }))
    .sort(
      (a, b) =>
        a.journal.thread.wallOriginMs - b.journal.thread.wallOriginMs ||
        a.journal.thread.threadId - b.journal.thread.threadId,
    )
    .map(({ journal, shiftUs, process }): Placed => {
      const { host, pid, threadId, threadName } = journal.thread;
      const runtime = host === format.BROWSER_HOST ? "browser" : journal.thread.runtime;
      const processKey = processKeys.get(process) ?? processKeys.size;
      processKeys.set(process, processKey);
      const processName = processNames.get(process) ?? journal.thread.processName;
      const identity = { pid, threadId, threadName, processName, ...(typeof runtime === "string" && { runtime }) };
      return { journal, shiftUs, processKey, identity };
    });
}

function openJournals(source: RunSource, warnings: string[]): Placed[] {
  const processKeys = new Map<string, number>();
  const placed = source.journals.flatMap((files, part) => {
    const journals = files.flatMap((file) => {
      try {
        return [readJournal(file, (text) => warnings.push(text))];
      } catch (error) {
        warnings.push(messageOf(error));
        return [];
      }
    });
    separateBuilds(journals, source.root);
    return journals.length > 0 ? place(journals, processKeys, part) : [];
  });
  if (placed.length > 0) return placed;
  throw new TickflameError(
    warnings.join("\n") ||
      `${source.path} holds no recording: no instrumented code ran, or it isn't a tickflame folder`,
  );
}

function describeThread(placed: Placed, names: ThreadNames, plan: () => ThinningPlan): ThreadProfile {
  const { journal, shiftUs } = placed;
  let paths: CallPaths | undefined;
  const read = (): Timeline => readTimeline(names, shiftUs, plan());
  return {
    ...placed.identity,
    processKey: placed.processKey,
    startUs: journal.thread.startUs + shiftUs,
    endUs: Math.max(journal.summary?.endUs ?? journal.thread.startUs, endOfSamplesUs(journal)) + shiftUs,
    complete:
      journal.summary?.complete === true &&
      !journal.summary.droppedEvents &&
      !journal.torn &&
      !journal.damaged &&
      !names.hasGaps,
    scheduled: {
      runningUs: journal.samples.reduce((sum, { check }) => sum + (check?.cpuUs ?? 0), 0),
      queuedUs: journal.samples.reduce((sum, { check }) => sum + (check?.queuedUs ?? 0), 0),
    },
    openStack: rowsOf(journal, STACK_ROWS)
      .map((row) => names.functionId(row.functionId))
      .filter((id) => id >= 0),
    // Reports don't need the tree, which can be large.
    get paths() {
      return (paths ??= readPaths(names));
    },
    readTimeline: read,
    get wholePaths() {
      return this.paths;
    },
    readWholeTimeline: read,
  };
}

const hasServed = ({ requests }: Journal): boolean => requests.some((record) => "route" in record);

function sampledThread(
  profile: ThreadProfile,
  { journal, shiftUs }: Placed,
  { functionIds }: ThreadNames,
): SampledThread {
  const records = journal.sampler.length > 0 ? journal : undefined;
  const followsRequests = hasServed(journal);
  return { profile, records, isOnSampleClock: usesSampleClock(journal), followsRequests, shiftUs, functionIds };
}

/** A request's id is the same whichever threads are read. */
function requestThreads(placed: Placed[], everyThread: Placed[], names: ThreadNames[]): RequestThread[] {
  const serving = everyThread.filter(({ journal }) => hasServed(journal));
  return placed.map((one, index) => ({
    names: names[index],
    shiftUs: one.shiftUs,
    idPrefix: serving.length > 1 ? `${serving.indexOf(one) + 1}.` : "",
  }));
}

function chooseSettings(journals: Journal[], warnings: string[]): RecordingSettings {
  const all = journals.flatMap((journal) => journal.names.map((record) => record.settings));
  const modes = new Set(all.map((settings) => settings.mode));
  if (modes.size > 1) warnings.push(`this run mixes code from different builds: ${[...modes].join(" and ")}`);
  return (
    all.find(({ mode }) => mode === "narrowed") ??
    all.find(({ mode }) => mode === "survey") ??
    all[0] ??
    journals.flatMap((journal) => journal.sampler)[0]?.settings ?? { mode: "survey" }
  );
}

function warnOfLosses(threads: ThreadNames[], isExcused: (journal: Journal) => boolean, warnings: string[]): void {
  for (const { journal, hasGaps } of threads) {
    if (isExcused(journal)) continue;
    if (journal.torn || (hasGaps && !journal.damaged))
      warnings.push(`${journal.file} is truncated; what is whole is reported`);
    const missing = journal.tables.size > 0 ? "times" : "totals";
    if (!journal.summary)
      warnings.push(`${journal.file} has no whole checkpoint, so its thread's ${missing} are missing`);
  }
  const summaries = threads.flatMap(({ journal }) => journal.summary ?? []);
  const repairs = summaries.reduce((sum, summary) => sum + summary.repairs, 0);
  if (repairs > 0) warnings.push(`exits that came out of order and were repaired: ${repairs}`);
  for (const [bit, text] of LIMIT_WARNINGS) if (summaries.some(({ limits }) => limits & bit)) warnings.push(text);
  if (summaries.some(({ droppedEvents }) => droppedEvents)) {
    warnings.push("the timeline has a gap where the journal couldn't be written; counts and totals cover every call");
  }
  if (summaries.some(({ thinned }) => thinned)) {
    warnings.push(
      "past a million events the timeline was thinned to the longer ones; counts and totals cover every call",
    );
  }
}

function clockOf(journals: Journal[], tickUs: number, warnings: string[]): Profile["clock"] {
  const probed = journals.filter(({ names, sampler }) => names.length > 0 || sampler.length === 0);
  if (probed.length === 0 && journals.length > 0) return "sample";
  const sampling = probed.filter(usesSampleClock);
  const lost = sampling.filter(({ summary, samples }) => !summary?.sampled && samples.length === 0).length;
  if (lost > 0) warnings.push(`threads with counts and no times: ${lost}. --clock sample got no samples from them`);
  if (lost < sampling.length) return "sample";
  if (lost > 0 && lost === probed.length) return null;
  return tickUs > 0 ? "tick" : "exact";
}

export function buildProfile(source: RunSource, options: ReadOptions = {}): Profile {
  const warnings: string[] = [];
  const everyThread = openJournals(source, warnings);
  const lostThreads = warnings.length > 0;
  const placed = everyThread.filter(({ identity }) => options.thread?.(identity) ?? true);
  const journals = placed.map(({ journal }) => journal);
  const names = journals.map((journal) => new ThreadNames(journal));
  const settings = chooseSettings(
    everyThread.map(({ journal }) => journal),
    warnings,
  );
  const { functions, idle } = sumFunctions(names);
  let idleFunctions: Profile["idleFunctions"] | undefined;
  const hasSampler = settings.mode !== "count" && journals.some(({ sampler }) => sampler.length > 0);
  let plan: ThinningPlan | undefined;
  const probed = placed.map((one, index) =>
    describeThread(one, names[index], () => (plan ??= planThinning(journals, hasSampler ? MOST_SAMPLED_SLICES : 0))),
  );
  const whole = hasSampler
    ? joinSamples(
        functions,
        probed.map((profile, index) => sampledThread(profile, placed[index], names[index])),
        packageNamer(source.root),
      )
    : undefined;
  const threads = whole?.threads ?? probed;
  // Last, because samples are joined to the calls by their real times.
  for (const thread of threads) {
    const { readTimeline: read, readWholeTimeline: readWhole } = thread;
    thread.readTimeline = () => closeUpMeasuring(read());
    thread.readWholeTimeline = () => closeUpMeasuring(readWhole());
  }
  const alive = (journal: Journal): boolean => !journal.summary?.ended && source.isAlive(journal.thread);
  // A thread with only samples, such as a pool's spare worker that is killed, takes nothing from what the probes counted.
  const hasProbes = everyThread.some(({ journal }) => journal.names.length > 0);
  const decides = ({ names, sampler, damaged }: Journal): boolean =>
    !hasProbes || names.length > 0 || sampler.length === 0 || damaged;
  warnOfLosses(names, (journal) => alive(journal) || !decides(journal), warnings);

  const summaries = journals.flatMap((journal) => journal.summary ?? []);
  const largest = (values: number[]): number => values.reduce((most, value) => Math.max(most, value), 0);
  const tickUs = largest(journals.map(tickIntervalUs));
  const exactUs = largest(journals.map(({ thread }) => thread.exactResolutionUs));
  const clock = settings.mode === "count" ? null : clockOf(journals, tickUs, warnings);
  const first = everyThread[0];
  const copies = sumCopies(names);
  if (settings.mode === "count" && copies.length > 0)
    warnings.push("--count keeps no stack, so no copy has its sender. --clock sample names them");
  const requests = readRequests(
    requestThreads(placed, everyThread, names),
    { functions, stalls: whole?.stalls ?? null },
    warnings,
  );
  return {
    id: path.basename(source.path),
    path: source.path,
    root: source.root,
    command: source.command,
    outcome: source.outcome,
    startedAtMs: first.journal.thread.wallOriginMs - first.shiftUs / 1000,
    durationMs: largest(threads.map(({ endUs }) => endUs)) / 1000,
    mode: settings.mode,
    settings,
    clock,
    resolutionUs:
      clock === null
        ? null
        : Math.round((clock === "sample" && whole?.intervalUs) || tickUs) || (clock === "sample" ? SAMPLE_US : exactUs),
    complete: !lostThreads && threads.every(({ complete }, index) => complete || !decides(journals[index])),
    damaged:
      lostThreads ||
      names.some(({ journal, hasGaps }) => journal.damaged || ((journal.torn || hasGaps) && !alive(journal))),
    running: everyThread.some(({ journal }) => decides(journal) && alive(journal)),
    exactCallUs: largest(summaries.map(({ exactCallUs }) => exactCallUs)),
    overheadMs: summaries.reduce((sum, { overheadUs }) => sum + overheadUs, 0) / 1000,
    functions: whole?.functions ?? functions,
    get idleFunctions() {
      return (idleFunctions ??= idle());
    },
    ...sumWaits(names),
    copies,
    allocations: sumAllocations(names, settings.maxDepth),
    threads,
    breakdown: whole?.breakdown ?? null,
    sampled: whole?.sampled ?? null,
    modules: whole?.modules ?? null,
    stalls: whole?.stalls ?? null,
    requests,
    warnings: [...source.warnings, ...warnings, ...warnOfMissedTicks(journals), ...(whole?.warnings ?? [])],
  };
}
