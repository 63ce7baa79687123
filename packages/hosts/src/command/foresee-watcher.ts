// Whether a command will start a file watcher. That must be known before it starts: Node's own watcher runs no preload,
// so it can't be told to look past the output folder, and the recording has to be made elsewhere.
import { readVariable } from "@tickflame/run";
import { isPlainFile, readStart } from "../node/command-words.ts";
import { foreseeTexts } from "./foresee-texts.ts";

/** As a word, or as the end of a path. */
const programNamed = (names: string): RegExp =>
  new RegExp(`(?:^|[\\s"'\`=(;&|\\\\/])(?:${names})(?:\\.(?:js|exe|cmd))?(?![\\w./\\\\-])`);

const WATCHER = programNamed("nodemon|pm2-dev|watchexec|chokidar(?:-cli)?|onchange");
const WATCH_WORDS = /--watch-path\b|\bturbo\b.* watch\b/;
const WATCHER_IN_FILE = /(?:--|")watch-path\b|["'`]nodemon\b/;
const PM2 = programNamed("pm2(?:-runtime|-docker)?");
/** A flag, or a key of a config. */
const PM2_WATCHES = /\bwatch\b(?!["']?\s*:\s*false)/;
/** What pm2 starts if it is given no file. */
const PM2_CONFIG = "ecosystem.config.js";
const NODE_CONFIG = "node.config.json";
const NAMED_FILE = /\.(?:[cm]?[jt]s|json|ya?ml)$/;
const MOST_FILES = 12;
const MOST_FILE_BYTES = 65_536;

function textOfFiles(words: string[]): string {
  const files = [...new Set(words)].filter((word) => NAMED_FILE.test(word) && !word.includes("node_modules"));
  const readable = files.slice(0, MOST_FILES).filter(isPlainFile);
  return readable.map((file) => readStart(file, MOST_FILE_BYTES)).join("\n");
}

/**
 * A wrong yes costs a cold cache, and the recording if tickflame is killed along with the temporary folder, as in a
 * container. A package whose watcher can see the output folder is above that folder.
 */
export function mayStartWatcher(words: string[], outDir: string): boolean {
  const given = readVariable("watched");
  if (given !== undefined) return given !== "0";
  const text = [...foreseeTexts(words, [process.cwd(), outDir]), process.env.NODE_OPTIONS ?? ""].join("\n");
  if (WATCHER.test(text) || WATCH_WORDS.test(text)) return true;
  const named = [...words, ...text.split(/[\s"'`;&|()=]+/)];
  if (PM2.test(text) && PM2_WATCHES.test(`${text}\n${textOfFiles([PM2_CONFIG, ...named])}`)) return true;
  if (text.includes("config-file")) named.unshift(NODE_CONFIG);
  return WATCHER_IN_FILE.test(textOfFiles(named.filter((word) => !word.endsWith("package.json"))));
}
