// What a command will run in its turn, as far as its words and the scripts in package.json tell.
import path from "node:path";
import { foldersAbove, readJson } from "@tickflame/run";
import { textOf } from "../node/command-words.ts";

const RUNS_SCRIPTS = /\b(?:p?npm|yarn|bun|turbo|run-[ps]|concurrently)\b|--run\b/;
/** npm's other words for a script. */
const SHORT_FOR: Record<string, string> = { t: "test", restart: "start" };

function scriptsIn(folder: string): [name: string, text: string][] {
  const scripts = readJson<{ scripts?: object }>(path.join(folder, "package.json"))?.scripts;
  return Object.entries(scripts ?? {}).map(([name, text]) => [name, String(text)]);
}

/** As in `npm run dev`, `run-p "dev:*"` and `concurrently npm:dev`. */
function mayRun(text: string, script: string): boolean {
  const names = [script, script.replace(/^(?:pre|post)/, "")];
  return (
    RUNS_SCRIPTS.test(text) &&
    text
      .split(/[\s"'`;&|()=#]+/)
      .map((word) => word.replace(/^(?:p?npm|yarn):/, ""))
      .map((word) => (Object.hasOwn(SHORT_FOR, word) ? SHORT_FOR[word] : word))
      .some((word) => (word.includes("*") ? script.startsWith(word.split("*")[0]) : names.includes(word)))
  );
}

/** The command's `textOf`, and that of each script that it may run, from the packages at or above `folders`. */
export function foreseeTexts(words: string[], folders: string[]): string[] {
  const textFor = (command: string[]): string => textOf({ words: command, env: process.env, cwd: "." });
  const texts = new Set([textFor(words)]);
  let scripts: [name: string, text: string][] | undefined;
  for (const text of texts) {
    if (!RUNS_SCRIPTS.test(text)) continue;
    scripts ??= [...new Set(folders.flatMap(foldersAbove))].flatMap(scriptsIn);
    for (const [name, script] of scripts) if (mayRun(text, name)) texts.add(textFor(["sh", "-c", script]));
  }
  return [...texts];
}
