import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { AnyMap, encodedMappings, type SectionedSourceMapInput, TraceMap } from "@jridgewell/trace-mapping";
import { messageOf, TickflameError } from "@tickflame/profile";
import { findMapComment, inlineMapOf, type MapComment, mapFileOf } from "@tickflame/profile/map-comment";

/** A version 3 source map. */
export interface SourceMap {
  version: number;
  file?: string;
  sourceRoot?: string;
  sources: string[];
  sourcesContent?: (string | null)[];
  names: string[];
  mappings: string;
}

/** A map, or its JSON. Its sources are relative to the file's folder. `false` ignores the file's own comment. */
export type InputSourceMap = object | string | false | null | undefined;

function absoluteSource(source: string, folder: string, root: string): string {
  if (source.startsWith("file:")) return fileURLToPath(source);
  // webpack://name/./src/a.js counts from the project, and not from the map.
  const virtual = /^[a-z][\w+.-]+:\/\/[^/]*\/(.*)$/.exec(source);
  return virtual ? path.resolve(root, virtual[1]) : path.resolve(folder, source);
}

function load(input: object | string, folder: string, root: string): TraceMap {
  const raw = typeof input === "string" ? JSON.parse(input) : input;
  const flat = "sections" in raw ? new AnyMap(raw as SectionedSourceMapInput) : new TraceMap(raw);
  const prefix = flat.sourceRoot ? flat.sourceRoot.replace(/\/?$/, "/") : "";
  const sources = flat.sources.map((source) => {
    const isAbsolute = path.isAbsolute(source ?? "") || /^[a-z][\w+.-]+:\/\//.test(source ?? "");
    return absoluteSource(isAbsolute ? source! : prefix + (source ?? ""), folder, root);
  });
  const { names = [], sourcesContent } = flat;
  return new TraceMap({ version: 3, sources, sourcesContent, names, mappings: encodedMappings(flat) });
}

function loadFromComment(comment: MapComment, filename: string, root: string): TraceMap | undefined {
  const inline = inlineMapOf(comment);
  if (inline !== undefined) return load(inline, path.dirname(filename), root);
  const file = mapFileOf(comment, filename);
  if (!file || !fs.statSync(file).isFile()) return undefined;
  return load(new TextDecoder().decode(fs.readFileSync(file)), path.dirname(file), root);
}

/** The map that was given, or else the one that the file names, with `sources` as absolute paths. */
export function readInputMap(
  code: string,
  filename: string,
  root: string,
  given: InputSourceMap,
): TraceMap | undefined {
  if (given === false) return undefined;
  let map: TraceMap | undefined;
  if (given) {
    try {
      map = load(given, path.dirname(filename), root);
    } catch (error) {
      throw new TickflameError(`The input source map of ${filename} is not a version 3 map: ${messageOf(error)}`);
    }
  } else {
    const comment = findMapComment(code);
    try {
      map = comment && loadFromComment(comment, filename, root);
    } catch {
      // Many packages name a map that they don't ship. Such a file is its own original, as it is to Node.
    }
  }
  return map && map.sources.length > 0 && /[^;]/.test(encodedMappings(map)) ? map : undefined;
}
