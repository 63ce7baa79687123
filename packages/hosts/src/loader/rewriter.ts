// Turns the source that a loader has into the source that runs. The parser loads only when the cache has no answer.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import vm from "node:vm";
import type { ModuleFormat } from "@tickflame/build/typescript";
import { messageOf } from "@tickflame/profile";
import { findMapComment } from "@tickflame/profile/map-comment";
import { heapShortage, type LoadLog } from "@tickflame/run";
import { relativePath, type Selection } from "@tickflame/transform/selection";
import { NEEDS_COMPILING } from "../environment.ts";
import type * as Compiler from "./compiler.ts";
import { givesWayToCoverage } from "./coverage.ts";
import { compilerFile, mapFileStamp, openLoadCache, type Rewritten, stampOf } from "./load-cache.ts";
import { hasProbes } from "./probed-text.ts";
import { keepStackColumns } from "./stack-columns.ts";
import { v8Accepts } from "./v8-syntax.ts";
import { hasEvaluatedModules, routeEvaluatedModules } from "../next/evaluated.ts";
import { lackOfMaps } from "../next/output.ts";
import { checkVitestWorker, standInForVite } from "../vitest/adapt.ts";

const { existsSync, readFileSync, statSync } = fs;

const PARSER_HEAP_BYTES = 3 * 2 ** 20;
/** Even from the cache, instrumented text is some times longer, and is held twice before V8 compiles it. */
const HEAP_BYTES_PER_CHARACTER = 24;

const NOT_A_SCRIPT = /\.(?:json|wasm|node)$/;
const IN_PACKAGE_MANAGER = /[\\/](?:\.yarn[\\/](?:releases|plugins)[\\/]|\.pnp\.|node[\\/]corepack[\\/])/;

export interface InstrumentHints {
  /** A file may pass twice: as it is `read`, and as the `final` text that other loaders made of it. */
  stage: "read" | "final";
  /** Node's name for the format, if it is known yet. */
  format?: string | null;
  /** The query of the URL under which Node's ES module loader has the file. Undefined for any other loader. */
  query?: string;
}

export interface Rewriter {
  selects(filename: string): boolean;
  /** Whether the file on disk is selected, and has something to instrument or can't be parsed. */
  hasFunctions(filename: string): boolean;
  /** As a report has it. */
  nameOf(filename: string): string;
  /** Never throws: a file that cannot be instrumented comes back as it is, with a warning. */
  instrument(source: string, filename: string, hints: InstrumentHints): string;
  /** Instruments a TypeScript or JSX file, and makes JavaScript of it. Throws for a syntax error. */
  compile(filename: string, format: ModuleFormat, configKey: string): { code: string; needsModule: boolean };
}

/** Does work without charging its time to the function that said `require`. */
export type Untimed = <T>(work: () => T) => T;

export interface RewriterSetup {
  /** Undefined if files are only compiled. */
  selection: Selection | undefined;
  root: string;
  outDir: string;
  log: LoadLog;
  wantsSourceMaps(): boolean;
  untimed: Untimed;
  /** Told what `instrument` was given and what it made. */
  onRewritten(filename: string, source: string, result: Rewritten): void;
}

const privateModules = new Map<string, unknown>();

/** Past `require`, so that neither the program's own hooks nor its `require.cache` meet the parser or TypeScript. */
function loadPrivately<Exports>(filename: string): Exports {
  if (privateModules.has(filename)) return privateModules.get(filename) as Exports;
  const module = { exports: {} };
  const parameters = ["exports", "require", "module", "__filename", "__dirname"];
  const run = vm.compileFunction(readFileSync(filename, "utf8"), parameters, { filename });
  const requireBuiltin = createRequire(filename);
  const load = (name: string): unknown =>
    name.startsWith(".") ? loadPrivately(path.join(filename, "..", name)) : requireBuiltin(name);
  run(module.exports, load, module, filename, path.dirname(filename));
  privateModules.set(filename, module.exports);
  return module.exports as Exports;
}

/** The file's own text, if `source` is something that another loader has made of it. */
function writtenText(source: string, filename: string): string | undefined {
  try {
    const text = statSync(filename).isFile() ? readFileSync(filename, "utf8") : source;
    return text.replace(/^\ufeff/, "") === source.replace(/^\ufeff/, "") ? undefined : text;
  } catch {
    // A loader may serve files that aren't there.
    return undefined;
  }
}

/** Lines then come from the file, which may change while `source` doesn't. */
function writtenStamp(source: string, filename: string): string {
  try {
    return statSync(filename).size === Buffer.byteLength(source) ? "" : stampOf(filename);
  } catch {
    return "";
  }
}

function checkHeap(bytes: number): void {
  const shortage = heapShortage(bytes);
  if (shortage) throw new Error(`Instrumenting it ${shortage}`);
}

