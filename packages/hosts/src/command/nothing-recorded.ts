import path from "node:path";
import { findRoot, type LoadEvent } from "@tickflame/run";
import { resolveSelection, type SelectionOptions } from "@tickflame/transform/selection";
import { clearsEnvironment } from "../node/strays.ts";
import { namesTurbo } from "../turbo/environment.ts";
import { foreseeTexts } from "./foresee-texts.ts";
import type { Ended } from "./launch.ts";
import { leftRunning } from "./left-running.ts";
import { shellWords } from "./shell-words.ts";

const PACKAGE_FOLDER = /.*(node_modules\/(?:@[^/]+\/)?[^/]+)\//;
const TEST_RUNNER = /\/(?:jest|jest-cli|jest-worker|vitest|tinypool|mocha|ava)$/;
/** These only start the program, so nobody means to profile them. */
const STARTER = /\/(?:nodemon|pm2|cross-env|concurrently|npm-run-all2?|dotenv-cli|lerna|nx|tsx)$/;
const OTHER_RUNTIME = /(?:^|[\s/;&|])(bun|deno)(?:\.exe)?(?=\s|$)/;

/** What is known of a command that has recorded no function. */
export interface Evidence {
  command: string[];
  options: SelectionOptions;
  runId: string;
  events: LoadEvent[];
  ended: Ended;
}

const packageOf = (file: string): string | undefined => PACKAGE_FOLDER.exec(file)?.[1];
const listOf = (globs: string | string[] | undefined): string[] => [globs ?? []].flat();
const has = ({ events }: Evidence, kind: LoadEvent["kind"]): boolean => events.some((event) => event.kind === kind);
const isNarrowed = ({ options }: Evidence): boolean => Boolean(options.only || options.candidates);
const hasGlobs = ({ options }: Evidence): boolean =>
  listOf(options.include).length + listOf(options.exclude).length > 0;

function filesOf({ events }: Evidence, kind: LoadEvent["kind"]): string[] {
  return events.flatMap((event) => (event.kind === kind && "file" in event ? [event.file] : []));
}

function isTestRun(evidence: Evidence): boolean {
  return filesOf(evidence, "excluded").some((file) => TEST_RUNNER.test(packageOf(file) ?? ""));
}

/** One of the program's own, if the globs have left any out. */
function leftOut(evidence: Evidence): string | undefined {
  const files = filesOf(evidence, "excluded");
  return files.findLast((file) => !packageOf(file)) ?? files.findLast((file) => !STARTER.test(packageOf(file)!));
}

/** An exclude wins over an include, so it matters which of them left the file out. */
function howToAdmit(file: string, { options }: Evidence): string {
  const root = findRoot(options.root);
  const negated = listOf(options.include).flatMap((glob) => (glob.startsWith("!") ? [glob.slice(1)] : []));
  const absolute = path.resolve(root, file);
  const culprit = [...listOf(options.exclude), ...negated].find(
    (exclude) => !resolveSelection({ root, include: absolute, exclude }).includesFile(absolute),
  );
  if (culprit) return `To record it, leave out ${shellWords(["--exclude", culprit])}.`;
  const dependency = packageOf(file);
  return dependency
    ? `node_modules is left alone unless it is named: add ${shellWords(["--include", dependency])}.`
    : `To record it, add ${shellWords(["--include", file])}.`;
}

/** A test has a function, and a hook that didn't take has its own advice. So it is the selection, or there is no test. */
function whyNoTestRan(evidence: Evidence): string {
  if (isNarrowed(evidence) && has(evidence, "unchanged")) {
    return "No function that the tests loaded is in the list. Compare the entries with the names in a survey's report.";
  }
  return hasGlobs(evidence)
    ? "The test runner ran no file of the selection. Check that it found tests, and try without --include and --exclude."
    : "The test runner ran no test. Check that it found some, and that they load: its own output says.";
}

