import path from "node:path";
import type { default as Remapping, SourceMapInput } from "@jridgewell/remapping";
import { decodedMappings, type SourceMapSegment } from "@jridgewell/trace-mapping";
import type { NamesTable } from "@tickflame/profile";
import { findMapComment } from "@tickflame/profile/map-comment";
import type MagicString from "magic-string";
import { emitText } from "./emit/text.ts";
import { type InputMap, type InputSourceMap, readInputMap, type SourceMap } from "./parse/input-map.ts";
import type { SourceType } from "./parse/module-kind.ts";
import { parseSource } from "./parse/parse-source.ts";
import { namesOfSources } from "./plan/mapped-origins.ts";
import { isInstrumented, planFile, type PlanOptions, type SkippedFunction } from "./plan/plan.ts";
import { compiledName, wrapsFile } from "./plan/unmapped-origins.ts";
import { relativePath } from "./selection/file-filter.ts";
import type { RuntimeLink, Selection } from "./selection/options.ts";

export interface InstrumentOptions extends Pick<PlanOptions, "written" | "outFolder"> {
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
  withShifts?: boolean;
}

export interface Instrumented {
  code: string;
  /** To the original sources, by absolute path. Null if the code is unchanged, or no map was asked for. */
  map: SourceMap | null;
  /** With an input map: `map.sources` as that map spells them, which is how a stack trace shows them. */
  sourceUrls?: string[] | undefined;
  changed: boolean;
  table: NamesTable;
  skipped: SkippedFunction[];
  /** With `withShifts`: how the columns have moved. */
  shifts?: number[] | undefined;
}

export function mapToSelf(text: MagicString, filename: string): SourceMap {
  const { mappings } = text.generateMap({ hires: "boundary" });
  return { version: 3, sources: [filename], sourcesContent: [text.original], names: [], mappings };
}

function mapOf(
  text: MagicString,
  filename: string,
  inputMap: InputMap | undefined,
): Pick<Instrumented, "map" | "sourceUrls"> {
  if (!inputMap?.sources.some(({ file }) => file)) return { map: mapToSelf(text, filename) };
  const own = {
    version: 3,
    sources: [""],
    names: [],
    mappings: text.generateDecodedMap({ hires: "boundary" }).mappings,
  };
  // The sources go through as their indexes, because composing would resolve them. One with no name can't be written.
  const { trace, sources: all } = inputMap;
  const known = (segment: SourceMapSegment): SourceMapSegment => (all[segment[1]!]?.file ? segment : [segment[0]]);
  const input = {
    version: 3,
    sources: trace.sources,
    names: trace.names,
    mappings: decodedMappings(trace).map((segments) => segments.map(known)),
  };
  const remapping: typeof Remapping = require("@jridgewell/remapping");
  const { sources, names, mappings } = remapping([own, input] as SourceMapInput[], () => null);
  const used = sources.map((index) => all[Number(index)]);
  const [paths, sourcesContent] = [used.map(({ file }) => file!.path), used.map(({ content }) => content ?? null)];
  const map = { version: 3, sources: paths, sourcesContent, names, mappings: mappings as string };
  return { map, sourceUrls: used.map(({ url }) => url) };
}

/**
 * Instruments one file's text. Code that is instrumented already, or has nothing selected, comes back unchanged.
 *
 * @throws SourceError if the code doesn't parse or is past a limit.
 */
export function instrumentSource(code: string, options: InstrumentOptions): Instrumented {
  const { runtime, sourceType, written, outFolder } = options;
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
  if (written !== undefined && wrapsFile(code, written, filename)) return unchanged;
  const sources = inputMap ? namesOfSources(inputMap, selection).flatMap(Object.values) : [];
  const originals = [file, ...(written === undefined ? [] : [compiledName(file)]), ...sources.filter(Boolean)];
  const mayChange =
    originals.some((original) => selection.mayHaveFunctions(original)) ||
    /["'](?:node:)?(?:child_process|cluster|worker_threads)["']/.test(code);
  if (!mayChange) return unchanged;

  const ast = parseSource(code, filename, sourceType, file);
  const plan = planFile(ast, code, { filename, selection, runtime, sourceType, inputMap, written, outFolder });
  const { table, skipped } = plan;
  if (!plan.changed) return { ...unchanged, skipped };

  const found = findMapComment(code);
  const comment = found && ast.comments?.some(({ start }) => start === found.start) ? found : undefined;
  const { text, shifts } = emitText(code, ast.program, plan, {
    footerAt: comment?.start ?? code.length,
    withPlaces: options.withPlaces ?? false,
    withShifts: options.withShifts ?? false,
  });
  if (!options.sourceMap) return { code: text.toString(), map: null, changed: true, table, skipped, shifts };
  if (comment) text.remove(comment.start, comment.end);
  const mapped = mapOf(text, filename, options.sourceMap === "unchained" ? undefined : inputMap);
  return { code: text.toString(), ...mapped, changed: true, table, skipped, shifts };
}
