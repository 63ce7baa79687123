// What the loaders of all processes tell the wrapper, so that it can warn once and explain an empty recording.
import fs from "node:fs";
import { readVariable } from "./environment.ts";
import { givenOutDir, makeRunFolder } from "./folder.ts";
import { addToLedger, describeLosses, type Loss } from "./ledger.ts";
import { say } from "./say.ts";

const { readFileSync, writeFileSync } = fs;
/** Only the wrapper creates the file, so a process that outlives it leaves none behind. */
const APPEND_ONLY = (fs.constants.O_WRONLY | fs.constants.O_APPEND) as unknown as string;

export type LoadEvent =
  | { kind: "started" }
  /** The program was handed to a daemon, and a `lost` says so. */
  | { kind: "daemon" }
  /** A warning that is no reason for an empty recording. */
  | { kind: "notice"; text: string }
  /** The first file of its thread that the globs left out, had no selected function, was instrumented, or didn't compile. */
  | { kind: "excluded" | "unchanged" | "instrumented" | "broken"; file: string }
  /** `advice` comes with a hook that didn't take. */
  | { kind: "warning"; text: string; advice?: string }
  /** The run's ledger has the rest. */
  | { kind: "lost"; advice: string };

export interface LoadLog {
  /** Only a thread's first event of each kind is kept: one for the project's files, and one for dependencies. */
  first(event: LoadEvent): void;
  warn(text: string): void;
  notice(text: string): void;
  /** Warns that a tool could not be adapted. `advice` names the documented way to do without. Both are sentences. */
  missedHook(problem: string, advice: string): void;
  /** The same where code has run unrecorded. The run keeps the warning, and is not complete. */
  lost(loss: Loss): void;
  /** For a file that the transform refused. `runsAnyway` is asked after a syntax error. */
  notInstrumented(problem: string, runsAnyway?: () => boolean): void;
}

/** As a rule Node refuses such a file too, so nothing of it runs. */
const SYNTAX_ERROR = /:\d+:\d+: /;

function storeLoss(loss: Loss): void {
  const id = readVariable("run");
  if (id !== undefined) addToLedger(makeRunFolder(givenOutDir(), id).path, loss);
}

/**
 * Where there is no wrapper, warnings go to stderr. Never throws.
 *
 * @param noteLoss The runtime's, which has the ledger open already, and tries again if it can't be written.
 */
export function openLoadLog(noteLoss?: (loss: Loss) => boolean): LoadLog {
  const file = readVariable("loadLog");
  const told = new Set<string>();
  function tell(key: string, event: LoadEvent): void {
    if (told.has(key)) return;
    told.add(key);
    try {
      if (file) writeFileSync(file, `${JSON.stringify({ __proto__: null, ...event })}\n`, { flag: APPEND_ONLY });
      else if ("text" in event) say(event.text);
    } catch {
      // The program has deleted the file or dropped its rights, or the wrapper has ended.
      if ("text" in event) say(event.text);
    }
  }
  function lost(loss: Loss): void {
    const [text] = describeLosses([loss]);
    if (told.has(text)) return;
    tell(text, { kind: "lost", advice: loss.advice });
    try {
      // Whoever finishes the run prints its warnings. A thread that records nothing may leave nobody to do so.
      if (noteLoss?.(loss)) return;
      storeLoss(loss);
      if (file) return;
    } catch {
      // Then it is only said.
    }
    say(`warning: ${text}`);
  }
  const warn = (text: string): void => tell(text, { kind: "warning", text });
  return {
    lost,
    notInstrumented(cause, runsAnyway) {
      const problem = `${cause.replace(/\.$/, "")}. That file runs as it is, and is not recorded.`;
      if (SYNTAX_ERROR.test(cause) && !runsAnyway?.()) warn(`warning: ${problem}`);
      else lost({ problem, advice: "" });
    },
    first: (event) => tell(`${event.kind} ${"file" in event && event.file.includes("node_modules/")}`, event),
    notice: (text) => tell(text, { kind: "notice", text }),
    warn,
    missedHook: (problem, advice) => tell(problem, { kind: "warning", text: `warning: ${problem} ${advice}`, advice }),
  };
}

/** By a descriptor, which still serves when the program has deleted the file. */
export function readLoadLog(descriptor: number): LoadEvent[] {
  return readFileSync(descriptor, "utf8")
    .split("\n")
    .flatMap((line) => {
      try {
        return [JSON.parse(line) as LoadEvent];
      } catch {
        // The end of the file, or a line that a full disk cut short.
        return [];
      }
    });
}
