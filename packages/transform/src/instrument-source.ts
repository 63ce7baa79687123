import path from "node:path";
import type { default as Remapping, SourceMapInput } from "@jridgewell/remapping";
import { decodedMap, type TraceMap } from "@jridgewell/trace-mapping";
import type { NamesTable } from "@tickflame/profile";
import { findMapComment } from "@tickflame/profile/map-comment";
import type MagicString from "magic-string";
import { emitText } from "./emit/text.ts";
import { type InputSourceMap, readInputMap, type SourceMap } from "./parse/input-map.ts";
import type { SourceType } from "./parse/module-kind.ts";
import { parseSource } from "./parse/parse-source.ts";
import { isInstrumented, planFile, type SkippedFunction } from "./plan/plan.ts";
import { relativePath } from "./selection/file-filter.ts";
import type { RuntimeLink, Selection } from "./selection/options.ts";

export interface InstrumentOptions {
  /** Its extension chooses the syntax. The caller decides whether the file is included at all. */
  filename: string;
  selection: Selection;
  runtime: RuntimeLink;
  /** Default: by the extension, then the syntax, then the nearest `package.json`. */
  sourceType?: SourceType | undefined;
  /** Default: the map that the code's `sourceMappingURL` comment names. */
  inputSourceMap?: InputSourceMap;
  /**
   * Also make a map, and drop the code's `sourceMappingURL` comment. Default: false. An `unchained` map leads only to
   * `code`, for a host that chains maps itself.
   */
  sourceMap?: boolean | "unchained" | undefined;
  /** For a survey whose output is likely to run as it is. It spares the sampler a look at each function. */
  withPlaces?: boolean;
}

export interface Instrumented {
  code: string;
  /** To the original sources, by absolute path. Null if the code is unchanged, or no map was asked for. */
  map: SourceMap | null;
  changed: boolean;
  table: NamesTable;
  skipped: SkippedFunction[];
  /** With `withPlaces` and no map: how the columns have moved. */
  shifts?: number[] | undefined;
}

function mapOf(text: MagicString, filename: string, inputMap: TraceMap | undefined): SourceMap {
  if (!inputMap) {
    const { mappings } = text.generateMap({ hires: "boundary" });
    return { version: 3, sources: [filename], sourcesContent: [text.original], names: [], mappings };
  }
  const own = {
    version: 3,
    sources: [""],
    names: [],
    mappings: text.generateDecodedMap({ hires: "boundary" }).mappings,
  };
  // Sources are paths, which composing would take for URLs, so they go through as their indexes.
  const input = { ...decodedMap(inputMap), sources: inputMap.sources.map((_, index) => String(index)) };
  const remapping: typeof Remapping = require("@jridgewell/remapping");
  const { sources, sourcesContent, names, mappings } = remapping([own, input] as SourceMapInput[], () => null);
  const paths = sources.map((index) => inputMap.sources[Number(index)]!);
  return { version: 3, sources: paths, sourcesContent, names, mappings: mappings as string };
}

/**
 * Instruments one file's text. Code that is instrumented already, or has nothing selected, comes back unchanged.
 *
 * @throws SourceError if the code doesn't parse or is past a limit.
 */
export function instrumentSource(code: string, options: InstrumentOptions): Instrumented {
  const { runtime, sourceType } = options;
  const filename = path.resolve(options.filename);
  const selection = options.selection.forFile(filename);
  const file = relativePath(selection.root, filename);
  const unchanged: Instrumented = {
    code,
    map: null,
    changed: false,
    table: { files: [], functions: [], sites: [] },
    skipped: [],
  };
  if (isInstrumented(code)) return unchanged;
  const inputMap = readInputMap(code, filename, selection.root, options.inputSourceMap);
  const originals = inputMap ? inputMap.sources.map((source) => relativePath(selection.root, source!)) : [file];
  const mayChange =
    originals.some((original) => selection.mayHaveFunctions(original)) ||
    /["'](?:node:)?(?:child_process|cluster|worker_threads)["']/.test(code);
  if (!mayChange) return unchanged;

  const ast = parseSource(code, filename, sourceType, file);
  const plan = planFile(ast, code, { filename, selection, runtime, sourceType, inputMap });
  const { table, skipped } = plan;
  if (!plan.changed) return { ...unchanged, skipped };

  const found = findMapComment(code);
  const comment = found && ast.comments?.some(({ start }) => start === found.start) ? found : undefined;
  const { text, shifts } = emitText(code, ast.program, plan, {
    footerAt: comment?.start ?? code.length,
    withPlaces: options.withPlaces ?? false,
  });
  if (!options.sourceMap) return { code: text.toString(), map: null, changed: true, table, skipped, shifts };
  if (comment) text.remove(comment.start, comment.end);
  const map = mapOf(text, filename, options.sourceMap === "unchained" ? undefined : inputMap);
  return { code: text.toString(), map, changed: true, table, skipped };
}