export function createRewriter(setup: RewriterSetup): Rewriter {
  const { selection, root, outDir, log, wantsSourceMaps, untimed, onRewritten } = setup;
  const compilerStamp = stampOf(compilerFile());
  const cache = openLoadCache(root, outDir);
  let compiler: typeof Compiler | undefined;
  let compiling = false;

  function withCompiler(work: (loaded: typeof Compiler) => Rewritten): Rewritten {
    if (!compiler) checkHeap(PARSER_HEAP_BYTES);
    compiling = true;
    try {
      return work((compiler ??= loadPrivately<typeof Compiler>(compilerFile())));
    } finally {
      compiling = false;
    }
  }

  function selectionFor(filename: string): Selection | undefined {
    if (!selection || compiling || NOT_A_SCRIPT.test(filename) || IN_PACKAGE_MANAGER.test(filename)) return undefined;
    // `node -e` and the REPL compile text that has no file.
    if (!path.isAbsolute(filename)) return undefined;
    if (selection.includesFile(filename)) return givesWayToCoverage(log) ? undefined : selection;
    if (!filename.startsWith(__dirname + path.sep)) log.first({ kind: "excluded", file: relativePath(root, filename) });
    return undefined;
  }

  function hasFunctions(filename: string): boolean {
    const selected = selectionFor(filename);
    try {
      if (!selected) return false;
      const source = readFileSync(filename, "utf8");
      const request = { filename, selection: selected, sourceType: undefined, sourceMap: false };
      const { instrumented, problem } = cache.get(
        [filename, selected.settings.mode, "trial"],
        [compilerStamp, selected.cacheKey, source],
        () => ({ ...withCompiler((it) => it.instrument(source, request)), code: undefined, shifts: undefined }),
      );
      return Boolean(instrumented || problem) || hasEvaluatedModules(source, filename);
    } catch {
      return existsSync(filename);
    }
  }

  function problemWith(filename: string, error: unknown): string {
    const [place, message] = [`${relativePath(root, filename)}: `, messageOf(error)];
    return message.startsWith(place) ? message : place + message;
  }

  function tell(filename: string, { problem, instrumented }: Rewritten, runsAnyway?: () => boolean): void {
    if (problem) log.notInstrumented(problem, runsAnyway);
    else log.first({ kind: instrumented ? "instrumented" : "unchanged", file: relativePath(root, filename) });
  }

  /** For a module that a bundle is about to `eval`. Undefined if it stays as it is. */
  function instrumentPart(code: string, filename: string, name: string): string | undefined {
    const sourceMap = wantsSourceMaps();
    const request = { filename, selection: selection!, sourceType: undefined, sourceMap };
    let result: Rewritten;
    try {
      result = cache.get(
        [filename, selection!.settings.mode, name, sourceMap],
        [compilerStamp, selection!.cacheKey, code],
        () => withCompiler((it) => it.instrument(code, request)),
      );
    } catch (error) {
      result = { problem: problemWith(filename, error) };
    }
    tell(filename, result, () => true);
    return result.code;
  }
  const routeEvaluated = routeEvaluatedModules((...args) => untimed(() => instrumentPart(...args)), log.lost);

  const rewriter: Pick<Rewriter, "instrument" | "compile"> = {
    instrument(source, filename, { stage, format, query }) {
      if (selection) checkVitestWorker(filename, log);
      const standIn = selection && query === "" && standInForVite(source, filename);
      if (standIn) return standIn;
      const selected = selectionFor(filename);
      if (!selected) {
        onRewritten(filename, source, {});
        return source;
      }
      // A compiler further on may turn source maps on, and composes ours with its own.
      const sourceMap = wantsSourceMaps() || NEEDS_COMPILING.test(filename);
      const sourceType = format?.startsWith("module") ? "module" : undefined;
      const isMapped = findMapComment(source) !== undefined || existsSync(`${filename}.map`);
      const request = { filename, selection: selected, sourceType, sourceMap, isMapped } as const;
      let result: Rewritten;
      try {
        if (!hasProbes(source)) checkHeap(source.length * HEAP_BYTES_PER_CHARACTER);
        result = cache.get(
          [filename, selected.settings.mode, stage, sourceType, sourceMap, isMapped],
          [compilerStamp, selected.cacheKey, mapFileStamp(source, filename), writtenStamp(source, filename), source],
          () => withCompiler((it) => it.instrument(source, { ...request, written: writtenText(source, filename) })),
        );
      } catch (error) {
        // Not the file's fault, and so not for the cache: the stack or the heap may have been nearly full.
        result = { problem: problemWith(filename, error) };
      }
      if (isMapped && result.shifts && !keepStackColumns(filename, result.shifts, process.sourceMapsEnabled)) {
        log.warn(
          "warning: Error.prepareStackTrace is locked, so stack traces have the columns of the instrumented text, " +
            "and a source map on disk may give wrong lines for them. Run with --enable-source-maps.",
        );
      }
      tell(filename, result, () => v8Accepts(source, sourceType, result.problem!));
      onRewritten(filename, source, result);
      const lack = !result.instrumented && lackOfMaps(filename);
      if (lack) log.lost(lack);
      return routeEvaluated(result.code ?? source, filename);
    },

    compile(filename, format, configKey) {
      const source = readFileSync(filename, "utf8");
      const selected = selectionFor(filename);
      const compileWith = (using: Selection | undefined): Rewritten =>
        cache.get(
          [filename, using?.settings.mode, "compiled", format],
          [compilerStamp, using?.cacheKey ?? "", configKey, source],
          () => withCompiler((it) => it.compile(source, { filename, selection: using, format })),
        );
      let result: Rewritten;
      try {
        result = compileWith(selected);
      } catch (error) {
        if (!selected) throw error;
        result = { ...compileWith(undefined), problem: problemWith(filename, error) };
      }
      if (result.code === undefined) {
        log.first({ kind: "broken", file: relativePath(root, filename) });
        // The place in the user's file is the message. Our own frames would only bury it.
        const error = new SyntaxError(result.problem);
        error.stack = String(error);
        throw error;
      }
      if (selected) tell(filename, result);
      return { code: result.code, needsModule: result.needsModule ?? false };
    },
  };
  return {
    selects: (filename) => selectionFor(filename) !== undefined,
    hasFunctions: (filename) => untimed(() => hasFunctions(filename)),
    nameOf: (filename) => relativePath(root, filename),
    instrument: (...args) => untimed(() => rewriter.instrument(...args)),
    compile: (...args) => untimed(() => rewriter.compile(...args)),
  };
}
