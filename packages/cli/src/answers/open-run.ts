import { shellWords } from "@tickflame/hosts/shell-words";
import {
  countOf,
  describeEnding,
  formatCount,
  formatMs,
  type FunctionPatterns,
  isChosenThread,
  parsePatterns,
  type Profile,
  type ThreadIdentity,
  threadLabel,
  TickflameError,
} from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { note } from "../text/print.ts";

const THREADS_LISTED = 20;
const COMMAND_CHARACTERS = 200;

function readThreads(run: string | undefined, choices: string[]): Profile {
  const threads: ThreadIdentity[] = [];
  const profile = readProfile(run, {
    thread(thread) {
      threads.push(thread);
      return choices.some((choice) => isChosenThread(thread, choice));
    },
  });
  const unknown = choices.find((choice) => !threads.some((thread) => isChosenThread(thread, choice)));
  if (unknown === undefined) return profile;
  const labels = [...new Set(threads.map(threadLabel))];
  const listed = labels.slice(0, THREADS_LISTED).map((label) => `\n  ${label}`);
  const more = labels.length > THREADS_LISTED ? "\n  … (tickflame report --threads lists them all)" : "";
  throw new TickflameError(`--thread ${unknown} matches no thread of this run, which has:${listed.join("")}${more}`);
}

/** Reads a run, and passes its warnings on to the user. */
export function openRun(run: string | undefined, { thread }: { thread?: string[] } = {}): Profile {
  const profile = thread ? readThreads(run, thread) : readProfile(run);
  for (const warning of profile.warnings) note(warning);
  return profile;
}

/** Reads the value of a flag such as `--focus`, and warns of the patterns that match nothing. */
export function patternsOf(
  texts: string[],
  origin: string,
  profiles: Pick<Profile, "root" | "functions" | "sampled">[],
): FunctionPatterns {
  const patterns = parsePatterns(texts, { origin, root: profiles[0].root ?? undefined });
  for (const { text } of patterns.unmatched(
    profiles.flatMap(({ functions, sampled }) => [...functions, ...(sampled ?? [])]),
  )) {
    note(`${origin} ${text} matches no function that ran.`);
  }
  return patterns;
}

/** In the reader's time zone. By hand, because `toLocaleString` is slow to load its data. */
function formatDate(timeMs: number): string {
  const date = new Date(timeMs);
  const pad = (parts: number[]): string[] => parts.map((part) => String(part).padStart(2, "0"));
  const day = pad([date.getFullYear(), date.getMonth() + 1, date.getDate()]).join("-");
  return `${day} ${pad([date.getHours(), date.getMinutes(), date.getSeconds()]).join(":")}`;
}

function describeOrigin({ startedAtMs, command, outcome }: Profile): string {
  const words = Array.from(shellWords(command));
  const shown = words.slice(0, COMMAND_CHARACTERS).join("") + (words.length > COMMAND_CHARACTERS ? "…" : "");
  let ending = outcome && outcome.kind !== "finished" ? `, and ${describeEnding(outcome)}` : "";
  // A linter that finds a problem, or a failed test, hasn't crashed.
  if (outcome?.kind === "crashed" && outcome.exitCode) ending = `, and exited with status ${outcome.exitCode}`;
  return `Started ${formatDate(startedAtMs)}${ending}${shown && `: ${shown}`}`;
}

/** What kind of run the figures come from, when and how it was made, and why it has no function if that is known. */
export function describeRun(profile: Profile): string[] {
  const { mode, clock, resolutionUs, functions, threads } = profile;
  const calls = functions.reduce((sum, fn) => sum + fn.calls, 0);
  const kind = { survey: "Survey", narrowed: "Narrowed run", count: "Count run" }[mode];
  const inThreads = threads.length > 1 ? ` in ${formatCount(threads.length)} threads` : "";
  const counts = `${countOf(calls, "call")} of ${countOf(functions.length, "function")}`;
  const isOnlySampled = functions.length === 0 && profile.breakdown !== null;
  const facts = [(isOnlySampled ? "no instrumented function ran" : counts) + inThreads];
  if (clock === "exact" && !isOnlySampled) facts.push("exact clock");
  if (clock === "tick" && !isOnlySampled)
    facts.push(`ticks of ${formatMs(resolutionUs === null ? null : resolutionUs / 1000)}`);
  if (clock === "sample") facts.push(`samples every ${formatMs((resolutionUs ?? 0) / 1000)}`);
  const counted = clock === null ? 0 : functions.filter((fn) => fn.totalMs === null).length;
  if (counted > 0) facts.push(`${formatCount(counted)} only counted`);
  if (!profile.complete) facts.push(profile.running ? "still running" : "incomplete");
  const why = isOnlySampled && profile.outcome?.reason ? [profile.outcome.reason] : [];
  return [`${kind}, ${formatMs(profile.durationMs)}: ${facts.join(", ")}`, describeOrigin(profile), ...why];
}

/** What records the run's command again, with the sampler. */
export function surveyCommand({ command }: Profile): string {
  return `tickflame run -- ${command.length > 0 ? shellWords(command) : "COMMAND"}`;
}

/** For a run that isn't complete. */
export function describeIncomplete({ running }: Pick<Profile, "running">): string {
  return running
    ? "The program is still running, so the figures end at its latest checkpoint."
    : "The run is incomplete: a thread was killed, or a warning says what is missing. The figures hold what was saved.";
}
