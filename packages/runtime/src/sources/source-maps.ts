// A script's source map, as the sampler needs it. Node decodes it, and only once a position is asked for.
import { SourceMap, type SourceMapPayload, type SourceMapping } from "node:module";
import { findSources, hasBadIndex, listSources, type MapPlace } from "@tickflame/profile/map-sources";
import { heapShortage } from "@tickflame/run";

const MOST_MAPPINGS_LENGTH = 8e6;
/** Node's decoded map is in the program's heap. */
const HEAP_BYTES_PER_CHARACTER = 25;
/** What a minifier or a printer puts between a function's name and the place that V8 gives the function. */
const NAME_GAPS = ["", "=", " = ", "=async ", "=function", " = function", "{constructor", "=async function"].map(
  ({ length }) => length,
);

export interface Original {
  /** An absolute path. */
  file: string;
  line: number;
  column: number;
  name: string;
}

export interface ScriptMap {
  /** Defined if the whole script is made from one file. */
  onlySource: string | undefined;
  /** Undefined where the map says nothing of the line, as for a bundler's own helpers. */
  find(name: string, line: number, column: number): Original | undefined;
}

export interface Payload extends Partial<SourceMapPayload> {
  sections?: { map: Payload }[];
}

const partsOf = (payload: Payload): Payload[] => payload.sections?.map(({ map }) => map) ?? [payload];

/** Undefined for a map that is empty, broken or too large. `nodes` is Node's own reading of the same map, if it has one. */
export function openMap(payload: Payload, place: MapPlace, nodes?: SourceMap): ScriptMap | undefined {
  const parts = partsOf(payload);
  const length = parts.reduce((sum, { mappings = "" }) => sum + mappings.length, 0);
  if (!parts.some(({ mappings = "" }) => /[^;]/.test(mappings))) return undefined;
  if (!nodes && (length > MOST_MAPPINGS_LENGTH || heapShortage(length * HEAP_BYTES_PER_CHARACTER))) return undefined;
  if (hasBadIndex(payload)) return undefined;
  const { sources, numbered } = listSources(payload);
  const files = findSources(sources, place).map((file) => file?.path);
  if (!files.some(Boolean)) return undefined;
  const spellings = partsOf(nodes?.payload ?? numbered).flatMap((part) => part.sources ?? []);
  const fileOf = new Map(spellings.map((source, index) => [source, files[index]]));
  let decoded = nodes;

  function entryAt(line: number, column: number): (SourceMapping & { name?: string }) | undefined {
    decoded ??= new SourceMap(numbered as SourceMapPayload);
    const entry = decoded.findEntry(line, column) as SourceMapping;
    return entry.generatedLine === line && fileOf.get(entry.originalSource) ? entry : undefined;
  }

  function nameAt(name: string, line: number, column: number): string {
    if (!/^[\w$]+$/.test(name)) return name;
    for (const gap of NAME_GAPS) {
      const start = column - gap - name.length;
      const entry = entryAt(line, start);
      if (entry?.generatedColumn === start && (entry.name || gap === 0)) return entry.name || name;
    }
    return name;
  }

  return {
    onlySource: files.length === 1 ? files[0] : undefined,
    find(name, line, column) {
      const entry = entryAt(line, column);
      if (!entry) return undefined;
      const original = { line: entry.originalLine, column: entry.originalColumn };
      return { file: fileOf.get(entry.originalSource)!, ...original, name: nameAt(name, line, column) };
    },
  };
}
