// The part of the loader that holds the parser. It is a bundle of its own, which a warm start never loads.
import { pathToFileURL } from "node:url";
import { compileTypeScript, type ModuleFormat } from "@tickflame/build/typescript";
import { TickflameError } from "@tickflame/profile";
import { inlineMapComment } from "@tickflame/profile/map-comment";
import { HeapError, type Instrumented, instrumentSource, SourceError } from "@tickflame/transform";
import type { Selection } from "@tickflame/transform/selection";
import type { Rewritten } from "./load-cache.ts";

interface InstrumentRequest {
  filename: string;
  selection: Selection;
  sourceType: "module" | undefined;
  sourceMap: boolean;
  withPlaces?: boolean;
  /** The file has a map of its own, by which the program may read its stack traces. */
  isMapped?: boolean;
  written?: string | undefined;
}

function withInlineMap(code: string, map: { sources: readonly (string | null)[] } | null, urls?: string[]): string {
  if (!map) return code;
  // As a path, a source with `#` or `%` in its name would be misread.
  const sources = urls ?? map.sources.map((source) => source && pathToFileURL(source).href);
  return `${code}\n${inlineMapComment({ ...map, sources })}`;
}

function tryInstrumenting(
  source: string,
  request: InstrumentRequest & { withShifts?: boolean },
): Partial<Instrumented> & Omit<Rewritten, "shifts"> {
  try {
    const result = instrumentSource(source, { ...request, runtime: { kind: "global" } });
    return { ...result, instrumented: result.table.functions.length + result.table.sites.length > 0 };
  } catch (error) {
    // A lack of memory is not for the cache.
    if (error instanceof SourceError && !(error instanceof HeapError)) return { problem: error.message };
    throw error;
  }
}

export function instrument(source: string, request: InstrumentRequest): Rewritten {
  const withPlaces = request.selection.settings.mode === "survey";
  const withShifts = request.isMapped || (withPlaces && !request.sourceMap);
  const {
    code = source,
    map = null,
    sourceUrls,
    changed,
    instrumented,
    problem,
    shifts,
  } = tryInstrumenting(source, { ...request, withPlaces, withShifts });
  return {
    code: changed ? withInlineMap(code, map, sourceUrls) : undefined,
    instrumented,
    problem,
    shifts: JSON.stringify(shifts),
    hasOwnMap: map !== null,
  };
}

export function compile(
  source: string,
  { filename, selection, format }: { filename: string; selection: Selection | undefined; format: ModuleFormat },
): Rewritten {
  const first = selection
    ? tryInstrumenting(source, { filename, selection, sourceType: undefined, sourceMap: true })
    : {};
  try {
    const { code, map, needsModule } = compileTypeScript(first.code ?? source, {
      filename,
      format,
      inputSourceMap: first.map,
    });
    return { code: withInlineMap(code, map), needsModule, instrumented: first.instrumented, problem: first.problem };
  } catch (error) {
    if (error instanceof TickflameError) return { problem: error.message };
    throw error;
  }
}
