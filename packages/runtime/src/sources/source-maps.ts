// A script's source map, as the sampler needs it. Node decodes it, and only once a position is asked for.
import { SourceMap, type SourceMapPayload, type SourceMapping } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** Node's decoded map is some 20 times this, and is in the program's heap. */
const MOST_MAPPINGS_LENGTH = 8e6;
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

interface Payload extends Partial<SourceMapPayload> {
  sections?: { map: Payload }[];
}

const partsOf = (payload: Payload): Payload[] => payload.sections?.map(({ map }) => map) ?? [payload];

/** As the transform does for instrumented functions, so that both name a file alike. */
function absoluteSource(source: string, sourceRoot: string, folder: string, root: string): string {
  const isAbsolute = path.isAbsolute(source) || /^[a-z][\w+.-]+:\/\//.test(source);
  const whole = isAbsolute || !sourceRoot ? source : sourceRoot.replace(/\/?$/, "/") + source;
  if (whole.startsWith("file:")) return fileURLToPath(whole);
  const fromProject = /^[a-z][\w+.-]+:\/\/[^/]*\/(.*)$/.exec(whole)?.[1];
  return fromProject === undefined ? path.resolve(folder, whole) : path.resolve(root, fromProject);
}

/** `folder` is the one that the sources count from. Undefined for a map that is empty or too large. */
export function openMap(given: Payload | SourceMap, folder: string, root: string): ScriptMap | undefined {
  let decoded = given instanceof SourceMap ? given : undefined;
  const payload: Payload = given instanceof SourceMap ? given.payload : given;
  const parts = partsOf(payload);
  const length = parts.reduce((sum, { mappings = "" }) => sum + mappings.length, 0);
  if (!parts.some(({ mappings = "" }) => /[^;]/.test(mappings))) return undefined;
  if (!decoded && length > MOST_MAPPINGS_LENGTH) return undefined;
  for (const part of parts) delete part.sourcesContent;
  const sources = parts.flatMap((part) => part.sources ?? []);
  const fileOf = (source: string | null): string =>
    absoluteSource(source ?? "", payload.sourceRoot ?? "", folder, root);

  function entryAt(line: number, column: number): (SourceMapping & { name?: string }) | undefined {
    decoded ??= new SourceMap(payload as SourceMapPayload);
    const entry = decoded.findEntry(line, column) as SourceMapping;
    return entry.generatedLine === line && typeof entry.originalSource === "string" ? entry : undefined;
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
    onlySource: sources.length === 1 ? fileOf(sources[0]) : undefined,
    find(name, line, column) {
      const entry = entryAt(line, column);
      if (!entry) return undefined;
      const place = { line: entry.originalLine, column: entry.originalColumn };
      return { file: fileOf(entry.originalSource), ...place, name: nameAt(name, line, column) };
    },
  };
}
