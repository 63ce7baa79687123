// Where each function came from. Through a source map, a function takes the name that it has in the original, so a
// name is the same whether a host sees the source or a compiler's output.
import fs from "node:fs";
import type { Node } from "@babel/types";
import { decodedMappings, type TraceMap, traceSegment } from "@jridgewell/trace-mapping";
import { SourceError } from "../parse/source-error.ts";
import { relativePath } from "../selection/file-filter.ts";
import { describeFunction, kindOf, type NamedFunction, nameFunctions } from "./name-functions.ts";
import { UniqueNames } from "./names.ts";
import type { FoundFunction } from "./scan.ts";

export interface Position {
  /** From the root, with `/`. */
  file: string;
  line: number;
  column: number;
}

export type Origin = Position & Pick<NamedFunction, "name" | "kind" | "endLine" | "skip">;

export interface Origins {
  /** Functions must be asked for in source order. Undefined if nothing in its original can be selected. */
  ofFunction(found: FoundFunction): Origin | undefined;
  ofNode(node: Node): Position;
}

export function ownOrigins(file: string): Origins {
  const names = new UniqueNames();
  return {
    ofFunction(found) {
      const { name, kind, line, column, endLine, skip } = describeFunction(found, names);
      return { file, name, kind, line, column, endLine, skip };
    },
    ofNode: ({ loc }) => ({ file, line: loc?.start.line ?? 1, column: loc?.start.column ?? 0 }),
  };
}

/** One source of a map, with its functions if its text can be had. */
class Original {
  readonly names = new UniqueNames();
  readonly functions: NamedFunction[] | undefined;
  readonly #claimed = new Set<NamedFunction>();
  readonly #lineStarts = [0];
  readonly #text: string = "";

  constructor(filename: string, content: string | null | undefined) {
    if (typeof content !== "string" && !fs.statSync(filename, { throwIfNoEntry: false })?.isFile()) return;
    this.#text = (content ?? fs.readFileSync(filename, "utf8")).replace(/^\ufeff/, "");
    try {
      this.functions = nameFunctions(this.#text, filename);
    } catch (error) {
      // Another language, such as a Vue component. Its functions are named from the compiled code.
      if (error instanceof SourceError) return;
      throw error;
    }
    for (const { name } of this.functions) this.names.take(name);
    for (const match of this.#text.matchAll(/\r\n?|[\n\u2028\u2029]/g))
      this.#lineStarts.push(match.index + match[0].length);
  }

  /** The innermost function that holds a position. Compilers map a function to the `export` before it. */
  functionAt({ line, column }: Position): { holder: NamedFunction; isHead: boolean } | undefined {
    const functions = this.functions ?? [];
    const prefix = /\s*(?:export\s+)?(?:default\s+)?/y;
    prefix.lastIndex = this.#lineStarts[line - 1] + column;
    if (!prefix.test(this.#text)) return undefined;
    const offset = prefix.lastIndex;
    let low = 0;
    for (let high = functions.length; low < high;) {
      const middle = (low + high) >> 1;
      if (functions[middle].start <= offset) low = middle + 1;
      else high = middle;
    }
    while (low > 0 && functions[low - 1].end <= offset) low--;
    const holder = functions[low - 1];
    return holder && { holder, isHead: offset <= holder.bodyStart };
  }

  /** The first function on a line that nothing has claimed, for a map whose columns don't tell. */
  unclaimedOn(line: number): NamedFunction | undefined {
    return this.functions?.find((candidate) => candidate.line === line && !this.#claimed.has(candidate));
  }

  claim(candidate: NamedFunction): boolean {
    return !this.#claimed.has(candidate) && Boolean(this.#claimed.add(candidate));
  }
}

/**
 * What compilers add outside any function: an enum's or a namespace's closure, a constructor for fields, an export's
 * getter. Anything else is kept even if it has no original, since the original may have been edited since.
 */
function looksGenerated({ baseName, place: { node } }: FoundFunction): boolean {
  if (baseName.endsWith("(iife)") || (node.type === "ClassMethod" && node.kind === "constructor")) return true;
  return node.params.length === 0 && node.body.type === "Identifier";
}

/** Istanbul's own function, which its map puts at the head of one of the program's. */
const ISTANBUL_COUNTERS = /^cov_[0-9a-z]{6,}$/;

type Mapped = Position & { source: number };

export function mappedOrigins(map: TraceMap, root: string, file: string, isWanted: (file: string) => boolean): Origins {
  const files = map.sources.map((source) => relativePath(root, source!));
  const wanted = files.map(isWanted);
  const originals: Original[] = [];
  const unmapped = ownOrigins(file);
  const hasColumns = decodedMappings(map).some((segments) => segments.length > 1);

  function trace(position: { line: number; column: number } | undefined, back: number = 0): Mapped | undefined {
    const segment = position && traceSegment(map, position.line - 1, Math.max(0, position.column - back));
    if (!segment || segment.length === 1 || files[segment[1]] === undefined) return undefined;
    return { source: segment[1], file: files[segment[1]], line: segment[2] + 1, column: segment[3] };
  }

  function ofFunction(found: FoundFunction): Origin | undefined {
    if (ISTANBUL_COUNTERS.test(found.baseName)) return { ...unmapped.ofFunction(found)!, skip: "compiler helper" };
    const { node } = found.place;
    const head = "key" in node ? node.key : "id" in node && node.id ? node.id : node;
    const probes = [head, node, ...(node.body.type === "BlockStatement" ? [node.body] : [])];
    // esbuild maps the code that it adds to the very start of the source.
    const isReal = (mapped: Mapped | undefined): mapped is Mapped =>
      mapped !== undefined && (!hasColumns || mapped.line > 1 || mapped.column > 0);
    const starts = probes.map((probe) => trace(probe.loc?.start)).filter(isReal);
    const end = [trace(node.loc?.end, 1)].find(isReal);
    // A bundler's wrapper has no mapping of its own, and ends right after code that has.
    const first = starts[0] ?? (found.baseName.endsWith("(iife)") ? undefined : end);
    if (!first) return { ...unmapped.ofFunction(found)!, skip: found.skip ?? "compiler helper" };
    if (!wanted[first.source]) return undefined;

    const { source } = first;
    const original = (originals[source] ??= new Original(map.sources[source]!, map.sourcesContent?.[source]));
    const kind = kindOf(node);
    const inherit = ({ name, line, column, endLine, skip }: NamedFunction): Origin => {
      return {
        file: first.file,
        name,
        kind,
        line,
        column,
        endLine,
        skip: skip === "ignore comment" ? skip : found.skip,
      };
    };
    for (const start of starts) {
      const at = start.source === source ? original.functionAt(start) : undefined;
      if (at?.isHead && original.claim(at.holder)) return inherit(at.holder);
    }
    const onLine = original.unclaimedOn(first.line);
    if (onLine && (!hasColumns || onLine.name === found.baseName) && original.claim(onLine)) return inherit(onLine);

    // The compiler made this one. Inside a function it may hold that function's work, as a lowered `async` does.
    const holder = original.functionAt(first)?.holder;
    const isHelper = original.functions !== undefined && !holder && looksGenerated(found);
    const skip =
      holder?.skip === "ignore comment" ? holder.skip : (found.skip ?? (isHelper ? "compiler helper" : undefined));
    const endLine = end?.source === source ? Math.max(end.line, first.line) : first.line;
    const { line, column } = first;
    return { file: first.file, name: original.names.take(found.baseName), kind, line, column, endLine, skip };
  }

  return { ofFunction, ofNode: (node) => trace(node.loc?.start) ?? unmapped.ofNode(node) };
}
