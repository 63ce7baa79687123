// Reads `file|name` patterns: the inverse of function-key.ts, with wildcards and the slips of a hand-typed entry.
import path from "node:path";
import { TickflameError } from "./model/error.ts";

export interface FunctionName {
  file: string;
  name: string;
}

export interface PatternEntry {
  /** One pattern, as it was written. */
  text: string;
  /** For messages: `--only`, or `candidates.txt:3`. */
  origin: string;
}

export interface FunctionPatterns {
  entries: PatternEntry[];
  matches(file: string, name: string): boolean;
  /** Whether any pattern's file side matches. */
  matchesFile(file: string): boolean;
  /** The entries that match none of these functions. */
  unmatched(functions: Iterable<FunctionName>): PatternEntry[];
}

/** The literal stretches between a pattern's wildcards. A pattern without one has a single stretch. */
type Stretches = string[];

/** The name sides of the entries that share a file side. */
interface Names {
  exact: Map<string, PatternEntry[]>;
  wild: { name: Stretches; entry: PatternEntry }[];
}

const EXCERPT_LENGTH = 120;

/** A `%` that starts no valid escape is itself, as in a hand-typed `100%`. */
function percentDecode(text: string): string {
  return text.replace(/%u([\da-f]{4})|(?:%[\da-f]{2})+/gi, (escape, codeUnit?: string) => {
    if (codeUnit) return String.fromCharCode(parseInt(codeUnit, 16));
    try {
      return decodeURIComponent(escape);
    } catch {
      return escape;
    }
  });
}

function toStretches(side: string): Stretches {
  return side.split(/\*+/).map(percentDecode);
}

/** Takes each stretch at its first place, which never needs to backtrack. */
function fits(text: string, stretches: Stretches): boolean {
  const last = stretches.length - 1;
  if (!text.startsWith(stretches[0]) || !text.endsWith(stretches[last])) return false;
  let position = stretches[0].length;
  for (let index = 1; index < last; index++) {
    const found = text.indexOf(stretches[index], position);
    if (found < 0) return false;
    position = found + stretches[index].length;
  }
  return position <= text.length - stretches[last].length;
}

/**
 * What a file side may mean, with NUL, which no path holds, for each wildcard. It is kept as written too, because a
 * source map may name a source in a way that isn't a normal path.
 */
function fileReadings(side: string, root: string | undefined): Set<string> {
  const readings = new Set<string>();
  const slashed = side.replaceAll("\\", "/");
  // As in a glob, `**/` may stand for no folder at all.
  for (const form of new Set([slashed, slashed.replaceAll("**/", "")])) {
    const written = toStretches(form).join("\0").normalize();
    const file = written.replace(/^file:\/\/(?:\/(?=[a-z]:))?/i, "");
    const fromRoot = root && path.isAbsolute(file) ? path.relative(root.normalize(), file) : file;
    readings.add(written).add(path.posix.normalize(fromRoot.replaceAll(path.sep, "/")));
  }
  return readings;
}

function splitSides({ text, origin }: PatternEntry): [file: string, name: string] {
  const sides = text.split("|").map((side) => side.trim());
  const [file, name] = sides;
  const excerpt = text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}...` : text;
  const malformed = (advice: string): Error =>
    new TickflameError(`${origin}: "${excerpt}" is not file|name. ${advice}`);
  if (text.includes("\0")) throw malformed("It holds NUL characters: save the list as UTF-8.");
  if (sides.length === 1) throw malformed("Write *|NAME for a function in any file, or FILE|* for a whole file.");
  if (sides.length > 2) throw malformed("It has more than one bar: write a bar inside a name as %7C.");
  if (!file || !name) throw malformed(`Write * for any ${file ? "name" : "file"}.`);
  return [file, name];
}

/** @param root What absolute paths are made relative to. */
export function compilePatterns(entries: PatternEntry[], root?: string): FunctionPatterns {
  const byFileSide = new Map<string, Names>();
  const readingsBySide = new Map<string, Set<string>>();
  for (const entry of entries) {
    const [fileSide, nameSide] = splitSides(entry);
    const name = toStretches(nameSide).map((stretch) => stretch.normalize());
    const readings = readingsBySide.get(fileSide) ?? fileReadings(fileSide, root);
    readingsBySide.set(fileSide, readings);
    for (const reading of readings) {
      const names: Names = byFileSide.get(reading) ?? { exact: new Map(), wild: [] };
      byFileSide.set(reading, names);
      if (name.length > 1) names.wild.push({ name, entry });
      else if (names.exact.has(name[0])) names.exact.get(name[0])?.push(entry);
      else names.exact.set(name[0], [entry]);
    }
  }
  const wildFiles = [...byFileSide]
    .filter(([side]) => side.includes("\0"))
    .map(([side, names]) => ({ stretches: side.split("\0"), names }));

  const byFile = new Map<string, Names[]>();
  function namesIn(file: string): Names[] {
    let found = byFile.get(file);
    if (!found) {
      // macOS may store an accent apart from its letter, where a keyboard joins them.
      const composed = file.normalize();
      const exact = byFileSide.get(composed);
      found = wildFiles.filter(({ stretches }) => fits(composed, stretches)).map(({ names }) => names);
      if (exact) found.push(exact);
      byFile.set(file, found);
    }
    return found;
  }

  return {
    entries,
    matchesFile: (file) => namesIn(file).length > 0,
    matches(file, given) {
      const name = given.normalize();
      return namesIn(file).some(
        ({ exact, wild }) => exact.has(name) || wild.some((pattern) => fits(name, pattern.name)),
      );
    },
    unmatched(functions) {
      const left = new Set(entries);
      for (const fn of functions) {
        const name = fn.name.normalize();
        for (const { exact, wild } of namesIn(fn.file)) {
          for (const entry of exact.get(name) ?? []) left.delete(entry);
          for (const pattern of wild) if (fits(name, pattern.name)) left.delete(pattern.entry);
        }
      }
      return [...left];
    },
  };
}

/** Each string may hold several patterns, separated by commas or line breaks. */
export function splitPatterns(patterns: string | string[], origin: string): PatternEntry[] {
  return [patterns]
    .flat()
    .flatMap((text) => text.split(/[,\r\n]/))
    .map((text) => ({ text: text.trim(), origin }))
    .filter(({ text }) => text !== "");
}

/** Reads the value of a flag such as `--only`. `origin` names that flag in errors. */
export function parsePatterns(
  patterns: string | string[],
  { origin = "pattern", root }: { origin?: string; root?: string } = {},
): FunctionPatterns {
  return compilePatterns(splitPatterns(patterns, origin), root);
}
