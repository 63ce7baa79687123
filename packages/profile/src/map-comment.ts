// The `sourceMappingURL` comment, read and written. It needs no global, so it also works in the runtime's own realm.
import { Buffer } from "node:buffer";
import { fileURLToPath, pathToFileURL, URL } from "node:url";

export interface MapComment {
  start: number;
  end: number;
  url: string;
}

const KEY = "sourceMappingURL=";
const OPENING = /\/[/*][#@] ?$/;
const URL_IN_LINE = /^([^\r\n"`]*)(?=[\r\n]|$)/;
const URL_IN_BLOCK = /^([^\r\n*]*)\*\//;
const ONLY_COMMENTS = /^(?:\s*\/\/[^\n]*\n)*\s*$/;
const DATA_URL = /^data:[^,]*?(;base64)?,/;

function commentAt(code: string, keyAt: number): MapComment | undefined {
  const opening = OPENING.exec(code.slice(Math.max(0, keyAt - 4), keyAt))?.[0];
  const urlAt = keyAt + KEY.length;
  const rest = opening && (opening[1] === "/" ? URL_IN_LINE : URL_IN_BLOCK).exec(code.slice(urlAt));
  return rest ? { start: keyAt - opening.length, end: urlAt + rest[0].length, url: rest[1].trim() } : undefined;
}

/** The last comment of a script as V8 ran it, where a test runner's wrapper may follow the file's own end. */
export function lastMapComment(script: string): MapComment | undefined {
  for (let at = script.lastIndexOf(KEY); at > 0; at = script.lastIndexOf(KEY, at - 1)) {
    const comment = commentAt(script, at);
    if (comment) return comment;
  }
  return undefined;
}

/** The comment that ends a file. */
export function findMapComment(code: string): MapComment | undefined {
  const comment = lastMapComment(code);
  return comment && ONLY_COMMENTS.test(`${code.slice(comment.end)}\n`) ? comment : undefined;
}

export function withoutMapComment(code: string): string {
  const comment = findMapComment(code);
  return comment ? code.slice(0, comment.start) + code.slice(comment.end) : code;
}

/** The JSON of a map that is in the comment itself. Throws if its percent-encoding is broken. */
export function inlineMapOf({ url }: MapComment): string | undefined {
  const head = DATA_URL.exec(url);
  if (!head) return undefined;
  const data = url.slice(head[0].length);
  return head[1] ? Buffer.from(data, "base64").toString() : decodeURIComponent(data);
}

/** The file that a comment in `filename` names. Undefined if the map is inline, or not on this machine. */
export function mapFileOf(comment: MapComment | undefined, filename: string): string | undefined {
  if (!comment?.url || comment.url.startsWith("data:")) return undefined;
  try {
    return fileURLToPath(new URL(comment.url, pathToFileURL(filename)));
  } catch {
    return undefined;
  }
}

/** For a map that lies beside the code. */
export function mapFileComment(mapName: string): string {
  return `//# ${KEY}${encodeURIComponent(mapName)}`;
}

export function inlineMapComment(map: object): string {
  return `//# ${KEY}data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString("base64")}`;
}
