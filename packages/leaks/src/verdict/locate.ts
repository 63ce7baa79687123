// V8 places a class at its constructor's parameters, in the code that ran. People look for the `class` line, in the
// file that they wrote.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "@babel/parser";
import { AnyMap, LEAST_UPPER_BOUND, originalPositionFor, type TraceMap } from "@jridgewell/trace-mapping";
import { inlineMapOf, lastMapComment, mapFileOf } from "@tickflame/profile/map-comment";
import { type HeapClass, isProgramClass } from "../heap/classes.ts";
import { type Script, toFilePath } from "../heap/scripts.ts";

export interface ClassName {
  name: string;
  file: string | null;
  line: number | null;
}

/** The line is from 1, and the column from 0. */
interface Position {
  line: number;
  column: number;
}

interface SyntaxNode {
  type: string;
  loc: { start: Position; end: Position };
  kind?: string;
  id?: SyntaxNode | null;
  body?: { body: SyntaxNode[]; loc: SyntaxNode["loc"] };
}

interface ClassSyntax {
  /** From the constructor's start to its body, or the `class` keyword if it has no constructor. */
  head: [Position, Position];
  start: Position;
  id: Position | undefined;
}

function compare(a: Position, b: Position): number {
  return a.line - b.line || a.column - b.column;
}

function findClasses(source: string): ClassSyntax[] {
  const classes: ClassSyntax[] = [];
  const pending: unknown[] = [];
  try {
    pending.push(parse(source, { sourceType: "unambiguous", errorRecovery: true, attachComment: false }).program);
  } catch {
    // The constructor's own line is near enough.
  }
  while (pending.length > 0) {
    const node = pending.pop() as SyntaxNode;
    if (node.type === "ClassDeclaration" || node.type === "ClassExpression") {
      const { start } = node.loc;
      const constructor = node.body?.body.find(({ kind }) => kind === "constructor");
      const head: ClassSyntax["head"] = constructor?.body
        ? [constructor.loc.start, constructor.body.loc.start]
        : [start, start];
      classes.push({ head, start, id: node.id?.loc.start });
    }
    for (const [key, child] of Object.entries(node)) {
      if (key !== "loc" && typeof child === "object" && child !== null) pending.push(child);
    }
  }
  return classes;
}

function readSourceMap(source: string, file: string): TraceMap | undefined {
  const comment = lastMapComment(source);
  if (!comment) return undefined;
  try {
    const mapFile = mapFileOf(comment, file);
    const json = mapFile ? new TextDecoder().decode(fs.readFileSync(mapFile)) : inlineMapOf(comment);
    return json ? AnyMap(json, pathToFileURL(mapFile ?? file).href) : undefined;
  } catch {
    // Packages often ship without the maps that they name. The code that ran is a true place too.
    return undefined;
  }
}

export class ClassLocator {
  readonly #sources = new Map<number, string>();
  readonly #read = new Map<number, { classes: ClassSyntax[]; map: TraceMap | undefined }>();
  readonly #names = new Map<HeapClass, ClassName>();
  readonly #root: string;

  constructor(root: string) {
    // Node names scripts by their real paths.
    this.#root = fs.existsSync(root) ? fs.realpathSync(root) : root;
  }

  /** Takes the code as V8 ran it, which with a loader is not what is on disk. */
  setSource(scriptId: number, source: string): void {
    this.#sources.set(scriptId, source);
  }

  locate(heapClass: HeapClass): ClassName {
    if (!this.#names.has(heapClass)) this.#names.set(heapClass, this.#find(heapClass));
    return this.#names.get(heapClass) as ClassName;
  }

  #readScript({ id, file }: Script): { classes: ClassSyntax[]; map: TraceMap | undefined } {
    const source = this.#sources.get(id) ?? "";
    const read = this.#read.get(id) ?? { classes: findClasses(source), map: readSourceMap(source, file) };
    this.#read.set(id, read);
    return read;
  }

  #find(heapClass: HeapClass): ClassName {
    const { name, start } = heapClass;
    if (!start?.script.file || !isProgramClass(heapClass)) return { name, file: null, line: null };
    const { classes, map } = this.#readScript(start.script);
    const reported = { line: start.line + 1, column: start.column };
    const syntax = classes.find(({ head }) => compare(head[0], reported) <= 0 && compare(reported, head[1]) <= 0);
    const position = syntax?.id ?? syntax?.start ?? reported;
    const original =
      map &&
      [undefined, LEAST_UPPER_BOUND as -1]
        .map((bias) => originalPositionFor(map, { ...position, bias }))
        .find(({ source }) => source !== null);
    if (!original?.source) return { name, file: this.#fromRoot(start.script.file), line: position.line };
    // A minifier or bundler may have renamed the class.
    return { name: (syntax?.id && original.name) || name, file: this.#fromRoot(original.source), line: original.line };
  }

  #fromRoot(source: string): string {
    const file = toFilePath(source).replace(/^webpack:\/\/[^/]*\/(?:\.\/)?/, "");
    return (path.isAbsolute(file) ? path.relative(this.#root, file) : file).replaceAll(path.sep, "/");
  }
}
