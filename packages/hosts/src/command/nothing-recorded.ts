import type { LoadEvent } from "@tickflame/run";
import type { SelectionOptions } from "@tickflame/transform/selection";
import type { Ended } from "./launch.ts";
import { shellWords } from "./shell-words.ts";

const PACKAGE_FOLDER = /.*(node_modules\/(?:@[^/]+\/)?[^/]+)\//;
const TEST_RUNNER = /\/(?:jest|jest-cli|jest-worker|vitest|tinypool)$/;

/** The likeliest reason, from what the loaders saw, and what to do about it. */
export function whyNothingWasRecorded(
  events: LoadEvent[],
  { command, options }: { command: string[]; options: SelectionOptions },
  ended: Ended,
): string {
  const has = (kind: LoadEvent["kind"]): boolean => events.some((event) => event.kind === kind);
  const fileOf = (kind: LoadEvent["kind"]): string | undefined =>
    events.flatMap((event) => (event.kind === kind && "file" in event ? [event.file] : [])).at(-1);
  const excluded = fileOf("excluded");
  const unchanged = fileOf("unchanged");

  const advice = events.flatMap((event) => ("advice" in event && event.advice) || []);
  if (advice.length > 0) return `A hook of tickflame didn't take. ${[...new Set(advice)].join(" ")}`;
  if (has("instrumented")) {
    return ended.signal
      ? `The program was ended by ${ended.signal} before anything was saved.`
      : "Functions were instrumented, but the program ended before it ran them, or could not write its recording.";
  }
  if (has("broken")) return `${fileOf("broken")} has a syntax error.`;
  if (has("warning") || has("lost")) return "The program's files could not be instrumented.";
  if (unchanged) {
    return options.only || options.candidates
      ? "No function that the program loaded is in the list. Compare the entries with the names in a survey's report."
      : `The files that were loaded, such as ${unchanged}, define no functions to time.` +
          (excluded ? ` Others, such as ${excluded}, were left out: name them with --include.` : "");
  }
  if (excluded) {
    const dependency = PACKAGE_FOLDER.exec(excluded)?.[1];
    if (dependency && TEST_RUNNER.test(dependency)) {
      return (
        "The test runner ran no file of the selection. Check that it found tests, and that --include and --exclude " +
        "leave their files in. If so, add tickflame's plugin to its config, as docs/jest-and-vitest.md shows."
      );
    }
    return dependency
      ? `No file of the selection was loaded, only others such as ${excluded}. node_modules is left alone unless it ` +
          `is named: add ${shellWords(["--include", dependency])}.`
      : `--include and --exclude leave out every file that was loaded, such as ${excluded}. Globs start at the root.`;
  }
  if (has("started") && ended.status !== 0) return "Node failed before it loaded a file of the program.";
  if (has("started")) return "Node started but loaded no file. Code given to --eval or on stdin is not instrumented.";
  if (command.some((word) => /^--(?:experimental-)?permission$/.test(word))) {
    return "Node's permission model must let the program read tickflame, and write to the output folder.";
  }
  if (ended.strays?.size) return "No Node process that the command started joined the run.";
  return (
    `${shellWords(command)} started no Node program. ` +
    "If it starts one in a container, or replaces NODE_OPTIONS on the way, put tickflame inside that."
  );
}

/** The same for a run that has samples. Undefined if nothing is amiss: its work is in dependencies or top-level code. */
export function whyOnlySamples(
  events: LoadEvent[],
  request: { command: string[]; options: SelectionOptions },
  ended: Ended,
): string | undefined {
  const has = (kind: LoadEvent["kind"]): boolean => events.some((event) => event.kind === kind);
  const excluded = events.flatMap((event) => (event.kind === "excluded" ? [event.file] : []));
  const hasGlobs = [request.options.include ?? [], request.options.exclude ?? []].flat().length > 0;
  const isTestRun = excluded.some((file) => TEST_RUNNER.test(PACKAGE_FOLDER.exec(file)?.[1] ?? ""));
  const isAmiss =
    has("warning") ||
    has("lost") ||
    has("broken") ||
    has("instrumented") ||
    (excluded.length > 0 ? hasGlobs || (isTestRun && !has("unchanged")) : !has("unchanged"));
  return isAmiss ? whyNothingWasRecorded(events, request, ended) : undefined;
}
