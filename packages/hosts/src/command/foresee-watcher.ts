// Whether a command will start a file watcher. That must be known before it starts: Node's own watcher runs no preload,
// so it can't be told to look past the output folder, and the recording has to be made elsewhere.
import path from "node:path";
import { foldersAbove, readJson, readVariable } from "@tickflame/run";
import { textOf } from "../node/command-words.ts";

const WATCHER = /--watch-path\b|\b(?:nodemon|pm2|watchexec|chokidar|onchange)\b|\bturbo\b.* watch\b/;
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

/** A wrong yes costs only a cold cache. A package whose watcher can see the output folder is above that folder. */
export function mayStartWatcher(words: string[], outDir: string): boolean {
  const given = readVariable("watched");
  if (given !== undefined) return given !== "0";
  const textFor = (command: string[]): string => textOf({ words: command, env: process.env, cwd: "." });
  const texts = new Set([`${textFor(words)}\n${process.env.NODE_OPTIONS ?? ""}`]);
  let scripts: [name: string, text: string][] | undefined;
  for (const text of texts) {
    if (WATCHER.test(text)) return true;
    if (!RUNS_SCRIPTS.test(text)) continue;
    scripts ??= [...new Set([process.cwd(), outDir].flatMap(foldersAbove))].flatMap(scriptsIn);
    for (const [name, script] of scripts) if (mayRun(text, name)) texts.add(textFor(["sh", "-c", script]));
  }
  return false;
}
