// Tells where each instrumented function is in the script that V8 runs, so that its samples can be joined to its probes.
import { OWN_SCRIPT, PLACES, type PlacesRecord, RECORDER_SCRIPT } from "@tickflame/profile/journal";
import type { FilePlaces } from "../probes.ts";
import type { Origins } from "./origins.ts";
import type { Scripts } from "./scripts.ts";
import type { SourceHost } from "./time-source.ts";

/** Our own frames between a file and the code that looks for it. */
const MOST_OWN_FRAMES = 12;
/** Frames without probes between a function and something that it has a library do. */
const MOST_FOREIGN_FRAMES = 100;
const RANGE_LENGTH = 5;

/** The `Error` here is not the program's. */
export function callSites(limit: number, below?: (...args: never[]) => unknown): NodeJS.CallSite[] {
  const holder: { stack?: NodeJS.CallSite[] } = {};
  Error.stackTraceLimit = limit;
  Error.prepareStackTrace = (_, sites) => sites;
  Error.captureStackTrace(holder, below);
  return Array.isArray(holder.stack) ? holder.stack : [];
}

export class Places {
  readonly #host: SourceHost;
  readonly #scripts: Scripts;
  readonly #origins: Origins;
  /** By script: the ranges that are yet to be saved. */
  readonly #found = new Map<string, number[]>();
  /** By script: all its ranges, the latest file last. Those that are text are parsed only if a caller is looked for. */
  readonly #known = new Map<string, { firstFunction: number; ranges: string | number[] }[]>();
  /** By script and place: the function's id, or -1. */
  readonly #ids = new Map<string, number>();

  constructor(host: SourceHost, scripts: Scripts, origins: Origins) {
    this.#host = host;
    this.#scripts = scripts;
    this.#origins = origins;
  }

  #scriptOf(site: NodeJS.CallSite): string {
    return this.#scripts.nameOf(site.getFileName() || site.getScriptNameOrSourceURL() || "");
  }

  /**
   * Saves the places that a file came with, as it registers. Returns false if something has compiled the file since
   * they were worked out, which shows in where it calls from.
   */
  takeFromFile(firstFunction: number, { line, column, ranges }: FilePlaces): boolean {
    const site = callSites(MOST_OWN_FRAMES).find(
      (each) => ![OWN_SCRIPT, RECORDER_SCRIPT].includes(this.#scriptOf(each)),
    );
    if (site?.getLineNumber() !== line + 1 || site.getColumnNumber() !== column + 1) {
      if (site) this.#origins.noteMoved(this.#scriptOf(site));
      return false;
    }
    const head = JSON.stringify({ script: this.#scriptOf(site), firstFunction });
    this.#host.append(PLACES, `${head.slice(0, -1)},"ranges":${ranges}}`);
    this.#keep(this.#scriptOf(site), firstFunction, ranges);
    return true;
  }

  #keep(script: string, firstFunction: number, ranges: string | number[]): void {
    if (!this.#known.get(script)?.push({ firstFunction, ranges })) this.#known.set(script, [{ firstFunction, ranges }]);
    this.#ids.clear();
  }

  /** The instrumented function that starts at a place, or -1. */
  #functionAt(script: string, line: number, column: number): number {
    const isBefore = (a: number, b: number, c: number, d: number): boolean => a < c || (a === c && b <= d);
    let found = { id: -1, line: -1, column: -1 };
    for (const file of this.#known.get(script) ?? []) {
      const ranges: number[] = (file.ranges = typeof file.ranges === "string" ? JSON.parse(file.ranges) : file.ranges);
      for (let at = 0; at < ranges.length; at += RANGE_LENGTH) {
        const [index, fromLine, fromColumn, toLine, toColumn] = ranges.slice(at, at + RANGE_LENGTH);
        const fits = isBefore(fromLine, fromColumn, line, column) && isBefore(line, column, toLine, toColumn);
        if (fits && isBefore(found.line, found.column, fromLine, fromColumn)) {
          found = { id: file.firstFunction + index, line: fromLine, column: fromColumn };
        }
      }
    }
    return found.id;
  }

  /** The id of the innermost instrumented function on V8's stack below `callee`, or -1. */
  findInnermost(callee: (...args: never[]) => unknown): number {
    for (const site of callSites(MOST_FOREIGN_FRAMES, callee)) {
      // These frames are waiting for the stack, and aren't on it.
      if (site.isAsync()) break;
      const [line, column] = [site.getEnclosingLineNumber()! - 1, site.getEnclosingColumnNumber()! - 1];
      // V8 starts a file's top-level code where its first function may start.
      if (line === 0 && column === 0 && !site.getFunctionName()) continue;
      const script = this.#scriptOf(site);
      const key = `${line} ${column} ${script}`;
      const id = this.#ids.get(key) ?? this.#functionAt(script, line, column);
      this.#ids.set(key, id);
      if (id >= 0) return id;
    }
    return -1;
  }

  /** Where a place of a running script is in the source, if that is known. Lines and columns count from 1. */
  findOriginal(url: string, line: number, column: number): { file: string; line: number } | undefined {
    const frame = this.#origins.frameOf("call", url, line - 1, column - 1);
    const [, file, lineFromZero] = frame[4] ?? frame;
    return lineFromZero < 0 ? undefined : { file, line: lineFromZero + 1 };
  }

  /** Notes where the function is that is calling `probe`. This holds whatever has bundled or minified the code. */
  locateCaller(id: number, probe: (id: number) => unknown): void {
    const [first, second] = callSites(2, probe);
    // In an import cycle, a file's stand-in for the probe comes between.
    const site = /^cov_[0-9a-z]+_[a-e]$/.test(first?.getFunctionName() ?? "") ? second : first;
    if (!site) return;
    const script = this.#scriptOf(site);
    const from = [site.getEnclosingLineNumber()! - 1, site.getEnclosingColumnNumber()! - 1];
    const range = [id, ...from, site.getLineNumber()! - 1, site.getColumnNumber()! - 1];
    if (!this.#found.get(script)?.push(...range)) this.#found.set(script, range);
    this.#keep(script, 0, [...range]);
  }

  save(): void {
    for (const [script, ranges] of this.#found) {
      this.#host.append(PLACES, JSON.stringify({ script, firstFunction: 0, ranges } satisfies PlacesRecord));
    }
    this.#found.clear();
  }
}