function whyNoFunctionWasChosen(evidence: Evidence): string | undefined {
  if (isTestRun(evidence)) return whyNoTestRan(evidence);
  const [unchanged, excluded] = [filesOf(evidence, "unchanged").at(-1), leftOut(evidence)];
  const isOwn = excluded !== undefined && !packageOf(excluded);
  if (unchanged) {
    const others = excluded ? ` Others, such as ${excluded}, were left out. ${howToAdmit(excluded, evidence)}` : "";
    return isNarrowed(evidence)
      ? "No function that the program loaded is in the list. Compare the entries with the names in a survey's report." +
          (isOwn ? others : "")
      : `The files that were loaded, such as ${unchanged}, define no functions to time.${others}`;
  }
  if (!excluded) return undefined;
  const cause = isOwn
    ? `--include and --exclude leave out every file that was loaded, such as ${excluded}.`
    : `No file of the selection was loaded, only others such as ${excluded}.`;
  return `${cause} ${howToAdmit(excluded, evidence)}`;
}

function whyNoProgramRan(evidence: Evidence): string {
  const { command, ended } = evidence;
  const starter = filesOf(evidence, "excluded").map(packageOf).at(0)?.replace("node_modules/", "");
  if (starter) return `${starter} started no Node program that loaded a file. Its own output may say why.`;
  const text = foreseeTexts(command, [process.cwd()]).join("\n");
  // Deno runs the preload in `NODE_OPTIONS` too, so it seems to be a Node that has started.
  const runtime = OTHER_RUNTIME.exec(text)?.[1];
  if (has(evidence, "started") && runtime !== "deno") {
    return ended.status === 0
      ? "Node started but loaded no file. Code given to --eval or on stdin is not instrumented."
      : "Node failed before it loaded a file of the program.";
  }
  if (runtime) {
    return `Only Node can be instrumented as it loads. Make a build with "tickflame instrument", and give ${runtime} that.`;
  }
  // A short process can end between two looks for strays.
  if (clearsEnvironment(text)) {
    return "The command starts Node with an empty environment. Put tickflame after the env -i or sudo.";
  }
  if (ended.status !== 0) return `${shellWords(command)} failed before it started a Node program.`;
  if (namesTurbo(text)) return "Turborepo ran no task that starts a Node program. Its own output says which it found.";
  return (
    `${shellWords(command)} started no Node program. ` +
    "If it starts one in a container, or replaces NODE_OPTIONS on the way, put tickflame inside that."
  );
}

/** The likeliest reason, from what the loaders saw, and what to do about it. */
export function whyNothingWasRecorded(evidence: Evidence): string {
  const { command, events, ended } = evidence;
  const advice = [...new Set(events.flatMap((event) => ("advice" in event && event.advice) || []))].join(" ");
  if (has(evidence, "daemon")) return `The program runs under a daemon. ${advice}`;
  if (advice) return `A hook of tickflame didn't take. ${advice}`;
  if (has(evidence, "instrumented")) {
    return ended.signal
      ? `The program was ended by ${ended.signal} before anything was saved.`
      : "Functions were instrumented, but the program ended before it ran them, or could not write its recording.";
  }
  if (has(evidence, "broken")) return `${filesOf(evidence, "broken").at(-1)} has a syntax error.`;
  if (has(evidence, "warning") || has(evidence, "lost")) return "The program's files could not be instrumented.";
  if (!has(evidence, "started") && command.some((word) => /^--(?:experimental-)?permission$/.test(word))) {
    return "Node's permission model must let the program read tickflame, and write to the output folder.";
  }
  if (ended.strays?.size && !has(evidence, "unchanged")) {
    return has(evidence, "started")
      ? "The Node process that ran the program did not join the run."
      : "No Node process that the command started joined the run.";
  }
  const left = isTestRun(evidence) ? [] : leftRunning(evidence.runId);
  if (left.length > 0) {
    const chosen = (isNarrowed(evidence) || hasGlobs(evidence)) && whyNoFunctionWasChosen(evidence);
    return (
      (chosen ? `${chosen} ` : "") +
      `The command ended, and left a process running in the background (pid ${left.join(", ")}). ` +
      "Stop that, and run the program in the foreground."
    );
  }
  return whyNoFunctionWasChosen(evidence) ?? whyNoProgramRan(evidence);
}

/** The same for a run that has samples. Undefined if nothing is amiss: its work is in dependencies or top-level code. */
export function whyOnlySamples(evidence: Evidence): string | undefined {
  const isAmiss =
    (["warning", "lost", "broken", "instrumented"] as const).some((kind) => has(evidence, kind)) ||
    isTestRun(evidence) ||
    (leftOut(evidence) ? hasGlobs(evidence) : !has(evidence, "unchanged"));
  return isAmiss ? whyNothingWasRecorded(evidence) : undefined;
}
