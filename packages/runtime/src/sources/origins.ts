// Finds where a frame of the project is in the files that were written, which is seldom where V8 ran it.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { findSourceMap, type SourceMap } from "node:module";
import path from "node:path";
import { columnBeforeProbes } from "@tickflame/profile/column-shifts";
import { heapShortage } from "@tickflame/run";
import type { SampledFrame } from "@tickflame/profile/journal";
import { findMapComment, inlineMapOf, lastMapComment, mapFileOf } from "@tickflame/profile/map-comment";
import type { ScriptNote } from "../api.ts";
import { pathOf, type Scripts } from "./scripts.ts";
import { openMap, type Original, type Payload, type ScriptMap } from "./source-maps.ts";

const IN_DEPENDENCY = /(?:^|\/)node_modules\/|^tickflame:/;
const MOST_KEPT = 20_000;
const MOST_KEPT_TEXTS = 8;
const MOST_FILE_BYTES = 64 * 2 ** 20;
/** The text, and its lines or what it parses to. */
const HEAP_BYTES_PER_BYTE = 5;
const LINE_BREAK = /\r\n?|[\n\u2028\u2029]/;
/** What V8 places a function at. */
const FUNCTION_START = /^(?:\(|async\b|class\b|[^\s(]+\s*=>)/;
const ASSIGNED_NAME = /\b(?:const|let|var) ([\w$]+)(?::[^=]*)? = (?:async )?(?:function ?)?\(?$/;
/** What Jest calls the function that it wraps a file in. */
const JEST_WRAPPER = "Object.<anonymous>";

interface Script {
  map: ScriptMap | undefined;
  /** As in `ScriptNote`. */
  shifts: number[];
  /** Whether a place of the script, less its shifts, is the same place in the file. */
  isInFile(line: number, column: number): boolean;
}

function sizeOf(file: string): number | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  // Opening a pipe could wait for ever.
  return stats?.isFile() ? stats.size : undefined;
}

function readText(file: string): string | undefined {
  const size = sizeOf(file);
  if (size === undefined || size > MOST_FILE_BYTES || heapShortage(size * HEAP_BYTES_PER_BYTE)) return undefined;
  const bytes = new Uint8Array(size);
  const descriptor = openSync(file, "r");
  try {
    return new TextDecoder().decode(bytes.subarray(0, readSync(descriptor, bytes, 0, size, 0)));
  } finally {
    closeSync(descriptor);
  }
}

/** A file or its map may be missing, unreadable or nonsense, and the samples must still be saved. */
function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function startsFunctionIn(text: string): Script["isInFile"] {
  const lines = text.split(LINE_BREAK);
  return (line, column) => FUNCTION_START.test(lines[line]?.slice(column, column + 200) ?? "");
}

export class Origins {
  readonly #scripts: Scripts;
  readonly #root: string;
  readonly #notes = new Map<string, ScriptNote>();
  readonly #known = new Map<string, Script>();
  /** By name: scripts that something compiled after their probes went in. */
  readonly #moved = new Set<string>();
  /** Files that more than one text has run as, such as a loader's wrapper and the module in it. */
  readonly #shared = new Set<string>();
  readonly #lines = new Map<string, string[]>();
  #textOf: ((file: string) => string | undefined) | undefined;

  constructor(scripts: Scripts, root: string) {
    this.#scripts = scripts;
    this.#root = root;
  }

  note(file: string, note: ScriptNote): void {
    if ((this.#notes.get(file) ?? note).length !== note.length) this.#shared.add(file);
    if (this.#notes.size < MOST_KEPT || this.#notes.has(file)) this.#notes.set(file, note);
    this.#known.delete(file);
  }

  noteMoved(script: string): void {
    if (this.#moved.size < MOST_KEPT) this.#moved.add(script);
  }

  askForText(textOf: (file: string) => string | undefined): void {
    this.#textOf = textOf;
  }

  /** The map that a comment names, unless Node has another for the script. */
  #mapAt(url: string | undefined, file: string, nodes?: SourceMap, isInCache: boolean = false): ScriptMap | undefined {
    const comment = url ? { url, start: 0, end: 0 } : undefined;
    const mapFile = mapFileOf(comment, file);
    const named = attempt((): Payload => JSON.parse((mapFile ? readText(mapFile) : comment && inlineMapOf(comment))!));
    const place = {
      script: file,
      folder: path.dirname(mapFile && !isInCache ? mapFile : file),
      root: this.#root,
      readText,
    };
    return attempt(() => {
      const payload = nodes?.payload;
      // Node's copy has lost what tells a bundler's namespace from a folder.
      const isSame = named && payload?.mappings === named.mappings;
      return openMap(isSame || !payload ? named! : payload, place, nodes);
    });
  }

  #describe(url: string, file: string): Script {
    const ran = attempt(() => this.#textOf?.(file));
    if (ran !== undefined)
      return { map: this.#mapAt(lastMapComment(ran)?.url, file), shifts: [], isInFile: () => false };
    const note = this.#notes.get(file);
    const nodes = note?.isPastNode ? undefined : attempt(() => findSourceMap(url));
    if (note?.isInstrumented && this.#moved.has(this.#scripts.nameOf(url)))
      return { map: this.#mapAt(undefined, file, nodes), shifts: [], isInFile: () => false };
    if (note) {
      // Most files are ASCII, and needn't be read. A byte order mark may or may not have been counted.
      const isAsWritten = attempt(
        () => sizeOf(file) === note.length || [0, 1].includes(note.length - readText(file)!.length),
      );
      const leadsToFile = note.hadMap || isAsWritten;
      const map = leadsToFile ? this.#mapAt(note.mapUrl, file, nodes, note.isPastNode) : undefined;
      const isInFile =
        isAsWritten && this.#shared.has(file)
          ? startsFunctionIn(attempt(() => readText(file)) ?? "")
          : () => !!isAsWritten;
      return { map, shifts: JSON.parse(note.shifts ?? "[]"), isInFile };
    }
    // No loader has told us what ran, so a place counts only if the file has a function there.
    const text = attempt(() => readText(file)) ?? "";
    return {
      map: this.#mapAt(findMapComment(text)?.url, file, nodes),
      shifts: [],
      isInFile: startsFunctionIn(text),
    };
  }

  /** esbuild's `keepNames`, which tsx uses, wraps a function in a call, and V8 then has no name for it. */
  #assignedName({ file, line, column }: Original): string {
    if (this.#lines.size > MOST_KEPT_TEXTS) this.#lines.clear();
    if (!this.#lines.has(file)) this.#lines.set(file, attempt(() => readText(file))?.split(LINE_BREAK) ?? []);
    return ASSIGNED_NAME.exec(this.#lines.get(file)![line]?.slice(Math.max(column - 100, 0), column) ?? "")?.[1] ?? "";
  }

  /** The frame as the journal keeps it. Its own place stays V8's, by which it is matched to a function with probes. */
  frameOf(name: string, url: string, line: number, column: number): SampledFrame {
    const script = this.#scripts.nameOf(url);
    const file = IN_DEPENDENCY.test(script) ? undefined : pathOf(url);
    if (file === undefined) return [name, script, line, column];
    if (this.#known.size > MOST_KEPT) this.#known.clear();
    if (!this.#known.has(file)) this.#known.set(file, this.#describe(url, file));
    const { map, shifts, isInFile } = this.#known.get(file)!;
    // Vitest's wrapper starts before the file's first column.
    if (line <= 0 && (name === JEST_WRAPPER || (name === "" && column <= 0))) {
      return map?.onlySource
        ? ["", script, 0, 0, ["", this.#scripts.nameOf(map.onlySource), 0, 0]]
        : ["", script, 0, 0];
    }
    const bare = columnBeforeProbes(shifts, line, column);
    const found = attempt(() => map?.find(name, line, bare));
    if (found)
      return [
        name,
        script,
        line,
        column,
        [found.name || this.#assignedName(found), this.#scripts.nameOf(found.file), found.line, found.column],
      ];
    if (!isInFile(line, bare)) return [name, script, line, column, [name, script, -1, -1]];
    return bare === column ? [name, script, line, column] : [name, script, line, column, [name, script, line, bare]];
  }
}
